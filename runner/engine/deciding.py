"""The first half of a claim: whether the job may start, and for which slots."""

from datetime import timedelta

from ..alerts import notices
from ..book import wording
from ..book.lateness import why_pending
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..book.turn import Held, Turn, why_held
from ..book.waiting import await_conditions, sort_out
from ..errors import BlockedError, UsageError
from ..folders import run_folder
from ..frozen import replace
from ..session import Session
from ..slot import Outcome
from ..store import holds, runs
from ..store.jobs import LockedJob
from .conditions import LONGEST_TRY, Answer, Question
from .told import told_about
from .triggers import Decision, Request

# If a runner dies while it tries a job's conditions, the others leave them alone for this long.
_ASKING_LEASE = timedelta(seconds=LONGEST_TRY + 20)

Verdict = Decision | Held | Question | None


def decide(session: Session, request: Request, locked: LockedJob, ledger: Ledger, answer: Answer | None) -> Verdict:
    """`answer` is to the Question that the last try of this request gave."""
    job, db = ledger.job, session.db
    holder = runs.holding_lock(db, job.lock) if job.lock else None
    held = why_held(locked.running_id, holder)
    if request.trigger != "schedule":
        return held or _by_hand(session, request, ledger, answer)
    is_elsewhere = not job.allows_host(session.installation.host)
    if answer:
        ledger.record = replace(ledger.record, asking_until=None)
    if not (ledger.is_frequent and (held or is_elsewhere)):  # That would make an entry at each start.
        ledger.enter_due()
    sort_out(ledger, Needs.stored_in(db, ledger.now))
    if not held and not is_elsewhere:
        verdict = _by_schedule(session, request, ledger, answer)
    elif (record := ledger.summed_up()).next_run_time is None or record.next_run_time > ledger.now:
        return None  # Its slots wait, so nothing is held.
    else:
        verdict = None if is_elsewhere else held
        if is_elsewhere and not locked.running_id and not ledger.having(Outcome.WAITING):
            notices.held_up(session, record, f"it runs only on {', '.join(job.hosts)}, where no runner has taken it")
        elif held and held.lock and holder:
            notices.held_up(session, record, held.reason, holder.claimed_at)
    if isinstance(verdict, Held) and verdict.by_run:
        holds.note(
            db, request.key, verdict.by_run, verdict.reason, locked.record.next_run_time or ledger.now, ledger.now
        )
    return verdict


def _by_schedule(session: Session, request: Request, ledger: Ledger, answer: Answer | None) -> Verdict:
    verdict = request.decide(session, ledger)
    if not isinstance(verdict, Decision) or not _has_conditions(ledger, turn := verdict.turn):
        return verdict
    if answer and answer.at == turn.at:
        if answer.why_not is None:
            return verdict
        await_conditions(ledger, turn, answer.why_not)
        is_still_waiting = any(entry.at == turn.at for entry in ledger.having(Outcome.WAITING))
        return None if is_still_waiting else _by_schedule(session, request, ledger, None)
    await_conditions(ledger, turn, None)
    if (ledger.record.asking_until or session.clock.real()) > (real := session.clock.real()):
        return None
    ledger.record = replace(ledger.record, asking_until=real + _ASKING_LEASE)
    return _question(session, ledger, verdict)


def _by_hand(session: Session, request: Request, ledger: Ledger, answer: Answer | None) -> Verdict:
    verdict = request.decide(session, ledger)
    if not isinstance(verdict, Decision) or not (turn := verdict.turn).entries:
        return verdict
    needs, entry = Needs.stored_in(session.db, ledger.now), turn.entries[-1]
    refusal = f"{ledger.job.name} was not started for {wording.describe(entry, ledger.job.schedule.timezone)}"
    if unsettled := list(needs.unsettled(ledger, entry, even_if_coming=True)):
        names = "; ".join(wording.of_jobs((need.ledger.job.name, need.entry) for need in unsettled))
        cause = why_pending(needs, *unsettled[-1])
        raise UsageError(f"{refusal}, since it needs {names}. {unsettled[-1].ledger.job.name} {cause}")
    if not _has_conditions(ledger, turn):
        return verdict
    if answer is None or answer.at != turn.at:
        return _question(session, ledger, verdict)
    if answer.why_not:
        raise BlockedError(f"{refusal}, since {answer.why_not}")
    return verdict


def _has_conditions(ledger: Ledger, turn: Turn) -> bool:
    return bool(ledger.job.wait_for and turn.entries and not turn.is_too_late)


def _question(session: Session, ledger: Ledger, decision: Decision) -> Question:
    turn = decision.turn
    return Question(ledger.job, turn.at, told_about(ledger, turn), decision.params, run_folder(session.installation))
