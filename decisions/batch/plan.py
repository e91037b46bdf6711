"""A plan is the whole answer to a call except its draw. It can be cached, and the draw still be fresh."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.arrays import Floats, Integers
from decisions.batch.best_responses import response_columns
from decisions.batch.warnings import warnings_about
from decisions.draw import draw_cases
from decisions.game import Batch
from decisions.options import DecisionOptions
from decisions.reply import Columns, Decision, decision_columns, take_rows
from models.registry import name_of
from solver.game import Solution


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

    def decide(self, seed: int | None, *, cached: bool, seconds: float) -> Decision:
        chances = np.asarray(self.columns["inspection_probability"])
        chosen = self.candidates[np.sort(draw_cases(chances[self.candidates], self.costs, seed))]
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
        return Decision(columns, report, seconds)


def make_plan(
    batch: Batch, solution: Solution, options: DecisionOptions, model: dict[str, Any] | None
) -> Plan:
    has_chance = solution.inspection > 0
    candidates = batch.leads[has_chance]
    costs = np.broadcast_to(batch.game.inspection_cost, has_chance.shape)[has_chance]

    # A review list can only hold candidates, so the other events need no columns.
    only_inspected = options.only == "inspected"
    rows = candidates if only_inspected else np.arange(len(batch.table))
    responses = response_columns(batch, solution.responses, rows) if options.best_response else {}
    return Plan(
        columns=decision_columns(batch, solution.inspection, rows, options, responses),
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
