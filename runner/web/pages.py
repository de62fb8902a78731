"""The pages. They only read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from flask import Blueprint, render_template, request

from .. import statuses
from ..clock import zone
from ..report import history, timeline
from ..report.check import find_problems, job_problems
from ..report.job_status import JobStatus, job_statuses, last_start
from ..report.lookup import find_job, find_run
from ..report.upcoming import coming_slots
from ..session import nothing_synced
from . import current
from .chart import duration_chart

blueprint = Blueprint("pages", __name__)

_PROBLEMS = "problems"
_JOBS_A_PAGE, _TIMELINE_JOBS_A_PAGE, _RUNS_A_PAGE = 100, 50, 50
_STRIP_LENGTH = 12
_CHANGES_SHOWN, _SLOTS_SHOWN = 30, 8


@dataclass(frozen=True)
class JobPage:
    jobs: Sequence[JobStatus]
    matching: int
    number: int
    last: int
    states: dict[str, int]


@blueprint.get("/")
def overview() -> str:
    if (session := current.session_if_synced()) is None:
        text = nothing_synced(current.installation())
        return render_template("message.html", heading="No jobs yet", text=text, offers_run=True)
    every_job = job_statuses(session)
    findings = find_problems(session, every_job)
    page = _choose_jobs(every_job, {finding.job for finding in findings}, _JOBS_A_PAGE)
    strips = {job.key: history.recent_results(session, job.key, _STRIP_LENGTH) for job in page.jobs}
    total = sum(job.status != statuses.REMOVED for job in every_job)
    started = last_start(session)
    return render_template("overview.html", page=page, findings=findings, strips=strips, started=started, total=total)


@blueprint.get("/timeline")
def day() -> str:
    session = current.session()
    every_job = job_statuses(session)
    page = _choose_jobs(every_job, {each.job for each in job_problems(session, every_job)}, _TIMELINE_JOBS_A_PAGE)
    zone_name = last_start(session).timezone
    hours = timeline.hours(session, session.clock.now().astimezone(zone(zone_name)).utcoffset() or timedelta())
    rows = [(job, timeline.cells(session, job, hours)) for job in page.jobs]
    return render_template("timeline.html", page=page, hours=hours, rows=rows, zone=zone_name)


@blueprint.get("/job")
def job() -> str:
    """The name is in the query, since `.` and `..` are valid names and not valid parts of a path."""
    session = current.session()
    record = find_job(session, request.args.get("name", ""))
    found = job_statuses(session, record.key)
    if not found:
        return render_template("message.html", heading=record.name, text="Its row has been deleted.")
    [status] = found
    before = request.args.get("before", 0, type=int)
    past = history.latest_runs(session, status.key, _RUNS_A_PAGE + 1, before if 0 < before < 2**63 else None)
    shown = past[:_RUNS_A_PAGE]
    return render_template(
        "job.html",
        job=status,
        findings=job_problems(session, [status]),
        actions=history.actions_of(session, status.key),
        runs=shown,
        has_older=len(past) > _RUNS_A_PAGE,
        chart=duration_chart(shown),
        changes=history.changes_of(session, status.key, _CHANGES_SHOWN),
        slots=coming_slots(session, record, _SLOTS_SHOWN) if record.is_runnable else [],
    )


@blueprint.get("/runs/<int:run_id>")
def run(run_id: int) -> str:
    session = current.session()
    record, attempts = find_run(session, str(run_id)), history.attempts_of(session, run_id)
    return render_template("run.html", run=record.run, retry_of=record.retry_of, attempts=attempts)


def _choose_jobs(every_job: Sequence[JobStatus], troubled: set[str | None], size: int) -> JobPage:
    """Those that the filter lets through, problems first."""
    text, state = request.args.get("q", "").strip().lower(), request.args.get("state", "")
    matching = [
        job
        for job in every_job
        if text in f"{job.name}\n{job.description or ''}".lower()
        and (job.name in troubled if state == _PROBLEMS else state in ("", job.state))
    ]
    matching.sort(key=lambda job: (job.name not in troubled, job.status == statuses.REMOVED))
    last = max(1, -(-len(matching) // size))
    number = min(max(request.args.get("page", 1, type=int), 1), last)
    states = {_PROBLEMS: len(troubled - {None}), **dict(sorted(Counter(job.state for job in every_job).items()))}
    return JobPage(matching[(number - 1) * size : number * size], len(matching), number, last, states)
