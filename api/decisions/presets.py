"""What the presets know about each tool's logs. The scores are a starting guess, not calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Log:
    """One kind of log. Tools leave out the fields that do not apply, so any but `severity` may be absent."""

    name: str
    severity: str
    score_map: Mapping[str, float] = field(default_factory=dict)
    default_score: float
    id_field: str
    group_by: tuple[str, ...]  # The first says what an alert is about, and the others only narrow it.
    categories: tuple[str, ...]
    quantities: tuple[str, ...] = ()
    # Where a log mixes alerts with other records: the field that tells them apart, and its value on alerts.
    alerts: tuple[str, str] | None = None

    @property
    def features(self) -> tuple[str, ...]:
        return self.categories + self.quantities


_SURICATA_EVE = Log(
    name="Suricata's eve.json",
    severity="alert.severity",
    score_map={"1": 0.8, "2": 0.4, "3": 0.1, "4": 0.05},  # 1 is the highest, and rules may go up to 255
    default_score=0.02,
    id_field="flow_id",
    group_by=("alert.signature_id", "src_ip", "dest_ip"),
    categories=(
        "alert.signature_id",
        "alert.category",
        "src_ip",
        "dest_ip",
        "dest_port",
        "proto",
        "app_proto",
    ),
    alerts=("event_type", "alert"),
)

# Levels up to 5 have no security relevance alone, 6 to 11 may be attacks, and 12 to 16 are likely ones.
_WAZUH_LEVELS = (0, 0.005, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)

_WAZUH_ALERTS = Log(
    name="Wazuh's alerts.json",
    severity="rule.level",
    score_map={str(level): score for level, score in enumerate(_WAZUH_LEVELS)},
    default_score=0.05,
    id_field="id",
    group_by=("rule.id", "agent.id", "data.srcip"),
    categories=("rule.id", "agent.id", "decoder.name", "location", "data.srcip", "data.dstuser"),
)

_ZEEK_CONN = Log(
    name="Zeek's conn.log",
    severity="conn_state",
    # A connection has no severity. Attempts that never became one are what scans and dead beacons leave.
    score_map={
        **dict.fromkeys(("S0", "REJ", "RSTOS0", "SH"), 0.3),
        **dict.fromkeys(("RSTO", "RSTR", "RSTRH", "SHR", "OTH"), 0.1),
        **dict.fromkeys(("SF", "S1", "S2", "S3"), 0.02),
    },
    default_score=0.05,
    id_field="uid",
    group_by=("id.orig_h", "id.resp_h", "id.resp_p", "proto"),
    categories=("id.orig_h", "id.resp_h", "id.resp_p", "proto", "service", "conn_state"),
    quantities=("duration", "orig_bytes", "resp_bytes"),
)

_ZEEK_NOTICE = Log(
    name="Zeek's notice.log",
    severity="note",
    default_score=0.5,
    id_field="uid",
    group_by=("note", "src", "dst"),
    categories=("note", "src", "dst", "p", "proto"),
)

# Every preset groups events and sets `benign_value` to 0. `triage` does no more, so it knows no log.
PRESETS: Mapping[str, tuple[Log, ...]] = {
    "triage": (),
    "suricata": (_SURICATA_EVE,),
    "wazuh": (_WAZUH_ALERTS,),
    "zeek": (_ZEEK_CONN, _ZEEK_NOTICE),
}
