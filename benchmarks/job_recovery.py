"""How soon a job finishes on another worker after its own gets kill -9, and PostgreSQL crashes."""

import time

from benchmarks.databases import chosen_database
from benchmarks.harness import conclude, scratch
from tests.support.calls import ASYNC, job_once, training
from tests.support.processes import JobWorker, RedisServer, Server


def main() -> None:
    with (
        scratch() as directory,
        chosen_database() as database,
        RedisServer(directory) as redis,
        Server(directory, redis_url=redis.url, jobs="on", **database.settings) as server,
        JobWorker(server) as one,
        JobWorker(server) as other,
    ):
        body = training(20_000, algorithm="random_forest")
        accepted = server.client.post("/v1/models/forest/versions", json=body, headers=ASYNC)
        job_once(server.client, accepted, "running")
        time.sleep(0.3)  # The other may have been woken too, and found nothing.
        victim, survivor = (one, other) if one.children() else (other, one)
        victim.kill()
        killed = time.monotonic()
        database.crash()
        time.sleep(4)
        database.start()
        job = job_once(server.client, accepted, "succeeded", "failed", seconds=180)
        waited = time.monotonic() - killed
        finished = survivor.log_lines(message="audit", job=job["id"], http_status=201)
        versions = len(server.client.get("/v1/models").json()["models"][0]["versions"])
    conclude(
        [
            ("Jobs finished by the other worker", len(finished), len(finished) == 1),
            ("Seconds from the kill to the result", waited, waited < 120),
            ("Versions made", versions, versions == 1),
        ]
    )


if __name__ == "__main__":
    main()
