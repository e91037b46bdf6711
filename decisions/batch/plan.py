"""A plan is the whole answer to a call except its draw. It can be cached, and the draw still be fresh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from api.schemas.decisions import DecisionOptions
from core.arrays import Floats, Integers
from decisions.batch.best_responses import response_columns
from decisions.batch.warnings import warnings_about
from decisions.game import Batch
from decisions.scoring_model import name_of
from solver.draw import draw
from solver.game import Solution

# One entry for each decision. A name such as `best_response.payoff` is nested in JSON.
Columns = dict[str, np.ndarray | list[Any]]


@dataclass(frozen=True)
class Decision:
    columns: Columns
    report: dict[str, Any]  # the rest of the reply: summary, model, cached and warnings


@dataclass(frozen=True)
class Plan:
    columns: Columns
    candidates: Integers  # the rows of `columns` that enter the draw: one for each case that has a chance
    costs: Floats  # of inspecting each candidate
    summary: dict[str, Any]
    warnings: list[str]
    only_inspected: bool
    seed: int | None
    model: dict[str, Any] | None  # the `ref` that the caller gave, and the `identity` of what it stood for

    def decide(self, rng: np.random.Generator, *, cached: bool) -> Decision:
        chances = np.asarray(self.columns["inspection_probability"])
        chosen = self.candidates[draw(chances[self.candidates], self.costs, rng)]
        inspect = np.zeros(len(chances), bool)
        inspect[chosen] = True
        if "group" in self.columns and not self.only_inspected:
            inspect = inspect[self.columns["group"]]

        columns: Columns = {}
        for name, column in self.columns.items():
            columns[name] = column
            if name == "inspection_probability":
                columns["inspect"] = inspect
        if self.only_inspected:
            columns = take_rows(columns, chosen)
        report = {
            "summary": self.summary | {"inspected": len(chosen)},
            "model": self.model and name_of(self.model["identity"]),
            "cached": cached,
            "warnings": self.warnings,
        }
        return Decision(columns, report)


def make_plan(
    batch: Batch, solution: Solution, options: DecisionOptions, model: dict[str, Any] | None
) -> Plan:
    has_chance = solution.inspection > 0
    candidates = batch.leads[has_chance]
    costs = np.broadcast_to(batch.game.inspection_cost, has_chance.shape)[has_chance]

    # A review list can only hold candidates, so the other events need no columns.
    only_inspected = options.only == "inspected"
    rows = candidates if only_inspected else np.arange(len(batch.table))
    columns: Columns = {"index": rows} if only_inspected else {}
    columns |= decision_columns(batch, solution.inspection, rows)
    if options.best_response:
        columns |= response_columns(batch, solution.responses, rows)
    columns |= echo_columns(batch, options.echo_fields, rows)

    return Plan(
        columns=columns,
        candidates=np.arange(len(rows)) if only_inspected else candidates,
        costs=costs,
        summary=summarize(batch, solution),
        warnings=warnings_about(batch, solution),
        only_inspected=only_inspected,
        seed=options.seed,
        model=model,
    )


def summarize(batch: Batch, solution: Solution) -> dict[str, Any]:
    return {
        "status": solution.status,
        "utility": float(solution.utility),
        "upper_bound": float(solution.upper_bound),
        "budget_total": float(batch.game.budget_total),
        "budget_used": float(solution.budget_used),
        "budget_price": float(solution.budget_price),
        "evasion_cost": float(solution.evasion_cost),
        "events": len(batch.table),
        "cases": len(batch.leads),
        "distinct_events": int(solution.distinct_events),
        "highs_variables": int(solution.highs_variables),
        "highs_rows": int(solution.highs_rows),
    }


def take_rows(columns: Columns, rows: Integers) -> Columns:
    return {
        name: column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows.tolist()]
        for name, column in columns.items()
    }


def echo_columns(batch: Batch, names: Sequence[str], rows: Integers) -> Columns:
    table, absent = batch.table, [None] * len(rows)
    return {f"event.{name}": table.values(name, rows) if table.find(name) else absent for name in names}


def decision_columns(batch: Batch, inspection: Floats, rows: Integers) -> Columns:
    columns: Columns = {}
    if batch.options.id_field is not None:
        columns["id"] = batch.table.ids(batch.options.id_field, rows)
    columns["score"] = batch.scores[rows]
    columns["inspection_probability"] = batch.of_events(inspection, rows, otherwise=0.0)
    if batch.cases is not None:
        columns["group"] = batch.of_events(batch.leads, rows, otherwise=rows)
        columns["count"] = batch.of_events(batch.cases.sizes(), rows, otherwise=1)
    return columns
