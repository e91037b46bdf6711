"""One suite that every solve path must pass."""

import doctest
import importlib
import itertools
import pkgutil
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import solver
from core import threads
from core.errors import InvalidError, TooLargeError
from solver import batch, frontier
from solver.arithmetic import top_k
from solver.deadline import Deadline
from solver.features import Features
from solver.frontier import solve_frontier
from solver.game import Game
from solver.lp import highs, presolve, row_generation
from solver.lp.program import Bounds, Rows
from solver.lp.row_generation import RowGeneration
from solver.responses import best_responses
from solver.search import index
from solver.solve import respond_to
from solver.solve import solve as solve_game
from tests.solver import oracle
from tests.solver.games import random_game, traffic, with_rules


@pytest.fixture(params=["presolve", "highs", "presolve-stopped-early", "smoothed"])
def solve(request, monkeypatch):
    if request.param == "smoothed":
        smooth_small_games(monkeypatch)
    if request.param == "presolve-stopped-early":
        monkeypatch.setattr(presolve, "MOST_PRICES", 3)
    return partial(solve_game, presolve=request.param != "highs", time_limit=120)


def smooth_small_games(monkeypatch, smallest=6):
    for name, value in {"_SMALLEST_SAMPLED": smallest, "_SAMPLE_RATIO": 4, "_ALLOWANCE": -1}.items():
        monkeypatch.setattr(row_generation, name, value)


@contextmanager
def clock_that_jumps(monkeypatch, ticks):
    """It stands still for so many looks after the first, and is then past any deadline."""
    readings = iter([0.0] * (1 + ticks))
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", lambda: next(readings, 1000.0))
        yield


def with_helpers(monkeypatch, count):
    helpers = ThreadPoolExecutor(max(count, 1)), count
    monkeypatch.setattr(threads, "_helpers", lambda: helpers)


def on_a_line(positions, scores, **options):
    return Game(Features.of(np.array(positions, float)[:, None]), np.array(scores, float), **options)


def check_certificate(game, solution):
    """All that a solution claims, bar optimality."""
    inspection, tolerance = solution.inspection, 1e-9 * oracle.scale(game)
    least, most = oracle.inspection_limits(game)
    assert np.all((least - 1e-12 <= inspection) & (inspection <= most))
    assert solution.budget_used == pytest.approx(oracle.costs(game) @ inspection, rel=1e-9)
    assert solution.budget_used <= game.budget_total * (1 + 1e-9)
    assert solution.utility == pytest.approx(oracle.utility(game, inspection), abs=tolerance)
    assert solution.utility <= solution.upper_bound

    events, responses = np.arange(len(inspection)), solution.responses
    success = oracle.retained(game.features, game.evasion_cost) * (1 - inspection)
    np.testing.assert_allclose(responses.success, success[events, responses.index], atol=1e-9)
    np.testing.assert_allclose(responses.success, success.max(axis=1), atol=1.01e-6)
    np.testing.assert_allclose(
        responses.distance, oracle.distances(game.features)[events, responses.index], atol=1e-9
    )
    assert np.all((responses.index == events) | (responses.success > 1 - inspection + 1e-6))


def check_optimal(game, solution):
    check_certificate(game, solution)
    best, tolerance = oracle.utility(game, oracle.textbook(game)), 1e-6 * oracle.scale(game)
    assert solution.status == "optimal"
    assert solution.utility == pytest.approx(best, abs=tolerance)
    assert solution.upper_bound == pytest.approx(best, abs=tolerance)


@pytest.mark.parametrize("first_seed", [0, 100, 200])
def test_utility_equals_the_textbook_lp(solve, first_seed):
    for seed in range(first_seed, first_seed + 100):
        game = random_game(seed)
        check_optimal(game, solve(game))


def test_rules_and_exploration_are_solved_exactly(solve):
    for seed in range(1000, 1150):
        game = with_rules(random_game(seed), seed)
        check_optimal(game, solve(game))


@pytest.mark.parametrize("evasion_cost", [0.0, 0.02, 0.3, 3.0])
def test_paths_agree_on_batches_large_enough_to_sample(evasion_cost):
    game = traffic(1, 1100, evasion_cost=evasion_cost, attack_value=5.0)
    fast, plain = solve_game(game), solve_game(game, presolve=False, time_limit=120)
    check_certificate(game, fast)
    assert (fast.status, plain.status) == ("optimal", "optimal")
    assert fast.utility == pytest.approx(plain.utility, abs=1e-7 * oracle.scale(game))
    assert (fast.highs_variables, plain.highs_variables) == (0, 2200)


