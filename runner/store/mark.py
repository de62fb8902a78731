"""The mark: a small file outside the database that says how far the book had come.

It is written after a commit and read before a transaction. So if it is ahead, an older copy has been put back.
A second file lists the slots that were dealt with out of turn, of which the mark's time says nothing.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from ..clock import stored_time
from ..process import native
from .database import Database

NAME, LIST = "mark", "out-of-turn"
_SIZE = 512  # It is overwritten in place, which costs a commit next to nothing.
_FLAGS = os.O_WRONLY | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


class Mark(NamedTuple):
    born_at: str  # It tells the database from another.
    job_key: str
    version: int  # What that job's record had reached.
    at: datetime  # As schedules saw it.


class OutOfTurn(NamedTuple):
    """Slots of a job that were run or settled early, late or again: by date, or for a frequent job by time."""

    version: int  # What the job's record reached with that.
    key: str
    first: date | datetime
    last: date | datetime
    name: str


def write(folder: str, mark: Mark, listed: Sequence[OutOfTurn]) -> None:
    if listed:
        lines = (
            json.dumps([mark.born_at, each.version, each.key, each.first.isoformat(), each.last.isoformat(), each.name])
            for each in listed
        )
        _put(folder, LIST, "".join(f"\n{line}" for line in lines).encode(), os.O_APPEND)
    _put(folder, NAME, f"{mark.born_at}\n{mark.version}\n{mark.at.isoformat()}\n{mark.job_key}\n".encode().ljust(_SIZE))


def _put(folder: str, name: str, content: bytes, flags: int = 0) -> None:
    """Without it, a restore counts as an outage. That is no reason to stop."""
    with suppress(OSError):
        descriptor = os.open(path := os.path.join(folder, name), _FLAGS | flags, 0o666)  # The folder keeps it private.
        try:
            if os.fstat(descriptor).st_size == 0:
                native.give_to_owner_of(path, folder)
            os.write(descriptor, content)
        finally:
            os.close(descriptor)


def read(folder: str) -> Mark | None:
    try:
        with open(os.path.join(folder, NAME), "rb", buffering=0) as file:
            born_at, version, at, key = file.read().decode().rstrip(" ").removesuffix("\n").split("\n", 3)
        return Mark(born_at, key, int(version), stored_time(at))
    except (OSError, ValueError):
        return None


def restored_until(db: Database, mark: Mark | None) -> datetime | None:
    """The mark's time, if it is of this database and has come further."""
    return mark.at if mark and _is_unknown(db, mark.born_at, mark.job_key, mark.version) else None


def lost(db: Database, folder: str) -> list[OutOfTurn]:
    """Those of the list of which the database does not know."""
    found = []
    with suppress(OSError), open(os.path.join(folder, LIST), "rb") as file:
        for line in file:
            with suppress(ValueError):  # A line may have been cut short.
                born_at, version, key, *span, name = json.loads(line)
                first, last = ((datetime if "T" in each else date).fromisoformat(each) for each in span)
                found += [OutOfTurn(version, key, first, last, name)] if _is_unknown(db, born_at, key, version) else []
    return found


def _is_unknown(db: Database, born_at: str, key: str, version: int) -> bool:
    # A job with no record is from after the copy, unless it has been deleted.
    query = """SELECT COALESCE((SELECT version FROM duebook_job WHERE "key" = :key),
                               (SELECT :version FROM job_change WHERE job_schedule_key = :key LIMIT 1), 0)"""
    return born_at == db.born_at and db.value(query, {"key": key, "version": version}) < version
