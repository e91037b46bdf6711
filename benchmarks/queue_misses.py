"""The bias of a queue's estimate of missed attacks, and how often its 95% interval covers the truth."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks import harness
from core.arrays import Floats
from tests.support.audit_runs import AuditRun, irregular, office_hours, steady

DRAWS = 10  # of which cases were attacks, for each run, since one is too noisy to show a bias
# Each case's chance of being an attack.
ATTACKS: dict[str, Callable[[AuditRun], Floats]] = {
    "rare": lambda run: 0.02 * run.scores,
    "common": lambda run: 0.5 * run.scores,
    "one weekend's campaign": lambda run: 0.3 * ((run.days >= 2.7) & (run.days < 4)),
}


def checks(runs: int) -> Iterator[harness.Check]:
    for schedule in steady, irregular, office_hours:
        rng, shares = np.random.default_rng(2027), []
        outcomes: dict[str, list[tuple[float, ...]]] = {name: [] for name in ATTACKS}
        for _ in range(runs):
            run = AuditRun(schedule, rng)
            shares.append(run.audit_share)
            for name, chances in ATTACKS.items():
                for _ in range(DRAWS):
                    truth, found = run.outcome(rng.random(len(run.cases)) < chances(run))
                    outcomes[name].append((truth, found["estimate"], found["low"], found["high"]))
        yield f"{schedule.__name__}: audits' share", f"{np.mean(shares):.1%}", bool(np.mean(shares) < 0.11)
        for name, rows in outcomes.items():
            truths, estimates, lows, highs = np.array(rows).T
            errors, covered = (
                (estimates - truths) / truths.mean(),
                np.mean((lows <= truths) & (truths <= highs)),
            )
            bias, error = errors.mean(), errors.reshape(runs, DRAWS).mean(axis=1).std(ddof=1) / np.sqrt(runs)
            reading = (
                f"{truths.mean():.1f} missed, bias {bias:+.1%} ± {error:.1%}, covered {covered:.1%}, "
                f"median interval {np.median(lows):.0f} to {np.median(highs):.0f}"
            )
            yield f"{schedule.__name__}: {name}", reading, covered >= 0.93 and abs(bias) < 3 * error


if __name__ == "__main__":
    harness.conclude(checks(int(next(iter(harness.arguments()[1]), 1000))))
