"""Reads what each call takes. HTTP, jobs and the command line share these."""

import re
from functools import partial
from typing import Any

from marshmallow import Schema

from api.bodies import Body, read_body, read_options
from api.option_texts import load_texts
from api.schemas.models import TrainingSchema
from api.schemas.policies import PolicySchema
from api.schemas.simulations import SimulationSchema
from core.errors import InvalidError, SpotcheckError
from decisions.options import GameOptions
from decisions.policies.loaded import open_policy
from decisions.policies.refit import inherited_options
from decisions.stores import Stores
from ingest import Table, parse_json, unpack
from models.imported import is_model_file
from simulation.request import SimulationOptions

_LONGEST_OPTIONS = 65_536  # bytes
_FORM = re.compile(rb"\w+=[^\r\n]*")
_TRAINING = TrainingSchema()


def read_batch(body: Body, schema: Schema, stores: Stores) -> tuple[Table, Any]:
    """For a schema of some GameOptions. Rows without `columns` are in the order of the model's features."""

    def row_order(options: GameOptions) -> tuple[str, ...] | None:
        model, _ = stores.models.open(options.model)
        return model.schema.names if model else None

    return read_body(body, schema, row_order=row_order, may_be_empty=True)


def policy_schema(stores: Stores) -> PolicySchema:
    """The options of a fit, whose `from` names a version in these stores."""
    return PolicySchema(partial(inherited_options, stores=stores))


def read_for_policy(
    ref: str, body: Body, schema: Schema, stores: Stores, *, may_be_empty: bool = False
) -> tuple[Table, Any]:
    def row_order(_: object) -> tuple[str, ...] | None:
        model = open_policy(stores, ref)[1].model
        return model.schema.names if model else None

    return read_body(body, schema, row_order=row_order, needs_options=False, may_be_empty=may_be_empty)


def read_training(body: Body) -> tuple[Table | bytes | None, dict[str, Any]]:
    """Labelled events, the file of a model, or only options that name a queue."""
    if ("queue" in dict(body.texts) or b'"queue"' in body.data[:_LONGEST_OPTIONS]) and _holds_only_options(
        body.data
    ):
        return None, read_options(body, _TRAINING)
    if is_model_file(data := unpack(body.data)):
        return data, load_texts(body.texts, _TRAINING)
    return read_body(body, _TRAINING)


def read_simulation(body: Body) -> tuple[Table | None, SimulationOptions]:
    if _FORM.fullmatch(body.data):
        raise InvalidError("The body is a form. Send the options as a JSON object, or in the query string.")
    if _holds_only_options(body.data):
        return None, read_options(body, SimulationSchema())
    return read_body(body, SimulationSchema(has_events=True))


def _holds_only_options(data: bytes) -> bool:
    try:
        members = parse_json(data.strip() or b"{}") if len(data) <= _LONGEST_OPTIONS else None
    except SpotcheckError:
        return False
    return isinstance(members, dict) and members.get("events") is None
