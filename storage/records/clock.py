"""The database's clock, which all hosts share however far their own clocks differ."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles


class _Now(sa.FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _in_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"  # 1970 began on that Julian day.


@compiles(_Now, "postgresql")
def _in_postgresql(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


NOW = _Now()  # in seconds since 1970
