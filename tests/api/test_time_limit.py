"""Waiting, for a turn, a body or another call's solve, uses none of a call's `time_limit`."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from api.bodies import Body
from api.reading import read_batch
from api.schemas.decisions import DecisionSchema
from core.settings import Settings
from decisions.batch import solving
from decisions.batch.solving import solve_once
from decisions.game import set_up
from decisions.stores import Stores
from storage.single_flight import SingleFlight
from tests.support.calls import HeldCall, batch
from tests.support.processes import wait_until

LARGE = 300_000
TIME_LIMIT = 2


def test_neither_the_waiting_room_nor_a_slow_upload_counts(start_server):
    server = start_server(max_solves=1)

    def post(path, seed):
        body = json.dumps(batch(60, seed, time_limit=TIME_LIMIT)) + " " * LARGE
        return server.client.post(path, content=body).raise_for_status().json()

    slow = HeldCall(server, "/v1/decisions", batch(60, time_limit=TIME_LIMIT), padding=LARGE)
    with ThreadPoolExecutor() as pool, slow:
        time.sleep(0.3)
        waiting = [pool.submit(post, f"/v1/{path}", len(path)) for path in ("decisions", "evaluations")]
        frontier = pool.submit(post, "/v1/frontiers", 1)
        time.sleep(TIME_LIMIT + 0.5)
        assert not any(call.done() for call in (*waiting, frontier))
        replies = [slow.finish()[1], *(call.result() for call in waiting)]
    assert [reply["summary"]["status"] for reply in replies] == ["optimal"] * 3
    assert {point["status"] for point in frontier.result()["points"]} == {"optimal"}


@pytest.mark.parametrize("other_call", ["freezes", "has no time left"])
def test_waiting_in_vain_for_an_identical_solve_does_not_count(tmp_path, monkeypatch, other_call):
    stores = Stores(Settings(data_dir=tmp_path, cache_mb=0))
    body = Body(json.dumps(batch(250, time_limit=TIME_LIMIT)).encode())
    table, options = read_batch(body, DecisionSchema(), stores)
    game = set_up(options, table, None).game

    def status(started):
        return solve_once(stores, game, options, None, started).solution.status

    status(time.perf_counter())  # Loads the kernels.
    once, waiters = SingleFlight.once, []

    def lead(flights, key, compute, patience):
        def compute_with_a_waiter():
            waiters.append(pool.submit(status, time.perf_counter()))
            wait_until(waiters[0].done) if other_call == "freezes" else time.sleep(0.5)
            return compute()

        monkeypatch.undo()
        return once(flights, key, compute_with_a_waiter, patience=patience)

    monkeypatch.setattr(SingleFlight, "once", lead)
    monkeypatch.setattr(solving, "_LEAST_SHARE", 0.0)
    with ThreadPoolExecutor() as pool:
        assert status(time.perf_counter() - TIME_LIMIT) == "time_limit"
    assert waiters[0].result() == "optimal"


def test_a_small_game_is_solved_although_reading_took_all_the_time(tmp_path):
    stores = Stores(Settings(data_dir=tmp_path, cache_mb=0))
    table, options = read_batch(
        Body(json.dumps(batch(60, time_limit=600)).encode()), DecisionSchema(), stores
    )
    solved = solve_once(stores, set_up(options, table, None).game, options, None, time.perf_counter() - 601)
    assert solved.solution.status == "optimal"


def test_an_answer_with_no_time_says_which_figures_are_only_bounds(client):
    body = batch(60_000, features=24, adaptive_share=1, evasion_cost=0.05, time_limit=0.01)
    reply = client.post("/v1/evaluations", json=body).raise_for_status().json()
    summary, warnings = reply["summary"], " ".join(reply["warnings"])
    assert summary["status"] == "time_limit"
    assert summary["utility"] <= summary["upper_bound"]
    assert "search for disguises was cut short" in warnings
    assert "only a worst case for" in warnings
