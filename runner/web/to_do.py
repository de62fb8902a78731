"""The sign-offs that wait for the visitor."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..book.lateness import deadline_of
from ..report import sign_offs
from ..report.job_status import JobView
from ..report.sign_offs import SignedWork
from ..report.slot_detail import ShownSlot, show_slot
from ..session import Session
from . import choices, current
from .choices import Button

_MOST_IN_FULL = 5


class SignOff(NamedTuple):
    slot: ShownSlot
    description: str | None
    deadline: datetime | None
    work: SignedWork
    buttons: Sequence[Button]


class ToDo(NamedTuple):
    first: Sequence[SignOff]
    others: Sequence[ShownSlot]


def of_visitor(session: Session, jobs: Sequence[JobView]) -> ToDo:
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
