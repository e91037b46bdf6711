"""The W3C extended log format, as IIS, Windows Firewall, Exchange and CloudFront write it."""

import re

from ingest.formats.delimited.directives import read_sections
from ingest.formats.delimited.grid import Grid
from ingest.formats.delimited.layout import Layout
from ingest.formats.left_out import LeftOut

OPENS_W3C_LOG = re.compile(r"\s*+(?:#[^\n]*+\s++){0,20}?#Fields: ")


def read_w3c(text: str, left_out: LeftOut) -> Grid:
    return read_sections(text, _layout_of, left_out)


def _layout_of(directive: str, below: str) -> Layout | None:
    names = directive.removeprefix("Fields: ")
    if names == directive or not names.strip():
        return None
    if "," in names:
        return Layout(",", names.split(","), 0, is_log=True)
    separator = "\t" if "\t" in names or "\t" in below else " "
    # Proxies quote cells that hold spaces. IIS does not, and logs a client's quotes as they come.
    quoted = separator == " " and ("s-action" in names or "s-ip" not in names)
    return Layout(separator, names.split(), 0, quoted=quoted, is_log=True)
