"""Creates, changes and deletes queues."""

from collections.abc import Callable
from typing import Any

from core import calls
from core.errors import ConflictError
from decisions.queues import retention
from decisions.queues.intake.arrivals import Arrivals
from decisions.queues.intake.matching import named_fields
from decisions.queues.intake.recheck import recheck_open_cases, watch_fields
from decisions.queues.options import EFFECTS, QueueOptions
from decisions.queues.queue import Queue
from decisions.queues.rules import follow_options
from decisions.queues.transactions import write_transaction
from decisions.stores import Stores
from ingest.formats.json.shortening import table_within_limits
from storage.queues.deliveries import set_destinations
from storage.queues.records import Action


def put_queue(name: str, options: QueueOptions, stores: Stores) -> bool:
    """Creates the queue, or replaces its options and keeps its cases and history. True if it is new."""
    _check(options, {}, stores)
    with stores.queues.created(name, options.to_json()) as rows:
        if rows:
            _apply(queue := Queue(rows), {}, stores)
            queue.flush()
    if not rows:
        change_options(name, lambda _: options, stores)
    calls.audit(queue=name)
    return bool(rows)


def change_options(name: str, changed: Callable[[dict[str, Any]], QueueOptions], stores: Stores) -> None:
    """`changed` makes the new options from the present ones. It runs under the lock, so no change is lost."""
    _check(changed(earlier := stores.queues.state(name).options), earlier, stores)
    with write_transaction(stores, name) as queue:
        old, earlier, new = queue.options, queue.state.options, changed(queue.state.options)
        if new.clock != old.clock:
            if queue.state.started is not None:
                raise ConflictError(
                    f"The cases are timed by the {old.clock}'s `clock`. Keep that, or use another queue.",
                    field="clock",
                )
            queue.state.clock = None
        if queue.state.last_case and (
            new.keep_days < old.keep_days or new.max_open_cases < old.max_open_cases
        ):
            retention.pause_purging(queue)
        if new.expire_after != old.expire_after and queue.state.open_cases:
            queue.state.due = queue.now
        if list(new.asset_values) != list(old.asset_values):
            queue.state.recheck_from = queue.state.last_case
        queue.set_options(new)
        _apply(queue, earlier, stores)
    recheck_open_cases(queue.state, stores)
    calls.audit(queue=name)


def delete_queue(name: str, stores: Stores) -> None:
    stores.queues.delete(name)
    calls.audit(queue=name)


def _check(options: QueueOptions, earlier: dict[str, Any], stores: Stores) -> None:
    """Refuses now what would refuse each event, since a shipper would drop them all."""
    if options.model != earlier.get("model"):
        stores.models.open(options.model)
    Arrivals(table_within_limits([{"name": "A trial"}]), options.without_model(), [], 0.0, stores)


def _apply(queue: Queue, earlier: dict[str, Any], stores: Stores) -> None:
    """Records how the queue's options differ from the earlier ones, and takes up their rules and fields."""
    present = queue.state.options
    changed = sorted(
        name for name in {*earlier, *present} - {*EFFECTS} if earlier.get(name) != present.get(name)
    )
    if changed:
        details = {name: {"from": earlier.get(name), "to": present.get(name)} for name in changed}
        queue.record(Action.CONFIGURED, None, details=details)
    if "notify" in changed:
        triggers = {each["to"]: each["on"] for each in queue.options.notify}
        for added in triggers.keys() - {each["to"] for each in earlier.get("notify", ())}:
            stores.settings.destination(added)
        set_destinations(queue.rows, triggers)
    named = named_fields(QueueOptions(**earlier), queue.state.rules)
    follow_options(queue)
    watch_fields(queue, named)
