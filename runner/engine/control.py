"""Pausing and resuming. Each is the edit an operator could make in SQL, synced at once under their name."""

from collections.abc import Sequence

from .. import statuses
from ..clock import to_text
from ..cursors import read_cursor, save_cursor
from ..errors import UsageError
from ..model import Job
from ..schedule.cursor import afresh
from ..session import Session
from ..store import jobs
from ..store.database import Row
from ..store.jobs import Change
from ..text import one_line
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


def resume(session: Session, names: Sequence[str] | None, skip_missed: bool = False) -> dict[str, bool]:
    with session.db.transaction(exclusive=True):
        changed = {}
        for record in _choose(session, names):
            is_paused = record["seen_status"] == statuses.PAUSED or bool(
                names and record["seen_status"] != statuses.ACTIVE
            )
            changed[record["name"]] = is_paused
            if is_paused:
                set_status(session, record, statuses.ACTIVE, None)
            if skip_missed and (is_paused or names):
                _skip_missed(session, record)
        apply_edits(session, session.installation.user)
    return changed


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


def _skip_missed(session: Session, record: Row) -> None:
    cursor, now = read_cursor(record), session.clock.now()
    if cursor.at is None or cursor.at > now or not record["definition"]:
        return
    moved = afresh(Job.from_json(record["definition"]).schedule, cursor, now)
    save_cursor(session.db, record["key"], moved, now)
    change = Change("skipped missed", "next_run_time", to_text(cursor.at), moved.at and to_text(moved.at))
    jobs.log_changes(session.db, [(record["key"], record["name"], change)], now, session.installation.user)
