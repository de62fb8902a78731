"""The slots that wait for a person, and the work that they are asked to sign."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..attempt import StoredValues
from ..book import needs
from ..book.finding import reach_of
from ..book.model import JobSlot, Member
from ..book.needs import Need
from ..run import Run
from ..session import Session
from ..slot import OPEN, UNSTARTED
from ..store import attempts, books, runs
from .slot_detail import ShownSlot, show_slot

_MOST_SHOWN = 40


class Work(NamedTuple):
    slot: ShownSlot
    run: Run | None  # None if a person decided it, or `keep` has pruned it.
    messages: Sequence[str]
    passed_on: StoredValues


class SignedWork(NamedTuple):
    shown: Sequence[Work]
    more: int


def ready_for(name: str, member: Member, now: datetime) -> list[JobSlot]:
    """Those that this person can sign off now, oldest first."""
    if member.switches.is_removed or name.casefold() not in map(str.casefold, member.job.done_by):
        return []
    return [own for own in member.having(*OPEN, *UNSTARTED) if own.at <= now and not any(needs.unsettled(member, own))]


def signed_work(session: Session, member: Member, own: JobSlot) -> list[Need]:
    """All that the slot needs, as it was last saved."""
    found = []
    for other in member.after:
        if other in member.leaders:
            stored = books.read(session.db, other.key, own.day, own.day)
            found += [Need(other, each) for each in stored if own.id.part in each.slot.parts]
        else:
            first, last = own.first_day - reach_of(other), max(own.day, other.date_of(own.at))
            stored = books.read(session.db, other.key, first, last + reach_of(other))
            found += [Need(other, each) for each in stored if needs.is_needed(member, own.slot, other, each.slot)]
    return found


def work_behind(session: Session, member: Member, own: JobSlot) -> SignedWork:
    needed = signed_work(session, member, own) if member.is_sign_off else []
    return SignedWork([_work_of(session, each) for each in needed[:_MOST_SHOWN]], len(needed[_MOST_SHOWN:]))


def _work_of(session: Session, need: Need) -> Work:
    shown, result = show_slot(*need, session.clock.now()), need.slot.last_ok or need.slot.result
    if (record := runs.get(session.db, result.run_id) if result and result.run_id else None) is None:
        return Work(shown, None, [], {})
    last_tries = {each.order: each for each in attempts.of_run(session.db, record.run_id, with_output=False)}.values()
    passed = [*(each["values"] for each in record.inherited), *(each.passed_on for each in last_tries)]
    messages = filter(None, [*(each.message for each in last_tries), record.run.message])
    values = {name: text for each in passed for name, text in each.items()}
    return Work(shown, record.run, list(dict.fromkeys(messages)), values)
