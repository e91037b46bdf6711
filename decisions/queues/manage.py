"""Creates, changes, describes and deletes queues."""

from contextlib import suppress
from typing import Any

from core import calls
from core.errors import ConflictError, NotFoundError
from decisions.queues.cases import timestamp
from decisions.queues.options import QueueOptions
from decisions.queues.queue import changing, reading
from decisions.queues.report import backlog_of
from decisions.stores import Stores


def put_queue(name: str, options: QueueOptions, stores: Stores) -> bool:
    """Creates the queue, or replaces its options and keeps its cases and history. True if it is new."""
    stores.models.open(options.model)  # A model that is not there is refused now, and not with each event.
    is_new = stores.queues.create(name, options.to_json())
    if not is_new:
        with changing(stores, name) as queue:
            if options.clock != queue.options.clock and queue.state["started"] is not None:
                raise ConflictError(
                    f"The queue's cases are timed by the {queue.options.clock}'s `clock`. Keep that, or use "
                    "another queue.",
                    field="clock",
                )
            from decisions.queues.new_options import apply_to_open_cases  # It loads the readers.

            apply_to_open_cases(queue, options)
            queue.state |= {"options": options.to_json(), "purged": None}
    calls.audit(queue=name)
    return is_new


def describe_queue(name: str, stores: Stores) -> dict[str, Any]:
    with reading(stores, name) as queue:
        return {
            "name": name,
            "created": timestamp(queue.state["created"]),
            "now": timestamp(queue.now or None),
            "options": queue.state["options"],
            "backlog": backlog_of(queue),
        }


def list_queues(stores: Stores) -> list[dict[str, Any]]:
    """Reading a queue brings it up to date, so this is also how idle ones honour `keep_days`."""
    listed = []
    for name in stores.queues.names():
        with suppress(NotFoundError):  # It was deleted meanwhile.
            listed.append(describe_queue(name, stores))
    return listed


def delete_queue(name: str, stores: Stores) -> None:
    stores.queues.delete(name)
    calls.audit(queue=name)
