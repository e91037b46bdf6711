"""How long the command line takes to start, against a checkout of the release a244e1b.

    git worktree add /tmp/released a244e1b
    python -m benchmarks.starting /tmp/released

Both run in this environment, in turns. The figure is processor time, after a run that fills the caches.
"""

import resource
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Check, arguments, conclude, scratch
from tests.support.processes import ROOT, spotcheck_env

REPEATS = 5
TARGETS = {  # how many times faster each must be
    "--help": 3,
    "decide --help": 3,
    "models list": 3,
    "models show mail": 3,
    "models alias mail@1 live": 3,
    "policies list": 3,
    "decide examples/eve.json --preset suricata --budget-total 3": 2,
    "decide examples/mail.csv --model mail --budget-fraction 0.1": 2,
}
_SETUP = (
    "train mail examples/labelled-mail.csv --malicious phishing",
    "policies fit mail examples/labelled-mail.csv --model mail --budget-fraction 0.1",
)


def cpu_seconds(line: str, checkout: Path, data_dir: Path) -> float:
    command = [sys.executable, "-c", "from api.cli import main; main()", *shlex.split(line)]
    env = spotcheck_env(
        data_dir=data_dir, PYTHONPATH=checkout, PYTHONPYCACHEPREFIX=data_dir.parent / "bytecode"
    )
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has its bytecode.
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        command, cwd=checkout, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def checks(released: Path) -> Iterator[Check]:
    with scratch() as directory:
        sides = [(released, directory / "released"), (ROOT, directory / "current")]
        for side in sides:
            for line in _SETUP:
                cpu_seconds(line, *side)
        for line, target in TARGETS.items():
            rounds = [[cpu_seconds(line, *side) for side in sides] for _ in range(REPEATS + 1)][1:]
            then, now = map(statistics.median, zip(*rounds, strict=True))
            reading = f"{then / now:.1f}× ({then:.2f} s to {now:.2f} s)"
            yield f"`{line}` is {target} times faster", reading, then >= target * now


if __name__ == "__main__":
    if not (paths := arguments()[1]):
        print("Skipped: give the folder of a checkout of a244e1b.")
        sys.exit()
    conclude(checks(Path(paths[0]).resolve()))
