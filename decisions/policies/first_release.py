"""How policies stored by the first release read events. Their settings hold no description of a tool."""

from dataclasses import replace
from typing import Any, NamedTuple

from decisions.options import GameOptions
from decisions.scoring import Reading
from ingest import Table
from ingest.tools.description import Condition, Tool

_NOT_ALERTS = Condition(has=("event_type",), not_among={"event_type": ("alert",)})
_WAZUH_SCORES = (0, 0.005, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_ZEEK_STATES = {0.3: "S0 REJ RSTOS0 SH", 0.1: "RSTO RSTR RSTRH SHR OTH", 0.02: "SF S1 S2 S3"}


class _Log(NamedTuple):
    """The defaults that a preset filled in for one kind of log."""

    scores: str  # the field that marks the log
    id_field: str
    group_by: tuple[str, ...]
    default_score: float
    score_map: dict[str, float]
    categories: tuple[str, ...]
    quantities: tuple[str, ...] = ()


_LOGS = {
    "suricata": [
        _Log(
            "alert.severity",
            "flow_id",
            ("alert.signature_id", "src_ip", "dest_ip"),
            0.02,
            {"1": 0.8, "2": 0.4, "3": 0.1, "4": 0.05},
            ("alert.signature_id", "alert.category", "src_ip", "dest_ip", "dest_port", "proto", "app_proto"),
        )
    ],
    "wazuh": [
        _Log(
            "rule.level",
            "id",
            ("rule.id", "agent.id", "data.srcip"),
            0.05,
            {str(level): score for level, score in enumerate(_WAZUH_SCORES)},
            ("rule.id", "agent.id", "decoder.name", "location", "data.srcip", "data.dstuser"),
        )
    ],
    "zeek": [
        _Log(
            "conn_state",
            "uid",
            ("id.orig_h", "id.resp_h", "id.resp_p", "proto"),
            0.05,
            {state: score for score, states in _ZEEK_STATES.items() for state in states.split()},
            ("id.orig_h", "id.resp_h", "id.resp_p", "proto", "service", "conn_state"),
            ("duration", "orig_bytes", "resp_bytes"),
        ),
        _Log("note", "uid", ("note", "src", "dst"), 0.5, {}, ("note", "src", "dst", "p", "proto")),
    ],
}


def reading_of(options: GameOptions) -> Reading:
    return Reading(
        Tool(not_alerts=(_NOT_ALERTS,)) if options.preset == "suricata" else None, whole_cells=True
    )


def with_late_defaults(options: GameOptions, table: Table) -> GameOptions:
    """Where the reference batch lacked the preset's id or first `group_by` field, each call may bring it."""
    if not (logs := _LOGS.get(options.preset or "")):
        return options
    _, id_field, group_by, *_ = next((log for log in logs if table.find(log.scores)), logs[0])
    if options.group_by is None and table.find(group_by[0]):
        options = replace(options, group_by=[name for name in group_by if table.find(name)])
    return replace(options, id_field=options.id_field or table.find(id_field))


def without_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the caller gave, from a card that has only those in force.

    A value counts as not given if it is what would have been filled in.
    """
    filled: list[dict[str, Any]] = [{"attack_value": 1, "benign_value": 0 if "preset" in options else 1}]
    filled += (_filled_in(log, options) for log in _LOGS.get(options.get("preset", ""), ()))
    return {name: value for name, value in options.items() if all(each.get(name) != value for each in filled)}


def _filled_in(log: _Log, options: dict[str, Any]) -> dict[str, Any]:
    if "model" in options:
        return {"id_field": log.id_field, "group_by": list(log.group_by)}
    # Lists were cut to the fields that the batch had, which are known only from these two.
    present = {*options.get("categorical_features", ()), *options.get("features", ())}
    lists = {
        "group_by": log.group_by,
        "categorical_features": log.categories,
        "features": log.categories + log.quantities,
    }
    filled: dict[str, Any] = {
        option: [x for x in names if x in present] or None for option, names in lists.items()
    }
    if options.get("scores") == log.scores:
        filled |= {"scores": log.scores, "score_map": log.score_map, "default_score": log.default_score}
    return filled | {"id_field": log.id_field}
