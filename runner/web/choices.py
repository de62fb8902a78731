"""The visitor's buttons for a job, a slot or a run. Each says what its own event does to a copy of the book."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from flask import url_for

from .. import statuses
from ..book import decisions, needs
from ..book.model import JobSlot, Member
from ..clock import zone
from ..control.decide import Kind, Pick, Wish, preview
from ..control.offers import Offer, Refusal, of_answer, offer
from ..control.open_runs import plan
from ..control.start import Extra, ForSlot
from ..errors import BlockedError, UsageError
from ..model import Job
from ..report.job_detail import params_to_give
from ..report.job_status import JobView
from ..report.slot_detail import NOT_OWED, ShownSlot, slot_name
from ..run import Run
from ..session import Session
from ..slot import Outcome
from ..text import count
from . import current, previews
from .press import Press, picks_as_text

WAYS = {"run": "Run", "waive": "Waive", "done": "Done by hand"}  # To settle many slots.
_OPEN_SLOTS_OFFERED = 3


class Input(NamedTuple):
    name: str
    label: str
    type: str = "text"
    is_required: bool = False
    value: str = ""
    placeholder: str = ""
    options: Sequence[tuple[str, str]] = ()  # Values and their labels.


@dataclass(frozen=True)
class Button:
    label: str
    says: Sequence[str]
    action: str | None = None  # None where it would be refused. Then it only says why.
    fingerprint: str = ""  # Of what it says. A press goes on only if that is still the same.
    fields: Mapping[str, str] = field(default_factory=dict)
    inputs: Sequence[Input] = ()
    is_primary: bool = False
    folded_under: str | None = None


def for_due(due: Offer) -> list[Button]:
    button = Button("Run due jobs", [], url_for("buttons.run_due"), due.fingerprint, is_primary=True)
    return [button] if current.visitor().may_act_on_all else []


def for_job(session: Session, job: JobView) -> list[Button]:
    if job.status == statuses.REMOVED or not current.visitor().may_act_on(job.name, job.definition):
        return []
    return [*_to_start(session, job), *_to_pause(session, job)]


def for_slot(session: Session, member: Member, slot: ShownSlot) -> list[Button]:
    own, is_owed = slot.own, slot.status != NOT_OWED
    if own.outcome is Outcome.RUNNING or not current.visitor().may_act_on(member.name, member.job):
        return []
    pick, is_free, found = [pick_of(member, own)], not any(needs.unsettled(member, own)), list[Button]()
    if member.is_sign_off:
        found += to_sign(session, member, own) if is_owed else []
    elif is_free and own.outcome is not Outcome.OK:
        found += _to_run(session, member, own, is_owed)
    if own.had_ok and is_free and own.outcome in (Outcome.OK, Outcome.STALE, Outcome.FAILED):
        found += _to_redo(session, member, own, pick)
    if is_owed and own.outcome is not Outcome.OK and not member.is_sign_off:
        if is_free or not member.guards:
            found.append(_decision(session, "done", pick, "Done by hand", _reason("How it was done")))
        if slot.may_be_waived:
            label = "Keep the earlier result" if own.had_ok else "Waive"
            found.append(_decision(session, "waive", pick, label, _reason("Reason for the waiver")))
    if decisions.can_be_undone(own):
        found.append(_decision(session, "undo", pick, "Undo", _reason("Reason to take it back")))
    return found


def to_sign(session: Session, member: Member, own: JobSlot) -> list[Button]:
    """Neither needs anything typed, so that each is one press on a phone."""
    pick, found = [pick_of(member, own)], []
    if own.outcome is not Outcome.OK:
        done = _decision(session, "done", pick, "Done", Input("reason", "Note, if any"))
        found.append(replace(done, is_primary=True))
    if own.outcome is not Outcome.WAIVED:
        found.append(_decision(session, "waive", pick, "Refuse", Input("reason", "Reason to refuse, if any")))
    return found


def for_many(session: Session, chosen: Sequence[Pick], way: str) -> Button:
    """For open slots on which the visitor may act. `way` is one of WAYS."""
    if way == "waive":
        return _decision(session, "waive", chosen, "Waive them", _reason("Reason for the waiver"))
    if way == "done":
        return _decision(session, "done", chosen, "Done by hand", _reason("How it was done"))
    runs, found = plan(session, chosen)
    if not runs:
        return Button("Run", found.says)
    label, fields = f"Start {count(len(runs), 'run')}", {"picks": picks_as_text(chosen)}
    return Button(label, found.says, url_for("buttons.run_open"), found.fingerprint, fields, is_primary=True)


def for_run(session: Session, run: Run, name: str, job: Job | None) -> list[Button]:
    if not current.visitor().may_act_on(name, job):
        return []
    if run.status == statuses.RUNNING:
        return [_cancel(run.run_id, "Cancel")]
    found, is_needed = [], False
    if run.status != statuses.OK:
        answer = _offer(session, press := Press("retry", str(run.run_id)))
        is_needed = isinstance(answer, Refusal) and answer.needs_a_first_action
        is_settled = isinstance(answer, Offer) and answer.own and answer.own.outcome.is_settled
        found.append(_starting(press, answer, "Retry", is_primary=not is_settled))
    labels = job.labels if job else []
    actions = [(each if labels.count(each) == 1 else str(n), f"{n}. {each}") for n, each in enumerate(labels, 1)]
    if actions:
        press = Press("retry", str(run.run_id), from_action=actions[0][0])
        again = _starting(press, _offer(session, press), "Run from there")
        choice = Input("from", "First action", is_required=True, options=actions)
        if again.action:
            found.append(replace(again, inputs=[choice], folded_under=None if is_needed else "Choose where to begin"))
    return found


def _to_start(session: Session, job: JobView) -> Iterator[Button]:
    member, last = job.member, job.last_run
    if job.state == statuses.RUNNING and last:
        yield _cancel(last.run_id, f"Cancel run {last.run_id}")
        return
    if member is None or member.is_sign_off:
        return
    first_runs = [own for own in job.still_open if own.outcome is Outcome.FAILED or not own.had_ok]
    by_run = itertools.islice(itertools.groupby(first_runs, member.run_of), _OPEN_SLOTS_OFFERED)
    for number, (_, same) in enumerate(by_run):
        own = next(same).singles()[0]
        answer = _offer(session, press := _retry_of(own) or _run_for(member, own))
        name = slot_name(member, (isinstance(answer, Offer) and answer.own) or own)
        label = f"{'Retry' if press.kind == 'retry' else 'Run'} {name}"
        yield _starting(press, answer, label, is_primary=number == 0)
    if is_retried := bool(not job.still_open and last and last.failed and not member.schedule.exists):
        press = Press("retry", str(last and last.run_id))
        yield _starting(press, _offer(session, press), "Retry", is_primary=True)
    label = "Start an extra run" if job.still_open else "Start now"
    is_primary = not (job.still_open or is_retried or job.is_paused)
    yield from _with_params(session, member, Press("start", job.name), label, is_primary)


def _to_pause(session: Session, job: JobView) -> Iterator[Button]:
    pause, is_new = previews.of_pause(session, job.name), not job.is_paused
    if not is_new:
        resume, skip = (previews.of_resume(session, job.name, skips) for skips in (False, True))
        yield Button("Resume", resume.says, url_for("buttons.resume"), resume.fingerprint, {"name": job.name})
        if skip.says != resume.says:
            fields = {"name": job.name, "skip_missed": "1"}
            yield Button("Skip missed slots and resume", skip.says, url_for("buttons.resume"), skip.fingerprint, fields)
    until = f"{job.paused_until.astimezone(zone(job.timezone)):%Y-%m-%dT%H:%M}" if job.paused_until else ""
    inputs = [
        Input("reason", "Reason for the pause", value="" if is_new else job.record.wish.reason or ""),
        Input("until", f"Until ({job.timezone}), if it is to end by itself", "datetime-local", value=until),
    ]
    label = "Pause" if is_new else "Change the pause"
    yield Button(label, pause.says, url_for("buttons.pause"), pause.fingerprint, {"name": job.name}, inputs)


def _to_run(session: Session, member: Member, own: JobSlot, is_owed: bool) -> list[Button]:
    found = []
    if press := _retry_of(own):
        found.append(_starting(press, _offer(session, press), "Retry", is_primary=True))
    if not own.had_ok:
        is_primary = own.outcome.is_open and is_owed and not (found and found[0].action)
        found += _with_params(session, member, _run_for(member, own), "Run for this date", is_primary)
    return found


def _to_redo(session: Session, member: Member, own: JobSlot, pick: Sequence[Pick]) -> Iterator[Button]:
    alone = _decision(session, "redo", pick, "Redo", _reason("Reason for the redo"))
    yield replace(alone, is_primary=own.outcome is Outcome.STALE and not member.is_sign_off)
    downstream = needs.dependants(member)
    if member.dependants and all(current.visitor().may_act_on(each.name, each.job) for each in downstream):
        reason = _reason("Reason to do it all again")
        yield _decision(session, "redo", pick, "Redo with its downstream", reason, with_downstream=True)


def _decision(
    session: Session, kind: Kind, chosen: Sequence[Pick], label: str, reason: Input, with_downstream: bool = False
) -> Button:
    try:
        found = of_answer(session, preview(session, Wish(kind, chosen, "not typed yet", None, with_downstream)))
    except (UsageError, BlockedError) as error:
        return Button(label, [f"{str(error).rstrip('.')}."])
    fields = {"picks": picks_as_text(chosen)} | ({"downstream": "1"} if with_downstream else {})
    return Button(label, found.says, url_for("buttons.decision", kind=kind), found.fingerprint, fields, [reason])


def _with_params(session: Session, member: Member, press: Press, label: str, is_primary: bool) -> Iterator[Button]:
    """A run with other params is another event, and so has a button of its own."""
    yield (plain := _starting(press, _offer(session, press), label, is_primary))
    if not plain.action or not (params := params_to_give(session, member.job)):
        return
    inputs = []
    for name, default, is_secret in params:
        inputs.append(Input(f"param.{name}", name, "password" if is_secret else "text", placeholder=default))
        inputs += [Input(f"empty.{name}", f"Pass {name} even if empty", "checkbox")] if default or is_secret else []
    other = _starting(press, _offer(session, press, {params[0].name: ""}), "Run with these params")
    if other.action:
        fields = {**other.fields, "has_params": "1"}
        yield replace(other, fields=fields, inputs=inputs, folded_under="With other params")


def _starting(press: Press, answer: Offer | Refusal, label: str, is_primary: bool = False) -> Button:
    if isinstance(answer, Refusal):
        return Button(label, [f"{answer.reason.rstrip('.')}."])
    if press.kind == "retry":
        action, fields = url_for("buttons.retry", run_id=int(press.target)), {}
    else:
        action = url_for("buttons.start")
        fields = {"name": press.target} | ({"slot": press.slot} if press.slot else {})
    return Button(label, answer.says, action, answer.fingerprint, fields, is_primary=is_primary)


def _offer(session: Session, press: Press, params: Mapping[str, str] = {}) -> Offer | Refusal:
    """`params` stand for those that are still to be typed, and so are not checked."""
    try:
        request = press.request(session)
    except UsageError as error:  # Its run has been pruned.
        return Refusal(str(error))
    return offer(session, replace(request, params=params) if isinstance(request, Extra | ForSlot) else request)


def _retry_of(own: JobSlot) -> Press | None:
    return Press("retry", str(own.run_id)) if own.outcome is Outcome.FAILED and own.run_id else None


def _run_for(member: Member, own: JobSlot) -> Press:
    return Press("start", member.name, slot=pick_of(member, own).first.isoformat())


def _cancel(run_id: int, label: str) -> Button:
    return Button(label, [previews.of_cancel(run_id, statuses.CANCELLED)], url_for("buttons.cancel", run_id=run_id))


def _reason(label: str) -> Input:
    return Input("reason", label, is_required=True)


def pick_of(member: Member, own: JobSlot) -> Pick:
    """After an edit, a daily slot may share its date with others, which the date would name too."""
    if own.id.part or member.is_frequent or any(each.at != own.at for each in member.on(own.day)):
        return Pick(member.name, own.at, own.last_at)
    return Pick(member.name, own.day, own.day)


def picks_of_a_day(member: Member, day: Sequence[ShownSlot]) -> list[Pick]:
    """Its open slots. A minutely job's outage is one pick, and not a thousand."""
    by_state = itertools.groupby(day, lambda each: each.may_be_waived and each.own.outcome.is_open)
    stretches = [[each.own for each in same] for is_open, same in by_state if is_open]
    return [Pick(member.name, each[0].at, each[-1].at) for each in stretches]
