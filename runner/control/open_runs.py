"""Runs many open slots at once, each in the way that suits it: a retry, a redo or a first run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import keeper
from ..book import finding, wording
from ..book.model import Book, JobSlot, Member
from ..engine.claim import runnable_job
from ..engine.triggers import Decision
from ..errors import RetryError, UsageError
from ..report.lookup import find_job
from ..run import Trigger
from ..session import Session
from ..slot import Outcome
from .backfill import Backfill, Redo
from .decide import Pick
from .offers import Offer, fingerprint_of, play, what_follows
from .retry import Retry

MOST_RUNS = 500


@dataclass(frozen=True)
class OpenRun:
    key: str
    slot: JobSlot

    @property
    def trigger(self) -> Trigger:
        is_failed = self.slot.outcome is Outcome.FAILED and self.slot.run_id
        return "retry" if is_failed else "redo" if self.slot.had_ok else "backfill"

    def decide(self, session: Session, book: Book, member: Member) -> Decision | None:
        """None if someone has settled the slot since it was listed."""
        if self.trigger == "backfill":
            return Backfill(self.key, self.slot).decide(session, book, member)
        if (own := member.slots.get(self.slot.id)) is None or not own.outcome.is_open:
            return None
        if self.trigger == "retry":  # A new run would repeat the actions that had ended well.
            return Retry(self.key, self.slot.run_id or 0, None).decide(session, book, member)
        redo = Redo(self.key, self.slot, session.installation.user, f"it was {own.outcome}", with_downstream=False)
        return redo.decide(session, book, member)


class Plan(NamedTuple):
    runs: list[OpenRun]  # Oldest first, but each after all that it needs.
    offer: Offer


def plan(session: Session, picks: Sequence[Pick]) -> Plan:
    """Plays the runs on a book that is thrown away."""
    records = {name: find_job(session, name or "") for name in {pick.name for pick in picks}}
    book, left = keeper.view(session, list(records.values())), list[OpenRun]()
    for pick in picks:
        member = keeper.member_of(book, records[pick.name].key)
        found = finding.find(book, member, pick.first, pick.last)
        left += [OpenRun(member.key, own) for each in found if each.outcome.is_open for own in each.singles()]
    left.sort(key=lambda each: (each.slot.at, book.members[each.key].rank, book.members[each.key].name))
    left, later = left[:MOST_RUNS], len(left) - MOST_RUNS
    book.forget_changes()
    runs, done, refusals = list[OpenRun](), defaultdict[Member, list[JobSlot]](list), dict[OpenRun, str]()
    while left:  # One that was refused may only have needed a later one.
        refusals = {}
        for each in left:
            member = book.members[each.key]
            try:
                runnable_job(book.records[each.key], session.installation.host)
                if each.slot.is_in_doubt:
                    raise UsageError("it is in doubt, and only its own page runs it")
                if decision := each.decide(session, book, member):
                    play(session, book, member, decision.turn)
                    runs.append(each)
                    done[member] += decision.turn.slots
            except UsageError as error:
                refusals[each] = error.cause if isinstance(error, RetryError) else str(error)
        left = list(refusals) if len(refusals) < len(left) else []
    says = [f"{member.name} runs {wording.counted(member, slots, 'open')}." for member, slots in done.items()]
    says += what_follows(book)
    for each, cause in refusals.items():
        member = book.members[each.key]
        says.append(f"{member.name} of {wording.describe(member, each.slot)} is left out: {cause.rstrip('.')}.")
    says += [f"{later:,} more are left for another time."] if later > 0 else []
    facts = [(book.records[each.key].definition, each.slot.id, each.slot.run_id) for each in runs]
    return Plan(runs, Offer(says, fingerprint_of(says, facts)))
