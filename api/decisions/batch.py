"""From options, events and a model to the solver's game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from api.decisions.cases import Cases, number_by_features, number_by_fields
from api.decisions.options import AMOUNTS, GameOptions
from api.decisions.presets import PRESETS, Log
from api.decisions.rules import matches
from api.decisions.values import amounts, own_scores
from models.encoding import EncodedTable
from models.model import Model
from models.schema import Schema, find_fields
from models.space import Space
from models.tables import Table
from solver.arrays import Floats, Integers, Mask
from solver.errors import InvalidError
from solver.features import Features
from solver.game import Game
from solver.lazy import lazy


@dataclass(frozen=True)
class Batch:
    """A game, and how it maps back to the caller's events. The game has an entry for each case."""

    options: GameOptions  # with the preset's defaults filled in
    table: Table
    scores: Floats  # of each event
    game: Game
    space: Space | None  # None if there are no cases
    cases: Cases | None  # None if each event is its own
    log: Log | None = None
    warnings: Sequence[str] = ()  # from reading and scoring the events

    @lazy
    def leads(self) -> Integers:
        return np.arange(len(self.table)) if self.cases is None else self.cases.leads

    def of_events(self, of_cases: np.ndarray, rows: Integers, *, otherwise: Any) -> np.ndarray:
        """For these events, their case's value, and `otherwise` for a record that is in no case."""
        if self.cases is None:
            return of_cases[rows]
        cases = self.cases.of_event[rows]
        return np.where(cases < 0, otherwise, np.append(of_cases, 0)[cases])


def set_up(options: GameOptions, table: Table, model: Model | None, frozen: Space | None = None) -> Batch:
    """Score the events, group them into cases and measure their distances.

    A `frozen` space, fitted to an earlier batch, is used as it is.
    """
    logs = PRESETS[options.preset] if options.preset else ()
    alerts = _find_alerts(logs, table)
    if alerts is not None and not alerts.any():
        return _without_alerts(options, table, logs[0])
    log = _recognise(logs, options, table)
    options = _with_defaults(options, log, table)
    if options.id_field is not None:
        find_fields(table, [options.id_field], "id_field")

    encoded = EncodedTable(table)
    scores = own_scores(table, options, alerts) if model is None else model.score(encoded)
    warnings = [*table.warnings, *(model.warnings_about(encoded) if model else ())]
    terms = {name: amounts(table, name, getattr(options, name), alerts) for name in AMOUNTS}
    optional = log.features if log else ()
    always = matches(table, "always_inspect", options.always_inspect, optional)
    never = matches(table, "never_inspect", options.never_inspect, optional)
    space = frozen or _fit_space(encoded, model.schema if model else None, options)
    if options.preset and options.group_by is None and not space.names:
        options = replace(options, group_by=[])  # An equal score alone does not make two events copies.

    if not options.groups_events and alerts is None:
        game = _game(options, space.features(encoded), scores, terms, always, never)
        return Batch(options, table, scores, game, space, None, log, warnings)

    cases = _find_cases(encoded, space.schema, options, scores, alerts, always, never)
    if model is None and frozen is None:
        space = _refit_to_cases(space, table, cases, options)
    game = _game(
        options,
        space.features(encoded).take(cases.leads),
        scores[cases.leads],
        {name: cases.highest(values) for name, values in terms.items()},
        None if always is None else cases.any(always),
        None if never is None else cases.any(never),
    )
    return Batch(
        options, table, scores if alerts is None else scores * alerts, game, space, cases, log, warnings
    )


def _game(
    options: GameOptions,
    features: Features,
    scores: Floats,
    terms: dict[str, Any],
    always: Mask | None = None,
    never: Mask | None = None,
) -> Game:
    cost = terms["inspection_cost"]
    whole = cost * len(scores) if isinstance(cost, float) else cost.sum()
    budget = options.budget_total if options.budget_fraction is None else options.budget_fraction * whole
    assert budget is not None
    return Game(
        features,
        scores,
        float(budget),
        adaptive_share=options.adaptive_share,
        evasion_cost=options.evasion_cost,
        always_inspect=always,
        never_inspect=never,
        explore_fraction=options.explore_fraction,
        **terms,
    )


