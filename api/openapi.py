"""Writes the OpenAPI document as YAML. `make openapi` keeps it in openapi.yaml."""

import sys
from pathlib import Path
from typing import Any

import orjson
import yaml

from api.service import create_app
from core.settings import Settings
from decisions.stores import Stores


def as_yaml(document: dict[str, Any]) -> str:
    unshared = orjson.loads(orjson.dumps(document))  # YAML would write a shared part as an alias.
    return yaml.safe_dump(unshared, sort_keys=False, allow_unicode=True, width=110)


if __name__ == "__main__":
    app = create_app(Stores(Settings()))
    Path(sys.argv[1]).write_text(as_yaml(app.extensions["openapi"]), encoding="utf-8")
