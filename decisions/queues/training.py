"""A queue's verdicts as labelled events, to train a model on."""

import numpy as np

from core.arrays import Floats
from core.errors import InvalidError
from decisions.queues.options import QueueOptions
from decisions.queues.queue import reading
from decisions.stores import Stores
from ingest import Table, table_from_json
from storage.queues.rows import CaseFilter, Row

LABEL = "spotcheck_verdict"
MOST_VERDICTS = 200_000
_PAGE = 5000


def judged_events(name: str, stores: Stores) -> tuple[Table, Floats, QueueOptions]:
    """The leading event of each of the latest malicious and benign cases, with its verdict under LABEL.

    Each has a weight. A case that the policy chose stands for itself, and an audit for all the cases that it
    was drawn from, so that together they are like the whole stream.
    """
    events: list[Row] = []
    weights: list[float] = []
    wanted = CaseFilter(verdicts=("malicious", "benign"))
    with reading(stores, name) as queue:
        while len(events) < MOST_VERDICTS and (cases := queue.rows.find_cases(wanted, _PAGE)):
            events += [case["events"][case["lead"]] | {LABEL: case["verdict"]} for case in cases]
            weights += [1 / case["audit_probability"] if case["audited"] else 1.0 for case in cases]
            wanted = wanted._replace(before=cases[-1]["number"])
    if len({event[LABEL] for event in events}) < 2:
        raise InvalidError(
            f"The queue {name} needs both malicious and benign verdicts to train on.", field="queue"
        )
    return table_from_json(events), np.array(weights), queue.options
