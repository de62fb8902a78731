"""A frequent job's slots that ended OK share a row of the book, up to an hour at a time, to save space.

Such a row never changes, and `slots` reads it as the single entries that it was made of.
"""

import itertools
import json
from datetime import timedelta

from ..clock import stored_time
from ..slot import Entry, gaps_between
from .database import Database, Row

LONGEST_SPAN = 3600
_FEWEST = 10
_OF_DAY = "job_key = :key AND business_date = :day AND part BETWEEN :first AND :last"


def pack_hour_before(db: Database, key: str, ended: Entry) -> None:
    """Does nothing unless that slot is the first of an hour."""
    if not ended.id.is_frequent or ended.id.part % LONGEST_SPAN >= 60:
        return
    hour = {"key": key, "first": ended.id.part - LONGEST_SPAN, "last": ended.id.part - 1}
    for day in (ended.day - timedelta(days=1), ended.day):
        params = hour | {"day": day.isoformat()}
        rows = db.rows(f"SELECT * FROM duebook_slot WHERE {_OF_DAY} ORDER BY part", params)
        for shared, group in itertools.groupby(rows, _what_can_be_shared):
            if shared and len(alike := list(group)) >= _FEWEST:
                _pack(db, alike, params)


def _what_can_be_shared(row: Row) -> tuple[str | None, str | None] | None:
    is_plain = row["outcome"] == "OK" and row["came_due_at"] and not (row["gaps"] or row["lateness"] or row["reason"])
    is_unmoved = stored_time(row["scheduled_at"]).timestamp() == row["part"]
    return (row["done_by"], row["git_commit"]) if is_plain and is_unmoved else None


def _pack(db: Database, rows: list[Row], params: Row) -> None:
    first, last = rows[0], rows[-1]
    db.execute(f"DELETE FROM duebook_slot WHERE {_OF_DAY}", params | {"first": first["part"] + 1, "last": last["part"]})
    packed = {
        "slot_count": len(rows),
        "gaps": json.dumps(gaps_between(row["part"] for row in rows)),
        "last_at": stored_time(last["scheduled_at"]),
        "run_id": last["run_id"],  # The row is pruned with this run.
        "run_ids": json.dumps([row["run_id"] for row in rows]),
    }
    db.update(
        "duebook_slot", packed, job_key=first["job_key"], business_date=first["business_date"], part=first["part"]
    )
