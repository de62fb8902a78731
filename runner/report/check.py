"""What needs someone's attention."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from .. import statuses
from ..alerts.notices import about_the_clock
from ..book import wording
from ..book.lateness import is_excused, late_slots
from ..book.review import is_catching_up, is_overdue
from ..causes import why_stuck
from ..clock import show
from ..config.sources import fingerprint_on_disk
from ..errors import ConfigError
from ..session import Session
from ..slot import Outcome
from ..store import files, messages, runs, starts
from ..store.runs import RunRecord
from ..text import count, show_duration
from .job_status import JobView

_TICKS_NEEDED = 3
_SHORTEST_SILENCE = timedelta(minutes=10)


@dataclass(frozen=True)
class Finding:
    job: str | None
    kind: str
    message: str


def find_problems(session: Session, jobs: Sequence[JobView]) -> list[Finding]:
    return with_general_problems(session, job_problems(session, jobs))


def with_general_problems(session: Session, of_jobs: Sequence[Finding]) -> list[Finding]:
    """With no runner every job is overdue, so that one finding stands for those."""
    no_runner = list(_about_runners(session))
    of_jobs = [finding for finding in of_jobs if not (no_runner and finding.kind == "overdue")]
    return [*no_runner, *_about_the_clock(session), *_about_file(session), *_about_messages(session), *of_jobs]


def long_pauses(session: Session, jobs: Sequence[JobView]) -> list[Finding]:
    """They may have been forgotten. But someone meant them, so they are no problem."""
    return [
        Finding(job.name, "long_pause", text)
        for job in jobs
        if job.status == statuses.PAUSED and job.member and job.record.is_runnable and not job.is_self_paused
        if (text := wording.long_pause(job.member, session.clock.now()))
    ]


def one_command(jobs: Sequence[JobView]) -> list[Finding]:
    members = {job.member for job in jobs if job.member}
    found = any(job.still_open for job in jobs) and wording.how_to_settle_all(members, members, "")
    return [Finding(None, "advice", found.text)] if found else []


def job_problems(session: Session, jobs: Sequence[JobView]) -> list[Finding]:
    db, now = session.db, session.clock.now()
    running = {each.job_key: each for each in runs.running(db)}
    found = []
    for job in jobs:
        about_it = (*_about_job(job, running.get(job.key), now), *_about_pending(job, now))
        found += [Finding(job.name, *each) for each in about_it]
    return found


def _about_pending(status: JobView, now: datetime) -> Iterator[tuple[str, str]]:
    if (member := status.member) is None or status.status == statuses.REMOVED:
        return
    if late := late_slots(member, now):
        if own := [each for each in late if not is_excused(member, each, now)]:
            text = f"{wording.counted(member, own, 'late')}: it {wording.why_pending(member, own[0], now)}"
            yield (
                "late",
                text + (f"; waiting for it: {waiting}" if (waiting := wording.waiting_for(member, own)) else ""),
            )
        return
    overdue = [each.at for each in member.having(Outcome.DUE) if is_overdue(member, each, now)]
    if (set_for := member.state.set_for) and is_catching_up(member, set_for, now):
        overdue.append(set_for)
    if overdue and status.state == statuses.ACTIVE:
        behind = show_duration((now - min(overdue)).total_seconds())
        yield "overdue", f"overdue by {behind}: it was due at {show(min(overdue), status.timezone)}"


def _about_the_clock(session: Session) -> Iterator[Finding]:
    if highest := starts.clock_jumped_from(session.db, now := session.clock.now()):
        yield Finding(None, "clock_jumped", about_the_clock(session.db, highest, now))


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


def _about_job(job: JobView, running: RunRecord | None, now: datetime) -> Iterator[tuple[str, str]]:
    if running and (cause := why_stuck(running, job.next_run_time, now)):
        yield "stuck", f"stuck: {cause}"
    if job.status == statuses.REMOVED:
        return
    failed = _failure(job)
    if (slots := job.still_open) and job.member:
        still_open = f"{wording.counted(job.member, slots, 'open')}: {wording.how_to_settle(job.member, slots)}"
        yield ("failed", f"{failed}; {still_open}") if failed else ("open", still_open)
    elif failed:
        yield "failed", failed
    if statuses.INVALID in (job.status, job.state):
        yield "invalid", f"INVALID: {job.reason or 'its status was set so by hand'}"
    elif job.definition and not job.member:
        yield "invalid", "it cannot run, since the definition of a job in its chain cannot be read here"
    if job.is_self_paused:
        yield "self_paused", str(job.reason or "paused itself")
    if job.state == statuses.ACTIVE and job.definition:
        schedule = job.definition.schedule
        if job.next_run_time is None and schedule.calendar and not schedule.end:
            yield "no_next_run", "it has no next run: every slot falls on a closed day, or its holiday data has run out"


def _failure(job: JobView) -> str | None:
    last, failures = job.last_run, job.failures_in_a_row
    if failures and last and last.failed:
        streak = f" ({failures} in a row)" if failures > 1 else ""
        return f"run {last.run_id} failed{streak}: {last.status}, {last.message}"
    return f"no success since it failed ({count(failures, 'failure')} in a row)" if failures else None