def test_a_presolve_stopped_early_leaves_highs_only_the_unsettled_part(monkeypatch):
    game, solve_at = traffic(2, 250), presolve.Presolve._solve_at
    finished = solve_game(game)

    def until_bracketed(self, program, price, rows):
        return None if np.isnan(price) else solve_at(self, program, price, rows)

    monkeypatch.setattr(presolve, "_where_tangents_meet", lambda *_: np.nan)
    monkeypatch.setattr(presolve.Presolve, "_solve_at", until_bracketed)
    stopped = solve_game(game)
    assert 0 < stopped.highs_variables < 500  # in the largest LP of any round
    assert stopped.utility == pytest.approx(finished.utility)


def test_a_batch_searched_on_several_threads_is_certified(monkeypatch):
    game, seen, scan = traffic(3, 9000), set(), index.scan
    with_helpers(monkeypatch, 1)
    monkeypatch.setattr(index, "scan", lambda *args: seen.add(threading.current_thread()) or scan(*args))
    solution = solve_game(game, time_limit=120)
    assert len(seen) == 2
    some = np.arange(0, 9000, 45)
    success = oracle.retained(game.features.take(some), 0.3, game.features) * (1 - solution.inspection)
    assert solution.status == "optimal"
    np.testing.assert_allclose(solution.responses.success[some], success.max(axis=1), atol=1.01e-6)


def test_proposition_1_without_budget_or_adaptation_the_policy_is_a_threshold(solve):
    rng = np.random.default_rng(0)
    scores, attack, benign = rng.random((3, 50))
    scores[0], attack[0], benign[0] = 0.5, 1, 1
    game = on_a_line(
        range(50), scores, budget_total=50, attack_value=attack, benign_value=benign, adaptive_share=0
    )
    assert solve(game).inspection.tolist() == (scores >= benign / (benign + attack)).tolist()


def test_proposition_2_without_adaptation_the_policy_is_a_ranking(solve):
    scores = np.random.default_rng(0).permutation(np.linspace(0, 1, 50))
    solution = solve(on_a_line(range(50), scores, budget_total=10, adaptive_share=0))
    np.testing.assert_allclose(solution.inspection, scores >= np.sort(scores)[-10], atol=1e-9)


def test_the_reports_lp_has_only_adaptive_attackers_and_no_budget(solve):
    """Passing the benign event is worth 1 and costs Q·V, so it passes if Q·V < 1. The attack needs no more
    inspection than makes staying as bad as moving."""
    options = {"budget_total": 2, "adaptive_share": 1, "evasion_cost": np.log(4)}
    mild = solve(on_a_line([0, 1], [1, 0], attack_value=2, **options))
    assert (mild.utility, mild.inspection[1]) == pytest.approx((1 - 2 / 4, 0))
    assert mild.inspection[0] >= 3 / 4
    grave = solve(on_a_line([0, 1], [1, 0], attack_value=8, **options))
    assert (grave.utility, *grave.inspection) == pytest.approx((0, 1, 1))


def test_the_order_of_events_changes_nothing(solve):
    for seed in range(2000, 2040):
        game = random_game(seed)
        order = np.random.default_rng(seed).permutation(len(game.scores))
        per_event = ("scores", "attack_value", "benign_value", "inspection_cost")
        moved = {name: np.broadcast_to(getattr(game, name), len(order))[order] for name in per_event}
        shuffled = replace(game, features=game.features.take(order), **moved)
        assert solve(shuffled).inspection.tolist() == solve(game).inspection[order].tolist()


def test_equal_events_get_equal_probabilities(solve):
    solution = solve(on_a_line([0, 5, 0, 0, 0], [0.9, 0.1, 0.9, 0.9, 0.9], budget_total=1))
    np.testing.assert_allclose(solution.inspection, [0.25, 0, 0.25, 0.25, 0.25], atol=1e-9)
    assert solution.distinct_events == 2


def test_different_events_that_tie_share_the_budget(solve):
    solution = solve(on_a_line(range(8), [0.9] * 8, budget_total=2, adaptive_share=0))
    np.testing.assert_allclose(solution.inspection, 0.25)


@pytest.mark.parametrize("budget", [0, 3.3, 11.7, 60])
def test_the_price_is_what_more_budget_buys(solve, budget):
    game = traffic(4, 60, budget_total=budget)
    solution, richer = solve(game), solve(replace(game, budget_total=budget + 1e-3))
    assert solution.budget_price == pytest.approx((richer.utility - solution.utility) / 1e-3, abs=1e-5)


