"""Schemathesis against openapi.yaml: at least 10,000 cases, with no 500 and no undocumented reply."""

import sys

from benchmarks.harness import conclude, scratch
from tests.support.fuzzing import fuzz
from tests.support.processes import JobWorker, RedisServer, Server

CASES = 10_000


def main() -> None:
    with (
        scratch() as directory,
        RedisServer(directory) as redis,
        Server(directory, demo="on", games="on", redis_url=redis.url, jobs="on") as server,
        JobWorker(server),
    ):
        run = fuzz(server, directory, examples=300, phases="examples,coverage,fuzzing")
        faults = server.log_lines(level="error")
    if not run.passed or faults:
        print(run.output, *faults[:10], sep="\n", file=sys.stderr)
    conclude(
        [
            ("Cases", run.cases, run.cases >= CASES),
            ("A 500 or a mismatch", "none" if run.passed else "found", run.passed),
            ("Errors in the server's log", len(faults), not faults),
        ]
    )


if __name__ == "__main__":
    main()
