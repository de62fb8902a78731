"""The book. What its entries mean, and how they change, is in the package `book`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime

from ..clock import from_stored, stored_time
from ..slot import Cause, Entry, Lateness, Outcome, SlotId
from .database import Database, Params, Row, changed, without_nulls
from .packing import LONGEST_SPAN
from .work import IS_LATE_UNTOLD, IS_UNTOLD

# Each has an index of its own, which a query uses only if it spells the condition the same.
_UNCLAIMED = "outcome IN ('DUE', 'WAITING')"
_RUNNING = "outcome = 'RUNNING'"
_OPEN = "outcome IN ('FAILED', 'MISSED')"
_OF_JOB = "SELECT * FROM duebook_slot WHERE job_key = :key AND"
_ALL = 2**62


def current(db: Database, key: str, since: SlotId | None, most_unclaimed: int | None, with_open: bool) -> list[Entry]:
    """The job's pending entries, and all from an id on. One may be listed twice.

    It is one statement, so that it cannot miss an entry that is changing between open and pending.
    """
    unclaimed = f"SELECT * FROM ({_OF_JOB} {_UNCLAIMED} ORDER BY scheduled_at LIMIT :most) AS unclaimed"
    ahead = f"UNION ALL {_OF_JOB} (business_date, part) >= (:day, :part)" if since else ""
    if since and since.is_frequent:  # The cursor may have been set back into a packed row.
        near = f"business_date = :day AND part BETWEEN :part - {LONGEST_SPAN} AND :part"
        ahead += f" UNION ALL {_OF_JOB} {near} AND run_ids IS NOT NULL AND last_at >= :since_at"
    ahead += f" UNION ALL {_OF_JOB} {_OPEN}" if with_open else ""
    params: Row = {"key": key, "most": most_unclaimed or _ALL, **(_id_params(since) if since else {})}
    params["since_at"] = since and datetime.fromtimestamp(since.part, UTC)
    return _entries(db, f"{unclaimed} UNION ALL {_OF_JOB} {_RUNNING} {ahead}", params)


def on_dates(db: Database, key: str, first: date, last: date, at: datetime | None = None) -> list[Entry]:
    """By business date. With `at`, only those that reach over that instant."""
    reaching = "AND scheduled_at <= :at AND COALESCE(last_at, scheduled_at) >= :at" if at else ""
    query = f"{_OF_JOB} business_date BETWEEN :first AND :last {reaching} ORDER BY business_date, part"
    return _entries(db, query, {"key": key, "first": first.isoformat(), "last": last.isoformat(), "at": at})


def has_any(db: Database, key: str, first: date, last: date, after: datetime, until: datetime) -> bool:
    """Whether an entry of those business dates begins between the two times."""
    query = (
        f"{_OF_JOB} business_date BETWEEN :first AND :last AND scheduled_at > :after AND scheduled_at <= :until LIMIT 1"
    )
    days = {"first": first.isoformat(), "last": last.isoformat()}
    return db.row(query, {"key": key, "after": after, "until": until, **days}) is not None


def last_before(db: Database, key: str, day: date) -> Entry | None:
    query = f"{_OF_JOB} business_date < :day ORDER BY business_date DESC, part DESC LIMIT 1"
    return next(reversed(_entries(db, query, {"key": key, "day": day.isoformat()})), None)


def being_run(db: Database, key: str) -> list[Entry]:
    return _entries(db, f"{_OF_JOB} {_RUNNING} ORDER BY scheduled_at", {"key": key})


def open_of(db: Database, key: str) -> list[Entry]:
    """Oldest first."""
    return _entries(db, f"{_OF_JOB} {_OPEN} ORDER BY scheduled_at", {"key": key})


def last_open(db: Database, key: str) -> list[Entry]:
    return _entries(db, f"{_OF_JOB} {_OPEN} ORDER BY scheduled_at DESC LIMIT 1", {"key": key})


def unclaimed_of(db: Database, key: str) -> list[Entry]:
    return _entries(db, f"{_OF_JOB} {_UNCLAIMED} ORDER BY scheduled_at", {"key": key})


def open_by_job(db: Database) -> dict[str, list[Entry]]:
    return _by_job(db, _OPEN)


def untold_by_job(db: Database) -> dict[str, list[Entry]]:
    """MISSED slots that nobody has been told of. Inside a transaction, they are this runner's to tell."""
    return _by_job(db, IS_UNTOLD, db.skip_locked_sql)


def late_untold_by_job(db: Database) -> dict[str, list[Entry]]:
    return _by_job(db, IS_LATE_UNTOLD, db.skip_locked_sql)


def keys_with_late_pending(db: Database) -> set[str]:
    select = "SELECT job_key FROM duebook_slot WHERE lateness > 0 AND"
    return set(db.column(f"{select} {_UNCLAIMED} UNION ALL {select} {_RUNNING}"))


