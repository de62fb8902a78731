"""Runs past slots, oldest first: those that are not settled, or for a redo those that have been done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from .. import keeper
from ..book import by_hand, decisions, lateness, needs
from ..book.finding import When
from ..book.model import Book, JobSlot, Member
from ..causes import Held
from ..clock import monotonic
from ..engine.claim import Claim, runnable_job
from ..engine.queue import Queue
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request, Scheduled
from ..errors import DuebookError, UsageError
from ..report.lookup import find_exact
from ..run import Trigger
from ..session import Session
from ..slot import OPEN, PENDING, Outcome, SlotId
from ..store import holds
from ..store.jobs import JobRecord
from ..text import one_line
from .decide import Answer, Wish, decide, signed_by
from .retry import Retry

_WAIT_WHILE_HELD = 0.5
Refused = Callable[[DuebookError], None]


def offered_slots(session: Session, record: JobRecord, first: When, last: When) -> tuple[Member, list[JobSlot]]:
    runnable_job(record, session.installation.host)
    book, member = keeper.view_of(session, record)
    keeper.load_range(session, book, member, first, last)
    offered, warnings = by_hand.to_backfill(book, member, first, last)
    for warning in warnings:
        session.warn(warning)
    return member, offered


def all_open_slots(session: Session, first: When, last: When) -> list[tuple[Member, JobSlot]]:
    """Those that this host can run, by time, but each after all that it needs."""
    book, found = keeper.view(session), []
    for member in book.members.values():
        if lateness.open_slots(member) and member.job.actions and member.job.allows_host(session.installation.host):
            keeper.load_range(session, book, member, first, last)
            offered, warnings = by_hand.to_backfill_with_all(book, member, first, last)
            found += [(member, own) for own in offered]
            for warning in warnings:
                session.warn(warning)
    times: dict[tuple[Member, SlotId], datetime] = {}
    for member in book.in_order():
        for own in member.having(*OPEN, *PENDING):
            needed = (times.get((other, theirs.id), own.at) for other, theirs in needs.unsettled(member, own))
            times[member, own.id] = max([own.at, *needed])
    return sorted(found, key=lambda pair: (times.get((pair[0], pair[1].id), pair[1].at), pair[0].rank, pair[0].name))


@dataclass(frozen=True)
class Backfill:
    key: str
    slot: JobSlot
    goes_on: bool = False  # Where it has failed, from the action that did.
    trigger: ClassVar[Trigger] = "backfill"

    def decide(self, session: Session, book: Book, member: Member) -> Decision | None:
        if self.slot.id not in member.slots or self.slot.id.is_frequent or member.job.schedule.calendar:
            keeper.load_range(session, book, member, self.slot.day, self.slot.day)
        if (turn := by_hand.backfill_turn(book, member, self.slot)) is None:
            return None
        if self.goes_on and turn.own and turn.own.outcome is Outcome.FAILED and turn.own.run_id:
            return Retry(self.key, turn.own.run_id, None).decide(session, book, member)
        return Decision(turn)


@dataclass(frozen=True)
class Redo:
    key: str
    slot: JobSlot
    by: str
    reason: str
    with_downstream: bool
    trigger: ClassVar[Trigger] = "redo"

    def decide(self, session: Session, book: Book, member: Member) -> Decision:
        keeper.load_range(session, book, member, self.slot.day, self.slot.day)
        own = member.slots.get(self.slot.id)
        if own is None or own.run_id != self.slot.run_id or not own.had_ok:
            raise UsageError(
                f"{member.name} of {self.slot.day} was not redone, since someone else has just dealt with it"
            )
        return Decision(decisions.redo_turn(book, member, own, self.by, self.reason, self.with_downstream))


def redo(runner: Runner, wish: Wish, listed: Answer) -> tuple[Answer | None, list[Redo]]:
    """Asks for the sign-offs that the listed slots need, and returns the runs that need none."""
    session, reason = runner.session, one_line(wish.reason or "").strip()
    at_once = {member: slots for member, slots in listed.changed.items() if not decisions.is_asked_first(member)}
    for member in at_once:
        runnable_job(find_exact(session, member.name), session.installation.host)
    asked = decide(session, wish) if len(at_once) < len(listed.changed) else None
    by = signed_by(session, wish.as_name)
    requests = [
        Redo(each.key, own, by, reason, wish.with_downstream) for each, slots in at_once.items() for own in slots
    ]
    return asked, sorted(requests, key=lambda each: each.slot.at)


def run_in_order(
    runner: Runner, requests: Sequence[Request], on_refused: Refused, runs_what_follows: bool = False
) -> bool:
    """Returns whether it got through them all. It goes on after one that is refused."""
    before = len(runner.runs)
    runner.recover()
    runner.dispatch(queue := _InOrder(runner, requests, on_refused, runs_what_follows))
    asked_for = [run for run in runner.runs[before:] if run.trigger != "schedule" or runs_what_follows]
    return not runner.stopped_by and not queue.has_refused and all(run.ended_well for run in asked_for)


class _InOrder(Queue):
    """Waits for its turn, and gives way to the schedule. A failure stops it, unless it stands in for the schedule."""

    def __init__(
        self, runner: Runner, requests: Sequence[Request], on_refused: Refused, runs_what_follows: bool
    ) -> None:
        super().__init__(requests)
        self._on_refused = on_refused
        self._runner = runner
        self.runs_what_follows = runs_what_follows
        self._told: str | None = None
        self.has_refused = False

    def on_due(self, keys: Sequence[str]) -> None:
        if self.runs_what_follows:
            self.requests.extendleft(map(Scheduled, reversed(keys)))

    def on_held(self, request: Request, held: Held) -> None:
        if request.trigger == "schedule":
            return
        if held.reason != self._told:
            self._told = held.reason
            self._runner.session.warn(f"waiting: {held.reason}")
        self.requests.appendleft(request)
        self.not_before = monotonic() + _WAIT_WHILE_HELD
        self._runner.recover()

    def on_refused(self, error: DuebookError) -> None:
        self._on_refused(error)
        self.has_refused = True

    def on_ended(self, claim: Claim, ended_well: bool) -> None:
        if claim.request.trigger != "schedule" and not ended_well and not self.runs_what_follows:
            self.requests.clear()
        elif claim.request.trigger == "schedule" and claim.due_again:
            self.on_due([claim.request.key])

    def before_claims(self, ended: Sequence[Claim]) -> None:
        """A scheduled runner would never find a gap between these runs, so what it had to leave is run here."""
        for claim in ended:
            self.requests.extendleft(map(Scheduled, holds.keys_held_by(self._runner.session.db, claim.run_id)))
