"""Guesses which tool wrote a table, so that a page can offer its preset."""

import re

import numpy as np

from ingest.table.base import Table
from ingest.tools.description import Log
from ingest.tools.presets import PRESETS
from ingest.tools.recognition import Recognised, recognise

_COMPOUND = re.compile(r"[._]")
_ENOUGH_COMMON_NAMES = 4


def guess_preset(table: Table) -> str | None:
    """The preset that reads the most alerts of the table, or None if it is no tool's log."""
    evidence = {name: _evidence(recognise(name, table)) for name in PRESETS}
    best = max(evidence, key=evidence.__getitem__)
    return best if evidence[best][0] else None


def title_fields(preset: str, table: Table) -> list[str]:
    """The fields that say what an alert is and where it happened, as the table spells them."""
    recognised = recognise(preset, table)
    logs = [log for log, _ in recognised.logs]
    names = [name for log in logs for name in log.title_fields]
    names += [name for log in logs for name in (*log.host_fields, *(log.key_fields or ()), *log.categories)]
    return list(dict.fromkeys(filter(None, map(recognised.table.find, names))))


def _evidence(recognised: Recognised) -> tuple[int, int]:
    """How many alerts the tool can rate, and how many of its fields the table has."""
    rated, alerts, known = ~np.isnan(recognised.scores()[0]), 0, 0
    for log, rows in recognised.logs:
        present = {name for name in _names(log) if recognised.table.find(name)}
        # Any table may have a `note` or a `severity`. A name such as `rule.level` is the tool's own.
        telling = present & {*log.kind_fields, *(severity.name for severity in log.severities)}
        if any(map(_COMPOUND.search, telling)) or len(present) >= _ENOUGH_COMMON_NAMES:
            has_scale = any(each.score_map or each.percent_from is not None for each in log.severities)
            alerts += int(np.count_nonzero(rows & rated if has_scale else rows))
            known += len(present)
    return alerts, known


def _names(log: Log) -> tuple[str, ...]:
    severities = (severity.name for severity in log.severities)
    facts = (*log.kind_fields, *log.title_fields, *log.id_fields, *log.time_fields, *log.host_fields)
    return (*severities, *facts, *(log.key_fields or ()))
