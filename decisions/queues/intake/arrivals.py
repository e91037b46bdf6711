"""One call's events, each with its score, its rule and its key. Nothing here touches the queue's rows."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from core.arrays import Floats, Integers
from core.errors import NotFoundError, UnavailableError
from decisions.harm import Harm
from decisions.hashing import short_hash
from decisions.presets import setting_aside, tool_for
from decisions.queues.intake.keys import Keys, with_gathered
from decisions.queues.intake.matching import asset_times, in_force, named_fields, rules_of
from decisions.queues.options import UNSCORED_LOG_ODDS, QueueOptions
from decisions.queues.queue import CASES_AT_ONCE
from decisions.scoring import Reading, ScoredEvents, score_events
from decisions.stores import Stores
from ingest import Table
from ingest.table.overlay import with_blanks
from ingest.tools.repeats import fingerprints, ids_of
from ingest.tools.spelling import AnySpelling
from storage.queues.records import QueueRule, Rule

_UNSCORED = float(expit(UNSCORED_LOG_ODDS))
_CASES_AT_ONCE = 2 * CASES_AT_ONCE  # Opening a case takes half as long as changing one.
_EVENTS_AT_ONCE = 10 * _CASES_AT_ONCE


class Arrivals:
    """Arrays have an entry for each record. There are none if no record is an alert."""

    def __init__(
        self, table: Table, options: QueueOptions, rules: list[QueueRule], now: float, stores: Stores
    ) -> None:
        self.read_by, rules = rules, in_force(rules, now)
        try:
            model, _ = stores.models.open(options.model)
        except NotFoundError as error:  # A shipper would drop its events at a 404, and keeps them at a 503.
            raise UnavailableError(f"The queue's model is gone. {error}", field="model") from error
        self.options, self.secret, self.named = options, stores.secret, named_fields(options, rules)
        self.table = table = with_gathered(AnySpelling(table), options.group_by or ())
        self.warnings = list(table.warnings)
        self.alerts: Integers = np.empty(0, np.int64)
        self.fingerprints: Integers = np.empty(0, np.int64)

        given = replace(
            options, preset=options.effective_preset, id_field=None, always_inspect=(), never_inspect=()
        )
        if tool := tool_for(given):
            tool = setting_aside(tool, [options.deduplicate_by])
        elif options.scores is None and not model:
            given = replace(given, scores=_UNSCORED)
        table = with_blanks(
            table, [*(options.group_by or ()), *(options.features or ()), *options.fixed_features]
        )
        if (events := score_events(table, given, model, Reading(tool), lenient=True)) is None:
            return
        self.alerts = np.arange(len(table)) if events.alerts is None else np.flatnonzero(events.alerts)
        self.warnings, self.defaulted = events.warnings, dict(events.defaulted)
        self._rate(events, given)
        self.rules = rules_of(table, rules, self.severities)
        self.asset_times = asset_times(table, options)
        self.keys = Keys(events, options, self.rules == Rule.NEVER_INSPECT)
        self.features = events.options.features or (model.schema.names if model else None)
        self._ids = ids_of(table, events.known, options.deduplicate_by)
        self.fingerprints = fingerprints(table, events.known, self._ids, self.secret)

    def parts(self) -> list[Integers]:
        """The alerts' rows, in parts that each suit one transaction. A case is seldom split."""
        if len(self.alerts) <= _CASES_AT_ONCE:
            return [self.alerts]
        keys = self.keys.numbers[self.alerts]
        firsts = np.full(keys.max() + 1, len(keys))
        np.minimum.at(firsts, keys, np.arange(len(keys)))
        most_events = _EVENTS_AT_ONCE * (1 if self.fingerprints.any() else 10)  # An id is a row to write.
        if np.count_nonzero(firsts < len(keys)) <= _CASES_AT_ONCE and len(keys) <= most_events:
            return [self.alerts]
        cases = firsts.argsort().argsort()[keys]  # in the order of their first events
        order = cases.argsort(kind="stable")
        work = cases[order] // _CASES_AT_ONCE + np.arange(len(order)) // most_events
        return [np.sort(rows) for rows in np.split(self.alerts[order], np.flatnonzero(np.diff(work)) + 1)]

    def bare_ids(self, rows: Integers) -> dict[int, int]:
        """By fingerprint, a hash of the key and the id, which is how migrated alerts are known."""
        found = zip(rows.tolist(), self.fingerprints[rows].tolist(), self.keys.of(rows), strict=True)
        hashed = partial(short_hash, secret=self.secret)
        return {own: hashed([hashed(key.labels), self._ids[row]]) for row, own, key in found if own}

    def _rate(self, events: ScoredEvents, options: QueueOptions) -> None:
        count = len(events.scores)
        self.scores: Floats = events.scores
        self.severities: Floats = np.full(count, np.nan) if events.severities is None else events.severities
        if events.known and options.preset == "auto" and (foreign := events.known.foreign).any():
            self.severities = np.where(foreign, np.nan, self.severities)
            if not (options.model or options.scores is not None or options.default_score is not None):
                self.scores = np.where(foreign, _UNSCORED, self.scores)
                self.defaulted["scores"] = self.defaulted["scores"] & ~foreign
        by_severity = np.where(np.isnan(self.severities), 1.0, Harm().attack_values(self.severities))
        given = events.amounts["attack_value"]
        self.attack_values: Floats = by_severity if options.attack_value is None else np.full(count, given)
        self.inspection_costs: Floats = np.full(count, events.amounts["inspection_cost"])
        if events.severities is None and options.score_map is not None:  # A map's values are severities.
            self.severities = self.scores
