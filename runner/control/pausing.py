"""Pausing and resuming. Each is the edit an operator could make in SQL, synced at once under their name."""

from collections.abc import Sequence
from dataclasses import replace

from .. import statuses
from ..clock import from_stored, show, to_text
from ..cursors import read_cursor, save_cursor
from ..errors import UsageError
from ..model import Job
from ..schedule.cursor import afresh
from ..session import Session
from ..store import jobs
from ..store.database import Row
from ..store.jobs import Change
from ..text import count, one_line
from .apply import apply_edits


def pause(session: Session, names: Sequence[str] | None, reason: str | None) -> dict[str, bool]:
    """For each job, whether it changed. No names means all, and leaves the reasons of earlier pauses."""
    reason = one_line(reason) if reason else None
    with session.db.transaction(exclusive=True):
        changed = {}
        for record in _choose(session, names):
            is_new = record["seen_status"] == statuses.ACTIVE
            changed[record["name"]] = is_new or bool(names and reason and reason != record["seen_reason"])
            if changed[record["name"]]:
                set_status(session, record, statuses.PAUSED, reason)
        apply_edits(session, session.installation.user)
    return changed


def resume(session: Session, names: Sequence[str] | None, skip_missed: bool = False) -> dict[str, str]:
    """For each job, what came of it, in words that follow its name."""
    with session.db.transaction(exclusive=True):
        outcomes = {}
        for record in _choose(session, names):
            status = record["seen_status"]
            if status != statuses.PAUSED and not names:
                continue
            if status != statuses.ACTIVE:
                set_status(session, record, statuses.ACTIVE, None)
            notes = [
                "was not paused" if status == statuses.ACTIVE else "is resumed",
                skip_missed and _skip_missed(session, record),
                not record["seen_active"] and "it is still switched off, by `enabled: false` or is_active",
                record["problem"] and f"it is INVALID: {record['problem']}",
            ]
            outcomes[record["name"]] = "; ".join(note for note in notes if note)
        apply_edits(session, session.installation.user)
    return outcomes


def _choose(session: Session, names: Sequence[str] | None) -> list[Row]:
    apply_edits(session)
    if names is None:
        return jobs.records(session.db)
    records = {record["key"]: record for record in map(session.find_job, names)}
    if removed := [record["name"] for record in records.values() if record["is_removed"]]:
        raise UsageError(f"{removed[0]} is REMOVED: the file no longer declares it")
    return list(records.values())


def set_status(session: Session, record: Row, status: str, reason: str | None) -> None:
    stamp = {"changed_at": session.clock.now(), "changed_by": session.installation.user}
    jobs.update_row(session.db, record["key"], {"status": status, "disabled_reason": reason, **stamp})


def _skip_missed(session: Session, record: Row) -> str | None:
    if not record["definition"]:
        return None
    schedule, cursor, now = Job.from_json(record["definition"]).schedule, read_cursor(record), session.clock.now()
    if (from_stored(record["cursor_moved_at"]) or now) > now:  # The clock jumped, and used up slots that lie ahead.
        cursor = replace(cursor, floor=None)
    moved, skipped = afresh(schedule, cursor, now)
    if moved.at == cursor.at:
        return None
    save_cursor(session.db, record["key"], moved, now)
    before, after = (to_text(each.at) if each.at else None for each in (cursor, moved))
    change = Change("skipped missed", "next_run_time", before, after)
    jobs.log_changes(session.db, [(record["key"], record["name"], change)], now, session.installation.user)
    return f"{count(skipped, 'missed slot')} skipped, and the next run is at {show(moved.at, schedule.timezone)}"
