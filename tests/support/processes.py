"""Starts and stops Spotcheck, Redis and other programs on free loopback ports."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import redis

ROOT = Path(__file__).parents[2]
PUBLIC_DATA = Path(os.environ.get("PUBLIC_DATA") or ROOT.parent / "shared" / "data").absolute()
SPOTCHECK = Path(sys.executable).with_name("spotcheck")
START_SECONDS = 300  # Enough to compile every kernel on a busy machine.


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30, step=0.02):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(step)
    return value


def spotcheck_env(**settings):
    """This environment with only the given settings, named as `redis_url` or as `SPOTCHECK_REDIS_URL`."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("SPOTCHECK_")}
    for name, value in settings.items():
        env[name if name.isupper() else f"SPOTCHECK_{name.upper()}"] = str(value)
    return env


class Process:
    """A program in a process group of its own, which writes its output to a file."""

    user = None

    def __init__(self, command, log_path, env=None):
        self.command, self.log_path, self.env = [str(word) for word in command], log_path, env
        self.start()

    def start(self):
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.log_path.parent,
                stdout=log,
                stderr=log,
                process_group=0,
                user=self.user,
            )
        try:
            wait_until(self._started, START_SECONDS)
        except BaseException:
            self.stop()
            raise

    def _started(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} ended at start:\n{self.log()}")
        return self.ready()

    def ready(self):
        return True

    @property
    def pid(self):
        return self.process.pid

    def children(self):
        listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout
        return [int(pid) for pid, parent in map(str.split, listing.splitlines()) if int(parent) == self.pid]

    def log(self):
        return self.log_path.read_text()

    def log_lines(self, **wanted):
        """The JSON lines of the log that have these values."""
        lines = [json.loads(line) for line in self.log().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if wanted.items() <= line.items()]

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        """Ends the program and its children with no warning, as the loss of their machine would."""
        if self.process.poll() is None:
            for pid in [self.pid, *self.children()]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.signal(signal.SIGCONT)
        self.signal(signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Listener(Process):
    """A program that answers HTTP on `port`. `client` calls it."""

    def __init__(self, command, log_path, port, env=None):
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        super().__init__(command, log_path, env)

    def start(self):
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)
        super().start()

    def ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self.client.get("/healthz")

    def kill(self):
        self.client.close()
        super().kill()

    def stop(self):
        self.client.close()
        super().stop()


class Server(Listener):
    """`spotcheck serve`, by default with one worker and with its data in `directory`/data."""

    def __init__(self, directory, *, program=(SPOTCHECK,), **settings):
        defaults = spotcheck_env(data_dir=directory / "data", workers=1)
        env, port = defaults | spotcheck_env(**settings), free_port()
        self.data_dir = Path(env["SPOTCHECK_DATA_DIR"])
        super().__init__([*program, "serve", "--port", port], directory / f"serve-{port}.log", port, env)


class RedisServer(Process):
    def __init__(self, directory, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, socket_timeout=5)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "", *options]
        super().__init__(command, directory / f"redis-{self.port}.log")

    def ready(self):
        with contextlib.suppress(redis.RedisError):
            return self.client.ping()

    def stop(self):
        self.client.close()
        super().stop()


class JobWorker(Process):
    """`spotcheck worker`, with the settings of a server."""

    def __init__(self, server):
        log_path = server.log_path.with_name(f"worker-{time.monotonic_ns()}.log")
        super().__init__([SPOTCHECK, "worker"], log_path, server.env)

    def ready(self):
        return self.log_lines(message="Ready for jobs", pid=self.pid)


class Gateway(Listener):
    """nginx in front of some servers, with the shipped configuration, as `edit` changes its text."""

    def __init__(self, directory, servers, program="nginx", edit=str):
        port = free_port()
        site = (ROOT / "deploy" / "nginx.conf").read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
        site = edit(site)
        line = next(line for line in site.splitlines() if "service:8000" in line)
        replicas = [line.replace("service:8000", f"127.0.0.1:{server.port}") for server in servers]
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        buffers = "".join(f"{kind}_temp_path {directory}/nginx-{kind};" for kind in kinds)
        (directory / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {directory}/nginx.pid; events {{}}\n"
            f"error_log stderr info; http {{ access_log /dev/stdout; {buffers}\n"
            f"{site.replace(line, ''.join(replicas))} }}"
        )
        command = [program, "-e", "stderr", "-c", directory / "nginx.conf"]
        super().__init__(command, directory / "nginx.log", port)


class S3Server(Listener):
    """moto's S3, with an empty bucket. `settings` lead Spotcheck to it, with dummy credentials."""

    def __init__(self, directory):
        port = free_port()
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]
        self.settings = {
            "SPOTCHECK_FILES_URL": "s3://bucket/spotcheck",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "NO_PROXY": "127.0.0.1",
        }
        env = os.environ | self.settings | {"AWS_EC2_METADATA_DISABLED": "true"}
        super().__init__(command, directory / f"s3-{port}.log", port, env)
        self.client.put("/bucket").raise_for_status()
