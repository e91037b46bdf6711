"""Takes events out of the search replies and wrappers that `envelopes` describes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from core.errors import UnreadableError
from ingest.formats.json.envelopes import (
    BULK_ACTIONS,
    BULK_METADATA,
    END_OF_EXPORT,
    REPLIES,
    SEARCH_MESSAGES,
    WRAPPERS,
    Reply,
    Wrapper,
)
from ingest.formats.json.parsing import parse_text
from ingest.formats.json.records import table_from_json
from ingest.formats.left_out import name_lines
from ingest.table.base import Table, View
from ingest.table.limits import check_nesting, check_shape

Object = dict[str, Any]

_SAMPLE = 16
_MOST_TEXT_PER_EVENT = 3  # Past this, a relay's lines of text are themselves the events.


def _root(path: str) -> str:
    return path if path.startswith("@") else path.partition(".")[0]


_REPLIES_BY_KEY = {
    key: [reply for reply in REPLIES if _root(reply.items) == key]
    for key in (_root(r.items) for r in REPLIES)
}
_WRAPPER_KEYS = frozenset(key for wrapper in WRAPPERS for key in wrapper.contents)
_KEYS = _WRAPPER_KEYS.union(_REPLIES_BY_KEY, BULK_ACTIONS, {"lastrow"})


def has_envelopes(objects: Sequence[Any]) -> bool:
    """Whether a sample of the objects has a reply or a wrapper in it."""
    sample = (
        objects if len(objects) <= _SAMPLE else [*objects[:_SAMPLE], *objects[:: len(objects) // _SAMPLE]]
    )
    return any(type(item) is dict and not _KEYS.isdisjoint(item) and _is_envelope(item) for item in sample)


def find_reply(item: Object) -> Reply | None:
    for key in item:
        for reply in _REPLIES_BY_KEY.get(key, ()):
            if _is_reply(item, reply):
                return reply
    return None


def table_of_events(items: list[Any], columns: Sequence[str] | None = None) -> Table:
    """As `table_from_json`, but with events taken out of their envelopes."""
    if has_envelopes(items) and set(map(type, items)) == {dict}:
        return unwrap(items)
    return table_from_json(items, columns)


def unwrap(objects: Sequence[Object], lines: Sequence[int] | None = None) -> Table:
    """The events in these objects. `lines` says where each object begins, if they are a log's."""
    walk = _Walk()
    found = [
        (at, *event) for at, item in _join_split_lines(objects) for event in walk.events(item, "event", 1)
    ]
    kinds = Counter(kind for _, kind, _ in found)
    left_out = {"message"}
    if kinds["text"] <= _MOST_TEXT_PER_EVENT * kinds["event"]:
        left_out.add("text")
    if kinds["event"]:
        left_out.add("provisional")
    table = _Unwrapped(
        table_from_json([event for _, kind, event in found if kind not in left_out]), walk.prefixes
    )

    warnings = walk.warnings()
    if skipped := [at for at, kind, _ in found if kind in left_out]:
        where = f", on {name_lines((lines[at], lines[at]) for at in skipped)}" if lines else ""
        warnings.append(
            f"Left out {len(skipped):,} of the records, as previews or as messages with no JSON event{where}."
        )
    table.warnings = warnings
    return table


def _is_envelope(item: Object) -> bool:
    if _is_part(item) and item["log"].startswith('{"'):
        return True
    return bool(find_reply(item)) or _is_bookkeeping(item) or _open_wrapper(item)[1] is not None


def _join_split_lines(objects: Sequence[Object]) -> Iterator[tuple[int, Object]]:
    """Each object after its position, with the lines that Docker split made whole again."""
    at = 0
    while at < len(objects):
        last = at
        while last + 1 < len(objects) and _is_part(objects[last]) and _is_docker(objects[last + 1]):
            last += 1
        parts = objects[at : last + 1]
        if last > at and parts[-1]["log"].endswith("\n"):
            yield at, parts[0] | {"log": "".join(part["log"] for part in parts)}
        else:
            yield from enumerate(parts, at)
        at = last + 1


def _is_docker(item: Object) -> bool:
    return "stream" in item and type(item.get("log")) is str


def _is_part(item: Object) -> bool:
    return _is_docker(item) and not item["log"].endswith("\n")


class _Walk:
    """Opens envelopes within envelopes, and notes what the replies say of the rest of their search."""

    def __init__(self) -> None:
        self.prefixes: set[str] = set()
        self._received: Counter[Reply] = Counter()
        self._last_page: dict[Reply, Object] = {}

    def events(self, item: Object, kind: str, depth: int) -> Iterator[tuple[str, Object]]:
        """Each record after its kind: an event, a provisional result, relayed text or a search's message."""
        check_nesting(depth)
        if _KEYS.isdisjoint(item) and "messages" not in item:
            yield kind, item
        elif reply := find_reply(item):
            items = _items(item, reply)
            self._received[reply] += len(items)
            self._last_page[reply] = item
            check_shape(self._received[reply])
            for inner in items:
                yield from self.events(inner, kind, depth + 1)
        elif "messages" in item and item.keys() <= SEARCH_MESSAGES:
            yield "message", item
        elif not _is_bookkeeping(item):
            wrapper, event = _open_wrapper(item)
            if wrapper and event is not None:
                self.prefixes.update(wrapper.contents)
                is_provisional = wrapper.provisional and item.get(wrapper.provisional)
                yield from self.events(event, "provisional" if is_provisional else kind, depth + 1)
            else:
                yield "text" if wrapper and wrapper.relays_text else kind, item

    def warnings(self) -> list[str]:
        warnings = []
        for reply, page in self._last_page.items():
            received = self._received[reply]
            total = next((n for path in reply.total if type(n := _at(page, path)) is int), 0)
            if total > received:
                part = f"holds {received:,} of the {total:,} events that the search found"
            elif any(_at(page, path) for path in reply.more):
                part = "is one page of more, or its search ended early"
            else:
                continue
            warnings.append(
                f"The {reply.tool} reply {part}. Join all the pages in one body to include the rest."
            )
        return warnings


