"""What needs someone's attention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from .. import statuses
from ..book import wording
from ..book.stuck import why_stuck
from ..clock import show
from ..config.sources import fingerprint_on_disk
from ..errors import ConfigError
from ..session import Session
from ..store import files, runs
from ..store.runs import RunRecord
from ..text import count, show_duration
from .job_status import JobStatus


@dataclass(frozen=True)
class Finding:
    job: str | None
    kind: str
    message: str


def find_problems(session: Session, jobs: Sequence[JobStatus]) -> list[Finding]:
    return [*_about_file(session), *job_problems(session, jobs)]


def job_problems(session: Session, jobs: Sequence[JobStatus]) -> list[Finding]:
    running = {each.job_key: each for each in runs.running(session.db)}
    now = session.clock.now()
    return [Finding(job.name, *found) for job in jobs for found in _about_job(job, running.get(job.key), now)]


def _about_file(session: Session) -> Iterator[Finding]:
    installation = session.installation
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
        if job.next_run_time and (late := (now - job.next_run_time).total_seconds()) > job.definition.grace:
            yield "overdue", f"overdue by {show_duration(late)}: it was due at {show(job.next_run_time, job.timezone)}"
        if job.next_run_time is None and schedule.calendar and not schedule.end:
            yield "no_next_run", "it has no next run: every slot falls on a closed day, or its holiday data has run out"


def _failure(job: JobStatus) -> str | None:
    last, failures = job.last_run, job.failures_in_a_row
    if failures and last and last.failed:
        streak = f" ({failures} in a row)" if failures > 1 else ""
        return f"run {last.run_id} failed{streak}: {last.status}, {last.message}"
    return f"no success since it failed ({count(failures, 'failure')} in a row)" if failures else None
