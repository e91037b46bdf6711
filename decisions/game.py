"""From options, events and a model to the solver's game."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.lazy import lazy
from decisions.cases import Cases, KeyColumns, copy_fields, find_cases
from decisions.harm import Harm
from decisions.hashing import keyed_hash
from decisions.options import AMOUNTS, GameOptions
from decisions.presets import tool_for
from decisions.scoring import Reading, score_events
from ingest import Table
from ingest.tools import recognise
from ingest.tools.keys import keys_of
from models.features.distances import Space
from models.features.encoding import EncodedTable
from models.features.schema import Schema, find_fields
from models.model import Model
from solver.features import Features
from solver.game import Game


@dataclass(frozen=True)
class Batch:
    """A game, and how it maps back to the caller's events. The game has an entry for each case."""

    options: GameOptions  # with the preset's defaults filled in
    table: Table
    scores: Floats  # of each event
    game: Game
    space: Space | None  # None if there are no cases
    cases: Cases | None  # None if each event is its own
    reading: Reading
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

    def case_hashes(self, secret: bytes) -> list[bytes] | None:
        """What makes each case the same one in another call. None if events are not grouped."""
        if not self.options.groups_events:
            return None
        if self.space is None:
            return []
        leads, tool, group_by = self.table.take(self.leads), self.reading.tool, self.options.group_by
        if tool and tool.logs and not group_by:
            return [keyed_hash(sorted(key.items()), secret) for key in keys_of(recognise(tool, leads))]
        if group_by:
            key = KeyColumns.of_fields(EncodedTable(leads), group_by)
        else:
            key = KeyColumns.of_features(EncodedTable(leads), self.space.schema, self.reading.copy_fields)
        columns = key.labels(np.arange(len(leads)))
        if not group_by:
            numbers = np.column_stack([key.numbers, self.game.scores.round(12)]) + 0.0
            columns.append([row.tobytes() for row in np.where(np.isnan(numbers), np.nan, numbers)])
        return [keyed_hash([key.names, values], secret) for values in zip(*columns, strict=True)]


def set_up(
    options: GameOptions, table: Table, model: Model | None, frozen: tuple[Space, Reading] | None = None
) -> Batch:
    """Score the events, group them into cases and measure their distances.

    A `frozen` space and reading, fitted to an earlier batch, are used as they are.
    """
    space, reading = frozen or (None, Reading(tool_for(options)))
    if (events := score_events(table, options, model, reading, has_defaults=bool(frozen))) is None:
        return _without_alerts(options, table, reading)
    options, encoded, known = events.options, events.encoded, events.known
    if space is None:
        rated_by = known.severities if known and not known.features else ()
        space = _fit_space(encoded, model.schema if model else None, options, rated_by)
        if options.preset and options.group_by is None and not known:
            reading = replace(reading, copy_fields=copy_fields(space))
            if not space.names and not reading.copy_fields:
                options = replace(options, group_by=[])  # An equal score alone makes no copies.

    scores, severities, cases = events.scores, events.severities, None
    if not options.groups_events and events.alerts is None:
        game = _game(options, space.features(encoded), scores, events.amounts, events.always, events.never)
    else:
        cases = find_cases(events, options.group_by, space.schema, reading.copy_fields)
        if model is None and not frozen:
            space = _refit_to_cases(space, encoded.table, cases, options)
        game = _game(
            options,
            space.features(encoded).take(cases.leads),
            scores[cases.leads],
            {name: cases.highest(values) for name, values in events.amounts.items()},
            *(None if rule is None else cases.any(rule) for rule in (events.always, events.never)),
        )
    if options.attack_value is None and severities is not None:
        severities = severities if cases is None else np.asarray(cases.highest(severities))
        harm = reading.harm or _fit_harm(game, severities)
        game = replace(game, attack_value=harm.attack_values(severities))
        reading = replace(reading, harm=harm)
    scores = scores if events.alerts is None else scores * events.alerts
    return Batch(options, encoded.table, scores, game, space, cases, reading, events.warnings)


def _fit_harm(game: Game, severities: Floats) -> Harm:
    costs = np.full(len(severities), game.inspection_cost)
    if game.never_inspect is not None:
        costs[game.never_inspect] = 0.0
    return Harm.fit(severities, costs, game.budget_total)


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


def _fit_space(
    encoded: EncodedTable, schema: Schema | None, options: GameOptions, rated_by: Iterable[str] = ()
) -> Space:
    named = (*rated_by, *(getattr(options, name) for name in ("id_field", "scores", *AMOUNTS)))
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


def _without_alerts(options: GameOptions, table: Table, reading: Reading) -> Batch:
    """A quiet hour is no error, although it lacks every field that only alerts have."""
    recognised = recognise(reading.tool, table) if reading.tool else None
    table = recognised.table if recognised else table
    id_field = table.find(options.id_field) if options.id_field else recognised and recognised.id_field
    game = _game(options, Features.of(np.empty((0, 0))), np.empty(0), dict.fromkeys(AMOUNTS, 1.0))
    is_grouped = options.groups_events or len(table)
    cases = Cases(np.empty(0, np.int64), np.full(len(table), -1)) if is_grouped else None
    options = replace(options, id_field=id_field or None)
    return Batch(options, table, np.zeros(len(table)), game, None, cases, reading, table.warnings)
