import pytest

from tests.support.processes import Server


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """Games of eight trials, in which the obfuscated condition always lies."""
    settings = {"game_trials": 8, "game_obfuscation_rate": 1, "api_keys": "admin:admin-key,decide:decide-key"}
    with Server(tmp_path_factory.mktemp("games"), games="on", path_prefix="/lab", **settings) as server:
        yield server
