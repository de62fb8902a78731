"""A month of the book, with a cell for each business date."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from .. import statuses
from ..book import series
from ..book.lateness import is_late
from ..book.model import JobSlot, Member
from ..book.review import is_overdue
from ..model import Schedule
from ..schedule import owed
from ..schedule.period import Period
from ..session import Session
from ..slot import OPEN, PENDING, Outcome, Slot
from ..store import summaries
from .board import OF_THE_JOB, Standing, scheduled_from
from .check import Finding
from .job_status import JobView
from .slot_detail import OVERDUE, PLANNED, show_slot

# A cell with several slots shows the first of these that it has.
_BY_WEIGHT = (
    *(Outcome.FAILED, Outcome.MISSED, Outcome.STALE, OVERDUE, Outcome.WAITING, Outcome.RUNNING, Outcome.DUE),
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
        self._coming: dict[tuple[Schedule, date | None], list[Slot]] = {}

    def open_slots(self, job: JobView) -> list[JobSlot]:
        return [own for own in job.still_open if self.first <= own.day <= self.last]

    def _having(self, member: Member, *outcomes: Outcome) -> list[JobSlot]:
        return [own for own in member.having(*outcomes) if self.first <= own.day <= self.last]

    def standing(self, today: Standing) -> Standing:
        """With the problems of this month in place of today's."""
        job, member = today.job, today.job.member
        kinds = [str(own.outcome) for own in self.open_slots(job)]
        if member and today.findings:
            for own in self._having(member, *PENDING):
                kinds += [OVERDUE] * is_overdue(member, own, self._now) + ["LATE"] * is_late(member, own, self._now)
        kinds = list(dict.fromkeys(kinds))
        labels = [each for each in today.labels if each in OF_THE_JOB]
        return Standing(job, [Finding(job.name, kind, "") for kind in kinds], [*kinds, *labels] or [statuses.ACTIVE])

    def cells(self, jobs: Sequence[JobView]) -> list[Cell | None]:
        """One row, for one job or for several together."""
        cells: dict[date, Cell] = defaultdict(Cell)
        for tally in summaries.tallies(self._session.db, [job.key for job in jobs], self.first, self.last):
            cells[tally.day].counts[tally.outcome] += tally.slots
            cells[tally.day].is_late |= tally.is_late and tally.outcome is not Outcome.WAIVED
        for member in (job.member for job in jobs if job.member):
            for own in self._having(member, *OPEN, *PENDING):
                shown = show_slot(member, own, self._now)
                cells[own.day].counts[shown.status] += own.size
                cells[own.day].is_late |= shown.is_late
        for day in {own.day for job in jobs for own in self._planned(job)} - cells.keys():
            cells[day].counts[PLANNED] = 0
        return [cells.get(day) for day in self.days]

    def _planned(self, job: JobView) -> list[Slot]:
        member, runs_from = job.member, scheduled_from(job, self._now)
        if member is None or runs_from is None or (source := series.source_of(member)).series.cursor.at is None:
            return []
        timing = source.schedule, source.series.cursor.anchor
        if timing not in self._coming:
            since = self._now.date() - (_FURTHEST_MOVE if source.timetable.moves else timedelta(days=1))
            found = owed.on_dates(source.timetable, max(self.first, since), self.last) if since <= self.last else ()
            self._coming[timing] = [own for own in found if own.last_at > self._now]
        return [own for own in self._coming[timing] if own.last_at >= runs_from]
