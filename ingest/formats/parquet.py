"""Parquet, measured before it is unpacked: a file of a few kilobytes can describe terabytes."""

import subprocess
import sys
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from core.errors import TooLargeError, UnreadableError
from ingest.formats.arrow import TypedTable
from ingest.table.base import Table
from ingest.table.limits import (
    MAX_CELLS,
    MAX_EVENTS,
    MAX_UNPACKED_BYTES,
    check_nesting,
    check_shape,
    check_unpacked_size,
)

_FEWEST_BATCH_ROWS = 16
_NUMBER_BYTES = 8  # The limit on cells already covers this much of each.
_COUNT_VALUES = """
import sys, pyarrow, pyarrow.parquet
file = pyarrow.parquet.read_metadata(pyarrow.py_buffer(sys.stdin.buffer.read()))
groups = map(file.row_group, range(file.num_row_groups))
print(sum(abs(group.column(at).num_values) for group in groups for at in range(group.num_columns)))
"""


def read_parquet(data: bytes) -> Table:
    try:
        return TypedTable(_read(pa.py_buffer(data)))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UnreadableError(
            f"The Parquet file is damaged or cut short ({str(error)[:200].strip()}). "
            "With curl, send it with --data-binary."
        ) from None


def _read(data: pa.Buffer) -> pa.Table:
    metadata = pq.read_metadata(data)
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    columns = list(metadata.schema)
    check_shape(sum(abs(group.num_rows) for group in groups), len(columns))
    sizes = [group.total_byte_size for group in groups]
    values = sum(group.num_rows for group in groups) * len(columns)
    if any(column.max_repetition_level for column in columns):
        values = _count_values(data)
    if values > MAX_CELLS:
        raise TooLargeError(f"The file holds more than {MAX_CELLS:,} values. Send it in smaller batches.")
    check_unpacked_size(sum(sizes) - _NUMBER_BYTES * values)
    check_unpacked_size(sum(max(0, column.length) for column in columns) * values // max(1, len(columns)))

    # Repeated text stays a dictionary until it has been measured.
    texts = [at for at, column in enumerate(columns) if column.physical_type == "BYTE_ARRAY"]
    with suppress(OSError, pa.ArrowNotImplementedError):
        return _read_batches(data, texts, MAX_EVENTS)
    # Arrow cannot read every encoding that way. No value is larger than its group, so a few rows are safe.
    return _read_batches(data, [], max(_FEWEST_BATCH_ROWS, MAX_UNPACKED_BYTES // max([1, *sizes])))


def _read_batches(data: pa.Buffer, dictionaries: list[int], batch_rows: int) -> pa.Table:
    file = pq.ParquetFile(data, read_dictionary=dictionaries, arrow_extensions_enabled=False)
    batches = []
    size = 0
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(batch_rows, row_groups=[group]):
            batch.validate(full=True)
            size += sum(_text_size(column, 1) for column in batch.columns)
            check_unpacked_size(size)
            batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _count_values(data: pa.Buffer) -> int:
    """Count list items too, in another process: pyarrow aborts its own if a column's metadata is damaged."""
    counted = subprocess.run(
        [sys.executable, "-P", "-c", _COUNT_VALUES], input=memoryview(data), capture_output=True
    )
    if counted.returncode:
        raise OSError("its columns cannot be counted")
    return int(counted.stdout)


def _text_size(data: pa.Array, depth: int) -> int:
    """The bytes of text in a column, once repeats are written out."""
    kind = data.type
    if pa.types.is_dictionary(kind):
        if pa.types.is_primitive(kind.value_type):
            return 0
        return pc.sum(pc.binary_length(data.dictionary).take(data.indices), min_count=0).as_py()
    if isinstance(kind, pa.BaseExtensionType):
        return _text_size(data.storage, depth)
    if not pa.types.is_nested(kind):
        return 0 if pa.types.is_primitive(kind) else data.nbytes
    check_nesting(depth + 1)
    children = data.flatten() if pa.types.is_struct(kind) else [data.values]
    return sum(_text_size(child, depth + 1) for child in children)
