"""Pausing and resuming. Each is the edit an operator could make in SQL, synced at once under their name."""

from collections.abc import Sequence
from datetime import datetime

from .. import statuses
from ..book import by_hand
from ..book.lateness import dependants
from ..book.ledger import Ledger
from ..book.review import review_all
from ..clock import parse_end, show, to_text
from ..engine.claim import refuse_removed
from ..report.lookup import find_jobs
from ..session import Session
from ..store import changes, files, jobs, public, slots
from ..store.changes import Change
from ..store.jobs import JobRecord
from ..sync.apply import apply_edits
from ..text import count, one_line


def pause(
    session: Session, names: Sequence[str] | None, reason: str | None, until: datetime | None = None
) -> dict[str, str]:
    """For each job, what came of it, in words that follow its name. No names means all that are not paused."""
    reason, db = one_line(reason) if reason else None, session.db
    with db.transaction(exclusive=True):
        outcomes, paused = {}, []
        for record in _choose(session, names):
            wish, zone_name = record.wish, record.timezone
            ending = f" until {show(until, zone_name)}" if until else ""
            if wish.status == statuses.ACTIVE:
                outcomes[record.name] = f"is paused{ending}"
            elif names is None or (
                (reason or wish.reason, until) == (wish.reason, wish.until) and not wish.is_with_all
            ):
                outcomes[record.name] = f"was paused already{_in_brackets(record)}"
                continue
            else:
                outcomes[record.name] = f"is paused{ending}, in place of its earlier pause{_in_brackets(record)}"
            set_status(
                session, record, statuses.PAUSED, reason or (wish.reason if wish.status != statuses.ACTIVE else None)
            )
            paused.append(record.key)
        apply_edits(session, session.installation.user)
        for key in paused:
            jobs.note_pause(db, key, is_with_all=names is None, until=until)
        slots.wake(db, paused if until else [])
    return outcomes


def end_of_pause(session: Session, names: Sequence[str] | None, text: str) -> datetime:
    """What someone has typed for it. A time is in the jobs' zone, or the file's where they differ."""
    zones = {record.timezone for record in find_jobs(session, names or ())}
    zone_name = zones.pop() if len(zones) == 1 else files.settings(session.db).timezone
    return parse_end(text, "--until", session.clock.now(), zone_name)


def resume(session: Session, names: Sequence[str] | None, skip_missed: bool = False) -> dict[str, str]:
    """For each job, what came of it, in words that follow its name. No names means those that `pause --all` paused."""
    with session.db.transaction(exclusive=True):
        outcomes = {}
        for record in _choose(session, names):
            status = record.wish.status
            if names is None and not record.wish.is_with_all:
                if status != statuses.ACTIVE:
                    outcomes[record.name] = f"stays paused{_in_brackets(record)}, since `pause --all` did not pause it"
                continue
            if status != statuses.ACTIVE:
                set_status(session, record, statuses.ACTIVE, None)
            notes = [
                "was not paused" if status == statuses.ACTIVE else "is resumed",
                skip_missed and _skip_missed(session, record),
                not record.wish.is_on and "it is still switched off, by `enabled: false` or is_active",
                record.fault and f"it is INVALID: {record.fault}",
                status != statuses.ACTIVE
                and (waiting := dependants(session.db, record))
                and f"what waits for it ({waiting}) follows once it has run",
            ]
            outcomes[record.name] = "; ".join(note for note in notes if note)
        apply_edits(session, session.installation.user)
        reviewed = review_all(session.db, session.clock.now(), only_woken=True)
    for each in reviewed:
        session.warn(str(each))
    return outcomes


def set_status(session: Session, record: JobRecord, status: str, reason: str | None) -> None:
    stamp = public.Stamp(session.clock.now(), session.installation.user)
    public.set_status(session.db, record.key, status, reason, stamp)


def _choose(session: Session, names: Sequence[str] | None) -> list[JobRecord]:
    apply_edits(session)
    if names is None:
        return jobs.present(session.db)
    records = find_jobs(session, names)
    for record in records:
        refuse_removed(record)
    return records


def _in_brackets(record: JobRecord) -> str:
    parts = [record.wish.reason, record.wish.until and f"until {show(record.wish.until, record.timezone)}"]
    return f" ({text})" if (text := ", ".join(part for part in parts if part)) else ""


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
    return f"{count(skipped, 'missed slot')} skipped, and the next run is at {show(after, record.timezone)}"
