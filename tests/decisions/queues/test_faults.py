import os
import signal

from tests.support.processes import wait_until
from tests.support.queue_faults import Shift


def test_killed_workers_lose_nothing_and_hand_out_nothing_twice(start_server, database_url):
    replicas = [start_server(database_url=database_url) for _ in range(2)]
    shift = Shift(replicas)

    def kill_workers():
        for replica in replicas * 2:
            enough = len(shift.verdicts) + 10
            wait_until(lambda enough=enough: len(shift.verdicts) >= enough, 60)
            os.kill(wait_until(replica.children)[0], signal.SIGKILL)

    shift.run(kill_workers)
    assert shift.retries
    assert not any((faults := shift.faults(replicas[0].client)).values()), faults
