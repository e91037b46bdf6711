"""From options, events and a model to the solver's game."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from api.schemas.decisions import AMOUNTS, GameOptions
from core.arrays import Floats, Integers, Mask
from core.lazy import lazy
from decisions.cases import Cases, copy_fields, number_by_features, number_by_fields
from decisions.harm import Harm
from decisions.presets import Rating, rate, require_log, tool_for, with_defaults
from decisions.rules import matches
from decisions.values import amounts, own_scores
from ingest import Table
from ingest.tools import Recognised, Tool, recognise
from ingest.tools.keys import key_numbers
from models.features.distances import Space
from models.features.encoding import EncodedTable
from models.features.schema import Schema, find_fields
from models.model import Model
from solver.features import Features
from solver.game import Game


@dataclass(frozen=True)
class Reading:
    """How events are read, beyond the options. A batch settles it, and a standing policy keeps it."""

    tool: Tool | None = None
    harm: Harm | None = None  # None unless the preset sets `attack_value`
    copy_fields: Sequence[str] = ()  # under `triage`, what tells cases apart besides the features
    whole_cells: bool = False  # a list of severities is one value, as in policies of the first release

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        tool, harm = data["tool"], data["harm"]
        return cls(
            tool and Tool.from_json(tool), harm and Harm(**harm), data["copy_fields"], data["whole_cells"]
        )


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


def set_up(
    options: GameOptions, table: Table, model: Model | None, frozen: tuple[Space, Reading] | None = None
) -> Batch:
    """Score the events, group them into cases and measure their distances.

    A `frozen` space and reading, fitted to an earlier batch, are used as they are.
    """
    space, reading = frozen or (None, Reading(tool_for(options)))
    recognised = recognise(reading.tool, table) if reading.tool else None
    alerts = recognised.alerts if recognised else None
    known = recognised if recognised and recognised.tool.logs else None
    table = known.table if known else table
    if not len(table) or (alerts is not None and not alerts.any()):
        return _without_alerts(options, table, reading, recognised)
    if not frozen:
        if known:
            require_log(known, options)
        options = with_defaults(options, known)
    elif known and options.id_field is None:
        options = replace(options, id_field=known.id_field)
    if options.id_field is not None:
        find_fields(table, [options.id_field], "id_field")

    encoded = EncodedTable(table)
    scores, severities, notes = _score(options, encoded, model, known, alerts, reading)
    warnings = [*table.warnings, *(model.warnings_about(encoded) if model else ()), *notes]
    given = {name: getattr(options, name) for name in AMOUNTS}
    terms = {name: 1.0 if x is None else amounts(table, name, x, alerts) for name, x in given.items()}
    optional = [*(known.tool.features if known else ()), *(model.schema.optional if model else ())]
    always = matches(table, "always_inspect", options.always_inspect, optional)
    never = matches(table, "never_inspect", options.never_inspect, optional)
    # Excused events form cases of their own: otherwise one of them would hide all that it is grouped with.
    excused = [] if never is None else [never if always is None else never & ~always]
    if space is None:
        rated_by = known.severities if known and not known.features else ()
        space = _fit_space(encoded, model.schema if model else None, options, rated_by)
        if options.preset and options.group_by is None and not known:
            reading = replace(reading, copy_fields=copy_fields(space))
            if not space.names and not reading.copy_fields:
                options = replace(options, group_by=[])  # An equal score alone makes no copies.

    if not options.groups_events and alerts is None:
        cases, game = None, _game(options, space.features(encoded), scores, terms, always, never)
    else:
        cases = _find_cases(encoded, space.schema, options, reading, known, scores, alerts, excused)
        if model is None and not frozen:
            space = _refit_to_cases(space, table, cases, options)
        game = _game(
            options,
            space.features(encoded).take(cases.leads),
            scores[cases.leads],
            {name: cases.highest(values) for name, values in terms.items()},
            None if always is None else cases.any(always),
            None if never is None else cases.any(never),
        )
    if options.attack_value is None and severities is not None:
        severities = severities if cases is None else np.asarray(cases.highest(severities))
        harm = reading.harm or _fit_harm(game, severities)
        game, reading = (
            replace(game, attack_value=harm.attack_values(severities)),
            replace(reading, harm=harm),
        )
    scores = scores if alerts is None else scores * alerts
    return Batch(options, table, scores, game, space, cases, reading, warnings)


def _score(
    options: GameOptions,
    encoded: EncodedTable,
    model: Model | None,
    known: Recognised | None,
    alerts: Mask | None,
    reading: Reading,
) -> tuple[Floats, Floats | None, list[str]]:
    """Each event's score, its severity as a score if the preset knows one, and warnings."""
    rating = rate(known, options) if known else Rating(None, None, [])
    if model is not None:
        return model.score(encoded), rating.severities, rating.warnings
    if rating.scores is not None:
        return rating.scores, rating.severities, rating.warnings
    scores = own_scores(encoded.table, options, alerts, whole_cells=reading.whole_cells)
    return scores, scores if options.preset and options.score_map is not None else None, []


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


def _find_cases(
    encoded: EncodedTable,
    schema: Schema,
    options: GameOptions,
    reading: Reading,
    known: Recognised | None,
    scores: Floats,
    alerts: Mask | None,
    excused: Sequence[Mask],
) -> Cases:
    equal = number_by_features(encoded, schema, reading.copy_fields, [scores, *excused])
    if options.group_by:
        keys = number_by_fields(encoded, options.group_by, excused)
    elif options.group_by is not None:
        keys = np.arange(len(scores))
    else:
        keys = 2 * key_numbers(known) + sum(excused) if known else equal
    return Cases.group(keys, scores, equal, alerts)


def _without_alerts(
    options: GameOptions, table: Table, reading: Reading, recognised: Recognised | None
) -> Batch:
    """A quiet hour is no error, although it lacks every field that only alerts have."""
    id_field = table.find(options.id_field) if options.id_field else recognised and recognised.id_field
    game = _game(options, Features.of(np.empty((0, 0))), np.empty(0), dict.fromkeys(AMOUNTS, 1.0))
    is_grouped = options.groups_events or len(table)
    cases = Cases(np.empty(0, np.int64), np.full(len(table), -1)) if is_grouped else None
    options = replace(options, id_field=id_field or None)
    return Batch(options, table, np.zeros(len(table)), game, None, cases, reading, table.warnings)