def test_auto_evasion_cost_halves_the_value_of_a_typical_disguise():
    # Nearest low scores: 0 (left out), 2 three times over, 4 and 7.
    game = on_a_line([0, 0, 0, 0, 2, 2, 2, 4, 7], [0, 0, 0, 1, 1, 1, 1, 1, 1], budget_total=1)
    assert solve_game(game).evasion_cost == pytest.approx(np.log(2) / 2)
    assert solve_game(on_a_line([0, 1], [0.5, 0.5], budget_total=1)).evasion_cost == 1


def test_auto_evasion_cost_is_1_when_all_scores_are_equal():
    for count in range(2, 40):
        assert solve_game(on_a_line(range(0, 5 * count, 5), [0.7] * count, budget_total=1)).evasion_cost == 1


@pytest.mark.parametrize("use_presolve", [True, False])
def test_whenever_time_runs_out_the_gap_holds_the_true_optimum(monkeypatch, use_presolve):
    game = traffic(5, 400, attack_value=10.0, adaptive_share=1.0)
    best, gaps = solve_game(game).utility, []
    for ticks in [0, 1, 3, 6, 10, 15, 20, 30, 45, 60, 80]:
        with clock_that_jumps(monkeypatch, ticks):
            solution = solve_game(game, time_limit=100, presolve=use_presolve)
        check_certificate(game, solution)
        assert solution.utility - 1e-6 <= best <= solution.upper_bound + 1e-6
        gaps.append(solution.upper_bound - solution.utility)
        assert (solution.status == "optimal") == (gaps[-1] <= 1e-7 * oracle.scale(game))
    assert gaps[0] > 1
    assert gaps[-1] < gaps[0] / 2


@pytest.mark.parametrize("seed", range(4))
def test_with_time_for_the_sample_alone_the_policy_is_already_good(monkeypatch, seed):
    game = with_rules(traffic(seed, 1500, attack_value=10.0, adaptive_share=1.0), seed)
    best, ranking = solve_game(game).utility, solve_game(game, time_limit=0).utility
    solve_rows = RowGeneration._solve_rows

    def samples_only(generation):
        if len(generation.program) < 1500:
            return solve_rows(generation)
        generation.deadline = Deadline(seconds=0.0)
        return None

    monkeypatch.setattr(RowGeneration, "_solve_rows", samples_only)
    solution = solve_game(game)
    check_certificate(game, solution)
    assert solution.utility - 1e-6 <= best <= solution.upper_bound + 1e-6
    assert best - solution.utility <= (best - ranking) / 3


@pytest.mark.parametrize("path", ["presolve", "highs", "smoothed"])
def test_every_point_of_a_frontier_is_optimal(monkeypatch, path):
    use_presolve = path != "highs"
    if path == "smoothed":
        smooth_small_games(monkeypatch)
    for seed in range(3000, 3030):
        game = with_rules(random_game(seed), seed)
        budgets = game.budget_total + oracle.costs(game).sum() * np.array([0.5, 0, 0.1, 1, 0.1, 0.3])
        for budget, solution in zip(
            budgets, solve_frontier(game, budgets, presolve=use_presolve), strict=True
        ):
            check_optimal(replace(game, budget_total=budget), solution)


def test_a_frontier_over_tied_scores_is_proven_at_every_point():
    for seed in range(40):
        game = traffic(seed, 25, benign_value=0.0)
        game = replace(
            game, scores=np.random.default_rng(seed).choice([0.02, 0.1, 0.3], 25), evasion_cost=1.0
        )
        assert {point.status for point in solve_frontier(game, np.linspace(0.25, 25, 14))} == {"optimal"}


def test_a_frontier_is_the_same_whichever_thread_is_ahead(monkeypatch):
    game, budgets = traffic(2, 400, attack_value=10.0, adaptive_share=1.0), np.linspace(10, 300, 12)
    certify = frontier.certified

    def policies(is_slow):
        def delayed(rules, *others):
            time.sleep(0.3 * is_slow(rules.program.budget))
            return certify(rules, *others)

        monkeypatch.setattr(frontier, "certified", delayed)
        return [point.inspection for point in solve_frontier(game, budgets)]

    np.testing.assert_array_equal(policies(budgets[0].__eq__), policies(budgets[-1].__eq__))


