"""Made counts_and_jobs.zip, once. Run it from a checkout of a244e1b: `python -P make_counts_and_jobs.py ZIP`.

The archive has that release's data directory, and `expected.json`: what its Redis held, and some replies.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.calls import ASYNC, batch, job_once, training
from tests.support.policies import Stored, alerts, queue
from tests.support.processes import JobWorker, RedisServer, Server

LIMIT = {"count": 10, "per_seconds": 365 * 86400, "burst": 1}


def charge(server, name):
    policy = Stored.fit(server.client, name, **queue(limit=LIMIT, group_by=["host"]))
    body, headers = json.dumps({"events": alerts(3, 0.99)}), {"Idempotency-Key": "k"}
    reply = server.client.post(f"/v1/policies/{name}/decisions", content=body, headers=headers).json()
    return {"body": body, "headers": headers, "reply": reply, "observed": policy.show()["observed"]}


def submit_jobs(server):
    def post(path, **more):
        return server.client.post(path, **more | {"headers": ASYNC | more.get("headers", {})})

    with JobWorker(server):
        accepted = [post("/v1/decisions", json=batch(3, budget_fraction=share)) for share in (0.5, 7)]
        ended = [job_once(server.client, job, "succeeded", "failed") for job in accepted]
    cancelled = post("/v1/decisions", json=batch(3))
    server.client.delete(cancelled.headers["Location"])
    ended.append(job_once(server.client, cancelled, "cancelled"))
    as_csv = {"Content-Type": "text/csv; charset=utf-8", "Accept": "text/csv"}
    waiting = [
        post(
            "/v1/decisions?scores=gr%C3%B6%C3%9Fe&budget_total=1",
            content="größe,x\n0.9,1\n0.1,2\n",
            headers=as_csv,
        ),
        post("/v1/models/later/versions", json=training(20, algorithm="naive_bayes")),
        post("/v1/policies/on_disk@1/decisions", json={"events": alerts(1, 0.99, first=50)}),
    ]
    return {"ended": ended, "waiting": [job.json() for job in waiting]}


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    with Server(folder) as server:
        expected = {"on_disk": charge(server, "on_disk")}
    with RedisServer(folder) as redis, Server(folder, redis_url=redis.url, jobs="on") as server:
        expected |= {"in_redis": charge(server, "in_redis"), **submit_jobs(server)}
        keys = redis.client.keys("spotcheck:limit:*")
        expected["redis"] = [
            [key.decode(), redis.client.get(key).decode(), redis.client.ttl(key)] for key in keys
        ]
        expected["time"] = redis.client.time()[0]
    for log in folder.glob("*.log"):
        log.unlink()
    for path in folder.glob("data/rates/**/*.v1"):
        path.rename(path.with_name("host.v1"))
    (folder / "expected.json").write_text(json.dumps(expected))
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
