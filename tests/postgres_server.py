"""A real PostgreSQL server of its own, on loopback, for tests and the benchmark."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import psycopg

PASSWORD = "pg-s3cret-pw"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _initdb() -> str | None:
    """Debian keeps the server's programs off PATH."""
    return shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)


class PostgresServer:
    def __init__(self, durable: bool = False) -> None:
        self.port = free_port()
        self._durable = durable
        self._numbers = itertools.count()
        self._user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.

    @staticmethod
    def is_installed() -> bool:
        return _initdb() is not None

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="duebook-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._call(
            "initdb", "-U", "duebook", "--pwfile=password", "--auth=md5", "-E", "UTF8", "--locale=C", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        settings = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -N 200{'' if self._durable else ' -F'}"
        self._call("pg_ctl", "start", "--wait", "-l", "log", "-o", settings)

    def stop(self) -> None:
        """As a crash would: connections are cut, and the next start recovers from the log."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self._call("pg_ctl", "stop", "--wait", "-m", "immediate")

    def url(self, database: str, user: str = "duebook") -> str:
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}".encode())
        return self.url(name)

    def _call(self, program: str, *arguments: str) -> None:
        path = Path(os.path.realpath(str(_initdb()))).with_name(program)
        command = [str(path), "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