def test_a_frontier_that_runs_out_of_time_never_falls(monkeypatch):
    game = traffic(5, 400, attack_value=10.0, adaptive_share=1.0)
    for ticks in [0, 50, 100, 200]:
        with clock_that_jumps(monkeypatch, ticks):
            points = solve_frontier(game, np.linspace(10, 200, 12), time_limit=100)
        assert np.diff([point.utility for point in points]).min() > -1e-6


def stop_after(polls):
    counter = itertools.count()
    return lambda: next(counter) >= polls


def test_searches_cut_short_anywhere_still_bound_the_policy_and_the_optimum(monkeypatch):
    game = traffic(6, 2100, attack_value=3.0, never_inspect=np.arange(2100) % 9 == 0, explore_fraction=0.1)
    best, retained = solve_game(game).utility, oracle.retained(game.features, game.evasion_cost)
    passing, threat = oracle.weights(game)
    monkeypatch.setattr(index, "_STEPS_PER_PIECE", 2_000_000)
    for polls in [0, 3, 10, 20, 40, 60, 100, 200, 400]:
        solution = solve_game(game, should_stop=stop_after(polls))
        success = (retained * (1 - solution.inspection)).max(axis=1)
        assert (solution.status, solution.responses.is_complete) == ("time_limit", False) or polls > 60
        assert np.all(solution.responses.success >= success - 1.01e-6)
        assert (
            solution.utility - 1e-6 <= passing @ (1 - solution.inspection) - threat @ success <= best + 1e-6
        )
        assert best <= solution.upper_bound + 1e-6
        assert solution.budget_used <= game.budget_total * (1 + 1e-9)


@pytest.mark.parametrize("size", [200, 2000])
def test_a_policy_cut_short_is_randomised_and_beats_the_ranking(size):
    game = traffic(7, size, attack_value=3.0, adaptive_share=1.0)
    ranking = oracle.utility(game, top_k(game.scores, np.ones(size), game.budget_total))
    for polls in [0, 2, 5, 10, 20, 40, 80]:
        inspection = solve_game(game, should_stop=stop_after(polls)).inspection
        assert np.mean((inspection > 0.01) & (inspection < 0.99)) > 0.1
        assert oracle.utility(game, inspection) > ranking


def test_the_centres_alone_bound_the_attackers_that_were_not_searched(monkeypatch):
    game = crowded(0, 2500, 2)
    [whole] = respond_to(game, [game.scores])
    search = index.Index.search

    def without_time_for_everyone(self, attackers, limits, targets, *others, **options):
        found = search(self, attackers, limits, targets, *others, **options)
        return found._replace(is_complete=found.is_complete & (len(attackers) < 250))

    monkeypatch.setattr(index.Index, "search", without_time_for_everyone)
    [cut] = respond_to(game, [game.scores])
    assert not cut.is_complete
    assert np.all(cut.success >= whole.success - 1e-6)
    assert cut.success.sum() - whole.success.sum() < (whole.success.max() - whole.success).sum() / 3


def test_a_frontier_and_best_responses_stop_when_asked(monkeypatch):
    game = traffic(8, 1500)
    monkeypatch.setattr(index, "_STEPS_PER_PIECE", 2_000_000)
    points = solve_frontier(game, [100, 200], should_stop=lambda: True)
    assert {point.status for point in points} == {"time_limit"}
    [whole], [cut] = (respond_to(game, [game.scores], should_stop=stop_after(polls)) for polls in (np.inf, 0))
    assert (whole.is_complete, cut.is_complete) == (True, False)
    assert np.all(cut.success >= whole.success - 1e-6)


@pytest.mark.parametrize("gap", [1e-4, 1e-2, 0.2])
def test_a_solve_may_stop_at_a_proven_gap(solve, gap):
    statuses = set()
    for game in [crowded(0, 150, 3), *(with_rules(random_game(seed), seed) for seed in range(6000, 6030))]:
        solution, best, tolerance = solve(game, gap=gap), solve_game(game).utility, 1e-7 * oracle.scale(game)
        check_certificate(game, solution)
        utility, bound = solution.utility, solution.upper_bound
        assert best - tolerance <= bound <= utility + max(gap * max(abs(bound), abs(utility)), tolerance)
        statuses.add(solution.status)
    assert statuses <= {"optimal", "within_gap"}
    assert "within_gap" in statuses or gap < 0.01


