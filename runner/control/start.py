"""Runs a job because someone asks for it by name: as an extra run, or for one of its slots."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from .. import keeper
from ..actions.values import check_given
from ..book import by_hand, wording
from ..book.finding import When
from ..book.lateness import open_slots
from ..book.model import Book, Member
from ..engine.claim import runnable_job
from ..engine.queue import Queue
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request
from ..errors import BlockedError
from ..report.lookup import find_job
from ..run import Run, Trigger
from ..session import Session

Echo = Callable[[str], None] | None


def start(
    runner: Runner,
    name: str,
    when: When | None,
    params: Mapping[str, object],
    echo: Echo = None,
    is_extra: bool = False,
) -> Run:
    """`is_extra` runs it although it has a slot that waits."""
    session = runner.session
    record = find_job(session, name)
    job = runnable_job(record, session.installation.host)  # Refuses before anything is written.
    given = check_given(job, params)
    runner.recover()
    run = run_one(
        runner, Extra(record.key, given, is_extra) if when is None else ForSlot(record.key, when, given), echo
    )
    if when and given:
        session.warn(f"this run has settled nothing, since with --param it may have done only a part of {when}")
    elif when is None and (left := open_slots(member := keeper.view_of(session, record)[1])):
        advice = wording.how_to_settle(member, left)
        session.warn(
            f"this was an extra run, so {job.name} still has {wording.counted(member, left, 'open')}; {advice}. "
            "If this run has done that work, settle it with `duebook done`"
        )
    return run


def run_one(runner: Runner, request: Request, echo: Echo) -> Run:
    before = len(runner.runs)
    runner.dispatch(Queue([request]), echo=echo)
    if len(runner.runs) == before:
        raise BlockedError("the job was not started: it was stopped first, has been deleted, or is being edited")
    return runner.runs[-1]


@dataclass(frozen=True)
class Extra:
    key: str
    params: Mapping[str, str] = field(hash=False)
    even_if_waiting: bool = False
    trigger: ClassVar[Trigger] = "manual"

    def decide(self, session: Session, book: Book, member: Member) -> Decision:
        return Decision(by_hand.extra_turn(book, member, self.even_if_waiting), params=self.params)


@dataclass(frozen=True)
class ForSlot:
    key: str
    when: When
    params: Mapping[str, str] = field(hash=False)
    trigger: ClassVar[Trigger] = "manual"

    def decide(self, session: Session, book: Book, member: Member) -> Decision:
        keeper.load_range(session, book, member, self.when, self.when)
        return Decision(by_hand.turn_for_slot(book, member, self.when, bool(self.params)), params=self.params)
