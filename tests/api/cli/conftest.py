import pytest
from click.testing import CliRunner

from api.cli import main


@pytest.fixture
def spotcheck(tmp_path):
    """Runs a command line, in which each {} is the next of `paths`."""

    def run(line, *paths, stdin=None, fails=False):
        files = iter(paths)
        words = [str(next(files)) if word == "{}" else word for word in line.split()]
        env = {"SPOTCHECK_DATA_DIR": str(tmp_path), "SPOTCHECK_REDIS_URL": "", "COLUMNS": "150"}
        result = CliRunner().invoke(main, words, stdin, env, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    return run
