"""The open cases at one moment, with the score and the value that the game gives each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import expit

from core.arrays import Floats, Integers
from decisions.harm import Harm
from decisions.queues.options import DAY, HOUR, UNSCORED_LOG_ODDS
from decisions.queues.priority.learning import NO_HOST, SUBJECTS, Weights
from decisions.queues.priority.novelty import NOTICEABLE
from decisions.queues.queue import Queue
from storage.queues.rows import Row

# An attacker can make a key familiar and have it judged benign, so history divides the odds by at most 55.
MOST_LOWERED = 4.0
_CHAIN_DAYS = 3
_STALE_SECONDS = 8 * HOUR  # A review that comes a shift later is worth half as much.
_MOST_REPEATS = 3  # So a flood of one kind divides the value of that kind's real attack by at most 4.
_WHAT = {"key_hash": "with this key", "kind_hash": "of this kind", "host_hash": "on this host"}


class Backlog:
    """Arrays have an entry for each case. `columns` are the cases' own, by default those of all open ones."""

    def __init__(self, queue: Queue, columns: Mapping[str, Sequence[Any]] | None = None) -> None:
        columns = columns or queue.rows.open_cases()
        self.options, self.now, self.features = queue.options, queue.now, columns["features"]
        self._columns = columns
        self.numbers, self.rules = np.array(columns["number"], np.int64), self.column("rule")
        self._weights = Weights(queue.rows, chain(*(columns[name] for name in SUBJECTS)), queue.now)
        self._recent_reviews = queue.rows.reviews_by_kind(queue.now - DAY)
        self._confirmed = queue.rows.malicious_cases(queue.now - _CHAIN_DAYS * DAY)

        means = {hash: self._weights.mean(hash) for hash in self._weights.known}
        learnt = sum(self._look_up(means, name) for name in SUBJECTS) * self.options.weight("verdicts")
        self._chains = self._chain_lifts() * self.options.weight("chains")
        self.history: Floats = np.maximum(self.column("novelty") + learnt + self._chains, -MOST_LOWERED)
        self.scores: Floats = expit(self.column("prior") + self.history)

    @classmethod
    def of(cls, queue: Queue, cases: Sequence[Row]) -> "Backlog":
        return cls(queue, {name: [case[name] for case in cases] for name in cases[0]})

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, name: str) -> Floats:
        return np.array(self._columns[name], np.float64)

    def values(self, costs: Floats, budget: float) -> Floats:
        """What missing each case's attack would cost.

        A look is worth less the longer ago the attack was, and the more of its kind were just looked at.
        Severities take precedence as in a batch, unless history has shown a case to be noise.
        """
        idle = (self.now - self.column("last_seen")).clip(0, DAY) * self.options.weight("freshness")
        severities = self.column("severity")
        is_rated = ~np.isnan(severities)
        values = np.where(is_rated, Harm().attack_values(severities), self.column("attack_value"))
        values *= 0.5 ** (idle / _STALE_SECONDS)
        values *= self._variety(values * self.scores, budget)
        if (contends := is_rated & (self.history > -1) & (self.rules >= 0)).any():
            harm = Harm.fit(severities[contends], costs[contends], budget)
            first = contends & (severities > harm.above)
            lifted = np.exp(self.history[is_rated].max() - self.history[first])
            values[first] = harm.attack_values(severities[first]) * lifted
        return values

    def reasons(self, place: int, case: Row) -> list[str]:
        """Short sentences for the terms that moved the score of the case at this place."""
        reasons = []
        if case["rule"]:
            reasons.append(f"Matches a rule of {'always' if case['rule'] > 0 else 'never'}_inspect")
        if abs(case["prior"] - UNSCORED_LOG_ODDS) > 1e-9 or case["severity"] is not None:
            is_rated = case["severity"] is not None and not (self.options.model or self.options.scores)
            source = "Its severity" if is_rated else "Its highest-scoring event"
            reasons.append(f"{source} gives it a score of {expit(case['prior']):.2g}")
        return [*reasons, *case["novelty_reasons"], *self._verdict_reasons(place)]

    def _variety(self, stakes: Floats, budget: float) -> Floats:
        """The share of its value that a case keeps after the day's other reviews of its kind.

        Those that this call would give to better cases count too. A confirmed kind on a new host is no
        repeat, and a case keeps at least the share that its own score vouches for.
        """
        hosts, kinds = self._hashes("host_hash"), self._hashes("kind_hash")
        order = np.lexsort((-self.numbers, -stakes * (self.rules == 0), kinds))
        better = np.empty(len(self))
        better[order] = np.arange(len(self)) - np.searchsorted(kinds[order], kinds[order])
        repeats = self._look_up(self._recent_reviews, "kind_hash") + better.clip(0, max(budget - 1, 0))
        known = [host ^ kind for host, kind, _ in self._confirmed]
        is_spreading = np.isin(kinds, [kind for _, kind, _ in self._confirmed]) & ~np.isin(
            hosts ^ kinds, known
        )
        repeats = repeats.clip(0, _MOST_REPEATS) * ~is_spreading * self.options.weight("variety")
        return np.maximum(1 / (1 + repeats), expit(self.column("prior")))

    def _verdict_reasons(self, place: int) -> Iterator[str]:
        for name, what in _WHAT.items():
            hash = self._columns[name][place]
            if abs(self._weights.mean(hash) * self.options.weight("verdicts")) >= NOTICEABLE / 2:
                weight = self._weights.known[hash]
                verdict = "malicious" if weight["evidence"] > 0 else "benign"
                alike, judged = weight[verdict], weight["malicious"] + weight["benign"]
                yield f"{alike:,} of {judged:,} {what} {'was' if alike == 1 else 'were'} {verdict}"
        if self._chains[place] >= NOTICEABLE:
            yield "Another kind of alert on this host, close in time, was malicious"

    def _hashes(self, name: str) -> Integers:
        return np.array(self._columns[name], np.int64)

    def _look_up(self, by_hash: Mapping[int, float], name: str) -> Floats:
        return np.array([by_hash.get(hash, 0.0) for hash in self._columns[name]], np.float64)

    def _chain_lifts(self) -> Floats:
        """Attacks come in steps, so a confirmed one lifts the host's other kinds that are near in time."""
        confirmed = defaultdict(list)
        for host, kind, time in self._confirmed:
            confirmed[host].append((kind, time))
        confirmed.pop(NO_HOST, None)
        hosts, kinds = self._hashes("host_hash"), self._hashes("kind_hash")
        lifts, times = np.zeros(len(self)), self.column("last_seen")
        for host, attacks in confirmed.items():
            places = np.flatnonzero(hosts == host)
            for kind, time in attacks:
                near = np.exp(-np.abs(times[places] - time) / DAY) * (kinds[places] != kind)
                lifts[places] = np.maximum(lifts[places], near)
        return lifts
