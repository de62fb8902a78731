"""Which buttons start work for a job, a slot or a run. Each is what the claim would accept now."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from ..control.offers import Offer, Refusal, offer
from ..errors import UsageError
from ..model import Job
from ..report.shown_slot import ShownSlot
from ..session import Session
from ..slot import Entry, Outcome
from .errand import Errand


@dataclass(frozen=True)
class Choice:
    errand: Errand
    offer: Offer | None
    refusal: Refusal | None


@dataclass(frozen=True)
class Restart:
    """A retry from an action that the visitor picks."""

    offer: Offer
    actions: Sequence[tuple[str, str]]  # What `--from` takes, and the action's name.


@dataclass(frozen=True)
class OpenSlots:
    count: int
    ranges: str  # Each is FIRST/LAST. A minutely job's outage is one range, and not a thousand slots.


def slot_text(entry: Entry) -> str:
    """As `parse_typed` reads it. A time has its offset, since a clock that goes back shows some twice."""
    return entry.at.isoformat(timespec="minutes") if entry.id.is_frequent or entry.id.part else entry.day.isoformat()


def choice_of(session: Session, errand: Errand) -> Choice:
    try:
        answer = offer(session, errand.request(session))
    except UsageError as error:  # Its run has been pruned.
        answer = Refusal(str(error))
    return Choice(errand, answer, None) if isinstance(answer, Offer) else Choice(errand, None, answer)


def run_for(session: Session, name: str, entry: Entry) -> Choice:
    return choice_of(session, Errand("start", name, slot=slot_text(entry)))


def retry_of(session: Session, entry: Entry) -> Choice | None:
    is_failed = entry.outcome is Outcome.FAILED and entry.run_id
    return choice_of(session, Errand("retry", str(entry.run_id))) if is_failed else None


def restart_of(session: Session, run_id: int, job: Job | None) -> Restart | None:
    if job is None or not job.actions:
        return None
    labels = job.labels
    actions = [(label if labels.count(label) == 1 else str(number), label) for number, label in enumerate(labels, 1)]
    found = choice_of(session, Errand("retry", str(run_id), from_action=actions[0][0])).offer
    return Restart(found, actions) if found else None


def open_slots(day: Sequence[ShownSlot]) -> OpenSlots:
    stretches = [
        [each.entry for each in same]
        for is_open, same in itertools.groupby(day, lambda each: each.may_be_waived and each.entry.outcome.is_open)
        if is_open
    ]
    ranges = " ".join(f"{slot_text(each[0])}/{slot_text(each[-1])}" for each in stretches)
    return OpenSlots(sum(map(len, stretches)), ranges)
