"""Says beforehand what a request would start, and then starts exactly that or nothing."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from .. import keeper
from ..book import forecast, stale, wording
from ..book.model import Book, JobSlot, Member
from ..book.runs import Turn
from ..causes import Held
from ..engine.claim import runnable_job
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request
from ..errors import RetryError, UsageError
from ..report.previews import obstacle_among
from ..report.sign_offs import signed_work
from ..run import Run, Trigger
from ..session import Session
from ..slot import NEVER_OWED, OPEN, Outcome
from ..store import jobs, public, runs, summaries
from ..text import one_line
from .decide import Answer
from .retry import Retry
from .start import run_one

HAS_CHANGED = "the job or its slot has changed since the page showed it, so look again"


class Offer(NamedTuple):
    says: list[str]  # The same sentences stand beside the button, and in the notice after it.
    fingerprint: str  # It changes with anything that would make this another piece of work.
    own: JobSlot | None = None  # The slot that a run is told.


class Refusal(NamedTuple):
    reason: str
    needs_a_first_action: bool = False


def offer(session: Session, request: Request) -> Offer | Refusal:
    """It asks what the claim will ask, and plays the run on a book that is thrown away."""
    db = session.db
    if (record := jobs.get(db, request.key)) is None:
        return Refusal("its job has been deleted")
    try:
        job = runnable_job(record, session.installation.host)
        if obstacle := obstacle_among(runs.running(db), record.key, job):
            return Refusal(obstacle)
        book, member = keeper.view_of(session, record)
        decision = request.decide(session, book, member)
        assert isinstance(decision, Decision)
    except RetryError as error:
        return Refusal(error.cause, needs_a_first_action=True)
    except (UsageError, ValueError) as error:
        return Refusal(str(error))
    turn, off = decision.turn, job.switched_off(record.action_keys, public.disabled_action_keys(db, record.key))
    says = [_what_runs(member, request, decision, off), *_cautions(book, turn)]
    before = member.having(*OPEN, Outcome.WAITING)
    if turn.is_partial or (decision.params and not turn.slots):
        says.append("With other params it may do only a part of the work, so it settles no slot.")
    else:
        book.forget_changes()
        play(session, book, member, turn)
        covered = [own for own in before if (new := member.slots.get(own.id)) and new.outcome is Outcome.COVERED]
        says += [f"If it ends well, it makes up for {wording.dates(member, covered)}."] if covered else []
        says += [] if covered or turn.slots else ["It settles no slot."]
        says += what_follows(book)
    slots = [(own.id, own.outcome.is_settled and own.outcome) for own in turn.slots]
    earlier_runs = summaries.run_ids_at(db, member.key, turn.at)
    return Offer(says, fingerprint_of(says, record.key, record.definition, off, slots, earlier_runs), turn.own)


def play(session: Session, book: Book, member: Member, turn: Turn) -> None:
    for own in turn.slots:
        if turn.redo or stale.replaces(member, own):
            keeper.load_what_ran_on(session, book, member, own, stale.goes_downstream(own))
    forecast.play(book, member, turn)


def what_follows(book: Book) -> list[str]:
    notes = [f"{book.members[key].name}: {note}" for key, own in book.notes.items() for note in own]
    return [f"If it ends well, {each}." for each in (*notes, *wording.consequences(book))]


def _what_runs(member: Member, request: Request, decision: Decision, off: list[int]) -> str:
    job, turn, is_retry = member.job, decision.turn, isinstance(request, Retry)
    orders = sorted({*decision.run_again, *range(decision.first_action, len(job.actions))} - set(off))
    work = ", ".join(job.labels[order] for order in orders) or "no action, since all are disabled"
    if isinstance(request, Retry) and request.from_action:
        work = "the chosen action and those after it, even if they have been done"
    params = "".join(f", with {name}={one_line(value, 80)}" for name, value in decision.params.items() if is_retry)
    when = f"for {wording.describe(member, turn.own)}" if turn.own else f"as an extra run, for {turn.day}"
    return f"{job.name} runs {when}{params}: {work}."


def _cautions(book: Book, turn: Turn) -> Iterator[str]:
    if (own := turn.own) is None:
        return
    if own.outcome.is_settled:
        yield f"That slot is {own.outcome} already, by {own.by}{f' ({own.reason})' if own.reason else ''}."
    elif own.cause in NEVER_OWED:
        yield "The book does not have this slot, so its work may have been done."
    elif own.at > book.now and not turn.is_partial:
        yield "That is ahead of its time; if it ends well, the schedule does not run it again."


def of_answer(session: Session, answer: Answer) -> Offer:
    """For a person's decision. The fingerprint of a sign-off covers the results that are being signed."""
    says = [*answer.said, *(f"{each}." for each in answer.follows)]
    facts = [
        (member.key, member.job.to_json(), own.id, len(own.results), _signed(session, member, own))
        for member, slots in answer.changed.items()
        for own in slots
    ]
    return Offer(says, fingerprint_of(says, facts))


def _signed(session: Session, member: Member, own: JobSlot) -> list[object]:
    needed = signed_work(session, member, own) if member.is_sign_off else []
    return [(other.key, theirs.id, len(theirs.results)) for other, theirs in needed]


def start_as_offered(runner: Runner, request: Request, fingerprint: str, on_offer: Callable[[Offer], None]) -> Run:
    runner.recover()
    return run_one(runner, _AsOffered(request, fingerprint, on_offer), None)


@dataclass(frozen=True)
class _AsOffered:
    """The fingerprint is compared inside the claim, so that two people cannot both act on what they saw."""

    request: Request
    fingerprint: str
    on_offer: Callable[[Offer], None]

    @property
    def key(self) -> str:
        return self.request.key

    @property
    def trigger(self) -> Trigger:
        return self.request.trigger

    def decide(self, session: Session, book: Book, member: Member) -> Decision | Held | None:
        decision = self.request.decide(session, book, member)
        self.on_offer(as_shown(session, self.fingerprint, lambda: offer(session, self.request)))
        return decision


def as_shown(session: Session, fingerprint: str, work_out: Callable[[], Offer | Refusal]) -> Offer:
    """The offer as it is now. Refuses unless it is the one that was shown, or only the minute has turned since."""
    if isinstance(found := work_out(), Refusal):
        raise UsageError(found.reason)
    if found.fingerprint != fingerprint:
        clock, fixed = session.clock, session.clock.fixed
        clock.fixed = clock.now() - timedelta(minutes=1)
        try:
            earlier = work_out()
        finally:
            clock.fixed = fixed
        if isinstance(earlier, Refusal) or earlier.fingerprint != fingerprint:
            raise UsageError(HAS_CHANGED)
    return found


def fingerprint_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]
