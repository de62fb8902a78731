"""Says beforehand what a request would start, and then starts exactly that or nothing."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from ..book import wording
from ..book.lateness import dependants
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..book.outcomes import is_cumulative
from ..book.turn import Held, Turn, business_date, own_entry, switched_off
from ..engine.claim import runnable_job
from ..engine.runner import Runner
from ..engine.triggers import Decision, Request
from ..errors import RetryError, UsageError
from ..report.forecast import obstacle_among
from ..run import Run, Trigger
from ..session import Session
from ..slot import Entry
from ..store import jobs, public, runs, summaries
from .start import run_one


@dataclass(frozen=True)
class Offer:
    day: date  # The business date that the actions are told.
    entry: Entry | None  # None for an extra run.
    actions: Sequence[str]
    params: Mapping[str, str]  # Those that a retry takes over.
    releases: str | None
    covers: bool  # If it ends well, it settles the job's earlier slots.
    seal: str  # It changes with anything that would make this another piece of work.


@dataclass(frozen=True)
class Refusal:
    reason: str
    needs_a_first_action: bool = False


def offer(session: Session, request: Request) -> Offer | Refusal:
    """It asks what the claim will ask, and writes nothing."""
    db, now = session.db, session.clock.now()
    if (record := jobs.get(db, request.key)) is None:
        return Refusal("its job has been deleted")
    try:
        job = runnable_job(record, session.installation.host)
        if obstacle := obstacle_among(runs.running(db), record.key, job):
            return Refusal(obstacle)
        decision = request.decide(session, ledger := Ledger(db, record, job, now))
        assert isinstance(decision, Decision)
        turn = decision.turn
        needs = list(Needs.stored_in(db, now).unsettled(ledger, turn.entries[-1], True)) if turn.entries else []
    except RetryError as error:
        return Refusal(error.cause, needs_a_first_action=True)
    except (UsageError, ValueError) as error:
        return Refusal(str(error))
    if needs:
        return Refusal(f"it needs {'; '.join(wording.of_jobs((need.ledger.job.name, need.entry) for need in needs))}")
    off = _switched_off(session, ledger)
    orders = sorted({*decision.run_again, *range(decision.first_action, len(job.actions))} - set(off))
    actions = [job.labels[order] for order in orders]
    releases = dependants(db, record) if turn.entries else None
    day, entry = business_date(ledger, turn), own_entry(ledger, turn)
    return Offer(day, entry, actions, decision.params, releases, is_cumulative(job), _seal(session, ledger, turn))


def start_as_offered(runner: Runner, request: Request, seal: str) -> Run:
    runner.recover()
    return run_one(runner, _AsOffered(request, seal), None)


@dataclass(frozen=True)
class _AsOffered:
    """The seal is compared inside the claim, so that two people cannot both act on what they saw."""

    request: Request
    seal: str

    @property
    def key(self) -> str:
        return self.request.key

    @property
    def trigger(self) -> Trigger:
        return self.request.trigger

    def decide(self, session: Session, ledger: Ledger) -> Decision | Held | None:
        decision = self.request.decide(session, ledger)
        if isinstance(decision, Decision) and _seal(session, ledger, decision.turn) != self.seal:
            raise UsageError("the job or its slot has changed since the page showed it, so look again")
        return decision


def _switched_off(session: Session, ledger: Ledger) -> list[int]:
    disabled = public.disabled_action_keys(session.db, ledger.record.key)
    return switched_off(ledger.job, ledger.record.action_keys, disabled)


def _seal(session: Session, ledger: Ledger, turn: Turn) -> str:
    slots = [(entry.id, entry.outcome.is_settled and entry.outcome) for entry in turn.entries]
    runs = summaries.run_ids_at(session.db, ledger.record.key, turn.at)
    return seal_of(ledger.job.labels, _switched_off(session, ledger), business_date(ledger, turn), slots, runs)


def seal_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]
