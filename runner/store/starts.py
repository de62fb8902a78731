"""When runners started. Starts about a minute apart share one row, so a year without a gap is one row."""

from datetime import datetime, timedelta

from ..clock import from_stored
from .database import Database, Row

_UNBROKEN = timedelta(seconds=90)


def record(db: Database, now: datetime, host: str) -> None:
    with db.transaction():
        last = latest(db)
        previous = last and from_stored(last["last_at"])
        if last and previous and abs(now - previous) <= _UNBROKEN:
            db.update("duebook_start", {"last_at": max(now, previous), "host": host}, id=last["id"])
        else:
            db.insert("duebook_start", [{"first_at": now, "last_at": now, "host": host}])


def latest(db: Database) -> Row | None:
    return db.row("SELECT * FROM duebook_start WHERE id = (SELECT max(id) FROM duebook_start)")


def first_since(db: Database, moment: datetime) -> datetime | None:
    """About when a runner first started at or after the moment."""
    query = "SELECT first_at FROM duebook_start WHERE last_at >= :moment ORDER BY last_at LIMIT 1"
    began = from_stored(next(iter(db.column(query, {"moment": moment})), None))
    return began and max(began, moment)
