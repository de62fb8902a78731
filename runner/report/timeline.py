"""The past and the coming day, hour by hour."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from .. import statuses
from ..book.ledger import Ledger
from ..clock import TICK
from ..session import Session
from ..store import history, jobs
from .job_status import JobStatus
from .upcoming import slots_after

HOUR = timedelta(hours=1)
HOURS_EACH_WAY = 24
PLANNED = "PLANNED"
_MOST_RUNS = 2000  # More than a day of minutely runs.
# An hour with several runs shows the one that matters most.
_WEIGHT = {statuses.SKIPPED: 1, statuses.OK: 2, statuses.CANCELLED: 3, statuses.RUNNING: 4}


@dataclass
class Cell:
    status: str
    at: datetime
    run_id: int | None = None
    runs: int = 0


def hours(session: Session, zone_offset: timedelta) -> list[datetime]:
    """Their starts, on the whole hours of a zone with this offset. The present hour is in the middle."""
    present = (session.clock.now() + zone_offset).replace(minute=0, second=0, microsecond=0) - zone_offset
    return [present + distance * HOUR for distance in range(-HOURS_EACH_WAY, HOURS_EACH_WAY + 1)]


def cells(session: Session, job: JobStatus, starts: list[datetime]) -> list[Cell | None]:
    first, end = starts[0], starts[-1] + HOUR
    row: list[Cell | None] = [None] * len(starts)
    for run in reversed(history.marks_between(session.db, job.key, first, end - TICK, _MOST_RUNS)):
        at = run.scheduled_at
        cell = row[index := min(max((at - first) // HOUR, 0), len(row) - 1)]
        if cell is None or _WEIGHT.get(run.status, 5) >= _WEIGHT.get(cell.status, 5):
            cell = row[index] = Cell(run.status, at, run.run_id, cell.runs if cell else 0)
        cell.runs += 1
    record = jobs.get(session.db, job.key)
    if job.definition and record and job.status == statuses.ACTIVE and job.reason is None:
        for at in _first_slot_of_each_hour(Ledger(session.db, record, job.definition, session.clock.now()), first, end):
            row[(at - first) // HOUR] = row[(at - first) // HOUR] or Cell(PLANNED, at)
    return row


def _first_slot_of_each_hour(ledger: Ledger, first: datetime, end: datetime) -> list[datetime]:
    found: list[datetime] = []
    slots = slots_after(ledger, ledger.now)
    while (at := next(slots, None)) and at < end:
        hour_end = first + ((at - first) // HOUR + 1) * HOUR
        if found and found[-1] >= hour_end - HOUR:
            slots = slots_after(ledger, hour_end - TICK)
        else:
            found.append(at)
    return found
