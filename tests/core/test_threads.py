import multiprocessing
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from core import threads
from core.threads import Turns, for_each, slices


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    threads._helpers.cache_clear()
    yield
    threads._helpers.cache_clear()


def meet():
    """Ends only if two threads work at once."""
    barrier = threading.Barrier(2, timeout=60)
    for_each(lambda _: barrier.wait(), range(2))


def test_the_first_items_error_is_raised_although_another_came_sooner():
    def fail(item):
        time.sleep(0.1 * (item == 0))
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        for_each(fail, range(5))


def test_calls_within_calls_and_beside_each_other_do_each_item_once():
    done = []

    def call(first):
        for_each(
            lambda second: for_each(lambda third: done.append((first, second, third)), range(5)), range(5)
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(8)))
    assert len(done) == len(set(done)) == 200


def test_finished_work_is_let_go_while_the_helpers_are_busy():
    release = threading.Event()
    threads._helpers()[0].submit(release.wait, 60)

    def work(_):
        pass

    for_each(work, range(2))
    held = weakref.ref(work)
    del work
    assert held() is None
    release.set()


@pytest.mark.usefixtures("no_collection")
def test_a_handled_error_does_not_keep_its_callers_data():
    def call():
        data = threading.Event()
        with suppress(ZeroDivisionError):
            for_each(lambda item: 1 / item, range(2))
        return weakref.ref(data)

    threads._helpers()[0].submit((release := threading.Event()).wait, 60)
    assert call()() is None
    release.set()


def test_a_forked_child_has_helpers_of_its_own():
    meet()
    child = multiprocessing.get_context("fork").Process(target=meet)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_slices_cover_everything_once():
    for count in range(60):
        for most in range(1, 12):
            parts = [range(count)[part] for part in slices(count, most)]
            assert [item for part in parts for item in part] == list(range(count))
            assert all(0 < len(part) <= most for part in parts)


def test_threads_take_turns_even_after_an_error(monkeypatch):
    monkeypatch.setattr(time, "clock_gettime", lambda _: time.monotonic())  # as if always computing
    turns, inside, most = Turns(seconds=60), [], []

    def work(number):
        with turns.take():
            inside.append(number)
            time.sleep(0.002)
            most.append(len(inside))
            inside.remove(number)
            return 1 / (number % 5)

    with ThreadPoolExecutor(8) as pool:
        errors = [future.exception(timeout=30) for future in [pool.submit(work, n) for n in range(40)]]
    assert most == [1] * 40
    assert sum(map(bool, errors)) == 8


def test_threads_that_share_the_processor_let_no_more_in(monkeypatch):
    turns, shares = Turns(seconds=0.3), [0.0]
    monkeypatch.setattr(time, "clock_gettime", lambda _: shares[0] * time.monotonic())
    with turns.take():
        start = time.monotonic()
        with turns.take():  # The first was waiting. Now each has under half of the processor.
            shares[0] = 0.4
            with turns.take():
                assert time.monotonic() - start >= 0.25


def test_long_work_loses_its_turn(monkeypatch):
    monkeypatch.setattr(time, "clock_gettime", lambda _: time.monotonic())
    turns, start = Turns(seconds=0.05), time.monotonic()
    with turns.take(), turns.take():
        assert time.monotonic() - start >= 0.05


def test_a_thread_that_only_waits_holds_up_nobody():
    turns, start = Turns(seconds=60), time.monotonic()
    with turns.take(), turns.take():
        assert time.monotonic() - start < 30


def test_a_waiting_thread_loses_its_turn_while_another_computes():
    turns, holding, ended = Turns(seconds=60), threading.Event(), threading.Event()

    def wait():
        with turns.take():
            holding.set()
            ended.wait(60)

    def compute():
        while not ended.is_set():
            pass

    with ThreadPoolExecutor(2) as pool:
        waiting, _ = pool.submit(wait), pool.submit(compute)
        holding.wait()
        with turns.take():
            has_passed = not waiting.done()
            ended.set()
    assert has_passed
