"""A month of the book, with a cell for each business date."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from ..book.ledger import Ledger
from ..model import Schedule
from ..schedule import owed
from ..schedule.period import Period
from ..schedule.timetable import Timetable
from ..session import Session
from ..slot import Entry, Outcome
from ..store import slots, summaries
from ..store.jobs import JobRecord
from .board import scheduled_from
from .job_status import JobStatus
from .shown_slot import OVERDUE, PLANNED, show_slot

# A cell with several slots shows the first of these that it has.
_BY_WEIGHT = (
    *(Outcome.FAILED, Outcome.MISSED, OVERDUE, Outcome.WAITING, Outcome.RUNNING, Outcome.DUE),
    *(Outcome.WAIVED, Outcome.COVERED, Outcome.OK, Outcome.SKIPPED, PLANNED),
)
_FURTHEST_MOVE = timedelta(days=14)


@dataclass
class Cell:
    counts: Counter[str] = field(default_factory=Counter)
    is_late: bool = False

    @property
    def status(self) -> str:
        return str(min(self.counts, key=_BY_WEIGHT.index))

    @property
    def summary(self) -> str:
        listed = ", ".join(f"{self.counts[each]:,} {each}" for each in sorted(self.counts, key=_BY_WEIGHT.index))
        return (listed if self.counts.total() > 1 else self.status) + (", late" if self.is_late else "")


class Month:
    def __init__(self, session: Session, day: date) -> None:
        self._session, self._now = session, session.clock.now()
        self.first, self.last = Period.MONTH.start(day), Period.MONTH.end(day)
        self.days = [self.first + timedelta(days=number) for number in range(self.last.day)]
        self._with_pending = slots.keys_with_pending(session.db)
        self._coming: dict[tuple[Schedule, date | None], list[Entry]] = {}

    def cells(self, jobs: Sequence[JobStatus]) -> list[Cell | None]:
        """One row, for one job or for several together."""
        cells: dict[date, Cell] = defaultdict(Cell)
        for tally in summaries.tallies(self._session.db, [job.key for job in jobs], self.first, self.last):
            cells[tally.day].counts[tally.outcome] += tally.slots
            cells[tally.day].is_late |= tally.is_late
        for job in jobs:
            for entry in self._not_tallied(job.record):
                slot = show_slot(job.record, entry, self._now)
                cells[entry.day].counts[slot.status] += entry.count
                cells[entry.day].is_late |= slot.is_late
        for day in {entry.day for job in jobs for entry in self._planned(job)} - cells.keys():
            cells[day].counts[PLANNED] = 0
        return [cells.get(day) for day in self.days]

    def _not_tallied(self, record: JobRecord) -> Iterator[Entry]:
        """What is pending, and what has come due since a runner last looked."""
        has_news = not record.is_removed and record.cursor.at is not None and record.cursor.at <= self._now
        if record.job is None or not (has_news or record.key in self._with_pending):
            return
        view = Ledger(self._session.db, record, record.job, self._now)
        view = view.preview() if has_news else view
        unstored = {new.id for _, new in view.changes() if new and new.outcome.is_open}
        for entry in view.read_on_dates(self.first, self.last):
            if entry.outcome.is_pending or entry.id in unstored:
                yield entry

    def _planned(self, job: JobStatus) -> list[Entry]:
        record, runs_from = job.record, scheduled_from(job, self._now)
        if record.job is None or record.cursor.at is None or runs_from is None:
            return []
        timing = record.job.schedule, record.cursor.anchor
        if timing not in self._coming:
            timetable = Timetable(*timing)
            since = self._now.date() - (_FURTHEST_MOVE if timetable.moves else timedelta(days=1))
            found = owed.on_dates(timetable, max(self.first, since), self.last) if since <= self.last else ()
            self._coming[timing] = [entry for entry in found if entry.last_at > self._now]
        return [entry for entry in self._coming[timing] if entry.last_at >= runs_from]
