from functools import partial

import pytest

from tests.support.processes import Server
from tests.support.queues import QueueClient


@pytest.fixture(scope="session")
def postgres_server(postgres, tmp_path_factory):
    directory = tmp_path_factory.mktemp("postgres-server")
    with Server(directory, demo="on", workers=2, database_url=postgres.new_database()) as server:
        yield server


@pytest.fixture(params=["server", "postgres_server"], ids=["sqlite", "postgresql"])
def new_queue(request):
    """Makes a queue with these options, on each kind of database."""
    return partial(QueueClient, request.getfixturevalue(request.param).client)
