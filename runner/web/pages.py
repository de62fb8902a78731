"""The pages. They only read."""

import itertools
from collections.abc import Sequence

from flask import Blueprint, Response, render_template, request

from .. import statuses
from ..book.lateness import deadline_of
from ..clock import parse_date, parse_typed
from ..errors import ConfigError, UsageError
from ..model import Job
from ..report import history, job_detail, progress, sign_offs, slot_detail, timeline
from ..report.board import Standing, next_start, standings
from ..report.job_status import JobView, file_zone, job_statuses
from ..report.lookup import find_exact, find_run
from ..report.previews import due_now
from ..report.upcoming import slots_after
from ..run import Run
from ..session import Session
from ..text import printable
from . import choices, current, previews
from .chart import RUNS_CHARTED, duration_chart
from .listing import GRID_JOBS_A_PAGE, MEMBER_COST, choose
from .overview import in_brief, to_do_list, verdict_on

blueprint = Blueprint("pages", __name__)

_JOBS_A_PAGE, _RUNS_A_PAGE = 100, 50
_MOST_FOLDED_IN_TIMELINE = 50
_STRIP_LENGTH = 12
_CHANGES_SHOWN, _SLOTS_SHOWN, _MOST_NAMED = 30, 8, 6


@blueprint.get("/")
def overview() -> str:
    if current.session_if_synced() is None:
        return due()
    session = current.session()
    every_job, now = current_standings(session, job_statuses(session)), session.clock.now()
    page, verdict = choose(every_job, _JOBS_A_PAGE), verdict_on(session, every_job)
    alone = [line.job for line in page.lines if not line.group]
    return render_template(
        "overview.html",
        page=page,
        verdict=verdict,
        to_do=to_do_list(session, [each.job for each in every_job]),
        is_running_due=_is_running_due(),
        most_named=_MOST_NAMED,
        next_start=lambda jobs: min(filter(None, (next_start(job, now) for job in jobs)), default=None),
        strips={job.key: history.recent_results(session, job.key, _STRIP_LENGTH) for job in alone},
        pauses={job.key: job_detail.current_pause(session, job) for job in (*alone, *verdict.paused[:_MOST_NAMED])},
    )


@blueprint.get("/due")
def due() -> str:
    session = current.session_if_synced()
    try:
        found = due_now(current.installation(), session, previews.MOST_DUE_JOBS)
    except ConfigError as error:
        return render_template("message.html", heading="The jobs file is missing or broken", text=str(error))
    return render_template(
        "due.html",
        due=found,
        offer=(offer := previews.of_due(found)),
        buttons=choices.for_due(offer),
        is_synced=session is not None,
    )


@blueprint.get("/timeline")
def timeline_page() -> str:
    if (session := current.session_if_synced()) is None:
        return due()
    page = choose(
        current_standings(session, job_statuses(session)), GRID_JOBS_A_PAGE, MEMBER_COST, _MOST_FOLDED_IN_TIMELINE
    )
    hours = timeline.hours(session)
    rows = [(line, timeline.row_of(session, line.jobs, hours)) for line in page.lines]
    return render_template("timeline.html", page=page, hours=hours, rows=rows, zone=file_zone(session))


@blueprint.get("/slot")
def slot() -> str:
    session = current.session()
    record, when = find_exact(session, request.args.get("name", "")), parse_typed(request.args.get("when", ""), "when")
    book, member, found = slot_detail.slots_for(session, record, when)
    if len({each.own.at for each in found}) != 1:  # Slots that a calendar moved onto one instant are as one.
        may_act = current.visitor().may_act_on(member.name, member.job) and not member.is_sign_off
        chosen = choices.picks_of_a_day(member, found) if may_act else []
        buttons = [choices.for_many(session, chosen, way) for way in choices.WAYS if chosen]
        return render_template("slots.html", name=record.name, when=when, slots=found, buttons=buttons)
    shown = found[-1]
    return render_template(
        "slot.html",
        slot=shown,
        job=member.job,
        deadline=deadline_of(member, shown.own),
        detail=slot_detail.detail_of(session, book, member, shown.own),
        work=sign_offs.work_behind(session, member, shown.own),
        buttons=choices.for_slot(session, member, shown),
    )


@blueprint.get("/job")
def job() -> str:
    """The name is in the query, since `.` and `..` are valid names and not valid parts of a path."""
    session = current.session()
    record = find_exact(session, request.args.get("name", ""))
    if not (found := current_standings(session, job_statuses(session, record.key))):
        return render_template("message.html", heading=record.name, text="Its row has been deleted.")
    status = found[0].job
    try:
        past, wrong_filter = _filtered_runs(session, record.name), None
    except UsageError as error:
        past, wrong_filter = [], str(error)
    is_scheduled = record.is_runnable and record.wish.is_on
    coming = slots_after(status.member, session.clock.now()) if status.member and is_scheduled else ()
    return render_template(
        "job.html",
        job=status,
        labels=found[0].labels,
        findings=[in_brief(finding, status) for finding in found[0].findings],
        pause=job_detail.current_pause(session, status),
        open_slots=[
            slot_detail.show_slot(status.member, own, session.clock.now())
            for own in status.still_open[:_MOST_NAMED]
            if status.member
        ],
        buttons=choices.for_job(session, status),
        wrong_filter=wrong_filter,
        run_statuses=statuses.GROUPS,
        chain=job_detail.chain_of(session, status),
        actions=job_detail.actions_of(session, status.key),
        runs=past[:_RUNS_A_PAGE],
        has_older=len(past) > _RUNS_A_PAGE,
        chart=duration_chart(history.latest_runs(session, status.key, RUNS_CHARTED)),
        changes=job_detail.changes_of(session, status.key, _CHANGES_SHOWN),
        slots=list(itertools.islice(coming, _SLOTS_SHOWN)),
    )


@blueprint.get("/runs/<int:run_id>")
def run(run_id: int) -> str:
    session = current.session()
    record = find_run(session, str(run_id))
    stored = progress.job_of(session, record)
    return render_template(
        "run.html",
        record=record,
        run=record.run,
        name=stored.name if stored else None,
        steps=progress.steps_of(session, record),
        later=progress.later_runs(session, record),
        lost_runner=progress.lost_runner(session, record),
        buttons=choices.for_run(session, record.run, stored.name, stored.job) if stored else [],
    )


@blueprint.get("/runs/<int:run_id>/output/<int:order>/<int:attempt>")
def output(run_id: int, order: int, attempt: int) -> Response | str:
    session = current.session()
    text = progress.whole_output(session, find_run(session, str(run_id)).run_id, order, attempt)
    if "plain" in request.args:
        return Response(printable(text), mimetype="text/plain")
    return render_template("output.html", run_id=run_id, text=text)


def _filtered_runs(session: Session, name: str) -> list[Run]:
    """One more than a page, to tell whether there are older ones."""
    before, wanted = request.args.get("before", 0, type=int), statuses.GROUPS.get(request.args.get("status", ""), ())
    first, last = (parse_date(request.args.get(side) or None, side, side == "to") for side in ("from", "to"))
    if first and last and last < first:
        return []
    return history.find_runs(
        session, name, _RUNS_A_PAGE + 1, wanted, first, last, before if 0 < before < 2**63 else None
    )


def _is_running_due() -> bool:
    return current.site().forms.is_running_due(within=Job.grace)


def current_standings(session: Session, jobs: Sequence[JobView]) -> list[Standing]:
    return standings(session, jobs, _is_running_due())
