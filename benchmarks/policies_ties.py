"""What a policy spends where scores tie: fitted on half of a log, and used on the other half."""

import csv
import gzip
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from api.option_texts import load_options
from api.schemas.policies import PolicySchema
from benchmarks import harness
from benchmarks.policies_data import is_covered
from decisions.policies.fit import fit_with_model
from decisions.policies.loaded import LoadedPolicy
from ingest import Table, read_table, table_from_json

SPLITS = 40
_AIT_ALERTS = 4000


class Outcome(NamedTuple):
    spent: float  # on the other half
    replayed: float  # on the half that the policy was fitted on
    is_covered: bool  # whether the other half's rate was in the policy's interval
    margin: float  # half of that interval, as a share of the planned rate


def generated_log(seed: int, count: int = 600, hosts: int = 40) -> Table:
    """Suricata alerts in which a few signatures and hosts are common, so that some cases recur."""
    rng = np.random.default_rng(seed)
    severities, ports = rng.choice([1, 2, 3], 30, p=[0.1, 0.4, 0.5]), rng.choice([22, 53, 80, 443, 445], 30)
    severities[:3] = 3, 2, 3

    def skewed(values: int) -> list[int]:
        weights = 1 / np.arange(1, values + 1) ** 1.3
        return list(map(int, rng.choice(values, count, p=weights / weights.sum())))

    return table_from_json(
        [
            {
                "event_type": "alert",
                "src_ip": f"10.1.0.{source}",
                "dest_ip": f"10.2.0.{target}",
                "dest_port": int(ports[rule]),
                "proto": "TCP",
                "alert": {"signature_id": 2000 + rule, "severity": int(severities[rule])},
            }
            for rule, source, target in zip(skewed(30), skewed(hosts), skewed(hosts), strict=True)
        ]
    )


def exported_log(name: str) -> Table:
    return read_table((harness.data_folder() / "as-exported" / name).read_bytes())


def ait_log(scenario: str) -> Table:
    """A sample of the alerts. They have no severity, so each kind gets one of three scores."""
    with gzip.open(harness.data_folder() / f"ait-alerts-{scenario}.csv.gz", "rt") as file:
        alerts = list(csv.DictReader(file))
    kinds = sorted({alert["short"] for alert in alerts})
    risks = {kind: (0.1, 0.4, 0.1, 0.4, 0.8)[place % 5] for place, kind in enumerate(kinds)}
    return table_from_json(
        [
            {name: alert[name] for name in ("short", "ip", "host")} | {"risk": risks[alert["short"]]}
            for alert in alerts[:: len(alerts) // _AIT_ALERTS]
        ]
    )


def fit_on(log: Table, **given: Any) -> LoadedPolicy:
    return LoadedPolicy.of(fit_with_model(log, load_options(PolicySchema(), given), None, None), None)


def measure(log: Table, seed: int, **given: Any) -> Outcome:
    halves = np.array_split(np.random.default_rng(seed).permutation(len(log)), 2)
    reference, fresh = (log.take(np.sort(half)) for half in halves)
    standing = fit_on(reference, **given)
    card = standing.policy.card
    inspection = standing.apply(fresh)[1]
    replayed, margin = standing.apply(reference)[1].sum(), np.ptp(card["expected_range"]) / 2
    return Outcome(
        inspection.sum(), replayed, is_covered(inspection.mean(), card), margin / card["planned_rate"]
    )


def rows() -> Iterator[list[Any]]:
    suricata, zeek, triage = (
        {"preset": "suricata"},
        {"preset": "zeek"},
        {"preset": "triage", "scores": "risk"},
    )
    logs = [
        ("Suricata", exported_log("suricata-alerts.json"), 10, suricata),
        ("Zeek, JSON", exported_log("zeek-conn.json.log"), 10, zeek),
        ("Zeek, JSON", exported_log("zeek-conn.json.log"), 20, zeek),
        ("Zeek, TSV", exported_log("zeek-conn.tsv.log"), 5, zeek),
        ("AIT, Santos", ait_log("santos"), 10, triage),
        ("AIT, Russell Mitchell", ait_log("russellmitchell"), 10, triage),
        ("Generated", generated_log(0), 20, suricata),
    ]
    for name, log, budget, options in logs:
        outcomes = [measure(log, seed, budget_total=budget, **options) for seed in range(SPLITS)]
        spent, _, covered, margins = np.transpose(outcomes)
        spread, error = f"{spent.min():.1f} to {spent.max():.1f}", np.median(abs(spent / budget - 1))
        yield [
            name,
            budget,
            spread,
            f"{error:.0%}",
            f"{np.median(margins):.0%}",
            f"{covered.sum():.0f} of {SPLITS}",
        ]


if __name__ == "__main__":
    harness.print_table(
        ["Log", "Budget", "Spent", "Median error", "Interval, ±", "Within the interval"], rows()
    )
