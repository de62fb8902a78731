"""Every job with all that is true of it at once: a job can be running, paused and failed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from .. import statuses
from ..clock import TICK
from ..session import Session
from ..store import runs, starts
from .check import Finding, job_problems
from .job_status import JobView
from .progress import lost_runner
from .upcoming import slots_after

WAITING = "WAITING"
OF_THE_JOB = (statuses.PAUSED, "DISABLED", statuses.REMOVED, statuses.INVALID)  # Labels that are about no slot.
_LABELS = {"self_paused": statuses.PAUSED}  # Any other finding is labelled with its kind.
_RANKS = {"failed": -2, "open": 0, "overdue": 2}  # An outage makes many of the last two.


@dataclass(frozen=True)
class Standing:
    job: JobView
    findings: Sequence[Finding]
    labels: Sequence[str]  # ACTIVE only where nothing else is to be said.

    @property
    def rank(self) -> int:
        """What an operator came for is first."""
        if self.findings:
            return min(map(rank_of, self.findings))
        if statuses.RUNNING in self.labels or self.job.is_paused:
            return 1
        return {statuses.ACTIVE: 4, statuses.REMOVED: 5}.get(self.labels[0], 3)


def rank_of(finding: Finding) -> int:
    return _RANKS.get(finding.kind, -1)


def standings(session: Session, jobs: Sequence[JobView], is_running_due: bool = False) -> list[Standing]:
    """While due jobs are being run at someone's request, those not reached yet are not overdue."""
    by_job = defaultdict(list)
    for finding in job_problems(session, jobs):
        if not (is_running_due and finding.kind == "overdue"):
            by_job[finding.job].append(finding)
    names = {job.key: job.name for job in jobs}
    for record in runs.running(session.db):
        if record.job_key in names and (text := lost_runner(session, record)):
            by_job[names[record.job_key]].append(Finding(names[record.job_key], "stuck", text))
    return [Standing(job, by_job[job.name], _labels(job, by_job[job.name])) for job in jobs]


def scheduled_from(job: JobView, now: datetime) -> datetime | None:
    """From when the schedule starts it. None if that takes someone's doing."""
    if not (job.record.is_runnable and job.record.wish.is_on):
        return None
    if job.status == statuses.ACTIVE:
        return None if job.reason else now
    return job.paused_until and max(job.paused_until, now)


def next_start(job: JobView, now: datetime) -> datetime | None:
    """Of a job whose pause ends by itself, from then on."""
    if (since := scheduled_from(job, now)) is None or job.member is None:
        return None
    return job.next_run_time if job.status == statuses.ACTIVE else next(slots_after(job.member, since - TICK), None)


def last_tick(session: Session) -> datetime | None:
    """When a timer last started a runner. A person's start says nothing about the next."""
    last = starts.latest(session.db)
    return last.ticks[-1] if last and last.ticks else None


def _labels(job: JobView, findings: Sequence[Finding]) -> list[str]:
    labels = [
        job.state,
        job.status,
        *(["DISABLED"] if not job.record.wish.is_on and job.status != statuses.REMOVED else []),
        *(_LABELS.get(finding.kind, finding.kind.upper().replace("_", " ")) for finding in findings),
        *([WAITING] if job.waiting_slots else []),
    ]
    return [label for label in dict.fromkeys(labels) if label != statuses.ACTIVE] or [statuses.ACTIVE]
