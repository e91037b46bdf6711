import pytest

from storage.cache import NAMESPACE, seal
from tests.support.decisions import column, labelled, to_csv


def test_a_repeated_call_is_not_solved_again(post):
    first, again = post(best_response=True, seed=1), post(best_response=True, seed=1)
    assert first.json() | {"cached": True} == again.json() != first.json()
    assert first.headers["Server-Timing"] != again.headers["Server-Timing"] == "solve;dur=0.000"


def test_the_same_game_is_found_in_another_form(client, decide, events):
    decide()
    query = {
        "scores": "risk",
        "budget_total": 10,
        "best_response": True,
        "only": "inspected",
        "time_limit": 9,
    }
    assert client.post("/v1/decisions", params=query, content=to_csv(events)).json()["cached"]


@pytest.mark.parametrize(
    "change",
    [
        {"budget_total": 11},
        {"attack_value": 2},
        {"benign_value": 2},
        {"inspection_cost": 2},
        {"adaptive_share": 1},
        {"evasion_cost": 1},
        {"distance": "hamming"},
        {"features": ["size"]},
        {"feature_costs": {"size": 2}},
        {"fixed_features": ["proto"]},
        {"group_by": ["proto"]},
        {"always_inspect": {"id": "e1"}},
        {"never_inspect": {"id": "e1"}},
        {"explore_fraction": 0.1},
        {"scores": [0.5] * 60},
        {"presolve": False},
    ],
    ids=str,
)
def test_another_game_is_a_miss(decide, change):
    decide()
    assert not decide(**change)["cached"]


def test_the_cache_follows_new_versions_aliases_and_deletion(client, post, events):
    def seen(ref):
        reply = post(model=ref, scores=None).json()
        return reply["model"]["version"], reply["cached"]

    client.post("/v1/models/moving/versions", json=labelled(events))
    client.put("/v1/models/moving/aliases/live", json={"version": 1})
    assert [seen("moving"), seen("moving"), seen("moving@live")] == [(1, False), (1, True), (1, True)]

    client.post("/v1/models/moving/versions", json=labelled(events[:50]))
    assert [seen("moving"), seen("moving@live"), seen("moving@1")] == [(2, False), (1, True), (1, True)]

    client.put("/v1/models/moving/aliases/live", json={"version": 2})
    client.delete("/v1/models/moving/versions/1")
    assert seen("moving@live") == (2, True)
    assert post(model="moving@1", scores=None).status_code == 404


def test_an_idempotency_key_repeats_the_draw_of_one_body(post):
    def draws(key, **options):
        return column(post({"Idempotency-Key": key}, explore_fraction=0.9, **options).json(), "inspect")

    assert draws("a") == draws("a") != draws("b")
    assert draws("a") != draws("a", time_limit=19)


def test_replicas_share_policies_and_retries_and_survive_damage(start_server, redis_server, client, events):
    one, other = (start_server(redis_url=redis_server.url).client for _ in range(2))

    def send(target):
        body = {"events": events, "scores": "risk", "budget_total": 10, "explore_fraction": 0.9}
        return target.post("/v1/decisions", json=body, headers={"Idempotency-Key": "k"}).json()

    first = send(one)
    assert send(other) == first | {"cached": True}
    assert column(send(client), "inspect") != column(first, "inspect"), "another secret, another draw"

    keys = redis_server.client.keys(f"{NAMESPACE}*")
    for damage in (b"", b"\x80\x04junk" * 9, b"\x02\0\0\0\0\0\0\0{}", b"\x07\0\0\0\0\0\0\0[{},[]]"):
        for wrap in (lambda _, value: value, seal):
            for key in keys:
                redis_server.client.set(key, wrap(key.decode().removeprefix(NAMESPACE), damage))
            assert send(other) == first
