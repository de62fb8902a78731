"""A slot as the web page shows it, which tells apart what the book calls DUE and MISSED."""

from dataclasses import dataclass
from datetime import datetime

from ..book.finding import NOT_IN_THE_BOOK
from ..slot import Entry, Outcome
from ..store.jobs import JobRecord
from .audit import line_of

OVERDUE = "OVERDUE"
PLANNED = "PLANNED"
NOT_OWED = "NOT OWED"


@dataclass(frozen=True)
class ShownSlot:
    job: str
    timezone: str
    entry: Entry
    status: str  # Its outcome, or OVERDUE, PLANNED or NOT OWED.
    is_late: bool

    @property
    def may_be_waived(self) -> bool:
        outcome = self.entry.outcome
        return not (outcome.is_settled or outcome is Outcome.RUNNING or self.status == NOT_OWED)


def show_slot(record: JobRecord, entry: Entry, now: datetime) -> ShownSlot:
    line = line_of(record, entry, now, record.job.schedule.timezone if record.job else "UTC")
    if entry.cause in NOT_IN_THE_BOOK:
        status = NOT_OWED
    elif entry.outcome is Outcome.DUE and entry.at > now:
        status = PLANNED
    else:
        status = OVERDUE if line.is_overdue else line.outcome
    return ShownSlot(record.name, line.timezone, entry, status, line.late)
