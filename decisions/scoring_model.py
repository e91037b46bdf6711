"""Reads a request that names a model, or brings its own scores."""

from typing import Any, NamedTuple

from marshmallow import Schema

from api.bodies import Body, read_body
from api.schemas.decisions import GameOptions
from api.services import Services
from ingest import Table
from models.model import Model
from storage.versions import Version


class Request(NamedTuple):
    options: Any  # as the schema loaded them
    table: Table
    model: Model | None
    identity: dict[str, Any] | None  # of the model's version


def read_request(services: Services, body: Body, schema: Schema) -> Request:
    """`schema` loads some kind of GameOptions."""
    versions: dict[str, Version] = {}

    def resolve(ref: str) -> Version:
        """Once, so that an alias that moves meanwhile cannot mix two versions."""
        return versions.get(ref) or versions.setdefault(ref, services.models.resolve(ref))

    def row_order(options: GameOptions) -> tuple[str, ...] | None:
        return None if options.model is None else services.models.load(resolve(options.model)).schema.names

    options, table = read_body(body, schema, row_order=row_order, may_be_empty=True)
    if options.model is None:
        return Request(options, table, None, None)
    version = resolve(options.model)
    return Request(options, table, services.models.load(version), identify(version))


def identify(version: Version) -> dict[str, Any]:
    return {"name": version.name, "version": version.number, "digest": version.digest}


def name_of(identity: dict[str, Any] | None) -> dict[str, Any] | None:
    """The part of an identity that replies show."""
    return identity and {part: identity[part] for part in ("name", "version")}
