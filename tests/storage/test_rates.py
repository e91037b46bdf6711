import subprocess
import sys
from unittest import mock

import numpy as np

from core.errors import UnavailableError
from storage.records.rates import Cases, RateStore, Tally, this_hour
from tests.support.processes import spotcheck_env, wait_until

KEYS = np.random.default_rng(0).bytes(16 * 100)


def cases(*numbers):
    keys = b"".join(KEYS[16 * number : 16 * number + 16] for number in numbers)
    return Cases(keys, np.ones(len(numbers)), np.full(len(numbers), 0.25))


def test_another_worker_soon_sees_what_was_added(stores):
    other = RateStore(stores.database)
    for total in (100, 200):
        for _ in range(100):
            stores.rates.add("p@1", Tally(events=1))
        wait_until(lambda total=total: sum(hour.events for hour in other.hours("p@1").values()) == total, 5)
    assert other.hours("p@2") == {}


def test_a_case_counts_once_an_hour_across_replicas_and_hours_expire(stores):
    one, other, start = stores.rates, RateStore(stores.database), this_hour()

    def add_at(hour):
        with mock.patch("storage.records.rates.this_hour", return_value=hour):
            for store, numbers in ((one, (1, 2)), (one, (2, 3)), (other, (3, 4, 4))):
                store.add("p@1", Tally(events=1), cases(*numbers))
            other.flush()
            return one.hours("p@1")

    add_at(start)
    assert add_at(start + 1) == dict.fromkeys((start, start + 1), Tally(3, 4, 4, 1))
    assert list(add_at(start + 24)) == [start + 1, start + 24]


def test_what_the_database_refused_is_written_later(stores):
    with mock.patch.object(stores.database, "write", side_effect=UnavailableError("Away.")):
        stores.rates.add("p@1", Tally(events=2), cases(1, 2))
        stores.rates.flush()
    assert wait_until(lambda: [*RateStore(stores.database).hours("p@1").values()], 5) == [Tally(2, 2, 2, 0.5)]


def test_a_process_writes_its_rates_before_it_exits(stores):
    stores.database.open()
    url = stores.database.engine.url.render_as_string(hide_password=False)
    script = (
        "import sys; from storage.database import Database;"
        "from storage.records.rates import RateStore, Tally;"
        "rates = RateStore(Database(sys.argv[1])); rates.flush(); rates.add('p@1', Tally(events=7))"
    )
    subprocess.run([sys.executable, "-c", script, url], env=spotcheck_env(), check=True)
    assert [*stores.rates.hours("p@1").values()] == [Tally(events=7)]
