"""The tools that `preset` names. Their scores are a starting guess, not calibrated."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ingest.tools.bookkeeping import BOOKKEEPING, MESSAGES, PER_OCCURRENCE, SERIALS
from ingest.tools.description import Condition, Log, Severity, Tool

_tool = partial(Tool, volatile=(*BOOKKEEPING, *PER_OCCURRENCE), serials=SERIALS, messages=MESSAGES)
_LEVELS = {"informational": 0.02, "info": 0.02, "low": 0.1, "medium": 0.3, "high": 0.6, "critical": 0.9}


def _with_any(*names: str) -> tuple[Condition, ...]:
    return tuple(Condition(has=(name,)) for name in names)


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Suricata

_PRIORITIES = {"1": 0.8, "2": 0.4, "3": 0.1, "4": 0.05}  # 1 is the highest, and rules may go up to 255
_EVE_RECORDS = _words("""
    anomaly arp bittorrent_dht dcerpc dhcp dnp3 dns drop engine enip fileinfo files flow frame ftp ftp_data
    http http2 ike ikev2 krb5 ldap mdns modbus mqtt netflow nfs packet pgsql pop3 quic rdp rfb sip smb smtp
    snmp ssh stats tftp tls websocket
""")
_EVE = Log(
    name="Suricata's eve.json",
    when=_with_any("alert.severity"),
    severities=(Severity("alert.severity", _PRIORITIES),),
    default_score=0.02,
    kind_fields=("alert.signature_id",),
    title_fields=("alert.signature", "alert.category"),
    key_fields=("src_ip", "dest_ip"),
    volatile=(r"flow_.*|payload.*|packet.*",),
    id_fields=("flow_id",),
    id_is_unique=False,
    time_fields=("timestamp",),
    host_fields=("dest_ip",),
    categories=_words("alert.signature_id alert.category src_ip dest_ip dest_port proto app_proto"),
)
_SURICATA = _tool(
    logs=(_EVE,),
    not_alerts=(
        # Other tools have an `event_type` too, and with it a severity of their own.
        Condition(among={"event_type": _EVE_RECORDS}, lacks=("severity", "level", "priority")),
        Condition(
            has=("event_type", "flow_id"), lacks=("alert.severity",), not_among={"event_type": ("alert",)}
        ),
    ),
)

# Wazuh. Levels up to 5 have no security relevance alone, 6 to 11 may be attacks, 12 to 16 are likely ones.

_RULE_SCORES = (0, 0.005, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_RULE_LEVEL = Severity("rule.level", {str(level): score for level, score in enumerate(_RULE_SCORES)})
_WAZUH_ALERTS = Log(
    name="Wazuh's alerts.json",
    when=_with_any("rule.level"),
    severities=(_RULE_LEVEL,),
    kind_fields=("rule.id",),
    title_fields=("rule.description",),
    volatile=(
        r"id|previous_(output|log)|manager_name|cluster_.*|geolocation_.*|rule_(mail|frequency)",
        r"syscheck_((size|md5|sha1|sha256|mtime|inode)_(before|after)|diff)",
        r"data_(flow_.*|payload.*|packet.*|uuid|(sent|rcvd)(byte|pkt)|bytes.*|sequence_number|ttl|length)",
        r"data_win_(eventdata_(scriptblockid|messagenumber|messagetotal|calltrace|.*threadid)|system_task)",
        r"data_audit_(id|tty|(file|directory)_inode|exit)|data_(tty|sca_scan_id|osquery_counter)",
        r"data_(incidentserialno|unique_id|win_eventdata_.*tickethash|aws_responseelements_credentials_.*)",
        r"data_virustotal_(source_alert_id|permalink)",
        r"data_aws_(log_info_.*|(shared)?eventid|id|arn|service_count|bytes|packets|start|end)",
        r"data_aws_(.*(createdat|updatedat|creationdate|sessiontoken|expiration))",
        r"data_aws_additionaleventdata_(x_amz_id_2|bytestransferred.*)",
        r"data_gcp_(insertid|operation_id)|data_docker_timenano|data_github_document_id",
        r"data_(office365|ms_graph|properties)_(id|intrasystemid|intersystemsid)",
        r"data_(.*(uniquetokenid(entifier)?|originalrequestid)|eventdataid|operationid)",
    ),
    decoded=(r"(data(?!_win_system)|syscheck)_.*",),
    id_fields=("id",),
    time_fields=("timestamp", "@timestamp"),
    host_fields=("agent.name", "agent.id"),
    categories=_words("""
        rule.id agent.id decoder.name location data.srcip data.dstuser data.srcuser syscheck.path
        data.win.eventdata.ipAddress data.win.eventdata.targetUserName data.win.eventdata.image
        data.audit.exe data.aws.eventName data.aws.sourceIPAddress data.office365.UserId
    """),
)
_EVE_IN_WAZUH = replace(
    _WAZUH_ALERTS,
    name="Suricata's alerts in Wazuh",
    when=(Condition(has=("rule.level", "data.alert.severity", "data.alert.signature_id")),),
    severities=(Severity("data.alert.severity", _PRIORITIES),),
    raised_by=(_RULE_LEVEL,),
    default_score=0.02,
    kind_fields=("data.alert.signature_id",),
    title_fields=("data.alert.signature", "rule.description"),
    key_fields=_words("rule.id agent.id agent.name data.src_ip data.dest_ip data.srcip data.dstip"),
    categories=_words("rule.id agent.id data.alert.signature_id data.src_ip data.dest_ip data.dest_port"),
)
_WAZUH = _tool(
    logs=(_EVE_IN_WAZUH, _WAZUH_ALERTS),
    not_alerts=tuple(  # archives.json also holds the events that matched no rule
        Condition(has=("agent.id", name), lacks=("rule.id", "rule.level"))
        for name in ("full_log", "manager.name", "decoder.name", "location")
    ),
)

# Zeek

_CONN = Log(
    name="Zeek's conn.log",
    when=(*_with_any("conn_state"), Condition(has=("id.orig_h", "duration"), lacks=("fuid", "note"))),
    # A connection has no severity. Attempts that never became one are what scans and dead beacons leave.
    severities=(
        Severity(
            "conn_state",
            dict.fromkeys(("S0", "REJ", "RSTOS0", "SH"), 0.3)
            | dict.fromkeys(("RSTO", "RSTR", "RSTRH", "SHR", "OTH"), 0.1)
            | dict.fromkeys(("SF", "S1", "S2", "S3"), 0.02),
        ),
    ),
    default_score=0.05,
    kind_fields=("id.resp_p",),
    title_fields=("service", "proto"),
    key_fields=("id.orig_h", "id.resp_h", "proto"),
    volatile=("uid",),
    id_fields=("uid",),
    time_fields=("ts",),
    host_fields=("id.orig_h",),
    categories=_words("id.orig_h id.resp_h id.resp_p proto service conn_state"),
    quantities=("duration", "orig_bytes", "resp_bytes"),
)
_NOTICE = Log(
    name="Zeek's notice.log",
    when=_with_any("note"),
    severities=(Severity("note"),),
    default_score=0.5,
    kind_fields=("note",),
    title_fields=("note", "msg"),
    key_fields=("src", "dst", "id.orig_h", "id.resp_h", "sub"),
    id_fields=("uid",),
    id_is_unique=False,
    time_fields=("ts",),
    host_fields=("src", "id.orig_h"),
    categories=("note", "src", "dst", "p", "proto"),
)
_ZEEK = _tool(logs=(_CONN, _NOTICE))

# The Elastic Common Schema. It leaves the scale of `event.severity` to the source: Elastic's own runs from
# 21 to 99, while a small number is the highest in some sources and the lowest in others.

_ECS_SEVERITIES = (
    Severity("kibana.alert.severity", _LEVELS),
    Severity("signal.rule.severity", _LEVELS),
    Severity("kibana.alert.risk_score", percent_from=0),
    Severity("signal.rule.risk_score", percent_from=0),
    Severity("event.risk_score_norm", percent_from=0),
    Severity("event.risk_score", percent_from=0),
    Severity("event.severity", _LEVELS, percent_from=11),
    Severity("vulnerability.severity", _LEVELS),
)
_ECS_ALERTS = Log(
    name="an ECS alert",
    when=_with_any(*(severity.name for severity in _ECS_SEVERITIES), "event.kind"),
    severities=_ECS_SEVERITIES,
    kind_fields=_words("kibana.alert.rule.name signal.rule.name rule.id rule.name event.code event.action"),
    title_fields=_words("kibana.alert.rule.name signal.rule.name rule.name event.action message"),
    volatile=(
        r"event_(id|start|end)|(source|destination|client|server|network)_(bytes|packets|nat_port)",
        r"(kibana_alert|signal)_(uuid|url|start|end|last_detected|(ancestors|parents?|group|workflow).*)",
        r"(kibana_alert|signal)_(original_event_.*|rule_(execution|parameters).*|status|instance_id)",
        r"(kibana_alert|signal)_threshold_result_(count|from)",
        r"process_(.*_)?(entity_id|start|end|ancestry)|dns_id|file_inode|winlog_logon_id|suricata_eve_flow_.*",
    ),
    decoded=(r"source_ip|(process|file|winlog_event_data|url|dns)_.*|user_name",),
    id_fields=("kibana.alert.uuid", "event.id", "_id"),
    time_fields=("@timestamp",),
    host_fields=("host.name", "host.hostname", "destination.ip"),
    categories=_words("""
        kibana.alert.rule.name signal.rule.name rule.id rule.name event.code event.action host.name user.name
        source.ip destination.ip destination.port process.name file.path
    """),
)
_EVE_IN_ECS = replace(
    _ECS_ALERTS,
    name="Suricata's alerts in ECS",
    when=tuple(
        Condition(has=("event.severity",), among={name: (value,)}, lacks=("kibana.alert.severity",))
        for name, value in (("event.module", "suricata"), ("event.dataset", "suricata.eve"))
    ),
    severities=(Severity("event.severity", _PRIORITIES),),
    default_score=0.02,
    kind_fields=("rule.id", "suricata.eve.alert.signature_id", "rule.name"),
    title_fields=("rule.name", "suricata.eve.alert.signature", "rule.category"),
    key_fields=("source.ip", "destination.ip"),
)
_ECS = _tool(
    logs=(_EVE_IN_ECS, _ECS_ALERTS),
    not_alerts=(
        Condition(
            among={"event.kind": _words("asset enrichment event metric pipeline_error state")},
            lacks=("kibana.alert.severity", "signal.rule.severity"),
        ),
    ),
)

# The Open Cybersecurity Schema Framework. A `severity_id` of 0 is unknown, and 99 is "other".

_OCSF_SEVERITIES = (
    Severity("severity_id", {"1": 0.02, "2": 0.1, "3": 0.3, "4": 0.6, "5": 0.9, "6": 0.95}),
    Severity("severity", _LEVELS | {"fatal": 0.95}),
)
_OCSF_FINDINGS = Log(
    name="an OCSF finding",
    when=_with_any("severity_id", "class_uid", "class_name"),
    severities=_OCSF_SEVERITIES,
    kind_fields=_words("""
        finding_info.analytic.uid finding_info.analytic.name finding_info.title finding.title type_uid
        class_uid
    """),
    title_fields=_words("finding_info.title finding.title finding_info.analytic.name type_name class_name"),
    volatile=(
        r"finding(_info)?_(uid(_alt)?|src_url|related_events.*)|count|timezone_offset|(.*_)?traffic_.*",
        r"metadata_(uid|sequence|original_event_uid|loggers.*)|(.*_)?(process|connection_info)_uid",
        r"raw_data_(hash|size).*",
    ),
    decoded=(r"finding_info_.*|src_endpoint_.*|actor_.*",),
    id_fields=("finding_info.uid", "finding.uid", "metadata.uid"),
    id_is_unique=False,  # a finding keeps its uid when it is updated
    time_fields=("time", "time_dt"),
    host_fields=("device.hostname", "device.name", "dst_endpoint.ip"),
    categories=_words("""
        finding_info.analytic.uid finding_info.title finding.title class_uid metadata.product.name
        device.hostname actor.user.name src_endpoint.ip dst_endpoint.ip dst_endpoint.port cloud.account.uid
    """),
)
# Classes are numbered in thousands by category, and those from 2000 are the findings.
_OCSF_ACTIVITY = tuple(str(1000 * group + n) for group in (1, 3, 4, 5, 6) for n in range(1, 25))
_OCSF = _tool(
    logs=(_OCSF_FINDINGS,),
    not_alerts=(
        Condition(
            among={"class_uid": _OCSF_ACTIVITY, "severity_id": ("1",)}, not_among={"is_alert": ("true", "1")}
        ),
    ),
)

# Splunk Enterprise Security. Urgency is the search's severity, weighed by the priority of the asset or user.

_NOTABLES = Log(
    name="a notable event of Splunk Enterprise Security",
    when=(*_with_any("urgency", "search_name", "rule_name"), Condition(has=("severity", "source"))),
    severities=(Severity("urgency", _LEVELS), Severity("severity", _LEVELS)),
    kind_fields=("search_name", "rule_name", "source"),
    title_fields=("rule_name", "search_name", "signature", "source"),
    volatile=(
        r"(source_)?event_id|rule_id|source_guid|(notable_)?xref.*|(.*_)?count|risk_score|detection_id",
        r"owner.*|status_(label|description|group|end|default)|reviewer.*|comment|disposition.*|drilldown_.*",
        r"status|event_hash|orig_raw",
    ),
    decoded=(r"src|dest|user|risk_object",),
    id_fields=("event_id", "rule_id"),
    time_fields=("_time",),
    host_fields=("dest", "risk_object", "orig_host", "dvc", "src"),
    categories=_words("search_name rule_name security_domain src dest user signature risk_object"),
)
_SPLUNK = _tool(
    logs=(_NOTABLES,),
)

# Every preset groups events and sets `benign_value` to 0. `triage` does no more, so it knows no log.
PRESETS: Mapping[str, Tool] = {
    "triage": Tool(),
    "suricata": _SURICATA,
    "wazuh": _WAZUH,
    "zeek": _ZEEK,
    "ecs": _ECS,
    "ocsf": _OCSF,
    "splunk": _SPLUNK,
}
