"""What a preset adds to the caller's options: defaults, and scores from the tool's severities."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats
from core.errors import InvalidError
from decisions.options import GameOptions
from decisions.values import own_scores
from ingest.tools import PRESETS, Recognised, Tool
from ingest.tools.recognition import UNRATED_SCORE
from ingest.tools.spelling import plain_name


class Rating(NamedTuple):
    scores: Floats | None  # None if a model gives them
    severities: Floats | None  # as scores; None if nothing says how severe the events are
    warnings: list[str]


def tool_for(options: GameOptions) -> Tool | None:
    """The preset's description of its tool, in which the fields that the caller sets aside form no case."""
    if options.preset is None or not (tool := PRESETS[options.preset]).logs:
        return None
    named = (options.id_field, options.scores, options.attack_value, options.inspection_cost)
    return setting_aside(tool, [*options.ignore, *named])


def setting_aside(tool: Tool, names: Iterable[object]) -> Tool:
    """The tool's description, in which these fields are no part of a key."""
    aside = [re.escape(plain_name(name)) for name in names if isinstance(name, str)]
    return replace(tool, volatile=(*tool.volatile, *aside))


def require_log(recognised: Recognised, options: GameOptions) -> None:
    """A feed may mix tools, but one with no record of the preset's tool has the wrong preset."""
    if recognised.logs or not recognised.alerts.all() or options.model or options.scores is not None:
        return
    expected = " or ".join(
        f"{log.severities[0].name!r}, as in {log.name}" for log in recognised.tool.logs[::-1]
    )
    raise InvalidError(
        f"The preset {options.preset} takes its scores from the field {expected}, and no event has it. "
        "Send that log, or use `preset` triage with `scores` or a `model`.",
        field="preset",
    )


def with_defaults(options: GameOptions, recognised: Recognised | None) -> GameOptions:
    defaults: dict[str, Any] = {"benign_value": 0.0 if options.preset else 1.0}
    if recognised:
        defaults["id_field"] = recognised.id_field
    if recognised and options.model is None:
        defaults["features"] = recognised.features or None
        defaults["categorical_features"] = recognised.categories or None
        if options.score_map is not None or options.score_range is not None:
            defaults["scores"] = next(iter(recognised.severities), None)
        elif isinstance(options.scores, str):
            named = recognised.severities.get(recognised.table.find(options.scores) or "")
            defaults["score_map"] = (named.score_map or None) if named else None
    unset = {name: value for name, value in defaults.items() if getattr(options, name) is None}
    return replace(options, **unset) if unset else options


def rate(recognised: Recognised, options: GameOptions) -> Rating:
    """A record that the tool's description cannot rate gets a middling score, and a warning says so."""
    listed, defaults = recognised.scores()
    if options.default_score is not None:
        defaults = np.full(len(listed), options.default_score)
    fallback = np.nan_to_num(defaults, nan=UNRATED_SCORE)
    severities = np.where(np.isnan(listed), fallback, listed)
    if options.model is not None:
        return Rating(None, severities, [])

    table, warnings = recognised.table, []
    if options.scores is None:
        names = ", ".join(f"`{name}`" for name in recognised.severities) or "severities"
        warnings.append(
            f"The preset's scores for {names} are a starting guess and not calibrated. Replace them with "
            "your own `score_map`, or with a `model` trained on your verdicts."
        )
    elif isinstance(options.scores, str) and _is_severity(recognised, options.scores):
        listed = own_scores(table, options, recognised.alerts, may_lack=True)
        severities = np.where(np.isnan(listed), fallback, listed)
    else:
        scores = own_scores(table, options, recognised.alerts)
        return Rating(scores, severities if options.score_map is None else scores, [])

    if len(unrated := np.flatnonzero(recognised.alerts & np.isnan(listed) & np.isnan(defaults))):
        warnings.append(
            f"The preset {options.preset} finds no severity that it knows in {len(unrated):,} of the "
            f"records, first in row {unrated[0]}. They score {UNRATED_SCORE}. Give `default_score`, or send "
            "other tools' records under their own preset."
        )
    return Rating(severities, severities, warnings)


def _is_severity(recognised: Recognised, name: str) -> bool:
    known = (severity.name for log in recognised.tool.logs for severity in log.severities)
    return plain_name(name) in map(plain_name, known)
