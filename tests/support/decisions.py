"""Helpers for the tests of decisions."""

import csv
import io


def column(reply, name="inspection_probability"):
    return [decision[name] for decision in reply["decisions"]]


def to_csv(events, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(events[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(events)
    return text.getvalue().encode()


def labelled(events):
    """A JSON body that trains a model on `events`, of which the risky ones are attacks."""
    rows = [event | {"verdict": "bad" if event["risk"] > 0.5 else "good"} for event in events]
    return {"events": rows, "label": "verdict", "malicious": ["bad"], "ignore": ["risk", "id"]}
