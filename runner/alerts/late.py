"""Tells of slots that are late: once for a job, and not where the cause has been told already."""

from dataclasses import replace

from ..book import wording
from ..book.lateness import dependants, is_excused, late_entries, why_pending
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..session import Session
from ..slot import Entry, Lateness
from ..store import jobs, slots
from ..store.jobs import JobRecord
from . import notices


def tell_late(session: Session) -> None:
    db = session.db
    with db.transaction():
        untold = slots.late_untold_by_job(db)
        records, needs = jobs.by_key(db, list(untold)), Needs.stored_in(db, session.clock.now())
        for key, entries in untold.items():
            excused = _tell(session, needs, records[key], entries) if key in records else []
            marked = (
                replace(each, lateness=Lateness.EXCUSED if each in excused else Lateness.TOLD) for each in entries
            )
            slots.write(db, key, zip(entries, marked, strict=True))


def _tell(session: Session, needs: Needs, record: JobRecord, untold: list[Entry]) -> list[Entry]:
    """Returns those of which nobody needs to hear: their cause is known, or they are no longer pending."""
    if (job := record.job) is None:
        return []
    ledger = Ledger(session.db, record, job, session.clock.now())
    late = late_entries(ledger)
    excused = [entry for entry in late if entry in untold and is_excused(needs, ledger, entry)]
    news = [entry for entry in late if entry in untold and entry not in excused]
    if news and not any(entry.lateness is Lateness.TOLD for entry in late):
        lines = [f"{job.name}: {wording.counted(news, 'late')}", f"It {why_pending(needs, ledger, news[0])}"]
        lines += [f"Waiting for it: {waiting}"] if (waiting := dependants(session.db, record)) else []
        slot_name = wording.name_of(news[0], job.schedule.timezone)
        advice = f"To see more: duebook why {job.name} {slot_name}{notices.where(session)}"
        notices.about(session, job, "is late", lines, advice=advice)
    return [entry for entry in untold if entry not in news]
