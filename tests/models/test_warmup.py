import subprocess
import sys

from tests.support.processes import ROOT

# In a fresh process, since other tests compile kernels too.
SCRIPT = """
import sys, tempfile
from models.demo import demo_events
from models.features.distances import Space
from pathlib import Path
from core.settings import Settings
from decisions.stores import Stores
from ingest import read_table, table_from_json, write_csv
from models.training.train import TrainingOptions, train
from models.warmup import warm_up
from tests.support.kernels import compiled

warm_up()
ready = compiled("models")
events = demo_events(100)
csv = read_table(write_csv({name: [event[name] for event in events] for name in events[0]}))
store = Stores(Settings(data_dir=Path(tempfile.mkdtemp(dir=sys.argv[1])))).models
for algorithm, options in [
    ("logistic", {"features": ["links"]}),
    ("naive_bayes", {"features": ["spf"], "seed": 2**32 - 1}),
    ("dalvi", {"text_features": ["spf", "attachment"]}),
    ("decision_tree", {}),
]:
    model = train(csv, TrainingOptions(algorithm=algorithm, malicious=["phishing"], **options))
    model = store.load(store.save("a", model))
    for table in (csv, table_from_json(events), table_from_json(events[:1])):
        model.score(table)
        for distance in ("mixed", "hamming", "manhattan"):
            for schema in (model.schema, None):
                space = Space.fit(table, schema, distance=distance)
                Space.from_json(space.to_json()).features(csv)
assert len(ready) > 10
assert compiled("models") == ready, compiled("models") - ready
"""


def test_nothing_is_compiled_after_warm_up(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
