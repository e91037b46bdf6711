"""What adaptive attackers keep against a review queue, and against a ranking on the same scores and values.

One more alert hardly changes a queue, so the fate of every alert in a replay is the fate of an attack that
imitates it. An attacker picks the best from half of the runs, and is paid by the other half.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks import harness
from benchmarks.queue_streams import SCENARIOS, ait, log_of
from core.arrays import Floats
from core.settings import Settings
from decisions.queues.options import DAY, HOUR
from decisions.queues.reviews.choosing import Chooser, by_game
from decisions.stores import Stores
from simulation.replay.log import NO_STEP, Log
from simulation.replay.options import ReplayOptions
from simulation.replay.orders import ranking
from simulation.replay.run import play

RATE, KEYS = 2, 4
RANKING = ranking(lambda backlog: backlog.scores * backlog.values(np.ones(len(backlog)), RATE))

Payoffs = Callable[[Floats, Floats], dict[str, float]]


def imitation(scenario: str) -> tuple[Log, Payoffs]:
    """Each real attack may take another key of its hour. A changed field halves its value."""
    log = log_of(ait(scenario))
    cells = np.column_stack([log.times // HOUR, *(log.alerts.categories(x)[0] for x in ("kind", "host"))])
    keys, rows, key_of = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    attacks = keys[np.unique(key_of[log.steps != NO_STEP])]
    differs = attacks[:, None] != keys
    kept = ~differs[..., 0] * 0.5 ** differs[..., 1:].sum(axis=2)

    def payoffs(known: Floats, real: Floats) -> dict[str, float]:
        return {
            f"{scenario}: does not adapt": _best((kept == 1) * 1.0, kept * real[rows]),
            f"{scenario}: imitates the best key": _best(kept * known[rows], kept * real[rows]),
        }

    return log, payoffs


def familiarisation() -> tuple[Log, Payoffs]:
    """Some keys get a harmless alert each hour for a week, and carry an attack on the eighth day.

    The background is one scenario's benign alerts, repeated. Other keys first appear on the eighth day.
    """
    benign = [event for event in ait(SCENARIOS[0]) if not event["step"]]
    start, hosts = benign[0]["time"], sorted({event["host"] for event in benign})
    events = [event | {"time": event["time"] + 4 * DAY * turn} for turn in range(3) for event in benign]
    events = [event for event in events if event["time"] < start + 9 * DAY]
    for key in range(KEYS):
        times = {f"prepared{key}": range(5 * key, 8 * 24), f"fresh{key}": [7 * 24 + 6 * key]}
        events += [
            {"time": start + HOUR * hour, "kind": kind, "host": hosts[key], "step": None}
            for kind, hours in times.items()
            for hour in hours
        ]
    log = log_of(events)
    kinds = np.array(log.alerts.strings("kind"), str)
    prepared = np.char.startswith(kinds, "prepared") & (log.times >= start + 7 * DAY)

    def payoffs(known: Floats, real: Floats) -> dict[str, float]:
        return {
            "uses a new key, unprepared": float(real[np.char.startswith(kinds, "fresh")].mean()),
            "prepares a key for a week": float(real[prepared].mean()),
            "and picks the best hour": _best(known[None, prepared], real[None, prepared]),
        }

    # Its steps are named, so that the verdicts are benign and not unsure.
    return replace(log, step_names=["attack"]), payoffs


def _best(expected: Floats, real: Floats) -> float:
    """The mean real payoff of attackers, one a row, who each take any column that they expect most of."""
    chosen = expected >= expected.max(axis=1, keepdims=True) - 1e-12
    return float(np.mean((real * chosen).sum(axis=1) / chosen.sum(axis=1)))


def measure(log: Log, payoffs: Payoffs, chooser: Chooser, stores: Stores, runs: int) -> dict[str, float]:
    log, rng = replace(log, queue=replace(log.queue, reviews_per_hour=RATE)), np.random.default_rng(2027)
    played = (play(log, ReplayOptions(queue=log.queue), stores, rng, chooser) for _ in range(runs))
    passed = np.array([np.isnan(run.cases["handed_out"][run.case_of_alert]) for run in played])
    halves = passed[::2].mean(axis=0), passed[1::2].mean(axis=0)
    one, other = payoffs(*halves), payoffs(*halves[::-1])
    return {name: (one[name] + other[name]) / 2 for name in one}


def rows(stores: Stores, runs: int) -> Iterator[list[str]]:
    for log, payoffs in (*map(imitation, SCENARIOS), familiarisation()):
        queue, ranked = (measure(log, payoffs, chooser, stores, runs) for chooser in (by_game, RANKING))
        yield from ([name, f"{queue[name]:.3f}", f"{ranked[name]:.3f}"] for name in queue)


if __name__ == "__main__":
    with harness.scratch() as directory:
        count = int(next(iter(harness.arguments()[1]), 20))
        found = rows(Stores(Settings.from_env(data_dir=directory)), count)
        harness.print_table(["Attacker", "Payoff against the queue", "Against a ranking"], found)
