"""The command line that a system's scheduler must run, whichever scheduler it is."""

import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..errors import UsageError
from ..installation import Installation, is_postgres
from ..masking import url_passwords
from ..text import one_line, parse_duration


@dataclass(frozen=True)
class Entry:
    config: str
    db: str
    command: Sequence[str]
    path: str  # Today's PATH: a scheduler's own is too short for most jobs.
    minutes: int  # Divides an hour, or is whole hours that divide a day.

    @property
    def name(self) -> str:
        """The same for the same file, so that installing again replaces the entry."""
        return f"duebook-{hashlib.sha256(os.fsencode(self.config)).hexdigest()[:8]}"


class Scheduler(Protocol):
    def render(self, entry: Entry) -> str: ...

    def write(self, entry: Entry) -> str:
        """Installs it, and returns what to tell the user."""


def make_entry(config: str | None, db: str | None, every: str) -> Entry:
    minutes, seconds = divmod(parse_duration(every) if re.fullmatch(r"([0-9]{1,5}[dhms])+", every) else 0, 60)
    if seconds or not minutes or (60 % minutes and (minutes % 60 or 1440 % minutes)):
        raise UsageError(f"--every {every} must divide an hour or a day, as 1m, 5m, 30m, 2h and 1d do")
    config = _absolute(config or os.environ.get("DUEBOOK_CONFIG") or "jobs.yaml")
    db = db if db is not None else os.environ.get("DUEBOOK_DB") or None
    installation = Installation(config, _absolute(db) if db and "://" not in db and db != ":memory:" else db)
    database = ["--db", installation.db]
    if is_postgres(installation.db) and url_passwords(installation.db):
        if installation.dotenv.get("DUEBOOK_DB") != installation.db:
            raise UsageError(
                "the entry must not hold the database's password; set DUEBOOK_DB in .env, or use ~/.pgpass"
            )
        database = []
    program = _absolute(sys.argv[0])
    start = [program] if os.path.basename(program) == "duebook" else [sys.executable, "-P", "-m", "duebook"]
    entry = Entry(
        config,
        installation.db,
        [*start, "run", "--quiet", "--no-create", "-c", config, *database],
        os.environ.get("PATH", os.defpath),
        minutes,
    )
    if any("\n" in word or "\r" in word for word in [*entry.command, entry.path]):
        raise UsageError("a path with a line break in it cannot be put in a scheduler's entry")
    return entry


def _absolute(path: str) -> str:
    """Through the shell's name for this folder, so that a `current` link to a release is kept."""
    here = os.environ.get("PWD", "")
    is_here = os.path.isabs(here) and os.path.isdir(here) and os.path.samefile(here, os.curdir)
    return os.path.abspath(os.path.join(here if is_here else os.curdir, os.path.expanduser(path)))


def call(*command: str, stdin: bytes = b"", tolerated: bytes | None = None) -> bytes:
    """Runs a scheduler's own tool. A failure whose message has `tolerated` in it gives no output."""
    try:
        result = subprocess.run(
            command, input=stdin, capture_output=True, check=False, env={**os.environ, "LC_ALL": "C"}
        )
    except OSError as error:
        raise UsageError(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode == 0:
        return result.stdout
    if tolerated and tolerated in result.stderr:
        return b""
    raise UsageError(f"`{' '.join(command)}` failed: {one_line(result.stderr.decode(errors='replace'))}")
