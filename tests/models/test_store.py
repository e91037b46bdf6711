import gc
import io
import weakref
from pathlib import Path

import numpy as np
import pytest

from core.errors import DamagedError, InvalidError
from ingest import table_from_json
from models.demo import demo_events, ensure_demo
from models.model import TrainedScorer
from models.registry import ModelRegistry
from models.training.train import TrainingOptions, train
from tests.support.stores import model_from

EVENTS = table_from_json(demo_events(200))

# Written by the first release of each format. Never write them again: add others beside them.
STORED = Path(__file__).parent / "stored"


def fit(algorithm="naive_bayes"):
    return train(EVENTS, TrainingOptions(algorithm=algorithm, malicious=["phishing"]))


@pytest.fixture
def store(registry):
    return ModelRegistry(registry.versions, capacity=2)


@pytest.mark.parametrize("algorithm", ["logistic", "naive_bayes", "dalvi", "decision_tree"])
def test_another_replica_gives_the_same_scores_from_a_file_that_names_no_class_of_ours(store, algorithm):
    model = fit(algorithm)
    version = store.save("mail", model)
    replica = ModelRegistry(store.versions, capacity=1)
    assert (replica.load(replica.resolve("mail")).score(EVENTS) == model.score(EVENTS)).all()
    with np.load(io.BytesIO(store.versions.read(version)["model.npz"]), allow_pickle=False) as arrays:
        assert {array.dtype.kind for array in arrays.values()} <= set("biufU")


@pytest.mark.parametrize("name", ["logistic", "naive_bayes", "dalvi", "decision_tree", "uploaded"])
def test_models_stored_in_format_1_still_open_and_pass_their_probes(name):
    event = {"links": 9, "has_ip": 1, "spf": "fail", "subject": "urgent: verify your account"}
    assert model_from(STORED / "models" / name / "1").score(table_from_json([event]))[0] > 0.5


@pytest.mark.parametrize("name", ["", "a.b", "a.1", "größe"])
def test_any_field_name_can_be_stored(store, name):
    events = table_from_json([{name: value, "label": value > 4} for value in (1, 1, 2, 7, 9, 9)])
    model = train(events, TrainingOptions(malicious=[True]))
    assert (store.load(store.save("odd", model)).score(events) == model.score(events)).all()


def test_a_model_whose_scores_have_drifted_is_refused(store, monkeypatch):
    version = store.save("mail", fit())
    score = TrainedScorer.score
    monkeypatch.setattr(TrainedScorer, "score", lambda *arguments: score(*arguments) * 0.999)
    with pytest.raises(DamagedError, match=r"mail@1.*no longer gives the scores.*scikit-learn"):
        store.load(version)


def test_a_version_found_damaged_is_listed_as_such_until_it_is_mended(store, tmp_path):
    store.save("mail", fit())
    damaged = store.save("mail", fit())
    store.versions.set_alias("mail", "live", 1)
    path = tmp_path / "data/files" / damaged.file
    whole = path.read_bytes()
    path.write_bytes(b"")
    with pytest.raises(DamagedError):
        store.load(damaged)
    good, bad = store.list()[0]["versions"]
    assert (good["aliases"], good["algorithm"]) == (["live"], "naive_bayes")
    assert "file has changed" in bad["damaged"]
    assert len(store.load(store.resolve("mail@live")).score(EVENTS)) == 200
    path.write_bytes(whole)
    assert store.describe(store.resolve("mail"))["version"] == 2
    assert "damaged" not in store.list()[0]["versions"][1]


def test_listing_reads_no_file(store, monkeypatch):
    store.save("mail", fit())
    monkeypatch.setattr("storage.files.FolderFiles.stream", pytest.fail)
    assert store.list()[0]["versions"][0]["algorithm"] == "naive_bayes"


def test_a_name_gives_the_version_before_when_its_newest_is_deleted_during_the_load(store, monkeypatch):
    store.save("mail", fit())
    store.save("mail", fit())
    read = store.versions.read

    def delete_first(version):
        if version.number == 2:
            store.versions.delete("mail", 2)
        return read(version)

    monkeypatch.setattr(store.versions, "read", delete_first)
    assert store.open("mail")[1]["version"] == 1


def test_only_the_models_used_last_stay_in_memory(store):
    first, second, third = (
        store.save("mail", fit(algorithm)) for algorithm in ("logistic", "naive_bayes", "dalvi")
    )
    alive = [weakref.ref(store.load(version)) for version in (first, second, first, third)]
    gc.collect()
    assert [model() is not None for model in alive] == [True, False, True, True]


def test_a_bad_name_is_refused_before_any_training(store):
    with pytest.raises(InvalidError):
        store.save_once("../mail", None, pytest.fail)


def test_the_demo_is_trained_once_and_is_good(store):
    ensure_demo(store)
    ensure_demo(store)
    card = store.describe(store.resolve("demo"))
    assert (card["version"], card["warnings"]) == (1, [])
    assert card["quality"]["auc"] > 0.9
