"""One slot with its runs and needs, or the slots of one day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from ..book.finding import When, find, sharing
from ..book.lateness import dependants, why_pending
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..errors import UsageError
from ..run import Run
from ..session import Session
from ..slot import Entry, Outcome
from ..store import history, slots, summaries
from ..store.jobs import JobRecord
from .shown_slot import NOT_OWED, ShownSlot, show_slot


@dataclass(frozen=True)
class SlotDetail:
    runs: Sequence[Run]  # Newest first.
    needs: Sequence[ShownSlot]  # Those that are not settled.
    pending: str | None  # Where it needs nothing and has not started: why, in words that follow "it".
    dependants: str | None
    shares_with: Sequence[date]  # Of the unsettled slots that a calendar moved onto the same instant.


def slots_for(session: Session, record: JobRecord, when: When) -> list[ShownSlot]:
    """Each by itself, by time."""
    if record.job is None:
        raise UsageError(f"{record.name} is INVALID: {record.fault}")
    ledger = Ledger(session.db, record, record.job, session.clock.now())
    if record.is_removed and not isinstance(when, datetime):  # Its schedule owes nothing more.
        found = slots.on_dates(session.db, record.key, when, when)
    else:
        found = find(ledger, when, when)
    shown = [_shown(ledger, single) for entry in found for single in entry.singles()]
    # After an edit, today's schedule may have a slot of its own on the instant of one that was owed.
    owed = {each.entry.at for each in shown if each.status != NOT_OWED}
    return [each for each in shown if each.status != NOT_OWED or each.entry.at not in owed]


def detail_of(session: Session, record: JobRecord, entry: Entry) -> SlotDetail:
    assert record.job
    db, now = session.db, session.clock.now()
    run_ids = {*summaries.run_ids_at(db, record.key, entry.at), *filter(None, [entry.run_id])}
    runs = sorted(history.runs_by_id(db, list(run_ids)).values(), key=lambda run: -run.run_id)
    ledger, others = Ledger(db, record, record.job, now), Needs.stored_in(db, now)
    try:
        needs = [] if entry.outcome.is_settled else list(others.unsettled(ledger, entry, True))
    except ValueError as error:
        raise UsageError(f"{record.name} cannot be shown, since {error}") from None
    is_unclaimed = entry.outcome in (Outcome.DUE, Outcome.WAITING) and not needs and not entry.awaits_conditions
    pending = why_pending(others, ledger, entry) if is_unclaimed else None
    together = sharing(ledger, entry) if ledger.timetable.moves else []
    shares_with = [each.day for each in together if each.id != entry.id and not each.outcome.is_settled]
    return SlotDetail(runs, [_shown(*need) for need in needs], pending, dependants(db, record), shares_with)


def _shown(ledger: Ledger, entry: Entry) -> ShownSlot:
    return show_slot(ledger.record, entry, ledger.now)