class _Unwrapped(View):
    """Events whose fields also answer to the paths that they had in the file, such as `_source.user`."""

    def __init__(self, base: Table, prefixes: set[str]) -> None:
        super().__init__(base)
        self._prefixes = prefixes

    def find(self, name: str) -> str | None:
        prefix, _, rest = name.partition(".")
        return self._base.find(name) or (self._base.find(rest) if prefix in self._prefixes else None)


def _at(value: Any, path: str) -> Any:
    if type(value) is dict and path in value:
        return value[path]
    for step in path.split("."):
        if type(value) is list and step == "0" and value:
            value = value[0]
        elif type(value) is dict:
            value = value.get(step)
        else:
            return None
    return value


def _is_reply(item: Object, reply: Reply) -> bool:
    if type(items := _at(item, reply.items)) is not list:
        return False
    is_bare = item.keys() <= _members(reply) and (len(item) > 1 or "." in reply.items)
    if not is_bare and all(_at(item, mark) is None for mark in reply.marks):
        return False
    if reply.columns:
        return type(_at(item, reply.columns)) is list and set(map(type, items)) <= {list}
    return set(map(type, items)) <= {dict}


@cache
def _members(reply: Reply) -> set[str]:
    return {*map(_root, (reply.items, reply.columns or "", *reply.more, *reply.total)), *reply.members}


def _items(item: Object, reply: Reply) -> list[Object]:
    items = _at(item, reply.items)
    if not reply.columns:
        return items
    columns = [c if type(c) is dict else {"name": c} for c in _at(item, reply.columns)]
    names = [str(column.get("alias") or column.get("name")) for column in columns]
    if set(map(len, items)) - {len(names)}:
        raise UnreadableError(
            f"The {reply.tool} reply has rows without one value for each of its {len(names)} columns. "
            "Ask for its results row by row."
        )
    events = [dict(zip(names, row, strict=True)) for row in items]
    for name, column in zip(names, columns, strict=True):
        if column.get("type") == "dynamic":  # Log Analytics sends nested values as JSON text.
            for event in events:
                event[name] = _as_object(event[name]) or event[name]
    return events


def _is_bookkeeping(item: Object) -> bool:
    """Whether the object is the last line of a Splunk export, or an action line of a bulk file."""
    if len(item) == 1 and item.keys() <= BULK_ACTIONS:
        (metadata,) = item.values()
        return type(metadata) is dict and metadata.keys() <= BULK_METADATA
    return "lastrow" in item and item.keys() <= END_OF_EXPORT


def _open_wrapper(item: Object) -> tuple[Wrapper | None, Object | None]:
    """The wrapper that the object is, if any, and the event in it, if it holds one."""
    for wrapper in WRAPPERS:
        if not item.keys().isdisjoint(wrapper.contents) and _is_wrapper(item, wrapper):
            return wrapper, _contents(item, wrapper)
    return None, None


def _is_wrapper(item: Object, wrapper: Wrapper) -> bool:
    if wrapper.marks and item.keys().isdisjoint(wrapper.marks):
        return False
    is_alone = wrapper.needs_members and len(item) == 1
    if (wrapper.relays_text or is_alone) and type(item.get(wrapper.contents[-1])) is dict:
        return False
    if not wrapper.members:
        return True
    others = item.keys() - {*wrapper.contents, *wrapper.marks}
    # An ECS event has `event`, `host` and `source` as well, but as objects.
    return others <= set(wrapper.members) and not any(
        type(item.get(key)) is dict for key in wrapper.keep or ()
    )


def _contents(item: Object, wrapper: Wrapper) -> Object | None:
    parts = {key: part for key in wrapper.contents if (part := _as_object(item.get(key))) is not None}
    if not parts or (wrapper.contents[-1] in item and wrapper.contents[-1] not in parts):
        return None
    kept = item if wrapper.keep is None else wrapper.keep
    event = {key: item[key] for key in kept if key in item and key not in wrapper.contents}
    for key, part in parts.items():
        if key == wrapper.lists_values:
            part = {name: v[0] if type(v) is list and len(v) == 1 else v for name, v in part.items()}
        event |= part
    return event


def _as_object(value: Any) -> Object | None:
    if type(value) is str and value.lstrip().startswith("{"):
        with suppress(UnreadableError):
            return parse_text(value)
    return value if type(value) is dict else None
