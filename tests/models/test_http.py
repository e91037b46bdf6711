import pickle
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, takewhile

import pytest
import skops.io
from sklearn.linear_model import LogisticRegression

from models.demo import demo_events
from tests.support.calls import probabilities, problem, training
from tests.support.policies import Stored, alerts, queue
from tests.support.sparse_events import OPTIONAL, sparse_events
from tests.support.stores import version_file


@pytest.fixture
def name(request):
    return request.node.originalname[-60:].strip("_")


def train(client, name, headers=None, **options):
    return client.post(f"/v1/models/{name}/versions", json=training(**options), headers=headers)


def decide(client, ref):
    return client.post("/v1/decisions", json={"model": ref, "events": demo_events(5), "budget_total": 1})


def test_a_version_is_made_listed_and_read_back(client, name):
    made = train(client, name, algorithm="naive_bayes")
    assert (made.status_code, made.json()["version"], made.json()["algorithm"]) == (201, 1, "naive_bayes")
    assert client.get(made.headers["Location"]).json() == made.json()
    assert name in [model["name"] for model in client.get("/v1/models").json()["models"]]


def test_a_csv_file_trains_with_its_options_in_the_query(client, name):
    rows = "size,verdict\n" + "".join(f"{size},{1 if size < 20 else -1}\n" for size in range(40))
    made = client.post(f"/v1/models/{name}/versions?label=verdict&malicious=-1", content=rows).json()
    assert (made["malicious"], made["malicious_events"]) == (["-1"], 20)


def test_a_skops_file_is_stored_and_a_pickle_is_refused(client, name):
    classifier = LogisticRegression().fit([[0], [1], [8], [9]], [0, 0, 1, 1])
    address = f"/v1/models/{name}/versions?features=links&malicious=1"
    assert "skops" in problem(client.post(address, content=pickle.dumps(classifier)), 415)["detail"]
    assert client.post(address, content=skops.io.dumps(classifier)).json()["version"] == 1
    scores = [decision["score"] for decision in decide(client, name).json()["decisions"]]
    assert scores == pytest.approx(classifier.predict_proba([[e["links"]] for e in demo_events(5)])[:, 1])


def test_a_retry_gets_the_same_version_and_other_events_a_new_one(client, name):
    key = {"Idempotency-Key": "nightly"}
    assert [train(client, name, key, seed=seed).json()["version"] for seed in (0, 0, 1)] == [1, 1, 2]


def test_decisions_follow_an_alias_which_keeps_its_version_from_deletion(client, name):
    alias = f"/v1/models/{name}/aliases/live"
    for version in (1, 2):
        train(client, name, seed=version)
        assert client.put(alias, content=f'{{"version": {version}}}').json()["version"] == version
        assert decide(client, f"{name}@live").json()["model"]["version"] == version
    problem(client.delete(f"/v1/models/{name}/versions/2"), 409)
    assert client.delete(alias).status_code == 204
    assert client.delete(f"/v1/models/{name}/versions/2").status_code == 204
    problem(decide(client, f"{name}@2"), 404)
    assert train(client, name).json()["version"] == 3


@pytest.mark.parametrize("body", ["", "[1]", "{}", '{"version": 1.5}', '{"version": true}', '{"number": 1}'])
def test_an_alias_needs_a_version_number(client, body):
    assert client.put("/v1/models/demo/aliases/live", content=body).status_code in (400, 422)


@pytest.mark.parametrize(
    "option",
    [{"algorithm": "svm"}, {"label": "absent"}, {"malicious": [[1]]}, {"seed": -1}, {"algoritm": "logistic"}],
)
def test_a_wrong_option_is_named(client, name, option):
    reply = client.post(f"/v1/models/{name}/versions", json=training() | option)
    assert [problem(reply, 422)["field"]] == list(option)


def test_a_damaged_version_is_reported_and_takes_nothing_else_down(server, name):
    for _ in range(2):
        train(server.client, name)
    version_file(server.data_dir, "models", f"{name}@1").write_bytes(b"torn")
    assert f"{name}@1" in problem(decide(server.client, f"{name}@1"), 500)["detail"]
    assert decide(server.client, f"{name}@2").is_success
    (listed,) = (model for model in server.client.get("/v1/models").json()["models"] if model["name"] == name)
    assert ["damaged" in version for version in listed["versions"]] == [True, False]
    assert server.client.delete(f"/v1/models/{name}/versions/1").status_code == 204


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_write_that_finds_no_room_stores_nothing_and_harms_nothing(start_server):
    server = start_server(log_level="error")
    train(server.client, "m")
    (worker,) = server.children()
    limits = resource.prlimit(worker, resource.RLIMIT_FSIZE)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (4096, limits[1]))
    assert "full" in problem(train(server.client, "m"), 507)["detail"]
    assert decide(server.client, "m").json()["model"]["version"] == 1
    resource.prlimit(worker, resource.RLIMIT_FSIZE, limits)
    assert train(server.client, "m").json()["version"] == 2


