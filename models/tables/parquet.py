"""Parquet, measured before it is unpacked: a file of a few kilobytes can describe terabytes."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from models.tables.limits import (
    MAX_CELLS,
    MAX_UNPACKED_BYTES,
    check_nesting,
    check_shape,
    check_unpacked_size,
)
from models.tables.table import Table
from models.tables.typed import TypedTable
from solver.errors import TooLargeError, UnreadableError

_BATCH_ROWS = 65_536
_FEWEST_BATCH_ROWS = 16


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
    check_shape(metadata.num_rows, metadata.num_columns)
    chunks = list(_column_chunks(metadata))
    _check_declared_size(metadata, chunks)

    # Repeated text stays a dictionary until it has been measured. Text stored as shared prefixes cannot,
    # so it is read a few rows at a time.
    delta = {
        at: chunk
        for at, chunk in chunks
        if any("DELTA" in name and "BYTE" in name for name in chunk.encodings)
    }
    largest = max((chunk.total_uncompressed_size for at, chunk in chunks if at in delta), default=1)
    batch_rows = min(_BATCH_ROWS, max(_FEWEST_BATCH_ROWS, MAX_UNPACKED_BYTES // max(1, largest)))
    texts = {at for at, chunk in chunks if chunk.physical_type == "BYTE_ARRAY"} - delta.keys()
    file = pq.ParquetFile(
        data, metadata=metadata, read_dictionary=sorted(texts), arrow_extensions_enabled=False
    )

    batches = []
    rows = size = 0
    for group in range(metadata.num_row_groups):
        for batch in file.iter_batches(batch_rows if delta else 2**30, row_groups=[group]):
            batch.validate(full=True)
            rows += batch.num_rows
            size += sum(_text_size(column, 1) for column in batch.columns)
            check_shape(rows, metadata.num_columns)
            check_unpacked_size(size)
            batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _column_chunks(metadata: pq.FileMetaData) -> Iterator[tuple[int, pq.ColumnChunkMetaData]]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from enumerate(map(group.column, range(group.num_columns)))


def _check_declared_size(metadata: pq.FileMetaData, chunks: list[tuple[int, pq.ColumnChunkMetaData]]) -> None:
    if sum(chunk.num_values for _, chunk in chunks) > MAX_CELLS:
        raise TooLargeError(f"The file holds more than {MAX_CELLS:,} values. Send it in smaller batches.")
    size = 0
    for position, chunk in chunks:
        if chunk.physical_type == "BYTE_ARRAY":
            size += chunk.total_uncompressed_size
        elif chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
            size += chunk.num_values * metadata.schema.column(position).length
    check_unpacked_size(size)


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
