from ingest import table_from_json
from models.demo import demo_events
from models.options import TrainingOptions
from simulation import defenders
from simulation.machines import adversaries
from simulation.machines.runs import run
from simulation.options import Experiment
from simulation.scenarios import labelled, mastermind, sequence, simple_function
from simulation.warmup import warm_up


def test_no_scenario_needs_a_kernel_that_the_warm_up_did_not_compile():
    warm_up()
    mail = labelled.LabelledEvents.read(
        table_from_json(demo_events(500)), TrainingOptions(malicious=["phishing"])
    )
    for scenario in (
        simple_function.gap().scenario(dynamic=True),
        labelled.recipe(mail, dynamic=True),
        labelled.traffic(mail, mail.malicious / 2),
        mastermind.scenario(dynamic=True),
        sequence.scenario(),
    ):
        run(scenario, Experiment(adversaries=20, trials=3))
    assert [len(kernel.signatures) for kernel in (adversaries._choose, defenders._judge)] == [1, 1]
