import numpy as np
import pytest


@pytest.fixture
def events():
    """Sixty events whose `risk` follows their features. A salt keeps tests apart in the cache."""
    rng, salt = np.random.default_rng(0), np.random.default_rng().random() * 1e-6
    flags = rng.integers(0, 2, (60, 5))
    risks = np.clip(flags.mean(axis=1) + rng.normal(0, 0.15, 60), 0.01, 0.99).round(3) + salt
    return [
        {"id": f"e{row}", "risk": float(risks[row]), "size": int(rng.integers(1000))}
        | {"proto": ["tcp", "udp"][row % 2]}
        | {f"flag{column}": int(flag) for column, flag in enumerate(flags[row])}
        for row in range(60)
    ]


@pytest.fixture
def post(client, events):
    """Posts `events` with their own scores and a budget of 10. An option of None is left out."""

    def send(headers=None, **options):
        body = {"events": events, "scores": "risk", "id_field": "id", "budget_total": 10} | options
        given = {name: value for name, value in body.items() if value is not None}
        return client.post("/v1/decisions", json=given, headers=headers)

    return send


@pytest.fixture
def decide(post):
    def send(**options):
        reply = post(**options)
        assert reply.status_code == 200, reply.text
        return reply.json()

    return send