def _fit_space(encoded: EncodedTable, schema: Schema | None, options: GameOptions) -> Space:
    named = (getattr(options, name) for name in ("id_field", "scores", *AMOUNTS))
    ignored = find_fields(encoded.table, options.ignore, "ignore")
    features = options.features
    listed = schema.names if schema and features is None else features
    if ignored and listed:
        features = [name for name in listed if encoded.table.find(name) not in ignored]
    return Space.fit(
        encoded,
        schema,
        distance=options.distance,
        features=features,
        categorical=options.categorical_features or (),
        feature_costs=options.feature_costs,
        fixed_features=options.fixed_features,
        exclude=[*ignored, *(name for name in named if isinstance(name, str))],
    )


def _refit_to_cases(space: Space, table: Table, cases: Cases, options: GameOptions) -> Space:
    """Ranks among the cases and not the events, so that a storm of one alert cannot bend the distances."""
    categories = [feature.name for feature in space.schema.categories]
    same_features = replace(options, features=space.names, categorical_features=categories)
    refitted = _fit_space(EncodedTable(table.take(cases.leads)), None, same_features)
    return replace(refitted, left_out=space.left_out)


def _find_cases(
    encoded: EncodedTable,
    schema: Schema,
    options: GameOptions,
    scores: Floats,
    alerts: Mask | None,
    always: Mask | None,
    never: Mask | None,
) -> Cases:
    # Excused events form cases of their own: otherwise one of them would hide all that it is grouped with.
    excused = [] if never is None else [never if always is None else never & ~always]
    equal = number_by_features(encoded, schema, [scores, *excused])
    if options.group_by:
        keys = number_by_fields(encoded, options.group_by, excused)
    else:
        keys = equal if options.group_by is None else np.arange(len(scores))
    return Cases.group(keys, scores, equal, alerts)


def _find_alerts(logs: tuple[Log, ...], table: Table) -> Mask | None:
    """The records that are alerts, in a log that holds others too. One that does not say may be an alert."""
    for log in logs:
        if log.alerts and table.find(log.alerts[0]):
            return matches(table, "preset", [{log.alerts[0]: [log.alerts[1], None]}])
    return None


def _without_alerts(options: GameOptions, table: Table, log: Log) -> Batch:
    """A quiet hour is no error, although it lacks every field that only alerts have."""
    id_field = table.find(options.id_field or log.id_field)
    game = _game(options, Features.of(np.empty((0, 0))), np.empty(0), dict.fromkeys(AMOUNTS, 1.0))
    cases = Cases(np.empty(0, np.int64), np.full(len(table), -1))
    options = replace(options, id_field=id_field)
    return Batch(options, table, np.zeros(len(table)), game, None, cases, log, table.warnings)


def _recognise(logs: tuple[Log, ...], options: GameOptions, table: Table) -> Log | None:
    for log in logs:
        if table.find(log.severity):
            return log
    if logs and options.model is None and options.scores is None:
        expected = " or ".join(f"{log.severity!r}, as in {log.name}" for log in logs)
        raise InvalidError(
            f"The preset {options.preset} takes its scores from the field {expected}, and no event has it. "
            "Send that log, or use `preset` triage with `scores` or a `model`.",
            field="preset",
        )
    return logs[0] if logs else None


def _with_defaults(options: GameOptions, log: Log | None, table: Table) -> GameOptions:
    def present(names: tuple[str, ...]) -> list[str] | None:
        return [name for name in names if table.find(name)] or None

    defaults: dict[str, Any] = {"benign_value": 0.0 if options.preset else 1.0}
    if log:
        defaults["id_field"] = table.find(log.id_field)
    # Without that field, the others would make one case of different alerts.
    if log and table.find(log.group_by[0]):
        defaults["group_by"] = present(log.group_by)
        if options.model is None:
            defaults["features"] = present(log.features)
    if log and options.model is None:
        defaults["categorical_features"] = present(log.categories)
        field = options.scores
        if field is None or (isinstance(field, str) and table.find(field) == table.find(log.severity)):
            defaults |= {
                "scores": log.severity,
                "score_map": log.score_map,
                "default_score": log.default_score,
            }
    unset = {name: value for name, value in defaults.items() if getattr(options, name) is None}
    return replace(options, **unset) if unset else options
