"""What the top of the overview says: the sign-offs that wait for the visitor, and the problems."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from .. import statuses
from ..book import wording
from ..book.lateness import deadline_of
from ..clock import show
from ..report import sign_offs
from ..report.board import Standing, last_tick, rank_of
from ..report.check import Finding, with_general_problems
from ..report.job_status import JobView, file_zone
from ..report.sign_offs import SignedWork
from ..report.slot_detail import ShownSlot, show_slot
from ..session import Session
from . import choices, current
from .choices import Button

_MOST_IN_FULL = 5
_FEWEST_FOLDED = 3


class SignOff(NamedTuple):
    slot: ShownSlot
    description: str | None
    deadline: datetime | None
    work: SignedWork
    buttons: Sequence[Button]


class ToDo(NamedTuple):
    first: Sequence[SignOff]
    others: Sequence[ShownSlot]


@dataclass(frozen=True)
class Problem:
    """One finding, or many that are alike."""

    message: str
    jobs: Sequence[JobView] = ()
    state: str = ""  # By which the list of jobs finds them.


@dataclass(frozen=True)
class Verdict:
    total: int
    problems: Sequence[Problem]
    running: Sequence[JobView]
    paused: Sequence[JobView]
    waiting: Sequence[JobView]
    jobs: int
    last_tick: datetime | None
    timezone: str


def to_do_list(session: Session, jobs: Sequence[JobView]) -> ToDo:
    """The nearest deadline first."""
    visitor, now = current.visitor(), session.clock.now()
    members = [job.member for job in jobs if job.member and job.member.is_sign_off]
    ready = [
        (member, own)
        for member in members
        if visitor.may_act_on(member.name, member.job)
        for own in sign_offs.ready_for(visitor.name, member, now)
    ]
    ready.sort(key=lambda pair: deadline_of(*pair) or pair[1].at)
    first = [
        SignOff(
            show_slot(member, own, now),
            member.job.description,
            deadline_of(member, own),
            sign_offs.work_behind(session, member, own),
            choices.to_sign(session, member, own),
        )
        for member, own in ready[:_MOST_IN_FULL]
    ]
    return ToDo(first, [show_slot(*each, now) for each in ready[_MOST_IN_FULL:]])


def verdict_on(session: Session, every_job: Sequence[Standing]) -> Verdict:
    named = {each.job.name: each.job for each in every_job}
    jobs = [job for job in named.values() if job.status != statuses.REMOVED]
    findings = with_general_problems(session, [finding for each in every_job for finding in each.findings])
    tick, zone_name = last_tick(session), file_zone(session)
    alike: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for each in findings:
        alike[each.kind, _likeness(each, named.get(each.job or ""))].append(each)
    problems = []
    for (kind, message), same in sorted(alike.items(), key=lambda item: (_rank(item[1][0]), len(item[1]))):
        own = [named[each.job] for each in same if each.job]
        first_due = min(filter(None, (job.next_run_time for job in own)), default=None)
        if kind == "overdue" and first_due and (tick is None or tick < first_due):
            since = f"since {show(tick, zone_name)}" if tick else "yet"
            problems.append(Problem(f"overdue, because no timer has started duebook {since}", own, "OVERDUE"))
        elif len(own) >= _FEWEST_FOLDED:
            words = "with open slots" if kind == "open" else kind.replace("_", " ")
            problems.append(Problem(f"{words} ({message})" if message else words, own, "problems"))
        else:
            for each in same:
                job = named.get(each.job or "")
                problems.append(Problem(in_brief(each, job).message, [job] if job else []))
    return Verdict(
        total=len(findings),
        problems=problems,
        running=[each.job for each in every_job if each.job.state == statuses.RUNNING],
        paused=[job for job in jobs if job.is_paused],
        waiting=[job for job in jobs if job.waiting_slots],
        jobs=len(jobs),
        last_tick=tick,
        timezone=zone_name,
    )


def _likeness(finding: Finding, job: JobView | None) -> str:
    """What findings of one kind must have in common to share a line."""
    if job and finding.kind == "open":
        return ", ".join(sorted({own.outcome for own in job.still_open}))
    run = job.last_run if job and finding.kind == "failed" else None
    return run.message if run and run.failed else ""


def in_brief(finding: Finding, job: JobView | None) -> Finding:
    """Without the commands that settle its slots, since the page has buttons for that."""
    if not (job and job.member and job.still_open):
        return finding
    advice = wording.how_to_settle(job.member, job.still_open)
    return Finding(finding.job, finding.kind, finding.message.removesuffix(f": {advice}"))


def _rank(finding: Finding) -> tuple[bool, int]:
    """What stops every job comes first."""
    return finding.job is not None, rank_of(finding)
