"""The one reader behind every endpoint and the command line: bytes in any format to a `Table`."""

from models.tables.cells import canonical_label
from models.tables.json_text import parse_json
from models.tables.payload import unpack
from models.tables.reading import read_table
from models.tables.records import table_from_json
from models.tables.table import Table
from models.tables.writing import write_csv

__all__ = ["Table", "canonical_label", "parse_json", "read_table", "table_from_json", "unpack", "write_csv"]
