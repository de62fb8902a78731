"""The past and the coming day, hour by hour. A run is drawn when it ran, whatever its slot."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from .. import statuses
from ..book import series
from ..book.finding import reach_of
from ..book.model import Member
from ..book.review import is_catching_up
from ..clock import TICK, zone
from ..schedule import owed
from ..session import Session
from ..slot import Outcome, Slot
from ..store import books, summaries
from ..store.summaries import Burst
from .board import scheduled_from
from .job_detail import pauses_of
from .job_status import JobView, file_zone
from .slot_detail import OVERDUE, PLANNED, ShownSlot, show_slot
from .upcoming import slots_after

HOUR = timedelta(hours=1)
HOURS_EACH_WAY = 24
# An hour shows the last of these that it has. A run that failed outweighs them all.
_BY_WEIGHT = (
    *(PLANNED, statuses.SKIPPED, Outcome.COVERED, statuses.OK, Outcome.DUE, Outcome.WAITING, statuses.CANCELLED),
    *(OVERDUE, Outcome.MISSED, statuses.RUNNING),
)


@dataclass(frozen=True)
class Mark:
    status: str
    at: datetime
    burst: Burst | None = None
    slot_of: str | None = None  # The job, for a slot that has no run.
    late_by: float | None = None  # Seconds.


@dataclass
class Cell:
    mark: Mark | None = None
    runs: int = 0
    lasting: str | None = None  # The status of a long run that reaches into this hour.
    is_paused: bool = False
    is_delay: bool = False  # Between a slot and its late run.


@dataclass
class Row:
    cells: list[Cell]
    late: list[Mark] = field(default_factory=list)
    long: list[Mark] = field(default_factory=list)


def hours(session: Session) -> list[datetime]:
    """Their starts, on the whole hours of the file's zone. The present hour is in the middle."""
    now = session.clock.now()
    offset = now.astimezone(zone(file_zone(session))).utcoffset() or timedelta()
    present = (now + offset).replace(minute=0, second=0, microsecond=0) - offset
    return [present + distance * HOUR for distance in range(-HOURS_EACH_WAY, HOURS_EACH_WAY + 1)]


def row_of(session: Session, jobs: Sequence[JobView], starts: list[datetime]) -> Row:
    """For one job, or for several together."""
    drawing, now, planned = _Drawing(starts), session.clock.now(), set()
    for job in jobs:
        for burst in summaries.bursts_since(session.db, job.key, drawing.first):
            is_late = job.member and is_catching_up(job.member, burst.scheduled_at, burst.started_at)
            drawing.add_runs(burst, bool(is_late), now)
        for pause in pauses_of(session, job):
            for cell in drawing.between(pause.since, pause.until or drawing.end):
                cell.is_paused = True
        if (member := job.member) is None or job.record.is_removed:
            continue
        missed = [own for own in job.still_open if own.outcome is Outcome.MISSED]
        if member.is_cumulative:  # Its missed slots do not stay open.
            days = member.date_of(drawing.first) - reach_of(member), member.date_of(now) + reach_of(member)
            missed = [own for own in books.read(session.db, job.key, *days, only_missed=True) if own.cause]
        for own in [*missed, *member.having(Outcome.DUE, Outcome.WAITING)]:
            drawing.add_slots(show_slot(member, own, now), now)
        since = scheduled_from(job, now)
        if since and (plan := (member.schedule, job.next_run_time, since)) not in planned:
            planned.add(plan)
            for at in _coming(member, since, drawing):
                drawing.put(Mark(PLANNED, at))
    return drawing.row


class _Drawing:
    def __init__(self, starts: list[datetime]) -> None:
        self.first, self.end = starts[0], starts[-1] + HOUR
        self.row = Row([Cell() for _ in starts])

    def hour_of(self, moment: datetime) -> int:
        return (moment - self.first) // HOUR

    def end_of_hour(self, moment: datetime) -> datetime:
        return self.first + (self.hour_of(moment) + 1) * HOUR

    def between(self, first: datetime, last: datetime) -> list[Cell]:
        return self.row.cells[max(0, self.hour_of(first)) : max(0, self.hour_of(last) + 1)]

    def put(self, mark: Mark, runs: int = 0) -> None:
        for cell in self.between(mark.at, mark.at):
            cell.runs += runs
            if cell.mark is None or _weight(mark) >= _weight(cell.mark):
                cell.mark = mark

    def add_runs(self, burst: Burst, is_late: bool, now: datetime) -> None:
        began = burst.started_at
        ended = now if burst.status == statuses.RUNNING else burst.finished_at or began
        is_late = is_late and burst.status != statuses.SKIPPED
        late_by = (began - burst.scheduled_at).total_seconds() if is_late else None
        self.put(mark := Mark(burst.status, max(began, self.first), burst, late_by=late_by), burst.runs)
        if is_late:
            self.row.late.append(mark)
            for cell in self.between(burst.scheduled_at, began)[:-1]:
                cell.is_delay = True
        if ended - began >= HOUR:
            self.row.long.append(mark)
            for cell in self.between(began, ended):
                cell.lasting = burst.status

    def add_slots(self, slot: ShownSlot, now: datetime) -> None:
        for at in self.first_of_each_hour(slot.own.slot, self.first, now):
            self.put(Mark(slot.status, at, slot_of=slot.job))

    def first_of_each_hour(self, own: Slot, since: datetime, until: datetime) -> Iterator[datetime]:
        if own.last_at < since:
            return
        parts, zero = own.parts, own.at - timedelta(seconds=own.id.part)
        while (index := bisect_left(parts, (since - zero).total_seconds())) < len(parts):
            if (at := zero + timedelta(seconds=parts[index])) > until:
                return
            yield at
            since = self.end_of_hour(at)


def _weight(mark: Mark) -> tuple[int, bool]:
    return _BY_WEIGHT.index(mark.status) if mark.status in _BY_WEIGHT else len(_BY_WEIGHT), mark.late_by is not None


def _coming(member: Member, since: datetime, drawing: _Drawing) -> Iterator[datetime]:
    """The first slot of each hour."""
    timetable, is_entered_ahead = series.timetable_of(member), any(own.last_at > since for own in member.slots.values())
    if member.is_frequent and not (timetable.moves or member.state.set_for or is_entered_ahead):  # By arithmetic.
        for own in owed.on_dates(timetable, member.date_of(since), member.date_of(drawing.end)):
            yield from drawing.first_of_each_hour(own, since + TICK, drawing.end)
        return
    coming, drawn = slots_after(member, since), None
    while (at := next(coming, None)) and at < drawing.end:
        if (hour := drawing.hour_of(at)) == drawn:
            coming = slots_after(member, drawing.end_of_hour(at) - TICK)
        else:
            drawn = hour
            yield at
