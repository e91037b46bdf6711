"""How policies stored by the first release read events. Their settings hold no description of a tool."""

from dataclasses import replace

from decisions.options import GameOptions
from decisions.scoring import Reading
from ingest import Table
from ingest.tools.description import Condition, Tool

_NOT_ALERTS = Condition(has=("event_type",), not_among={"event_type": ("alert",)})
# For each preset's logs: the field that marks the log, its id, and its `group_by`.
_LOGS: dict[str, list[tuple[str, str, tuple[str, ...]]]] = {
    "suricata": [("alert.severity", "flow_id", ("alert.signature_id", "src_ip", "dest_ip"))],
    "wazuh": [("rule.level", "id", ("rule.id", "agent.id", "data.srcip"))],
    "zeek": [
        ("conn_state", "uid", ("id.orig_h", "id.resp_h", "id.resp_p", "proto")),
        ("note", "uid", ("note", "src", "dst")),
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
    _, id_field, group_by = next((log for log in logs if table.find(log[0])), logs[0])
    if options.group_by is None and table.find(group_by[0]):
        options = replace(options, group_by=[name for name in group_by if table.find(name)])
    return replace(options, id_field=options.id_field or table.find(id_field))
