"""What evaluations and frontiers share: the batch with its labels, and the parts of the reply."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from core import calls
from core.errors import InvalidError
from core.progress import Progress
from decisions.game import Batch, set_up
from decisions.stores import Stores
from ingest import Table
from models.features.schema import find_fields
from models.registry import name_of
from simulation.evaluations.comparison import Outcome
from simulation.evaluations.options import LabelledOptions
from simulation.evaluations.truth import Truth, find_truth
from solver.deadline import Deadline

Report = dict[str, Any]

_SPARE_SHARE = 0.1  # of the time limit
_LEAST_SPARE_SECONDS = 0.1


@dataclass(frozen=True)
class LabelledBatch:
    options: Any  # as the schema loaded them
    batch: Batch
    truth: Truth
    model: dict[str, Any] | None  # identifies the version that scored the batch
    started: float  # by `time.perf_counter`

    @classmethod
    def of(cls, table: Table, options: LabelledOptions, stores: Stores, progress: Progress) -> Self:
        started = calls.started()
        if not len(table):
            raise InvalidError("There are no events. Send at least one.", field="events")
        model, identity = stores.models.open(options.model)
        if options.label is not None:
            find_fields(table, [options.label], "label")
        progress("Scoring")
        batch = set_up(options, table, model)
        if not len(batch.leads):
            raise InvalidError(
                f"None of the {len(table):,} records is an alert, so there is nothing to measure. "
                "Send a log of a longer period.",
                field="events",
            )
        return cls(options, batch, find_truth(batch, options, model), identity, started)

    @property
    def seconds_left(self) -> float:
        return max(self.started + self.options.time_limit - time.perf_counter(), 0.0)

    @property
    def search_deadline(self) -> Deadline:
        """For measuring baselines, which gets a little time even if the solve has taken it all."""
        spare = max(_SPARE_SHARE * self.options.time_limit, _LEAST_SPARE_SECONDS)
        return Deadline.after(self.seconds_left + spare, calls.abandonment())

    def describe(self, outcomes: Mapping[str, Outcome]) -> Report:
        return {
            name: {
                **outcome.utility._asdict(),
                "mixed": outcome.utility.mixed(self.options.adaptive_share),
                "attacks_passed": outcome.attacks_passed._asdict(),
                "attack_value_lost": outcome.attack_value_lost._asdict(),
                "benign_inspected": outcome.benign_inspected,
                "budget_used": outcome.budget_used,
            }
            for name, outcome in outcomes.items()
        }

    def conclude(self, findings: Report, warnings: list[str]) -> Report:
        calls.stop_if_abandoned()
        model = name_of(self.model)
        # Not as `events`, which the metrics count as decided.
        calls.audit(measured=len(self.batch.table), model=model and "{name}@{version}".format(**model))
        return findings | {
            "truth": self.truth.report,
            "model": model,
            "warnings": self.truth.warnings + warnings,
        }
