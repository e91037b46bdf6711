"""Draws on which a poor start costs the simplex ten times its usual work. Steps are counted, not seconds."""

import pytest

from api.bodies import Body
from api.reading import read_batch
from api.schemas.decisions import GameSchema
from benchmarks import families
from benchmarks.hard_games import OPTIONS
from core.settings import Settings
from decisions.game import set_up
from decisions.stores import Stores
from solver.lp.presolve import Presolve
from solver.lp.smoothing import Smoothing
from solver.solve import solve


@pytest.fixture
def steps_per_event(monkeypatch, tmp_path):
    steps, solve_at = [], Presolve._solve_at

    def counted(self, *arguments):
        before, priced = self.work, solve_at(self, *arguments)
        steps.append(self.work - before)
        return priced

    def measure(family, seed, count, setting, gap=0.0):
        query = [(name, str(value)) for name, value in (OPTIONS[setting] | {"scores": "score"}).items()]
        body, stores = Body(families.draw(family, seed, count), query), Stores(Settings(data_dir=tmp_path))
        table, options = read_batch(body, GameSchema(), stores)
        assert solve(set_up(options, table, None).game, time_limit=120, gap=gap).status != "time_limit"
        return sum(steps) / count

    monkeypatch.setattr(Presolve, "_solve_at", counted)
    return measure


def test_a_price_at_which_spending_jumps_does_not_spoil_the_basis(steps_per_event):
    assert steps_per_event(families.counts, 397421875, 40_000, "agile") < 3000


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("seed", [2, 10], ids=["a poor relaxation", "a clump with far to go"])
def test_smoothing_brings_clumps_within_a_gap(steps_per_event, seed):
    assert steps_per_event(families.clumps, seed, 100_000, "defaults", gap=0.001) < 1000


def test_in_two_dimensions_a_few_covers_do_not_draw_every_new_row(steps_per_event, monkeypatch):
    sizes, relax = [], Smoothing.relax

    def counted(self, rows, *arguments):
        sizes.append(rows.size())
        relax(self, rows, *arguments)

    monkeypatch.setattr(Smoothing, "relax", counted)
    assert steps_per_event(families.numbers, 624811199, 40_000, "agile") < 1500
    assert max(sizes) < 18 * 40_000
