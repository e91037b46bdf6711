"""Clients who work a queue on several replicas, whose processes are killed under them."""

import random
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.queues import QueueClient, alert, ok


class Shift:
    """What was acknowledged to the clients. Each sends a call again, with its key, until it is answered."""

    def __init__(self, replicas):
        self.urls = [replica.url for replica in replicas]
        self.path = QueueClient(replicas[0].client, clock="server", audit_fraction=0.1).path
        self.case_ids, self.reviews, self.verdicts, self.retries = [], [], {}, 0
        self._over = threading.Event()

    def run(self, disturb, clients=8):
        with ThreadPoolExecutor(clients) as pool:
            working = [pool.submit(self._work, random.Random(number)) for number in range(clients)]
            try:
                disturb()
            finally:
                self._over.set()
        for client in working:
            client.result()

    def faults(self, client):
        """Counts of what must never happen."""
        cases, page = [], {"next": None}
        while page["next"] or not cases:
            query = {"limit": 10_000} | ({"before": page["next"]} if cases else {})
            page = ok(client.get(f"{self.path}/cases", params=query))
            cases += page["cases"]
        stored, sent = Counter({case["case_id"]: case["count"] for case in cases}), Counter(self.case_ids)
        verdicts = {case["case_id"]: case["verdict"] for case in cases if case["verdict"]}
        return {
            "events lost": (sent - stored).total(),
            "events stored twice": (stored - sent).total(),
            "cases handed out twice": len(self.reviews) - len(set(self.reviews)),
            "cases leased to nobody": sum(bool(case["handed_out"]) for case in cases)
            - len(set(self.reviews)),
            "verdicts lost": len(self.verdicts.items() - verdicts.items()),
        }

    def _work(self, rng):
        with httpx.Client(timeout=60, trust_env=False, verify=False) as client:
            while not self._over.is_set():
                events = [alert(rng.randrange(40), rng.randrange(10)) for _ in range(rng.randint(1, 6))]
                self.case_ids.extend(self._post(client, rng, "events", events)["case_ids"])
                taken = [
                    case["case_id"] for case in self._post(client, rng, "reviews", {"count": 2})["reviews"]
                ]
                self.reviews.extend(taken)
                given = {case_id: rng.choice(["malicious", "benign"]) for case_id in taken[:1]}
                self._post(client, rng, "verdicts", [{"case_id": x, "verdict": y} for x, y in given.items()])
                self.verdicts.update(given)

    def _post(self, client, rng, call, body):
        key = {"Idempotency-Key": secrets.token_hex(8)}
        for _ in range(1000):
            try:
                reply = client.post(f"{rng.choice(self.urls)}{self.path}/{call}", json=body, headers=key)
                if reply.status_code != 503:
                    return ok(reply)
            except httpx.TransportError:
                pass
            self.retries += 1
            time.sleep(0.1)
        raise TimeoutError("No replica answers")
