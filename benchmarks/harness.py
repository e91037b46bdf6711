"""What the benchmarks share: real servers, timing, memory readings and Markdown tables."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.processes import PUBLIC_DATA, Process, Server

Check = tuple[str, Any, bool]  # What was checked, the reading, and whether it passed.


def arguments() -> tuple[Path | None, list[str]]:
    """The folder that `--data` names, and the command line's other arguments."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--data", type=Path)
    known, others = parser.parse_known_args()
    if known.data and not known.data.is_dir():
        parser.error(f"--data: {known.data} is not a folder")
    return known.data, others


def data_folder() -> Path:
    """The folder of the public data sets: `--data`, or else the tests'. Without one the benchmark ends."""
    folder = arguments()[0] or PUBLIC_DATA
    if not folder.is_dir():
        print("Skipped: give the folder of the public data sets with --data.")
        sys.exit()
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="spotcheck-benchmark-") as directory:
        yield Path(directory)


@contextmanager
def serving(**settings: Any) -> Iterator[Server]:
    """A server with an empty data directory. `cache_mb=0` makes every call a cache miss."""
    with scratch() as directory, Server(directory, **settings) as server:
        yield server


def with_own_mounts(script: str, *program: Any) -> list[Any]:
    """A command that runs the program after a script of mounts, which only that program sees."""
    return ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh", *program]


def seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(*calls: Callable[[], Any], repeats: int = 5) -> list[float]:
    """The median time of each call. They take turns, so that a busy moment slows all alike."""
    rounds = [[seconds(call) for call in calls] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def memory_mb(server: Process, reading: str = "VmRSS") -> float:
    """The resident memory of the server's largest worker. It reads /proc, and so needs Linux."""
    lines = [
        line for pid in server.children() for line in Path(f"/proc/{pid}/status").read_text().split("\n")
    ]
    return max(int(line.split()[1]) for line in lines if line.startswith(f"{reading}:")) / 1024


def peak_memory_mb(server: Process) -> float:
    return memory_mb(server, "VmHWM")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Prints each row as it comes, so that a generator shows progress."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
    print()


def _cell(value: Any) -> str:
    if isinstance(value, float) and abs(value) < 100:
        return f"{value:.3g}"
    return f"{value:,.0f}" if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


def conclude(checks: Iterable[Check]) -> None:
    """Prints the checks, and ends with a failure if any did not pass."""
    rows = [(check, reading, "yes" if passed else "NO") for check, reading, passed in checks]
    print_table(["Check", "Reading", "Passed"], rows)
    sys.exit(any(verdict == "NO" for *_, verdict in rows))