def test_a_policy_improved_towards_a_gap_violates_no_row(monkeypatch):
    gains, improve = [], RowGeneration._improve

    def checked(self, policy, relaxation):
        better = improve(self, policy, relaxation)
        if better is not policy:
            reached = best_responses(self.batch, 1 - better.inspection, self.deadline).success
            assert np.all(reached <= better.success + 1e-6)
            gains.append(self.program.value(better.inspection, reached) - self.program.value(*policy[:2]))
        return better

    monkeypatch.setattr(RowGeneration, "_improve", checked)
    monkeypatch.setattr(row_generation, "_ALLOWANCE", np.inf)
    for game in (crowded(seed, 1500, width) for seed, width in enumerate((2, 4, 6, 8))):
        check_certificate(game, solve_game(game, gap=1e-4))
    assert min(gains) > 0


def test_a_smoothed_policy_that_is_tightened_towards_a_gap_violates_no_row(monkeypatch):
    excesses, tighten = [], RowGeneration._tighten

    def checked(self, policy):
        tight = tighten(self, policy)
        if self.step == 1:
            reached = best_responses(self.batch, 1 - tight.inspection, self.deadline).success
            excesses.append((reached - tight.success).max())
        return tight

    monkeypatch.setattr(RowGeneration, "_tighten", checked)
    smooth_small_games(monkeypatch, smallest=1000)
    for game in (crowded(seed, 1500, width) for seed, width in enumerate((2, 4, 6, 8))):
        check_certificate(game, solve_game(game, gap=1e-3))
    assert max(excesses) < 1e-6


def crowded(seed, count, width):
    """Events close together in a few dimensions, where disguises are cheap."""
    positions = np.random.default_rng(seed).random((count, width))
    scores = 1 / (1 + np.exp(4 - 7 * positions.mean(axis=1)))
    return Game(Features.of(positions), scores, 0.3 * count, 10.0, adaptive_share=1.0, evasion_cost=0.2)


@pytest.mark.parametrize("width", [1, 2, 6])
def test_crowded_events_take_few_rounds(monkeypatch, width):
    sizes, solve_rows = [], RowGeneration._solve_rows
    monkeypatch.setattr(
        RowGeneration, "_solve_rows", lambda self: sizes.append(len(self.program)) or solve_rows(self)
    )
    assert solve_game(crowded(0, 3000, width), time_limit=120).status == "optimal"
    assert 0 < sizes.count(3000) < 8


@pytest.mark.parametrize("width", [2, 3, 6])
def test_smoothing_spares_the_simplex_most_of_its_work_on_crowded_events(monkeypatch, width):
    game, work, solve_at = crowded(width, 6000, width), [], presolve.Presolve._solve_at

    def measured(self, *arguments):
        before, priced = self.work, solve_at(self, *arguments)
        work[-1] += self.work - before
        return priced

    monkeypatch.setattr(presolve.Presolve, "_solve_at", measured)
    monkeypatch.setattr(row_generation, "_HARD", np.inf)
    utilities = []
    for allowance in (np.inf, -1):
        monkeypatch.setattr(row_generation, "_ALLOWANCE", allowance)
        work.append(0)
        solution = solve_game(game, time_limit=120)
        assert (solution.status, solution.highs_variables) == ("optimal", 0)
        utilities.append(solution.utility)
    assert utilities[0] == pytest.approx(utilities[1], abs=1e-9 * oracle.scale(game))
    assert work[1] < work[0] / 3


@pytest.mark.usefixtures("no_collection")
@pytest.mark.parametrize("gap", [0, 0.01])
def test_a_finished_solve_holds_no_memory(solve, gap):
    game = crowded(3, 300, 3)
    solve(game, gap=gap)  # Loading a kernel leaves cycles of its own.
    game = crowded(3, 300, 3)
    solve(game, gap=gap)
    held = weakref.ref(game.features.quantities)
    del game
    assert held() is None


def test_every_round_of_smoothing_proves_a_bound_and_keeps_to_the_budget(monkeypatch):
    smooth_small_games(monkeypatch)
    rounds, excesses, spends = row_generation.smoothed_rounds, [], []

    def checked(point, pool):
        program, events = point.program, pool.batch.features.take(np.arange(0, len(pool.batch), pool.step))
        retained = oracle.retained(events, pool.batch.evasion_cost)
        every_row = Rows(*np.nonzero(retained), retained[retained > 0])
        best = highs.finish(program, every_row, Bounds.widest(program), Deadline())[0].bound
        for estimate in rounds(point, pool):
            if isinstance(estimate, float):
                excesses.append((estimate - best) / program.scale)
            else:
                spends.append(program.cost @ estimate.inspection - program.budget * (1 + 1e-9))
            yield estimate

    monkeypatch.setattr(row_generation, "smoothed_rounds", checked)
    for seed in range(12):
        solve_game(with_rules(traffic(seed, 60, attack_value=10.0, adaptive_share=1.0), seed))
    assert max(spends) <= 0
    assert min(excesses) > -1e-8
    assert np.median(excesses) < 0.01


