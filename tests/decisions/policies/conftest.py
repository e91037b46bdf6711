import itertools

import pytest

from tests.support.policies import Stored

_names = itertools.count()


@pytest.fixture
def fit(client):
    """Fits a policy under a new name on the shared server. By default it is for the demo model's mail."""
    return lambda **options: Stored.fit(client, f"policy{next(_names)}", **options)
