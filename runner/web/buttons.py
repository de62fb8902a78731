"""What the buttons do. Each form acts once, and is answered with a redirect."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug.wrappers import Response

from ..book import needs
from ..control import pausing
from ..control.decide import Answer, Kind, Pick, Wish, decide
from ..control.offers import HAS_CHANGED, as_shown, of_answer
from ..errors import DuebookError, UsageError
from ..model import Job
from ..report.job_status import job_statuses
from ..report.lookup import find_job, find_run
from ..report.progress import job_of
from ..session import Session
from . import current, previews
from .forms import Notice, Submission
from .press import Press, launch, parse_picks

blueprint = Blueprint("buttons", __name__)

_LONGEST_WAIT = 6.0  # After that, the next page says that the request is still waiting.
_NOT_YET = "has not started yet: it is waiting for the database, a sync or its conditions."


@blueprint.post("/run-due")
def run_due() -> Response:
    if not current.visitor().may_act_on_all:
        abort(403, "Your link is only for some jobs, and this would run any that is due.")
    press = Press("run-due", may_create=not current.site().has_seen_tables)
    return _send(press, f"The run of due jobs {_NOT_YET}", url_for("pages.overview"))


@blueprint.post("/job/start")
def start() -> Response:
    name, form = request.form["name"], request.form
    _allow_job(name)
    typed = {key.removeprefix("param."): text for key, text in form.items() if key.startswith("param.")}
    params = {param: text for param, text in typed.items() if text or f"empty.{param}" in form}
    if "has_params" in form and not params:
        return _once(
            lambda submission: submission.tell(Notice("Nothing was started: no param is filled in.", is_trouble=True))
        )
    return _send(Press("start", name, slot=form.get("slot"), params=params), f"{name} {_NOT_YET}")


@blueprint.post("/runs/<int:run_id>/retry")
def retry(run_id: int) -> Response:
    _allow_run(run_id)
    press = Press("retry", str(run_id), from_action=request.form.get("from"))
    return _send(press, f"The retry of run {run_id} {_NOT_YET}")


@blueprint.post("/runs/<int:run_id>/cancel")
def cancel(run_id: int) -> Response:
    """This run and no other, however old the page is."""
    _allow_run(run_id)
    return _send(Press("cancel", str(run_id)), f"Run {run_id} is being cancelled, and has not ended yet.")


@blueprint.post("/job/pause")
def pause() -> Response:
    _allow_job(name := request.form["name"])

    def change(session: Session) -> list[str]:
        def check() -> None:
            if previews.of_pause(session, name).fingerprint != _fingerprint():
                raise UsageError(f"someone else has just changed the pause of {name}, so look again")

        end = request.form.get("until")
        until = pausing.end_of_pause(session, [name], end) if end else None
        outcomes = pausing.pause(session, [name], request.form.get("reason", "").strip(), until, check)
        return [f"{job} {outcome}." for job, outcome in outcomes.items()]

    return _change(change)


@blueprint.post("/job/resume")
def resume() -> Response:
    _allow_job(name := request.form["name"])

    def change(session: Session) -> list[str]:
        says, skips = list[str](), "skip_missed" in request.form

        def check() -> None:
            says.extend(as_shown(session, _fingerprint(), lambda: previews.of_resume(session, name, skips)).says)

        pausing.resume(session, [name], skips, check)
        current.warnings().clear()  # They repeat what follows from it.
        return says

    return _change(change)


@blueprint.post("/slots/run")
def run_open() -> Response:
    _allowed_picks()
    return _send(Press("run-open", picks=request.form["picks"]), f"The first run {_NOT_YET}")


@blueprint.post("/slots/<any(waive, undo, done, redo):kind>")
def decision(kind: Kind) -> Response:
    chosen, reason = _allowed_picks(), request.form.get("reason", "").strip()
    if kind == "redo":
        if with_downstream := "downstream" in request.form:
            _allow_downstream(chosen)
        press = Press("redo", picks=request.form["picks"], reason=reason, with_downstream=with_downstream)
        return _send(press, f"The redo {_NOT_YET}")

    def change(session: Session) -> list[str]:
        says = list[str]()

        def check(answer: Answer) -> None:
            if (found := of_answer(session, answer)).fingerprint != _fingerprint():
                raise UsageError(HAS_CHANGED)
            says.extend(found.says)

        jobs = (find_job(session, each.name or "").job for each in chosen)
        is_refusal = kind == "waive" and not reason and all(job and job.done_by for job in jobs)
        decide(session, Wish(kind, chosen, "refused, with no reason given" if is_refusal else reason), check)
        return says

    return _change(change)


def _allow(name: str, job: Job | None) -> None:
    if not current.visitor().may_act_on(name, job):
        abort(403, f"Your link does not let you act on {name}.")


def _allow_job(name: str) -> None:
    if not current.visitor().may_act_on_all:
        record = find_job(current.session(), name)
        _allow(record.name, record.job)


def _allow_run(run_id: int) -> None:
    if not current.visitor().may_act_on_all:
        record = job_of(session := current.session(), find_run(session, str(run_id)))
        _allow(record.name if record else "a job that has been deleted", record.job if record else None)


def _allowed_picks() -> list[Pick]:
    chosen = parse_picks(request.form["picks"])
    for name in {each.name or "" for each in chosen}:
        _allow_job(name)
    return chosen


def _allow_downstream(chosen: list[Pick]) -> None:
    """Such a redo has other jobs run again."""
    session = current.session()
    for pick in chosen:
        for each in job_statuses(session, find_job(session, pick.name or "").key):
            for other in needs.dependants(each.member) if each.member else ():
                _allow(other.name, other.job)


def _fingerprint() -> str:
    return request.form.get("fingerprint", "")


def _send(press: Press, meanwhile: str, back: str | None = None) -> Response:
    """For what may take long, or start processes."""

    def act(submission: Submission) -> None:
        submission.tell(Notice(meanwhile, is_final=False), is_answer=False)
        launch(
            current.installation(),
            replace(press, fingerprint=_fingerprint(), user=current.visitor().invited_as),
            submission,
        )

    return _once(act, back, runs_due=press.kind == "run-due")


def _change(change: Callable[[Session], list[str]]) -> Response:
    """For what is one transaction."""

    def act(submission: Submission) -> None:
        notice = Notice("The request failed. The job's page shows how it stands.", is_trouble=True)
        try:
            says = change(current.session())
            notice = Notice("\n".join([*says, *(f"{warning}." for warning in current.warnings())]))
        except DuebookError as error:
            cause = str(error).removeprefix("--until: ").replace("--reason", "the reason")
            notice = Notice(f"That was not done: {cause}.", is_trouble=True)
        finally:
            submission.tell(notice)

    return _once(act)


def _once(act: Callable[[Submission], None], back: str | None = None, runs_due: bool = False) -> Response:
    submission, is_first = current.site().forms.receive(request.form["csrf"], current.browser(), runs_due)
    if is_first:
        submission.typed = request.form.to_dict()
        act(submission)
    submission.is_answered.wait(_LONGEST_WAIT)
    if (notice := submission.notice).run_id is not None:
        return redirect(url_for("pages.run", run_id=notice.run_id), 303)
    page = (not notice.is_trouble and request.form.get("onward")) or request.form.get("back", "")
    # However it was tampered with, this can only lead to this server.
    return redirect(back or f"{request.script_root}/{quote(page.lstrip('/'), safe='/?&=%+:')}", 303)
