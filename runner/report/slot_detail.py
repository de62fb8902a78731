"""A slot as the web page shows it, with its runs and needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from .. import keeper
from ..book import needs, wording
from ..book.finding import When, find
from ..book.lateness import is_late
from ..book.model import Book, JobSlot, Member
from ..book.review import is_overdue
from ..clock import zone
from ..run import Run
from ..session import Session
from ..slot import NEVER_OWED, UNSTARTED, Outcome
from ..store import history, summaries
from ..store.jobs import JobRecord

OVERDUE = "OVERDUE"
PLANNED = "PLANNED"
NOT_OWED = "NOT OWED"


@dataclass(frozen=True)
class ShownSlot:
    job: str
    timezone: str
    own: JobSlot
    status: str  # Its outcome, or OVERDUE, PLANNED or NOT OWED.
    is_late: bool
    name: str

    @property
    def may_be_waived(self) -> bool:
        outcome = self.own.outcome
        return not (outcome.is_settled or outcome is Outcome.RUNNING or self.status == NOT_OWED)


def show_slot(member: Member, own: JobSlot, now: datetime) -> ShownSlot:
    if own.cause in NEVER_OWED and not own.running:
        status = NOT_OWED
    elif own.outcome is Outcome.DUE and own.at > now:
        status = PLANNED
    else:
        status = OVERDUE if is_overdue(member, own, now) else own.outcome.value
    late = bool(own.lateness) or is_late(member, own, now)
    return ShownSlot(member.name, member.job.schedule.timezone, own, status, late, slot_name(member, own))


def day_name(day: date) -> str:
    return f"{day.day} {day:%B}"


def slot_name(member: Member, own: JobSlot) -> str:
    """Its period, or 6 March, with the time where a day has several slots."""
    if not own.id.is_frequent:
        return wording.period(member, own.slot) or day_name(own.day)
    local = own.at.astimezone(zone(member.job.schedule.timezone))
    return f"{day_name(local.date())} {local:%H:%M}"


@dataclass(frozen=True)
class SlotDetail:
    runs: Sequence[Run]  # Newest first.
    needs: Sequence[ShownSlot]  # Those that are not settled.
    pending: str | None  # Why it has not started, down to the cause, in words that follow "it".
    waiting: Sequence[ShownSlot]  # Those that it holds up.
    history: Sequence[str]


def slots_for(session: Session, record: JobRecord, when: When) -> tuple[Book, Member, list[ShownSlot]]:
    """Each by itself, by time."""
    book, member = keeper.view_of(session, record)
    keeper.load_range(session, book, member, when, when)
    shown = [show_slot(member, single, book.now) for own in find(book, member, when, when) for single in own.singles()]
    # After an edit, today's schedule may have a slot of its own on the instant of one that was owed.
    owed = {each.own.at for each in shown if each.status != NOT_OWED}
    return book, member, [each for each in shown if each.status != NOT_OWED or each.own.at not in owed]


def detail_of(session: Session, book: Book, member: Member, own: JobSlot) -> SlotDetail:
    run_ids = {*summaries.run_ids_at(session.db, member.key, own.at), *filter(None, [own.run_id])}
    runs = sorted(history.runs_by_id(session.db, list(run_ids)).values(), key=lambda run: -run.run_id)
    unsettled = [] if own.outcome.is_settled else sorted(needs.unsettled(member, own), key=lambda need: need.slot.at)
    waiting = needs.waiting_for(member, [own])
    return SlotDetail(
        runs,
        [show_slot(*need, book.now) for need in unsettled],
        wording.why_pending(member, own, book.now, where=None) if own.outcome in UNSTARTED else None,
        [show_slot(other, each, book.now) for other, slots in waiting.items() for each in slots],
        wording.history(member, own),
    )
