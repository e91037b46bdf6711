"""One review queue's rows, inside a transaction."""

from collections.abc import Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from core.lazy import lazy
from storage.database import Database
from storage.queues import records, tables
from storage.queues.case_rows import CaseRows
from storage.queues.records import Change, QueueState, Total
from storage.queues.table_rows import TableRows

_changes, _totals = tables.changes.c, tables.totals.c


def _rows_of(table: sa.Table) -> Any:
    def rows(queue: "QueueRows") -> TableRows[Any]:
        return TableRows(queue.database, queue.connection, queue.state.id, table)

    return property(rows)


class QueueRows:
    contents: TableRows[records.Content] = _rows_of(tables.contents)
    changes: TableRows[Change] = _rows_of(tables.changes)
    entities: TableRows[records.Entity] = _rows_of(tables.entities)
    frequencies: TableRows[records.Frequency] = _rows_of(tables.frequencies)
    weights: TableRows[records.Weight] = _rows_of(tables.weights)
    kind_values: TableRows[records.KindValues] = _rows_of(tables.kind_values)
    totals: TableRows[Total] = _rows_of(tables.totals)
    alerts: TableRows[records.KnownAlert] = _rows_of(tables.alerts)
    receipts: TableRows[records.Receipt] = _rows_of(tables.receipts)
    deliveries: TableRows[records.Delivery] = _rows_of(tables.deliveries)

    def __init__(
        self, database: Database, connection: sa.Connection, state: QueueState, *, is_writable: bool
    ) -> None:
        self.database, self.connection = database, connection
        self.state, self.is_writable = state, is_writable

    @lazy
    def cases(self) -> CaseRows:
        rows: TableRows[records.Case] = TableRows(self.database, self.connection, self.state.id, tables.cases)
        return CaseRows(rows, self.state, is_writable=self.is_writable)

    def changes_after(self, position: int, limit: int) -> list[Change]:
        return self.changes.find(_changes.position > position, order=[_changes.position], limit=limit)

    def history_of(self, number: int) -> list[Change]:
        """In one query, SQLite would read the whole history and not its index."""
        positions = self.changes.run(sa.select(_changes.position).where(_changes.number == number)).scalars()
        return sorted(self.changes.get(positions).values())

    def totals_by_step(self, first_hour: int, last_hour: int, step: int) -> Sequence[tuple[int, str, float]]:
        """The whole queue's figures, summed over steps of so many hours: (step's number, name, amount)."""
        place = ((_totals.hour - first_hour) // step).label("place")
        return self._sums(place, first_hour, last_hour, _totals.subject == '""')

    def totals_by_subject(self, first_hour: int, last_hour: int) -> list[tuple[str, str, float]]:
        found = self._sums(_totals.subject, first_hour, last_hour, _totals.subject != '""')
        return [(orjson.loads(subject), name, amount) for subject, name, amount in found]

    def delete_changes_of(self, numbers: list[int]) -> None:
        is_theirs = _changes.queue_id == self.state.id, _changes.number.in_(numbers)
        self.connection.execute(tables.changes.delete().where(*is_theirs))

    def delete_old_retries(self, alerts_before: float, receipts_before: float, limit: int) -> int:
        """Up to `limit` rows of each table. Returns the most that one table lost."""
        return max(
            self.alerts.delete_where(tables.alerts.c.time < alerts_before, limit=limit),
            self.receipts.delete_where(tables.receipts.c.time < receipts_before, limit=limit),
        )

    def delete_old_learning(self, subjects_before: float, idle_before: float, limit: int) -> int:
        """As `delete_old_retries`, but it reads whole tables, so it is for once a day."""
        is_old_subject = _totals.hour < subjects_before // 3600, _totals.subject != '""'
        hour = idle_before // 3600
        return max(
            self.totals.delete_where(*is_old_subject, limit=limit),
            self.frequencies.delete_where(tables.frequencies.c.last_hour < hour, limit=limit),
            self.kind_values.delete_where(tables.kind_values.c.last_hour < hour, limit=limit),
            self.weights.delete_where(tables.weights.c.updated < idle_before, limit=limit),
        )

    def _sums(self, by: Any, first_hour: int, last_hour: int, condition: Any) -> Sequence[Any]:
        query = sa.select(by, _totals.name, sa.func.sum(_totals.amount)).group_by(by, _totals.name)
        return self.totals.run(query.where(_totals.hour.between(first_hour, last_hour), condition)).all()