def test_an_option_that_would_have_no_effect_is_refused(client, name):
    assert train(client, name, attack_value=5).json()["field"] == "attack_value"
    assert train(client, name, attack_value=5, algorithm="dalvi").status_code == 201
    upload = skops.io.dumps(LogisticRegression().fit([[0], [1]], [0, 1]))
    refused = client.post(f"/v1/models/{name}/versions?malicious=1&ignore=x0", content=upload)
    assert (refused.status_code, refused.json()["field"]) == (422, "ignore")


def test_a_quantity_that_is_often_unknown_is_not_learnt_as_a_category(client, name):
    events = [{"age": row if row % 5 else "unknown", "label": row > 50} for row in range(100)]
    body = {"events": events, "malicious": True}
    refused = client.post(f"/v1/models/{name}/versions", json=body).json()
    assert (refused["status"], refused["field"], refused["row"]) == (422, "age", 0)


def test_an_alias_is_not_pointed_at_a_fraction_of_a_version(client, name):
    train(client, name)
    refused = client.put(f"/v1/models/{name}/aliases/live", json={"version": 1.5})
    assert (refused.status_code, refused.json()["field"]) == (422, "version")


def test_optional_fields_may_be_absent_from_a_decision_an_evaluation_and_a_policy(client, name):
    events = sparse_events()
    client.post(f"/v1/models/{name}/versions", json={"events": events, "malicious": "bad"}).raise_for_status()
    bare = [{field: value for field, value in event.items() if field not in OPTIONAL} for event in events]
    game = {"model": name, "budget_fraction": 0.2, "preset": "triage"}

    def post(path, **body):
        reply = client.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json()

    nulls = [event | dict.fromkeys(OPTIONAL) for event in bare]
    absent, empty = (post("/v1/decisions", events=batch, **game) for batch in (bare, nulls))
    assert probabilities(absent) == pytest.approx(probabilities(empty))
    post("/v1/evaluations", events=bare, **game)
    complete = [event for event in events if event.keys() >= set(OPTIONAL)]
    for reference in (bare, complete):
        post(f"/v1/policies/{name}/versions", events=reference, **game)
        absent, empty = (post(f"/v1/policies/{name}/decisions", events=each[:1]) for each in (bare, nulls))
        assert probabilities(absent) == probabilities(empty)


def test_a_reply_names_categories_that_training_never_saw(client):
    events = [event | {"spf": "softfail"} for event in demo_events(20)]
    reply = client.post("/v1/decisions", json={"model": "demo", "events": events, "budget_total": 1})
    assert "spf in 100%" in reply.text


@pytest.mark.parametrize("kind", ["models", "policies"])
def test_a_name_keeps_working_while_its_newest_version_is_deleted(client, name, kind):
    versions = f"/v1/{kind}/{name}/versions"
    body = training(60, algorithm="naive_bayes") if kind == "models" else queue()
    done = threading.Event()

    def use(ref):
        if kind == "models":
            return decide(client, ref)
        return client.post(f"/v1/policies/{ref}/decisions", json={"events": alerts(1)})

    def keep_using(refs):
        return {use(ref).status_code for ref in takewhile(lambda _: not done.is_set(), cycle(refs))}

    numbers = [client.post(versions, json=body).json()["version"] for _ in range(80)]
    # Calls for more versions than a worker keeps in memory make the others wait to load theirs.
    kept = [f"{name}@{number}" for number in numbers[:20]]
    with ThreadPoolExecutor(12) as pool:
        users = [pool.submit(keep_using, refs) for refs in [kept, kept[::-1], kept[::2], *[[name]] * 9]]
        try:
            deletions = {client.delete(f"{versions}/{number}").status_code for number in numbers[:19:-1]}
        finally:
            done.set()
    assert deletions == {204}
    assert set().union(*(user.result() for user in users)) == {200}


def test_a_model_trained_with_a_preset_takes_the_tools_fields_as_a_shipper_spells_them(client, name):
    events = [
        {"event_type": "alert", "alert": {"signature_id": row % 4, "severity": 2}, "label": row % 4 == 0}
        | {"src_ip": "10.0.0.1", "app_proto": "http"}
        for row in range(80)
    ]
    body = {"events": events, "malicious": True, "preset": "suricata"}
    assert client.post(f"/v1/models/{name}/versions", json=body).json()["preset"] == "suricata"
    shipped = [{"event_type": "alert", "alert_signature_id": rule, "src_ip": "10.0.0.2"} for rule in (0, 1)]
    body = {"events": shipped, "model": name, "preset": "suricata", "budget_total": 1}
    bad, good = client.post("/v1/decisions", json=body).json()["decisions"]
    assert bad["score"] > 0.5 > good["score"]


def test_an_attacker_may_drop_punctuation(client, name):
    events = [event for event in sparse_events() if "query" in event]
    body = {"events": events, "malicious": "bad", "features": ["query"]}
    client.post(f"/v1/models/{name}/versions", json=body).raise_for_status()
    policy = Stored.fit(client, name, events=events, model=name, budget_fraction=0.3, evasion_cost=0.01)
    (attack,) = policy.attack([{"query": "page 3 user admin'--"}], against="threshold")["attacks"]
    assert "'--" not in attack["changes"]["query"]
