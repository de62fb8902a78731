"""When runners started. Starts about a minute apart share one row, so a year without a gap is one row."""

from datetime import datetime, timedelta
from typing import NamedTuple

from ..clock import from_stored, stored_time
from .database import Database

_UNBROKEN = timedelta(seconds=90)


class Stretch(NamedTuple):
    """Starts that followed each other with no gap."""

    id: int
    last_at: datetime
    host: str | None


def note_start(db: Database, now: datetime, host: str) -> None:
    with db.transaction():
        last = latest(db)
        if last and abs(now - last.last_at) <= _UNBROKEN:
            db.update("duebook_start", {"last_at": max(now, last.last_at), "host": host}, id=last.id)
        else:
            db.insert("duebook_start", [{"first_at": now, "last_at": now, "host": host}])


def latest(db: Database) -> Stretch | None:
    row = db.row("SELECT * FROM duebook_start WHERE id = (SELECT max(id) FROM duebook_start)")
    return Stretch(row["id"], stored_time(row["last_at"]), row["host"]) if row else None


def first_since(db: Database, moment: datetime) -> datetime | None:
    """About when a runner first started at or after the moment."""
    query = "SELECT first_at FROM duebook_start WHERE last_at >= :moment ORDER BY last_at LIMIT 1"
    began = from_stored(db.value(query, {"moment": moment}))
    return began and max(began, moment)