@pytest.mark.parametrize("to_rounding", [False, True])
def test_a_large_game_stops_at_optimal_unless_asked_for_the_last_digits(monkeypatch, to_rounding):
    monkeypatch.setattr(row_generation, "_MOST_TO_ROUNDING", 0)
    gaps = []
    for game in (traffic(seed, 3000) for seed in range(6)):
        solution = solve_game(game, to_rounding=to_rounding)
        assert solution.status == "optimal"
        gaps.append((solution.upper_bound - solution.utility) / oracle.scale(game))
    assert (max(gaps) <= 1e-10) == to_rounding


def test_starting_from_samples_changes_no_optimum(monkeypatch):
    sizes, extend = [], RowGeneration._extend
    monkeypatch.setattr(row_generation, "_SMALLEST_SAMPLED", 11)
    monkeypatch.setattr(row_generation, "_SAMPLE_RATIO", 3)
    monkeypatch.setattr(
        RowGeneration, "_extend", lambda self, *rest: sizes.append(len(self.program)) or extend(self, *rest)
    )
    for seed in range(5000, 5100):
        game = with_rules(random_game(seed, most_events=40), seed)
        check_optimal(game, solve_game(game))
    assert len(sizes) >= 20


def test_the_number_of_cores_changes_nothing(monkeypatch):
    game, policies = traffic(3, 5000, attack_value=3.0), []
    for helpers in (0, 2):
        with_helpers(monkeypatch, helpers)
        policies.append(solve_game(game, time_limit=120).inspection)
    np.testing.assert_array_equal(*policies)


def test_responses_to_policies_that_treat_equal_events_differently():
    for seed in range(4000, 4040):
        game = random_game(seed)
        policies = list(np.random.default_rng(seed).choice([0, 0.3, 1], (2, len(game.scores))))
        for inspection, responses in zip(policies, respond_to(game, policies), strict=True):
            success = oracle.retained(game.features, game.evasion_cost) * (1 - inspection)
            np.testing.assert_allclose(responses.success, success.max(axis=1), atol=1.01e-6)


def test_rows_spare_searches_and_change_no_best_response(monkeypatch):
    searched, search = [], index.Index.search
    monkeypatch.setattr(
        index.Index,
        "search",
        lambda self, *rest, **options: searched.append(len(rest[0])) or search(self, *rest, **options),
    )
    spared = 0
    for seed in range(7000, 7150):
        game, rng = with_rules(random_game(seed), seed), np.random.default_rng(seed)
        solution = solve_game(game)
        merged = batch.MergedBatch(game)
        retained = oracle.retained(merged.features, game.evasion_cost)
        pairs = np.nonzero(rng.random(retained.shape) < 0.7)
        optimal = 1 - solution.inspection[merged.first]
        for passes in (
            optimal,
            optimal * rng.choice([0, 0.9, 1, 1], len(merged)),
            rng.choice([0, 0.5, 1], len(merged)),
        ):
            for rows, sign in ((None, 1), (Rows(*pairs, retained[pairs]), -1)):
                searched.clear()
                responses = best_responses(merged, passes, Deadline(), rows)
                np.testing.assert_allclose(responses.success, (retained * passes).max(axis=1), atol=1e-9)
                spared += sign * sum(searched)
    assert spared > 50


def test_rules_that_alone_exceed_the_budget_are_refused():
    game = on_a_line([0, 1, 2], [0.5] * 3, budget_total=1, always_inspect=np.array([True, True, False]))
    with pytest.raises(
        InvalidError, match="2 events that match `always_inspect` takes 2, and the budget is 1"
    ):
        solve_game(game)


def test_the_size_limit_counts_distinct_events(monkeypatch):
    monkeypatch.setattr(batch, "MAX_DISTINCT_CELLS", 10)
    assert solve_game(on_a_line([0, 1] * 50, [0.9, 0.1] * 50, budget_total=1)).distinct_events == 2
    with pytest.raises(TooLargeError, match="11 distinct events"):
        solve_game(on_a_line(range(11), [0.5] * 11, budget_total=1))


def test_the_examples_in_docstrings_run():
    names = [module.name for module in pkgutil.walk_packages(solver.__path__, "solver.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
