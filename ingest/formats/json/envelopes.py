"""What search APIs and log relays put around events. `unwrapping` applies these descriptions.

A path is dotted, and a number in it is a position in a list. A tuple of paths holds alternatives.
"""

from typing import NamedTuple


class Reply(NamedTuple):
    """An object that holds a list of events, of rows or of further replies.

    It is recognised by that list together with any of its `marks`, or by having only the `members` named.
    """

    tool: str
    items: str
    marks: tuple[str, ...] = ()
    members: tuple[str, ...] = ()  # besides those that the other paths begin with
    columns: str | None = None  # the names of the values, if the items are rows
    more: tuple[str, ...] = ()  # set if there is another page, or the search ended early
    total: tuple[str, ...] = ()  # how many events the search found


class Wrapper(NamedTuple):
    """An object that holds one event, as an object or as JSON text.

    It has one of the `marks`, if there are any, and only the `members` named, if any are.
    """

    tool: str
    contents: tuple[str, ...]  # merged, with the later ones winning
    marks: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    keep: tuple[str, ...] | None = ()  # members that become fields of the event; None for all
    lists_values: str | None = None  # the content in which even a single value is a list
    relays_text: bool = False  # It carries whatever a program prints, of which only the JSON is events.
    needs_members: bool = False  # An object that has only the content is an event, as in minimal ECS.
    provisional: str | None = None  # set on results that later ones replace


def _elasticsearch(root: str, items: str) -> Reply:
    hits = f"{root}hits"
    return Reply(
        "Elasticsearch",
        f"{hits}.{items}",
        marks=(f"{root}_shards", f"{root}took", f"{hits}.total", f"{hits}.{items}.0._source"),
        more=(f"{root}timed_out", f"{root}_shards.failed", f"{root}terminated_early", "is_partial"),
        total=(f"{hits}.total.value", f"{hits}.total"),
    )


_SPLUNK = ("preview", "messages", "fields", "highlighted")

REPLIES = (
    # OpenSearch and Wazuh's indexer answer as Elasticsearch does.
    _elasticsearch("", "hits"),
    _elasticsearch("", "events"),  # EQL
    _elasticsearch("response.", "hits"),  # async search
    _elasticsearch("rawResponse.", "hits"),  # Kibana's inspector
    Reply("Elasticsearch", "responses", ("responses.0.hits",)),
    Reply("Elasticsearch", "docs", ("docs.0._source",)),
    Reply("ES|QL", "values", ("columns.0.type",), columns="columns", more=("is_partial",)),
    Reply("SQL", "rows", ("columns.0.type",), columns="columns", more=("cursor",)),
    Reply("OpenSearch", "datarows", ("schema.0.type",), columns="schema", more=("cursor",), total=("total",)),
    Reply("Splunk", "results", ("init_offset", "post_process_count"), _SPLUNK),
    Reply("Splunk", "rows", ("init_offset",), _SPLUNK, columns="fields"),
    Reply(
        "Microsoft",
        "value",
        ("@odata.context",),
        more=("@odata.nextLink", "nextLink"),
        total=("@odata.count",),
    ),
    Reply("Microsoft Graph", "results", ("@odata.context",), ("schema",)),
    Reply("Microsoft Defender", "Results", ("Schema.0.Type",), ("Schema", "Stats")),
    Reply("Log Analytics", "tables", ("tables.0.rows",), more=("error",)),
    Reply("Azure Monitor", "records", ("records.0.operationName",)),
    Reply("CloudTrail", "Records", ("Records.0.eventVersion",)),
    Reply("CloudTrail", "Events", ("Events.0.CloudTrailEvent",), ("ResponseMetadata",), more=("NextToken",)),
    Reply("CloudWatch", "events", ("nextForwardToken", "searchedLogStreams"), more=("nextToken",)),
    Reply("CloudWatch", "logEvents", ("logGroup",)),
    # GuardDuty and Security Hub
    Reply("AWS", "Findings", ("Findings.0.SchemaVersion",), ("ResponseMetadata",), more=("NextToken",)),
    Reply("AWS", "findings", ("findings.0.schemaVersion",), more=("nextToken",)),
    Reply("AWS", "detail.findings", ("detail-type",)),
    Reply(
        "Wazuh", "data.affected_items", ("data.total_affected_items",), total=("data.total_affected_items",)
    ),
    Reply("Cloud Logging", "entries", ("entries.0.logName",), more=("nextPageToken",)),
    Reply("Google Workspace", "items", ("items.0.id.applicationName",), more=("nextPageToken",)),
    Reply("CrowdStrike", "resources", ("meta.trace_id",), total=("meta.pagination.total",)),
    Reply("SentinelOne", "data", ("pagination.totalItems",), more=("pagination.nextCursor",)),
)

_EXPORT = ("preview", "offset", "lastrow")
_HIT = (
    *("_type", "_score", "_version", "_routing", "_seq_no", "_primary_term", "_ignored", "_size", "_shard"),
    *("_node", "_rank", "_explanation", "sort", "highlight", "found", "matched_queries", "inner_hits"),
    "ignored_field_values",
)
_HEC = ("time", "host", "source", "sourcetype", "index")

WRAPPERS = (
    Wrapper(
        "Elasticsearch",
        ("fields", "_source"),
        ("_source", "_index", "_id"),
        _HIT,
        ("_id", "_index"),
        "fields",
    ),
    Wrapper("Splunk", ("result",), ("preview",), _EXPORT, provisional="preview"),
    Wrapper("Splunk", ("result",), ("results_link",), keep=("search_name",)),  # an alert's webhook
    Wrapper("Splunk", ("fields", "event"), ("event",), _HEC, keep=_HEC, needs_members=True),
    Wrapper("Splunk", ("_raw",), keep=None),
    Wrapper("CloudTrail", ("CloudTrailEvent",), ("EventId", "EventName")),
    Wrapper(
        "CloudWatch",
        ("message",),
        ("timestamp",),
        ("id", "ingestionTime", "eventId", "logStreamName"),
        relays_text=True,
    ),
    Wrapper("Docker", ("log",), ("stream", "container_id"), relays_text=True),
    Wrapper(
        "journald",
        ("MESSAGE",),
        ("__CURSOR", "__REALTIME_TIMESTAMP", "_HOSTNAME", "SYSLOG_IDENTIFIER"),
        relays_text=True,
    ),
)

# Objects between events that say nothing of them, each as the members that it may have.
END_OF_EXPORT = frozenset(_EXPORT)
SEARCH_MESSAGES = frozenset({*_EXPORT, "messages"})
BULK_ACTIONS = frozenset({"index", "create"})
BULK_METADATA = frozenset(
    {"_index", "_id", "_type", "routing", "pipeline", "require_alias", "version", "version_type"}
)
