"""Pausing and resuming. Each is the edit an operator could make in SQL, synced at once under their name."""

from collections.abc import Sequence

from .. import statuses
from ..book import by_hand
from ..book.ledger import Ledger
from ..clock import show, to_text
from ..errors import UsageError
from ..report.lookup import find_job
from ..session import Session
from ..store import changes, jobs, public
from ..store.changes import Change
from ..store.jobs import JobRecord
from ..sync.apply import apply_edits
from ..text import count, one_line


def pause(session: Session, names: Sequence[str] | None, reason: str | None) -> dict[str, bool]:
    """For each job, whether it changed. No names means all, and leaves the reasons of earlier pauses."""
    reason = one_line(reason) if reason else None
    with session.db.transaction(exclusive=True):
        changed = {}
        for record in _choose(session, names):
            is_new = record.wish.status == statuses.ACTIVE
            changed[record.name] = is_new or bool(names and reason and reason != record.wish.reason)
            if changed[record.name]:
                set_status(session, record, statuses.PAUSED, reason)
        apply_edits(session, session.installation.user)
    return changed


def resume(session: Session, names: Sequence[str] | None, skip_missed: bool = False) -> dict[str, str]:
    """For each job, what came of it, in words that follow its name."""
    with session.db.transaction(exclusive=True):
        outcomes = {}
        for record in _choose(session, names):
            status = record.wish.status
            if status != statuses.PAUSED and not names:
                continue
            if status != statuses.ACTIVE:
                set_status(session, record, statuses.ACTIVE, None)
            notes = [
                "was not paused" if status == statuses.ACTIVE else "is resumed",
                skip_missed and _skip_missed(session, record),
                not record.wish.is_on and "it is still switched off, by `enabled: false` or is_active",
                record.fault and f"it is INVALID: {record.fault}",
            ]
            outcomes[record.name] = "; ".join(note for note in notes if note)
        apply_edits(session, session.installation.user)
    return outcomes


def _choose(session: Session, names: Sequence[str] | None) -> list[JobRecord]:
    apply_edits(session)
    if names is None:
        return jobs.present(session.db)
    records = {record.key: record for record in (find_job(session, name) for name in names)}
    if removed := [record.name for record in records.values() if record.is_removed]:
        raise UsageError(f"{removed[0]} is REMOVED: the file no longer declares it")
    return list(records.values())


def set_status(session: Session, record: JobRecord, status: str, reason: str | None) -> None:
    public.set_status(
        session.db, record.key, status, reason, public.Stamp(session.clock.now(), session.installation.user)
    )


def _skip_missed(session: Session, record: JobRecord) -> str | None:
    if not record.job:
        return None
    ledger = Ledger(session.db, record, record.job, session.clock.now())
    skipped = by_hand.skip_missed(ledger, session.installation.user)
    ledger.save()
    before, after = record.next_run_time, ledger.record.next_run_time
    if after == before:
        return None
    change = Change("skipped missed", "next_run_time", before and to_text(before), after and to_text(after))
    changes.log(session.db, [(record.key, record.name, change)], ledger.now, session.installation.user)
    return (
        f"{count(skipped, 'missed slot')} skipped, and the next run is at {show(after, record.job.schedule.timezone)}"
    )
