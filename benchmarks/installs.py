"""Installs the committed code in clean virtual environments, starts it, trains a model and decides.

The three ways are a wheel, a git URL, and the Dockerfile's own steps, replayed without Docker under a scratch
root. It needs the package index, and takes some minutes, since each install compiles the kernels.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import Check, conclude, scratch, with_own_mounts
from models.demo import demo_events
from tests.support.calls import bearer, training
from tests.support.processes import ROOT, Server

KEY = "key-of-the-benchmark"


def run(*command: Any, **options: Any) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=sys.stderr, **options)


def does_the_main_job(server: Server) -> bool:
    server.client.headers.update(bearer(KEY))
    server.client.post("/v1/models/mail/versions", json=training(1000)).raise_for_status()
    body = {"model": "mail", "events": demo_events(500, seed=1), "budget_total": 50, "best_response": True}
    summary = server.client.post("/v1/decisions", json=body).raise_for_status().json()["summary"]
    pages = [server.client.get(path) for path in ("/docs", "/docs/docs.js", "/docs/swagger-ui-bundle.js")]
    return summary["status"] == "optimal" and summary["inspected"] > 0 and all(p.is_success for p in pages)


def from_package(name: str, requirement: str, directory: Path) -> Iterator[Check]:
    run(sys.executable, "-m", "venv", directory / "venv")
    run(directory / "venv/bin/pip", "install", "--quiet", requirement)
    for start in ("first start", "second start"):
        began = time.monotonic()
        with Server(
            directory, program=[directory / "venv/bin/spotcheck"], XDG_CACHE_HOME=directory
        ) as server:
            yield f"{name}, {start}", f"ready in {time.monotonic() - began:.0f} s", does_the_main_job(server)


def from_dockerfile(clone: Path, root: Path) -> Iterator[Check]:
    """Leaves out what needs a container: the base image, the user, and listening beyond loopback."""
    text = re.sub(r"/(opt|var)/", rf"{root}/\1/", (clone / "Dockerfile").read_text().replace("\\\n", ""))
    steps = [line.split(maxsplit=1) for line in text.splitlines() if line and not line.startswith("#")]
    env = {"PATH": f"{Path(sys.executable).resolve().parent}:{os.environ['PATH']}"}
    last = dict(steps)
    for instruction, rest in steps:
        if instruction == "FROM" and "AS" not in rest:
            clone = root  # The last stage has no source.
        elif instruction == "ENV":
            env |= dict(pair.replace("$PATH", env["PATH"]).split("=", 1) for pair in rest.split())
        elif instruction == "RUN" and not rest.startswith("useradd"):
            run("sh", "-c", rest.replace("-o spotcheck", ""), cwd=clone, env=os.environ | env)

    (root / "tmp").mkdir()
    env |= {"TMPDIR": str(root / "tmp"), "XDG_CACHE_HOME": str(root / "opt" / "no-home")}
    mounts = "; ".join(f"mount --bind -o ro {root}/{part} {root}/{part}" for part in ("opt", "var/cache"))
    program = with_own_mounts(mounts, *json.loads(last["ENTRYPOINT"]))
    began = time.monotonic()
    with Server(root, program=program, api_keys=f"admin:{KEY}", **env) as server:
        yield (
            "Dockerfile, read-only",
            f"ready in {time.monotonic() - began:.0f} s",
            does_the_main_job(server),
        )
        probe = json.loads(last["HEALTHCHECK"].partition("CMD")[2].replace("8000", str(server.port)))
        status = subprocess.run(probe, env=server.env).returncode
        yield "Dockerfile, health check", f"exit {status}", status == 0


def installs() -> Iterator[Check]:
    with scratch() as directory:
        run("git", "clone", "--quiet", ROOT, clone := directory / "clone")
        yield from from_dockerfile(clone, directory / "image")
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", directory, clone)
        yield from from_package("Wheel", str(next(directory.glob("*.whl"))), directory / "wheel")
        yield from from_package("Git URL", f"git+{ROOT.as_uri()}", directory / "git")


if __name__ == "__main__":
    conclude(installs())
