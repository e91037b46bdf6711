"""Trains on one AIT scenario, and decides the other hour by hour, for docs/background/experiments.md.

An attack step is seen if an alert labelled with it is reviewed. Reviewing a case shows all of its alerts.
"""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import httpx
import numpy as np

from benchmarks import harness
from solver.draw import draw

SCENARIOS = ("russellmitchell", "santos")
FEATURES = ["short", "host"]  # `time` and `event_label` give the label away, and `ip` differs by scenario.
BENIGN = "false_positive"
BUDGETS = (20, 5)
DRAWS = 200


@dataclass(frozen=True)
class Hour:
    """`labels` and `cases` have an entry for each alert. A policy has one for each alert or each case."""

    labels: np.ndarray
    cases: np.ndarray
    policies: dict[str, np.ndarray]


def read_hours(scenario: str) -> list[list[dict[str, str]]]:
    hours = defaultdict(list)
    with gzip.open(harness.data_folder() / f"ait-alerts-{scenario}.csv.gz", "rt") as file:
        for alert in csv.DictReader(file):
            hours[int(alert["time"]) // 3600].append(alert)
    return list(hours.values())


def top(scores: np.ndarray, budget: int) -> np.ndarray:
    """Top-k as probabilities, with ties at the cut broken at random."""
    cut = np.sort(scores)[-min(budget, len(scores))]
    share = (budget - np.count_nonzero(scores > cut)) / np.count_nonzero(scores == cut)
    return np.where(scores == cut, min(share, 1.0), scores > cut)


def decide_hour(client: httpx.Client, model: str, alerts: list[dict[str, str]], budget: int) -> Hour:
    rows = [[alert[name] for name in FEATURES] for alert in alerts]

    def columns(*names: str, **options: Any) -> list[np.ndarray]:
        body = {"model": model, "columns": FEATURES, "events": rows, "budget_total": budget} | options
        decisions = client.post("/v1/decisions", json=body).raise_for_status().json()["decisions"]
        return [np.array([decision[name] for decision in decisions]) for name in names]

    scores, triage, groups = columns("score", "inspection_probability", "group", preset="triage")
    (exploring,) = columns("inspection_probability", preset="triage", explore_fraction=0.5)
    leads, cases = np.unique(groups, return_inverse=True)
    policies = {
        "Random alerts": top(np.zeros(len(scores)), budget),
        "Top alerts by score": top(scores, budget),
        "Spotcheck, default options": columns("inspection_probability")[0],
        "Spotcheck, `benign_value` 0": columns("inspection_probability", benign_value=0)[0],
        "Random cases": top(np.zeros(len(leads)), budget),
        "Top cases by score": top(scores[leads], budget),
        "Spotcheck, `triage`": triage[leads],
        "Spotcheck, `triage`, `explore_fraction` 0.5": exploring[leads],
    }
    return Hour(np.array([alert["time_label"] for alert in alerts]), cases, policies)


def steps_seen(hours: list[Hour], policy: str, rng: np.random.Generator) -> tuple[int, int]:
    """In one draw: the steps seen, and those seen if a case showed nothing but its first alert."""
    seen, seen_first = {BENIGN}, {BENIGN}
    for hour in hours:
        reviewed = first = draw(hour.policies[policy], 1.0, rng)
        if "cases" in policy or "triage" in policy:
            first = np.unique(hour.cases, return_index=True)[1][reviewed]
            reviewed = reviewed[hour.cases]
        seen.update(np.unique(hour.labels[reviewed]))
        seen_first.update(np.unique(hour.labels[first]))
    return len(seen) - 1, len(seen_first) - 1


def evaluate(hours: list[Hour]) -> Iterator[list[Any]]:
    rng = np.random.default_rng(0)
    attacked = [hour for hour in hours if (hour.labels != BENIGN).any()]
    for policy in hours[0].policies:
        seen, seen_first = np.mean([steps_seen(attacked, policy, rng) for _ in range(DRAWS)], axis=0)
        reviews = np.array([hour.policies[policy].sum() for hour in hours])
        yield [
            policy,
            f"{seen:.1f}",
            f"{seen_first:.1f}",
            f"{reviews.mean():.1f}",
            int(np.sum(reviews < 1e-9)),
        ]


def main() -> None:
    with harness.serving() as server:
        for taught, tested in permutations(SCENARIOS):
            data = (harness.data_folder() / f"ait-alerts-{taught}.csv.gz").read_bytes()
            query = {"label": "time_label", "benign": BENIGN, "features": ",".join(FEATURES)}
            server.client.post(f"/v1/models/{taught}/versions", params=query, content=data).raise_for_status()
            batches = read_hours(tested)
            for budget in BUDGETS:
                hours = [decide_hour(server.client, taught, alerts, budget) for alerts in batches]
                steps = len({label for hour in hours for label in np.unique(hour.labels)} - {BENIGN})
                crowded = sum(hour.cases.max() >= budget for hour in hours)
                print(
                    f"Trained on {taught}, deciding {tested} with {budget} reviews an hour: "
                    f"{sum(map(len, batches)):,} alerts in {len(hours)} hours, {crowded} of them with more "
                    "cases than reviews.\n"
                )
                header = [
                    "Policy",
                    f"Steps seen, of {steps}",
                    "By a case's first alert",
                    "Reviews an hour",
                    "Idle hours",
                ]
                harness.print_table(header, evaluate(hours))


if __name__ == "__main__":
    main()
