import re

import pytest

from core.errors import InvalidError
from core.settings import Settings


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("SPOTCHECK_WORKERS", "0", "1 or more"),
        ("SPOTCHECK_MAX_BODY_MB", "1G", "whole number"),
        ("SPOTCHECK_WAIT_SECONDS", "nan", "above 0"),
        ("SPOTCHECK_DEMO", "maybe", "on or off"),
        ("SPOTCHECK_JOBS", "on", "SPOTCHECK_REDIS_URL"),
        ("SPOTCHECK_PATH_PREFIX", "/a/../b", "such as /spotcheck"),
        ("SPOTCHECK_REDIS_URL", "user:hunter2@cache:6379", "redis://"),
        ("SPOTCHECK_API_KEYS", "hunter2-hunter2", "decide:KEY"),
        ("SPOTCHECK_API_KEYS", ",", "no key"),
        ("SPOTCHECK_API_KEYS", "admin:hunter2-hunter2,decide:hunter2-hunter2", "two roles"),
        ("SPOTCHECK_API_KEYS_FILE", "/no/such/file", "No such file"),
        ("SPOTCHECK_API_KEY", "admin:hunter2-hunter2", "mean SPOTCHECK_API_KEYS?"),
        ("SPOTCHECK_DATADIR", "/srv", "mean SPOTCHECK_DATA_DIR?"),
    ],
)
def test_a_wrong_setting_is_refused_with_a_remedy_and_no_secret(name, text, remedy):
    with pytest.raises(InvalidError, match=re.escape(remedy)) as refusal:
        Settings.from_env({name: text})
    assert "hunter2" not in str(refusal.value)


def test_empty_variables_and_those_of_kubernetes_change_nothing():
    environ = {
        "SPOTCHECK_REDIS_URL": "",
        "SPOTCHECK_PORT": "tcp://x:80",
        "SPOTCHECK_SERVICE_HOST": "x",
        "SPOTCHECK_REDIS_PORT": "tcp://x:6379",
        "SPOTCHECK_WORKER_PORT": "tcp://x:80",
    }
    assert Settings.from_env(environ) == Settings()
