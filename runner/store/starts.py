"""When runners started. Starts about a minute apart share one row, so a year without a gap is one row."""

import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ..clock import from_stored, stored_time
from .database import Database

_UNBROKEN = timedelta(seconds=90)
_SAME_TICK = timedelta(seconds=30)  # Several hosts, or a person, beside one timer.
_A_JUMP = timedelta(hours=1)
_TICKS_KEPT = 10


class Stretch(NamedTuple):
    """Starts that followed each other with no gap."""

    id: int
    last_at: datetime
    host: str | None
    ticks: list[datetime]  # The latest starts that a timer made, of this stretch and earlier ones.


def note_start(db: Database, now: datetime, host: str, by_timer: bool) -> None:
    with db.transaction():
        last = latest(db)
        ticks = [tick for tick in (last.ticks if last else ()) if tick <= now + _UNBROKEN]
        if by_timer and (not ticks or now - ticks[-1] >= _SAME_TICK):
            ticks.append(now)
        values = {"host": host, "ticks": json.dumps([int(tick.timestamp()) for tick in ticks[-_TICKS_KEPT:]])}
        if last and abs(now - last.last_at) <= _UNBROKEN:
            db.update("duebook_start", values | {"last_at": max(now, last.last_at)}, id=last.id)
        else:
            db.insert("duebook_start", [values | {"first_at": now, "last_at": now}])


def latest(db: Database) -> Stretch | None:
    if not (row := db.row("SELECT * FROM duebook_start WHERE id = (SELECT max(id) FROM duebook_start)")):
        return None
    ticks = [datetime.fromtimestamp(tick, UTC) for tick in json.loads(row["ticks"])]
    return Stretch(row["id"], stored_time(row["last_at"]), row["host"], ticks)


def first_since(db: Database, moment: datetime) -> datetime | None:
    """About when a runner first started at or after the moment."""
    query = "SELECT first_at FROM duebook_start WHERE last_at >= :moment ORDER BY last_at LIMIT 1"
    began = from_stored(db.value(query, {"moment": moment}))
    return began and max(began, moment)


def highest_time(db: Database) -> datetime | None:
    """The latest that a runner or a sync has seen on the clock, even before a restore."""
    query = "SELECT max(last_at) FROM duebook_start UNION ALL SELECT synced_at FROM duebook_file"
    query += " UNION ALL SELECT lost_until FROM duebook_file"
    return max(filter(None, map(from_stored, db.column(query))), default=None)


def clock_jumped_from(db: Database, now: datetime) -> datetime | None:
    """That time, if the clock is over an hour behind it."""
    return highest if (highest := highest_time(db)) and highest - now > _A_JUMP else None


def forget_after(db: Database, now: datetime) -> None:
    """The clock is right, so these times never were."""
    db.execute("DELETE FROM duebook_start WHERE first_at > :now", {"now": now})
    db.execute("UPDATE duebook_start SET last_at = :now WHERE last_at > :now", {"now": now})
    db.execute("UPDATE duebook_file SET synced_at = :now", {"now": now})
    db.execute("UPDATE duebook_file SET lost_until = :now WHERE lost_until > :now", {"now": now})
