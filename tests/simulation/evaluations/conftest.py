import pytest

from models.demo import demo_events


@pytest.fixture
def mail():
    return demo_events(150, seed=3)


@pytest.fixture
def ask(client, mail):
    """Posts `mail` for the demo model to score, with a budget of a tenth. An option of None is left out."""

    def send(resource, status=200, **options):
        body = {"events": mail, "model": "demo", "budget_fraction": 0.1, "attack_value": 3} | options
        reply = client.post(f"/v1/{resource}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    return send
