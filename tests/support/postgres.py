"""A real PostgreSQL on a free loopback port."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.processes import Process, free_port

PASSWORD = "hunter2-of-the-database"


def postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name))


class PostgresServer(Process):
    """`stop`, `kill` and `start` keep the data. Leaving the `with` block removes it."""

    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def __init__(self, *server_options):
        self.directory, self.port = Path(tempfile.mkdtemp(prefix="spotcheck-postgres-")), free_port()
        self.url = f"postgresql://spotcheck:{PASSWORD}@127.0.0.1:{self.port}"
        if self.user:
            shutil.chown(self.directory, self.user)
        data = self.directory / "data"
        options = ["--username=spotcheck", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [postgres_program("initdb"), *options, data],
            user=self.user,
            cwd=self.directory,
            check=True,
            capture_output=True,
        )
        command = [postgres_program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        super().__init__([*command, *server_options], self.directory / "postgres.log")

    def ready(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(f"{self.url}/postgres"):
            return True

    def new_database(self):
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def stop(self):
        self.signal(signal.SIGINT)  # After SIGTERM it would wait for its clients to leave.
        self.process.wait(60)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)
