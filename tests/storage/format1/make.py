"""Made data.zip, once. Run it from a checkout of a244e1b: `python -P make.py data.zip`.

The archive has that release's whole data directory, and `expected.json`: calls, with its replies to them.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from models.demo import demo_events
from tests.support.policies import Stored, alerts, queue
from tests.support.processes import RedisServer, Server

FRESH = demo_events(12, seed=2)
TRAINING = {"events": demo_events(150), "malicious": ["phishing"], "ignore": ["id"]}
YEARS = 365 * 86400


def fill(client):
    for algorithm in ("logistic", "naive_bayes", "decision_tree", "dalvi"):
        body, key = TRAINING | {"algorithm": algorithm}, {"Idempotency-Key": algorithm}
        client.post("/v1/models/mail/versions", json=body, headers=key).raise_for_status()
    client.delete("/v1/models/mail/versions/4").raise_for_status()
    client.put("/v1/models/mail/aliases/live", json={"version": 1}).raise_for_status()
    Stored.fit(client, "inbox", events=demo_events(80, seed=1), model="mail@2").decide(FRESH)
    client.put("/v1/policies/inbox/aliases/live", json={"version": 1}).raise_for_status()
    limited = Stored.fit(client, "limited", **queue(limit={"count": 20, "per_seconds": YEARS}))
    remaining = limited.decide(alerts(3))["budget_remaining"]
    games = [client.post("/v1/games", json={"code_name": name}).json() for name in ("Heron", "Egret")]
    token = {"X-Game-Token": games[0]["token"]}
    client.post(f"/v1/games/{games[0]['id']}/attacks", json={"trial": 1, "choice": 2}, headers=token)
    client.delete(f"/v1/games/{games[1]['id']}").raise_for_status()
    game = client.get(f"/v1/games/{games[0]['id']}", headers=token).json()
    assert game["history"], game
    return {"budget_remaining": remaining, "game": game | {"token": games[0]["token"]}}


def replies(client):
    calls = [("/v1/decisions", {"model": f"mail@{ref}", "budget_total": 4}) for ref in ("live", 2, "latest")]
    for path, options in [*calls, ("/v1/policies/inbox@live/decisions", {})]:
        body = json.dumps({"events": FRESH} | options)
        headers = {"Content-Type": "application/json", "Idempotency-Key": "again"}
        reply = client.post(path, content=body, headers=headers).raise_for_status().json()
        yield {"path": path, "body": body, "headers": headers, "decisions": reply["decisions"]}


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    with Server(folder, games="on", game_trials=4) as server:
        expected = fill(server.client) | {"calls": list(replies(server.client))}
        expected["models"] = server.client.get("/v1/models").json()
    with RedisServer(folder) as redis, Server(folder, redis_url=redis.url, jobs="on") as server:
        accepted = server.client.post(
            "/v1/models/later/versions", json=TRAINING, headers={"Prefer": "respond-async"}
        )
        expected["job"] = accepted.headers["Location"]
    for log in folder.glob("*.log"):
        log.unlink()
    for path in folder.glob("data/rates/**/*.v1"):
        path.rename(path.with_name("host.v1"))
    (folder / "expected.json").write_text(json.dumps(expected))
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
