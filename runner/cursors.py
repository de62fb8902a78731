"""Cursors and slots as the tables hold them."""

from datetime import datetime
from typing import Any

from .clock import bare_date, from_stored
from .model import Schedule
from .schedule.cursor import Cursor
from .schedule.identity import rhythm_of
from .schedule.timetable import Slot
from .store import jobs
from .store.database import Database, Row


def read_cursor(record: Row) -> Cursor:
    return Cursor(
        at=from_stored(record["cursor_at"]),
        origin=from_stored(record["cursor_origin"]),
        floor=from_stored(record["cursor_floor"]),
        anchor=bare_date(record["anchor_date"]),
    )


def shares_origin(run: Row, slot: Slot, schedule: Schedule) -> bool:
    """Whether the run was for this slot, wherever edits to `at` or a calendar have moved it since."""
    return run["rhythm"] == rhythm_of(schedule) and from_stored(run["slot_origin"]) in slot.origins


def cursor_columns(cursor: Cursor) -> dict[str, Any]:
    return {
        "cursor_at": cursor.at,
        "cursor_origin": cursor.origin,
        "cursor_floor": cursor.floor,
        "anchor_date": cursor.anchor and cursor.anchor.isoformat(),
    }


def save_cursor(db: Database, key: str, cursor: Cursor, now: datetime, **other_columns: Any) -> None:
    # The record first: a trigger takes a `next_run_time` that differs from it for an edit by hand.
    jobs.update_record(db, key, cursor_columns(cursor) | {"cursor_moved_at": now})
    jobs.update_row(db, key, {"next_run_time": cursor.at, **other_columns})
