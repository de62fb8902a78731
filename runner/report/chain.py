"""What a job needs, and what needs it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..session import Session
from ..store import jobs
from ..store.jobs import JobRecord
from .board import Standing, standings

_MOST_A_SIDE = 12


class Side(NamedTuple):
    jobs: Sequence[Standing]
    more: int


class Chain(NamedTuple):
    needs: Side
    conditions: Sequence[str]
    needed_by: Side


def chain_of(session: Session, record: JobRecord) -> Chain | None:
    job = record.job
    if job is None or not (job.waits or record.needed_by):
        return None
    needed = [other.key for name in job.after[:_MOST_A_SIDE] if (other := jobs.named(session.db, name))]
    needed_by = _side(session, record.needed_by[:_MOST_A_SIDE], len(record.needed_by))
    return Chain(_side(session, needed, len(job.after)), job.conditions, needed_by)


def _side(session: Session, keys: Sequence[str], total: int) -> Side:
    return Side([each for key in keys for each in standings(session, key)], total - len(keys))
