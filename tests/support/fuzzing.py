"""Schemathesis, run against openapi.yaml."""

import re
import subprocess
from typing import NamedTuple

from tests.support.processes import ROOT, SPOTCHECK

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)


class Run(NamedTuple):
    passed: bool
    cases: int
    output: str


def fuzz(server, directory, *, examples, phases="examples,fuzzing", seed=1):
    """Sends about `examples` generated requests, valid and not, to each call."""
    command = [
        *(SPOTCHECK.with_name("schemathesis"), "--no-color", "run", ROOT / "openapi.yaml"),
        *(f"--url={server.url}", f"--checks={','.join(CHECKS)}", f"--phases={phases}"),
        *(f"--max-examples={examples}", f"--seed={seed}", "--generation-database=none"),
        *("--request-timeout=60", "--max-redirects=0", "--suppress-health-check=all"),
    ]
    ended = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=3600)
    cases = re.search(r"(\d+) generated", ended.stdout)
    return Run(ended.returncode == 0, int(cases[1]) if cases else 0, ended.stdout + ended.stderr)
