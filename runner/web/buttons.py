"""What the buttons do. Each answers with a redirect, so that reloading the page repeats nothing."""

from flask import Blueprint, flash, redirect, request, url_for
from werkzeug.wrappers import Response

from .. import statuses
from ..control import pausing
from ..report.history import latest_runs
from ..report.lookup import find_job, find_run
from . import current
from .launch import launch

blueprint = Blueprint("buttons", __name__)


@blueprint.post("/run-due")
def run_due() -> Response:
    before = _newest_run(None)
    complaint = launch(current.installation(), ["run", "--quiet", "--by-hand"], lambda: _newest_run(None) != before)
    flash(complaint or ("Nothing was due." if _newest_run(None) == before else "Due jobs were started."))
    return redirect(url_for("pages.overview"), 303)


@blueprint.post("/job/start")
def start() -> Response:
    record = find_job(current.session(), request.form["name"])
    return _new_run(record.key, ["start", "--quiet", "--", record.name], url_for("pages.job", name=record.name))


@blueprint.post("/runs/<int:run_id>/retry")
def retry(run_id: int) -> Response:
    key = find_run(current.session(), str(run_id)).job_key
    return _new_run(key, ["retry", "--quiet", str(run_id)], url_for("pages.run", run_id=run_id))


@blueprint.post("/runs/<int:run_id>/cancel")
def cancel(run_id: int) -> Response:
    """This run and no other, however old the page is."""
    if find_run(current.session(), str(run_id)).run.status != statuses.RUNNING:
        flash("The run had ended already.")
    else:
        flash(launch(current.installation(), ["cancel", str(run_id)], lambda: False) or "The run was asked to stop.")
    return redirect(url_for("pages.run", run_id=run_id), 303)


@blueprint.post("/job/pause")
def pause() -> Response:
    [(name, outcome)] = pausing.pause(
        current.session(), [request.form["name"]], request.form.get("reason", "").strip()
    ).items()
    flash(f"{name} {outcome}.")
    return redirect(url_for("pages.job", name=name), 303)


@blueprint.post("/job/resume")
def resume() -> Response:
    [(name, outcome)] = pausing.resume(current.session(), [request.form["name"]], "skip_missed" in request.form).items()
    flash(f"{name} {outcome}.")
    return redirect(url_for("pages.job", name=name), 303)


def _new_run(key: str, words: list[str], otherwise: str) -> Response:
    before = _newest_run(key)
    complaint = launch(current.installation(), words, lambda: _newest_run(key) != before)
    run_id = _newest_run(key)
    if complaint or run_id == before:
        flash(complaint or "It has not started yet, and will as soon as the database is free.")
    return redirect(otherwise if run_id == before else url_for("pages.run", run_id=run_id), 303)


def _newest_run(key: str | None) -> int | None:
    session = current.session_if_synced()
    return next((run.run_id for run in latest_runs(session, key, 1)), None) if session else None
