"""Requests that tests and benchmarks send, and ways to read the replies."""

import http.client
import json

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from models.demo import demo_events
from tests.support.processes import wait_until

ASYNC = {"Prefer": "respond-async"}


def batch(events=20, seed=0, features=4, **options):
    """The body of a decision that brings its own scores."""
    rng = np.random.default_rng(seed)
    columns = ["risk", *(f"x{number}" for number in range(features))]
    rows = rng.random((events, len(columns))).round(4).tolist()
    return {"columns": columns, "events": rows, "scores": "risk", "budget_fraction": 0.2, **options}


def training(events=200, seed=0, **options):
    """The body of a call that trains a model."""
    return {"events": demo_events(events, seed), "malicious": ["phishing"], **options}


def probabilities(reply):
    return [decision["inspection_probability"] for decision in reply["decisions"]]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def problem(reply, status):
    """Checks that the reply is a problem document with this status, and returns it."""
    assert reply.status_code == status, reply.text
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()


def metric(client, name, headers=None, **labels):
    """The sum of a metric's samples that have these labels."""
    families = text_string_to_metric_families(client.get("/metrics", headers=headers).raise_for_status().text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def job_once(client, accepted, *statuses, headers=None, seconds=30):
    """Polls the job of a 202 reply until it has one of these statuses."""
    assert accepted.status_code == 202, accepted.text

    def poll():
        job = client.get(accepted.headers["Location"], headers=headers).raise_for_status().json()
        assert job["status"] in ("queued", "running", *statuses), job
        return job if job["status"] in statuses else None

    return wait_until(poll, seconds, step=0.05)


class HeldCall:
    """A POST that stays in flight until it is finished, since the last byte of its body is held back."""

    def __init__(self, server, path, body, headers=(), padding=0):
        self._body = json.dumps(body).encode() + b" " * (padding + 1)
        self._connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        headers = dict(headers) | {"Content-Type": "application/json", "Content-Length": len(self._body)}
        self._connection.request("POST", path, self._body[:-1], headers)

    def finish(self):
        self._connection.send(self._body[-1:])
        with self._connection.getresponse() as reply:
            return reply.status, json.loads(reply.read())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._connection.close()
