"""Part of version 002: turns each job's cursor and runs into the book's first entries."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from ...clock import TICK, bare_date, from_stored, zone
from ...model import Job, Schedule, UnreadableError
from ...progress import Advance, progress
from ...schedule.owed import slots_of
from ...schedule.period import is_frequent
from ...schedule.timetable import Timetable
from ...slot import SlotId
from ..database import Database, Row

_PAGE = 20_000
_RUNS = """
    SELECT run_id, status, scheduled_at, slot_origin, timezone, run_by, missed_slots, claimed_at,
           CASE WHEN status = 'OK' THEN NULL ELSE message END AS message
    FROM job_run WHERE job_schedule_key = :key AND run_id > :after AND scheduled_at IS NOT NULL
    AND ("trigger" IN ('schedule', 'backfill') OR rhythm IS NOT NULL) ORDER BY run_id LIMIT :page
"""
_RANK = ("FAILED", "SKIPPED", "RUNNING", "OK")


def enter_earlier_runs(db: Database) -> None:
    with progress("upgrading the tables", total := int(db.value("SELECT count(*) FROM job_run"))) as advance:
        for job in db.rows("SELECT * FROM duebook_job WHERE definition IS NOT NULL"):
            schedule = Schedule()
            with suppress(UnreadableError):
                schedule = Job.from_json(job["definition"]).schedule
            timetable = Timetable(schedule, bare_date(job["anchor_date"]), reaches_back=True)
            _move_cursor(db, job, timetable)
            total -= _enter_runs(db, job, timetable, advance)
        advance(total)  # Extra runs, and those of deleted jobs.


def _move_cursor(db: Database, job: Row, timetable: Timetable) -> None:
    at, floor = from_stored(job["cursor_at"]), from_stored(job["cursor_floor"])
    values: Row = {"next_slot_at": at, "review_at": at, "book_since": from_stored(job["cursor_moved_at"])}
    if at and job["cursor_origin"] is None:
        # It was set by hand. With the cursor back on its slot, the next start takes that edit in again.
        slot = timetable.first_after(timetable.recurrence.instant_of(floor) - TICK, floor) if floor else None
        values |= dict.fromkeys(("cursor_at", "next_slot_at"), slot.at if slot else None)
        values["cursor_origin"] = slot.origins[0] if slot else None
        db.insert("duebook_edit", [{"job_key": job["key"]}])
    db.update("duebook_job", values, key=job["key"])


def _enter_runs(db: Database, job: Row, timetable: Timetable, advance: Advance) -> int:
    """Returns how many it has read."""
    failed_slot = from_stored(job["failed_slot"]) if job["failures"] else None
    best: dict[SlotId, tuple[str, datetime, int, str | None, str | None]] = {}
    links, read = [], 0
    for run in _runs_of(db, job["key"], advance):
        read += 1
        if (at := from_stored(run["scheduled_at"])) is None:
            continue
        ids = _ids(timetable, at, from_stored(run["slot_origin"]) or at, run["timezone"])
        outcome = _outcome(run, at == failed_slot)
        if run["status"] != "OK" and run["claimed_at"]:
            links.append({"run_id": run["run_id"], "day": ids[-1].day.isoformat(), "part": ids[-1].part})
        for slot in ids if outcome else ():
            if outcome and (slot not in best or _RANK.index(outcome) >= _RANK.index(best[slot][0])):
                best[slot] = outcome, at, run["run_id"], run["run_by"], run["message"]
    db.execute_many("UPDATE job_run SET business_date = :day, slot_part = :part WHERE run_id = :run_id", links)
    columns = (
        "job_key",
        "business_date",
        "part",
        "outcome",
        "scheduled_at",
        "run_id",
        "done_by",
        "reason",
        "came_due_at",
    )
    rows = ((job["key"], slot.day.isoformat(), slot.part, *values, values[1]) for slot, values in best.items())
    db.load("duebook_slot", columns, rows)
    return read


def _runs_of(db: Database, key: str, advance: Advance) -> Iterator[Row]:
    after = -(2**63)
    while page := db.rows(_RUNS, {"key": key, "after": after, "page": _PAGE}):
        yield from page
        advance(len(page))
        after = page[-1]["run_id"]


def _outcome(run: Row, is_still_failing: bool) -> str | None:
    """None for an earlier failure or gap. Whether someone made up for it is not known, so it is not open."""
    if run["status"] in ("OK", "RUNNING"):
        return str(run["status"])
    if run["status"] == "SKIPPED":
        return None if "passed over: the latest" in (run["message"] or "") else "SKIPPED"
    return "FAILED" if is_still_failing else None


def _ids(timetable: Timetable, at: datetime, origin: datetime, zone_name: str | None) -> list[SlotId]:
    """A run has only its slot's first origin, and may be of an earlier schedule."""
    schedule = timetable.schedule
    was_moved = origin != at and timetable.days is not None and not schedule.workday
    if was_moved and (slot := timetable.slot_of(origin)) and (slot.at, slot.origins[0]) == (at, origin):
        return [entry.id for entry in slots_of(timetable, slot)]
    place = zone(zone_name) if zone_name else timetable.zone
    if is_frequent(schedule):
        return [SlotId(origin.astimezone(place).date(), int(origin.timestamp()))]
    return [SlotId(_business_date(schedule, at.astimezone(place), origin))]


def _business_date(schedule: Schedule, local: datetime, origin: datetime) -> date:
    """The origin of a cron slot is an instant; that of a calendar step its date, and of a `workday` its month."""
    is_instant = origin.time() != time() or origin.astimezone(local.tzinfo).time() == local.time()
    if is_instant and not (schedule.is_by_date and origin.time() == time()):
        return origin.astimezone(local.tzinfo).date()
    is_month = origin.day == 1 and (schedule.workday or local - origin > timedelta(days=5))
    return local.date() if is_month else origin.date()