def keys_with_pending(db: Database) -> set[str]:
    select = "SELECT job_key FROM duebook_slot WHERE"
    return set(db.column(f"{select} {_UNCLAIMED} UNION ALL {select} {_RUNNING}"))


def missed_on_dates(db: Database, key: str, first: date, last: date) -> list[Entry]:
    """Those that were passed over, also where a later run has made up for them."""
    query = f"{_OF_JOB} business_date BETWEEN :first AND :last AND outcome IN ('MISSED', 'COVERED') AND cause <> ''"
    return _entries(db, query, {"key": key, "first": first.isoformat(), "last": last.isoformat()})


def count_waiting_by_job(db: Database) -> dict[str, int]:
    query = f"""SELECT job_key, sum(slot_count) AS slots FROM duebook_slot
                WHERE {_UNCLAIMED} AND outcome = 'WAITING' GROUP BY 1"""
    return {row["job_key"]: int(row["slots"]) for row in db.rows(query)}


def write(db: Database, key: str, pairs: Iterable[tuple[Entry | None, Entry | None]]) -> None:
    """Each pair is an entry as it was read and as it is to be. One whose outcome has changed meanwhile stays."""
    new_rows = []
    for old, new in pairs:
        if old is None and new:
            new_rows.append({"job_key": key, **_columns(new)})
        elif old and new is None:
            where = "job_key = :key AND business_date = :day AND part = :part AND outcome = :outcome"
            params = {"key": key, "outcome": old.outcome.value, **_id_params(old.id)}
            db.execute(f"DELETE FROM duebook_slot WHERE {where}", params)
        elif old and new and (values := changed(_columns(old), _columns(new))):
            day, outcome = old.day.isoformat(), old.outcome.value
            db.update("duebook_slot", values, job_key=key, business_date=day, part=old.id.part, outcome=outcome)
    if new_rows:
        db.insert("duebook_slot", new_rows if new_rows[1:] else [without_nulls(new_rows[0])])


def wake(db: Database, keys: Sequence[str]) -> None:
    """Has these jobs reviewed. Rows are only added, so that this never waits for a runner that holds one of them."""
    if keys:
        db.insert("duebook_wake", [{"job_key": key} for key in keys])


def clear_wakes(db: Database, key: str) -> None:
    """Before the book is read, so that no later change goes unseen."""
    db.execute("DELETE FROM duebook_wake WHERE job_key = :key", {"key": key})


def _columns(entry: Entry) -> Row:
    return {
        "business_date": entry.day.isoformat(),
        "part": entry.id.part,
        "scheduled_at": entry.at,
        "outcome": str(entry.outcome),
        "slot_count": entry.count,
        "last_at": entry.last_at if entry.gaps else None,
        "gaps": json.dumps(entry.gaps) if entry.gaps else None,
        "came_due_at": entry.came_due_at,
        "outcome_before": entry.outcome_before and str(entry.outcome_before),
        "run_id": entry.run_id,
        "done_by": entry.by,
        "cause": entry.cause and str(entry.cause),
        "reason": entry.reason,
        "git_commit": entry.commit,
        "lateness": int(entry.lateness),
        "waiting_since": entry.waiting_since,
        "keeps_turn": int(entry.keeps_turn),
        "previous_at": entry.previous_at,
        "is_told": int(entry.is_told),
    }


def _entry(row: Row) -> Entry:
    return Entry(
        id=SlotId(date.fromisoformat(row["business_date"]), row["part"]),
        at=stored_time(row["scheduled_at"]),
        outcome=Outcome(row["outcome"]),
        gaps=tuple((gap, times) for gap, times in json.loads(row["gaps"])) if row["gaps"] else (),
        came_due_at=from_stored(row["came_due_at"]),
        outcome_before=row["outcome_before"] and Outcome(row["outcome_before"]),
        run_id=row["run_id"],
        by=row["done_by"],
        cause=row["cause"] and Cause(row["cause"]),
        reason=row["reason"],
        commit=row["git_commit"],
        lateness=Lateness(row["lateness"]),
        waiting_since=from_stored(row["waiting_since"]),
        keeps_turn=bool(row["keeps_turn"]),
        previous_at=from_stored(row["previous_at"]),
        is_told=bool(row["is_told"]),
    )


def _entries(db: Database, query: str, params: Params) -> list[Entry]:
    found = []
    for row in db.rows(query, params):
        if row["run_ids"]:
            pairs = zip(_entry(row).singles(), json.loads(row["run_ids"]), strict=True)
            found += [replace(single, run_id=run_id) for single, run_id in pairs]
        else:
            found.append(_entry(row))
    return found


def _by_job(db: Database, condition: str, lock: str = "") -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for row in db.rows(f"SELECT * FROM duebook_slot WHERE {condition} ORDER BY job_key, scheduled_at {lock}"):
        found[row["job_key"]].append(_entry(row))
    return dict(found)


def _id_params(slot: SlotId) -> Row:
    return {"day": slot.day.isoformat(), "part": slot.part}
