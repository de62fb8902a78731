"""What needs someone's attention."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from .. import statuses
from ..book import wording
from ..book.lateness import dependants, is_excused, late_entries, why_pending
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..book.stuck import why_stuck
from ..book.turn import is_catching_up, is_overdue
from ..clock import show
from ..config.sources import fingerprint_on_disk
from ..errors import ConfigError
from ..session import Session
from ..slot import Outcome
from ..store import files, messages, runs, slots, starts
from ..store.runs import RunRecord
from ..text import count, show_duration
from .job_status import JobStatus

_TICKS_NEEDED = 3
_LONG_PAUSE = timedelta(weeks=1)
_SHORTEST_SILENCE = timedelta(minutes=10)


@dataclass(frozen=True)
class Finding:
    job: str | None
    kind: str
    message: str


def find_problems(session: Session, jobs: Sequence[JobStatus]) -> list[Finding]:
    return with_general_problems(session, job_problems(session, jobs))


def with_general_problems(session: Session, of_jobs: Sequence[Finding]) -> list[Finding]:
    """With no runner every job is overdue, so that one finding stands for those."""
    no_runner = list(_about_runners(session))
    of_jobs = [finding for finding in of_jobs if not (no_runner and finding.kind == "overdue")]
    return [*no_runner, *_about_file(session), *_about_messages(session), *of_jobs]


def long_pauses(session: Session, jobs: Sequence[JobStatus]) -> list[Finding]:
    """They may have been forgotten. But someone meant them, so they are no problem."""
    return [
        Finding(
            job.name,
            "long_pause",
            f"its pause{f' ({job.reason})' if job.reason else ''} has held back the slot of "
            f"{show(job.next_run_time, job.timezone)} for {show_duration(held.total_seconds(), 1)}",
        )
        for job in jobs
        if job.status == statuses.PAUSED and job.next_run_time and job.record.is_runnable and not job.is_self_paused
        if (held := session.clock.now() - job.next_run_time) > _LONG_PAUSE
    ]


def job_problems(session: Session, jobs: Sequence[JobStatus]) -> list[Finding]:
    db, now = session.db, session.clock.now()
    running = {each.job_key: each for each in runs.running(db)}
    needs, with_late = Needs.stored_in(db, now), slots.keys_with_late_pending(db)
    found = []
    for job in jobs:
        pending = _about_pending(session, needs, job, job.key in with_late)
        found += [Finding(job.name, *each) for each in (*_about_job(job, running.get(job.key), now), *pending)]
    return found


def _about_pending(session: Session, needs: Needs, status: JobStatus, has_late: bool) -> Iterator[tuple[str, str]]:
    job, now, due_at = status.definition, session.clock.now(), status.next_run_time
    if job is None or status.status == statuses.REMOVED:
        return
    is_overdue_now = status.state == statuses.ACTIVE and due_at and is_catching_up(job, due_at, now)
    if (job.waits or job.deadline) and (
        is_overdue_now or has_late or (status.record.review_at or datetime.max.replace(tzinfo=UTC)) <= now
    ):
        ledger = Ledger(session.db, status.record, job, now).preview()
        if late := late_entries(ledger):
            if own := [entry for entry in late if not is_excused(needs, ledger, entry)]:
                waiting = dependants(session.db, status.record)
                text = f"{wording.counted(own, 'late')}: it {why_pending(needs, ledger, own[0])}"
                yield "late", text + (f"; waiting for it: {waiting}" if waiting else "")
            return
        due_at = next((entry.at for entry in ledger.having(Outcome.DUE) if is_overdue(job, entry, now)), None)
    if is_overdue_now and due_at:
        behind = show_duration((now - due_at).total_seconds())
        yield "overdue", f"overdue by {behind}: it was due at {show(due_at, status.timezone)}"


def _about_runners(session: Session) -> Iterator[Finding]:
    ticks = last.ticks if (last := starts.latest(session.db)) else []
    if len(ticks) < _TICKS_NEEDED:
        return
    usual = sorted(later - earlier for earlier, later in itertools.pairwise(ticks))[(len(ticks) - 2) // 2]
    if (silence := session.clock.now() - ticks[-1]) > max(_TICKS_NEEDED * usual, _SHORTEST_SILENCE):
        since, gap = show(ticks[-1], files.settings(session.db).timezone), show_duration(usual.total_seconds())
        yield Finding(
            None,
            "no_runner",
            f"nothing has started duebook for {show_duration(silence.total_seconds())}, since {since}, so no job runs; "
            f"it used to start every {gap}. Look at its cron entry, timer or task",
        )


def _about_messages(session: Session) -> Iterator[Finding]:
    if refused := messages.refused(session.db):
        last = refused[-1]
        latest = f"the latest, to {last.message.target}: {last.last_error}"
        yield Finding(None, "undelivered", f"{count(len(refused), 'notification')} not delivered; {latest}")


def _about_file(session: Session) -> Iterator[Finding]:
    installation = session.installation
    if fault := installation.dotenv_fault:
        yield Finding(None, "broken_file", f"no job runs, because of {fault}")
    seen = files.of_host(session.db, installation.host)
    if seen and seen.fingerprint == fingerprint_on_disk(installation.config, seen.includes):
        return
    from ..config.load import load  # Only a file that has changed since the last sync is parsed.

    try:
        load(installation.config)
    except ConfigError as error:
        more = f" (and {count(len(error.problems) - 1, 'more error')})" if len(error.problems) > 1 else ""
        yield Finding(None, "broken_file", f"the jobs file is broken: {error.problems[0]}{more}")


def _about_job(job: JobStatus, running: RunRecord | None, now: datetime) -> Iterator[tuple[str, str]]:
    if running and (cause := why_stuck(running, job.next_run_time, now)):
        yield "stuck", f"stuck: {cause}"
    if job.status == statuses.REMOVED:
        return
    last = job.last_run
    failed = _failure(job)
    if entries := job.open_entries:
        still_open = f"{wording.counted(entries, 'open')}: {wording.how_to_settle(job.name, entries)}"
        yield ("failed", f"{failed}; {still_open}") if failed else ("open", still_open)
    elif failed:
        yield "failed", failed
    if statuses.INVALID in (job.status, job.state):
        yield "invalid", f"INVALID: {job.reason or 'its status was set so by hand'}"
    if job.is_self_paused:
        yield "self_paused", str(job.reason or "paused itself")
    if last and last.trigger == "schedule" and last.scheduled_at and last.scheduled_at > now:
        slot = show(last.scheduled_at, job.timezone)
        yield "clock_jumped", f"its last run was for {slot}, which is after now; the clock jumped, or --now was forced"
    if job.state == statuses.ACTIVE and job.definition:
        schedule = job.definition.schedule
        if job.next_run_time is None and schedule.calendar and not schedule.end:
            yield "no_next_run", "it has no next run: every slot falls on a closed day, or its holiday data has run out"


def _failure(job: JobStatus) -> str | None:
    last, failures = job.last_run, job.failures_in_a_row
    if failures and last and last.failed:
        streak = f" ({failures} in a row)" if failures > 1 else ""
        return f"run {last.run_id} failed{streak}: {last.status}, {last.message}"
    return f"no success since it failed ({count(failures, 'failure')} in a row)" if failures else None
