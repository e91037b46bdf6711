"""Opens an upload first in a process of its own, where a crash, a hang or a memory blow-up harms nothing."""

import os
import resource
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import orjson

from core.errors import InvalidError, SpotcheckError
from models.imported.opening import open_upload
from models.options import UPLOAD_OPTIONS, TrainingOptions

SECONDS = 60
ADDRESS_SPACE_BYTES = 6 * 2**30

# The trial gets these variables, and no secret.
_INHERITED = ("PATH", "HOME", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "PYTHONDONTWRITEBYTECODE")
_REMEDY = f"Save or export it again. This service runs scikit-learn {version('scikit-learn')}."


def try_in_subprocess(data: bytes, options: TrainingOptions) -> None:
    """Raise whatever `open_upload` would, or InvalidError if it would not have come back."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    request = {name: getattr(options, name) for name in UPLOAD_OPTIONS}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"import {__name__} as trial; trial.main()"],
            input=orjson.dumps(request) + b"\n" + data,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise InvalidError(
            f"The model took over {SECONDS} s to open and try. Upload a smaller one."
        ) from None
    except subprocess.CalledProcessError as error:
        raise InvalidError(
            f"The model crashed its trial run (status {error.returncode}). {_REMEDY}"
        ) from None
    if failure := orjson.loads(child.stdout.splitlines()[-1]):
        raise InvalidError(failure["message"], field=failure["field"])


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for limit, value in ((resource.RLIMIT_AS, ADDRESS_SPACE_BYTES), (resource.RLIMIT_CPU, SECONDS + 5)):
        with suppress(ValueError):  # a tighter one is already in force
            resource.setrlimit(limit, (value, value))
    options = TrainingOptions(**orjson.loads(sys.stdin.buffer.readline()))
    failure = None
    try:
        open_upload(sys.stdin.buffer.read(), options)
    except SpotcheckError as error:
        failure = {"message": str(error), "field": error.field}
    except Exception as error:
        failure = {"message": f"The model does not open or score: {error!r:.300}. {_REMEDY}", "field": None}
    sys.stdout.buffer.write(b"\n" + orjson.dumps(failure))
