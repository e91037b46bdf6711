"""What evaluations and frontiers share: reading the request, and the parts of the reply."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from marshmallow import Schema

from api.bodies import Body
from api.services import Services
from core import calls
from core.errors import InvalidError
from decisions.game import Batch, set_up
from decisions.scoring_model import name_of, read_request
from models.features.schema import find_fields
from simulation.evaluations.comparison import Outcome
from simulation.evaluations.truth import Truth, find_truth

Progress = Callable[[str], None]
Report = dict[str, Any]


@dataclass(frozen=True)
class Study:
    options: Any  # as the schema loaded them
    batch: Batch
    truth: Truth
    model: dict[str, Any] | None  # identifies the version that scored the batch
    started: float  # by `time.perf_counter`

    @classmethod
    def read(cls, services: Services, body: Body, schema: Schema, progress: Progress) -> Self:
        started = calls.started()
        progress("Reading events")
        options, table, model, identity = read_request(services, body, schema)
        if not len(table):
            raise InvalidError(
                "There are no events, so there is nothing to measure. Send some.", field="events"
            )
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
        model = name_of(self.model)
        # Not as `events`, which the metrics count as decided.
        calls.audit(measured=len(self.batch.table), model=model and "{name}@{version}".format(**model))
        return findings | {
            "truth": self.truth.report,
            "model": model,
            "warnings": self.truth.warnings + warnings,
        }
