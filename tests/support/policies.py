"""Helpers for the tests and benchmarks of standing policies."""

from dataclasses import dataclass, replace

import httpx

from models.demo import demo_events

REFERENCE = demo_events(600, seed=1)
FRESH = demo_events(300, seed=2)


def alerts(count, risk=0.9, first=0, **fields):
    return [
        {"host": f"host{first + number}", "risk": risk, "kind": "scan"} | fields for number in range(count)
    ]


def queue(**options):
    """The body of a fit that inspects every score above 0.5 for certain, unless a limit holds it back."""
    events = [alert for step in range(50) for alert in alerts(2, 0.01 + step / 50, 2 * step)]
    ranking = {"scores": "risk", "features": ["kind"], "adaptive_share": 0, "budget_fraction": 0.6}
    return {"model": None, "events": events, "calibrate": False} | ranking | options


def fit_body(**options):
    return {"events": REFERENCE, "model": "demo", "budget_fraction": 0.15} | options


@dataclass(frozen=True)
class Stored:
    client: httpx.Client
    name: str
    card: dict

    @classmethod
    def fit(cls, client, name, **options):
        reply = client.post(f"/v1/policies/{name}/versions", json=fit_body(**options))
        assert reply.status_code == 201, reply.text
        return cls(client, name, reply.json())

    def on(self, server):
        return replace(self, client=server.client)

    def post(self, call, events, key=None, **options):
        headers = {"Idempotency-Key": key} if key else {}
        path = f"/v1/policies/{self.name}/{call}"
        return self.client.post(path, json={"events": events} | options, headers=headers)

    def decide(self, events, **options):
        return _json(self.post("decisions", events, **options))

    def inspected(self, events, **options):
        return self.decide(events, **options)["summary"]["inspected"]

    def attack(self, events, **options):
        return _json(self.post("attacks", events, **options))

    def show(self):
        return _json(self.client.get(f"/v1/policies/{self.name}/versions/latest"))


def _json(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()
