"""What a job's page shows besides its runs: its chain, actions, params, pauses and changes."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from .. import statuses
from ..actions.params import as_text
from ..actions.values import without_secrets
from ..book.model import Member
from ..model import Job
from ..session import Session
from ..store import changes, files, public
from ..store.changes import LoggedChange
from ..store.public import ActionRow
from .board import Standing, standings
from .job_status import JobView, job_statuses

_MOST_A_SIDE = 12
_MOST_CHANGES = 200


class Pause(NamedTuple):
    since: datetime
    until: datetime | None
    by: str | None


class Param(NamedTuple):
    name: str
    default: str  # As the file wrote it. Empty for a secret.
    is_secret: bool


class Side(NamedTuple):
    jobs: Sequence[Standing]
    more: int


class Chain(NamedTuple):
    needs: Side
    conditions: Sequence[str]
    needed_by: Side


def chain_of(session: Session, status: JobView) -> Chain | None:
    member = status.member
    if member is None or not (member.job.waits or member.dependants):
        return None
    needed_by = [each for each in member.dependants if not each.switches.is_removed]
    return Chain(_side(session, member.after), member.job.conditions, _side(session, needed_by))


def _side(session: Session, members: Sequence[Member]) -> Side:
    shown = [
        each for member in members[:_MOST_A_SIDE] for each in standings(session, job_statuses(session, member.key))
    ]
    return Side(shown, len(members) - len(shown))


def params_to_give(session: Session, job: Job) -> list[Param]:
    """Those that someone may give it for one run."""
    names = [name for name in job.params if name != job.item_param]
    defaults = {name: job.params_as_typed.get(name) or as_text(job.params[name]) for name in names}
    shown = without_secrets(defaults, files.settings(session.db).secrets)
    return [Param(name, text or "", text is None) for name, text in shown.items()]


def actions_of(session: Session, key: str) -> list[ActionRow]:
    return public.action_rows(session.db, [key]).get(key, [])


def changes_of(session: Session, key: str, limit: int) -> list[LoggedChange]:
    return changes.latest(session.db, key, limit)


def pauses_of(session: Session, job: JobView) -> list[Pause]:
    """The latest ones, oldest first. A new reason makes its author the one who paused."""
    ended: list[Pause] = []
    lasting = None
    for change in reversed(changes.latest(session.db, job.key, _MOST_CHANGES, only_pauses=True)):
        if change.field == "status" and change.new_value == statuses.ACTIVE:
            ended += [lasting._replace(until=change.at)] if lasting else []
            lasting = None
        elif lasting:
            lasting = lasting._replace(by=change.by)
        elif change.field == "status":
            lasting = Pause(change.at, job.paused_until, change.by)
    return [*ended, lasting] if lasting else ended


def current_pause(session: Session, job: JobView) -> Pause | None:
    """None also for a pause made in SQL that no sync has seen yet."""
    if not job.is_paused or job.record.wish.status == statuses.ACTIVE:
        return None
    return next(reversed(pauses_of(session, job)), None)
