"""The month, the page that settles many of its slots at once, and its audit."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlencode

from flask import Blueprint, Response, render_template, request, send_file

from ..book.model import count_slots
from ..clock import parse_date
from ..report import audit
from ..report.audit_files import as_csv, write_workbook
from ..report.board import Standing
from ..report.job_status import JobView, job_statuses, today
from ..report.month import Month
from ..report.slot_detail import show_slot
from ..session import Session
from . import choices, current, pages
from .filters import kept_query
from .listing import GRID_JOBS_A_PAGE, MEMBER_COST, choose, filtered

blueprint = Blueprint("month", __name__)

_MOST_SETTLED = 500


@blueprint.get("/month")
def month() -> str:
    if (session := current.session_if_synced()) is None:
        return pages.due()
    shown = _month(session)
    every_job = _standings(session, shown, job_statuses(session))
    # By name, so that a row stays where it is while its slots are being settled.
    page = choose(every_job, GRID_JOBS_A_PAGE, MEMBER_COST, is_by_name=True)
    listed = [each.job for each in filtered(every_job)]
    selectable = {job.key: slots for job in listed if _may_be_selected(job) and (slots := shown.open_slots(job))}
    return render_template(
        "month.html",
        page=page,
        month=shown,
        rows=[
            (line, shown.cells(line.jobs), {own.day for job in line.jobs for own in selectable.get(job.key, ())})
            for line in page.lines
        ],
        open_slots=sum(count_slots(shown.open_slots(job)) for job in listed),
        open_days={own.day for slots in selectable.values() for own in slots},
        ways=choices.WAYS,
        today=today(session),
        before=shown.first - timedelta(days=1),
        after=shown.last + timedelta(days=1),
    )


@blueprint.get("/settle")
def settle() -> str:
    """The open slots among those ticked: cells, rows, days, or all that the month's filter lists."""
    session = current.session()
    shown, (cells, rows, days) = _month(session), (set(request.args.getlist(key)) for key in ("cell", "row", "day"))
    selectable = [job for job in job_statuses(session) if shown.open_slots(job) and _may_be_selected(job)]
    found = []
    for job in (each.job for each in filtered(_standings(session, shown, selectable))):
        for own in shown.open_slots(job):
            assert job.member
            names, day = {job.name, job.member.job.declared_as}, own.day.isoformat()
            if "all" in request.args or day in days or names & rows or {f"{name}/{day}" for name in names} & cells:
                found.append((job.member, own))
    chosen, back = found[:_MOST_SETTLED], f"/month?{kept_query()}"
    way, buttons = request.args.get("way", "run"), []
    if chosen:
        button = choices.for_many(session, [choices.pick_of(*each) for each in chosen], way)
        buttons.append(replace(button, fields={**button.fields, "onward": back}))
    return render_template(
        "settle.html",
        slots=[show_slot(*each, session.clock.now()) for each in chosen],
        total=count_slots(own for _, own in chosen),
        more=count_slots(own for _, own in found[_MOST_SETTLED:]),
        back=request.script_root + back,
        buttons=buttons,
        selection=urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "way"]),
        other_ways={name: label for name, label in choices.WAYS.items() if name != way},
    )


@blueprint.get("/audit.<any(csv, xlsx):kind>")
def audit_file(kind: str) -> Response:
    """It goes through a file, so that a year of many jobs needs little memory."""
    session = current.session()
    span = request.args.get("of") or f"{_month(session).first:%Y-%m}"
    first, last = parse_date(span, "of"), parse_date(span, "of", is_last=True)
    assert first and last
    file = tempfile.TemporaryFile()  # noqa: SIM115, since the response closes it.
    audits = audit.by_job(session, [], first, last)
    if kind == "csv":
        file.writelines(as_csv(audit.lines_of(audits)))
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "audit.xlsx")
            write_workbook(session, path, audits, first, last)
            with open(path, "rb") as written:
                shutil.copyfileobj(written, file)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=f"duebook-audit-{span.strip()}.{kind}")


def _standings(session: Session, shown: Month, jobs: Sequence[JobView]) -> list[Standing]:
    return [shown.standing(each) for each in pages.current_standings(session, jobs)]


def _may_be_selected(job: JobView) -> bool:
    """A sign-off is done only where the work that it signs is shown."""
    is_sign_off = job.member and job.member.is_sign_off
    return not is_sign_off and current.visitor().may_act_on(job.name, job.definition)


def _month(session: Session) -> Month:
    typed = request.args.get("month")
    return Month(session, parse_date(f"{typed}-01" if typed else None, "month") or today(session))
