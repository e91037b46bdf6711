"""Games on public data that need many pivots."""

import numpy as np

from ingest import read_table, write_csv


def test_the_simplex_settles_on_texts_whose_attackers_all_adapt(start_server, shared_data):
    client = start_server().client
    table = read_table((shared_data / "sms-spam.csv").read_bytes())
    order = np.random.default_rng(0).permutation(len(table))
    batch, training = (
        write_csv({name: table.values(name, rows) for name in table.names})
        for rows in (order[:4000], order[4000:])
    )
    client.post("/v1/models/hard-sms/versions?label=label&benign=ham", content=training).raise_for_status()
    for budget in (600, 650, 700, 800):
        options = {"model": "hard-sms", "attack_value": 10, "adaptive_share": 1, "budget_total": budget}
        summary = client.post("/v1/decisions", params=options, content=batch).json()["summary"]
        assert (summary["status"], summary["highs_variables"]) == ("optimal", 0)  # HiGHS would end a stall.
