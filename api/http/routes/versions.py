"""The calls that models and policies share: deleting a version, and setting or deleting an alias."""

from flask import Response

from api.bodies import read_options
from api.http.app import current_body
from api.http.replies import json_response, no_content
from api.option_texts import load_options
from api.schemas.models import AliasTargetSchema
from core import calls
from storage.records.versions import VersionStore

ALIAS_BODY = {
    "required": True,
    "content": {"application/json": {"schema": AliasTargetSchema, "example": {"version": 1}}},
}

_TARGET = AliasTargetSchema()


def delete_version(store: VersionStore, name: str, version: str) -> Response:
    number = load_options(_TARGET, {"version": version})["version"]
    store.delete(name, number)
    calls.audit(**{store.noun: f"{name}@{number}"})
    return no_content()


def set_alias(store: VersionStore, name: str, alias: str) -> Response:
    version = store.set_alias(name, alias, read_options(current_body(), _TARGET)["version"])
    calls.audit(**{store.noun: version.ref}, alias=alias)
    return json_response({"name": name, "alias": alias, "version": version.number})


def delete_alias(store: VersionStore, name: str, alias: str) -> Response:
    store.delete_alias(name, alias)
    calls.audit(**{store.noun: name}, alias=alias)
    return no_content()
