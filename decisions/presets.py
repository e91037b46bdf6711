"""What a preset adds to the caller's options: defaults, and scores from the tool's severities."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats, Mask
from core.errors import InvalidError
from decisions.options import GameOptions
from decisions.values import own_scores, usable_scores
from ingest.tools import PRESETS, Log, Recognised, Tool
from ingest.tools.recognition import UNRATED_SCORE
from ingest.tools.spelling import plain_name


class Rating(NamedTuple):
    scores: Floats | None  # None if a model gives them
    severities: Floats | None  # as scores; None if nothing says how severe the events are
    defaulted: Mask | None = None  # the records that had no usable score
    warnings: Sequence[str] = ()


def tool_for(options: GameOptions) -> Tool | None:
    """The preset's description of its tool, in which the fields that the caller sets aside form no case."""
    if options.preset is None or not (tool := PRESETS[options.preset]).logs:
        return None
    named = (options.id_field, options.scores, options.attack_value, options.inspection_cost)
    return setting_aside(tool, [*options.ignore, *named])


def setting_aside(tool: Tool, names: Iterable[object]) -> Tool:
    """The tool's description, in which these fields are no part of a key."""
    aside = [re.escape(plain_name(name)) for name in names if isinstance(name, str)]
    return replace(tool, volatile=(*tool.volatile, *aside)) if aside else tool


def require_log(recognised: Recognised, options: GameOptions) -> None:
    """A feed may mix tools, but one with no record of any known tool has the wrong preset."""
    own = [log for log in recognised.tool.logs if log.preset == options.preset]
    is_scored = options.model or options.scores is not None
    if recognised.logs or options.preset == "auto" or not recognised.alerts.all() or is_scored:
        return
    expected = " or ".join(
        dict.fromkeys(f"{log.severities[0].name!r}, as in {log.name}" for log in own[::-1])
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
            own = [(log, rows) for log, rows in recognised.logs if log.preset == options.preset != "auto"]
            defaults["scores"] = next(iter(replace(recognised, logs=own).severities), None)
        elif isinstance(options.scores, str):
            named = recognised.severities.get(recognised.table.find(options.scores) or "")
            defaults["score_map"] = (named.score_map or None) if named else None
    unset = {name: value for name, value in defaults.items() if getattr(options, name) is None}
    return replace(options, **unset) if unset else options


def rate(recognised: Recognised, options: GameOptions, *, lenient: bool, is_first_call: bool) -> Rating:
    """A record that the tool's description cannot rate gets a middling score, and a warning says so."""
    is_map_for_all = options.preset == "auto" and options.scores is None
    listed, defaults = recognised.scores(options.score_map if is_map_for_all else None)
    if options.default_score is not None:
        defaults = np.full(len(listed), options.default_score)
    fallback = np.where(np.isnan(defaults), UNRATED_SCORE, defaults)
    severities = np.where(np.isnan(listed), fallback, listed)
    if options.model is not None:
        return Rating(None, severities)

    table, warnings = recognised.table, []
    if options.scores is None:
        if is_first_call and options.score_map is None:
            names = ", ".join(f"`{name}`" for name in recognised.severities) or "severities"
            warnings.append(
                f"The preset's scores for {names} are a starting guess and not calibrated. Replace them with "
                "your own `score_map`, or with a `model` trained on your verdicts."
            )
    elif (rated := _rated_by(recognised, options)) is not None:
        own = usable_scores(table, options) if lenient else own_scores(table, options, rated, may_lack=True)
        listed = np.where(rated, own, listed)
        severities = np.where(np.isnan(listed), fallback, listed)
    else:
        own = usable_scores(table, options) if lenient else own_scores(table, options, recognised.alerts)
        scores = np.where(np.isnan(own), severities if options.default_score is None else fallback, own)
        return Rating(scores, severities if options.score_map is None else scores, np.isnan(own))

    is_unrated = recognised.alerts & np.isnan(listed)
    if len(unrated := np.flatnonzero(is_unrated & np.isnan(defaults))) and not lenient:
        warnings.append(
            f"The preset {options.preset} finds no severity that it knows in {len(unrated):,} of the "
            f"records, first in row {unrated[0]}. They score {UNRATED_SCORE}. Give `default_score` for them."
        )
    for log, rows in recognised.logs:  # For some logs, the default is the usual score.
        is_unrated &= ~rows | (log.default_score is None or options.scores is not None)
    return Rating(severities, severities, is_unrated, warnings)


def _rated_by(recognised: Recognised, options: GameOptions) -> Mask | None:
    """If `scores` names a tool's severity, the alerts that are no other tool's. Otherwise None."""
    name = plain_name(options.scores) if isinstance(options.scores, str) else None

    def has_it(log: Log) -> bool:
        return any(plain_name(each.name) == name for each in log.severities)

    own = [log for log in recognised.tool.logs if log.preset in ("", options.preset)]
    presets = {log.preset for log in (*own, *(log for log, _ in recognised.logs)) if has_it(log)}
    others = [rows for log, rows in recognised.logs if log.preset not in presets]
    return recognised.alerts & ~np.any(others, axis=0) if presets else None
