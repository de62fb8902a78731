"""Every slot of the book in a range of business dates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from .. import keeper
from ..book.finding import reach_of
from ..book.lateness import is_late
from ..book.model import DONE, KEPT, JobSlot, Member
from ..book.review import is_overdue
from ..errors import UsageError
from ..schedule.period import Period
from ..session import Session
from ..slot import Outcome
from ..store import books, changes, jobs
from ..store.database import Database
from .job_status import file_zone, today
from .lookup import find_history_keys


@dataclass(frozen=True)
class AuditSlot:
    """One line of the book. `scheduled_at` is aware and in UTC; `timezone` is the job's."""

    job: str
    scheduled_at: datetime
    business_date: date
    count: int  # More than 1 where a line stands for several slots of a frequent job.
    outcome: str
    late: bool
    run_id: int | None
    by: str | None
    reason: str | None
    commit: str | None
    period_start: date
    period_end: date
    finished_at: datetime | None  # Of the run or the `done` that stands.
    trigger: str | None  # schedule, manual, retry, backfill, redo or done
    runs: int
    timezone: str = field(repr=False)
    is_overdue: bool = field(repr=False, default=False)

    @property
    def needs_attention(self) -> bool:
        """Whether it is open, overdue, or late and still pending."""
        outcome = Outcome(self.outcome)
        return outcome.is_open or self.is_overdue or (self.late and outcome.is_pending)


def default_range(session: Session, first: date | None, last: date | None) -> tuple[date, date]:
    """This month and last; or from the month before `last`."""
    last = last or Period.MONTH.end(max(today(session), first or date.min))
    first = first or Period.MONTH.start(Period.MONTH.start(last) - timedelta(days=1))
    if last < first:
        raise UsageError("--to is before --from")
    return first, last


class JobAudit(NamedTuple):
    key: str
    name: str
    timezone: str
    slots: list[JobSlot]
    lines: list[AuditSlot]  # One for each of those.
    begins: date | None  # When its book does, if that is inside the range.


def lines_of(audits: Iterable[JobAudit]) -> Iterator[AuditSlot]:
    return (line for job in audits for line in job.lines)


def by_job(
    session: Session, names: Sequence[str], first: date, last: date, also_by_time: bool = False
) -> Iterator[JobAudit]:
    """One job is in memory at a time. No names means every job, also those that are REMOVED or deleted.

    `also_by_time` adds slots of other business dates that came due in the range.
    """
    db, default_zone = session.db, file_zone(session)
    keys = [key for name in names for key in find_history_keys(session, name)] or None
    book = keeper.view(session, keys and list(jobs.by_key(db, keys).values()))
    known = changes.deleted_jobs(db) | {key: record.name for key, record in book.records.items()}

    def of_job(key: str) -> JobAudit:
        member = book.members.get(key)
        reach = reach_of(member) if member and also_by_time else timedelta()
        slots = [
            own
            for own in _slots_of(db, key, member, first - reach, last + reach)
            if first <= own.day <= last or (member and first <= member.date_of(own.at) <= last)
            if own.outcome is not Outcome.DUE or own.at <= book.now
        ]
        begins = member and member.schedule.exists and member.date_of(member.state.added_at)
        zone_name = member.job.schedule.timezone if member else default_zone
        is_inside = begins and first < begins <= last and not (slots and slots[0].first_day <= first)
        lines = [line_of(known[key], member, own, book.now, zone_name) for own in slots]
        return JobAudit(key, known[key], zone_name, slots, lines, begins if begins and is_inside else None)

    return map(of_job, sorted(known.keys() & (keys or known), key=lambda key: known[key].lower()))


def _slots_of(db: Database, key: str, member: Member | None, first: date, last: date) -> list[JobSlot]:
    """With what has happened since a runner last looked."""
    current = member.between(first, last) if member else []
    found = {own.id: own for own in (*books.read(db, key, first, last), *current)}
    return [found[each] for each in sorted(found)]


def line_of(name: str, member: Member | None, own: JobSlot, now: datetime, zone_name: str) -> AuditSlot:
    runs = [each for each in (*own.results, own.running) if each and each.is_of_a_run]
    work = [each for each in own.results if each.is_of_a_run or each.trigger == DONE]
    if own.result and own.result.trigger == KEPT:
        work = [each for each in work if each.outcome is Outcome.OK]
    is_done = own.had_ok and own.outcome is not Outcome.WAIVED
    latest = own.running or next((each for each in reversed(work) if each.run_id or is_done), None)
    return AuditSlot(
        job=name,
        scheduled_at=own.at,
        business_date=own.day,
        count=own.size,
        outcome=own.outcome.value,
        late=bool(own.lateness or (member and is_late(member, own, now))),
        run_id=latest.run_id if latest and own.had_ok else own.run_id,
        by=own.by,
        reason=own.reason,
        commit=own.commit,
        period_start=own.first_day,
        period_end=own.day,
        finished_at=latest.made_at.replace(microsecond=0) if latest and not own.running else None,
        trigger=latest.trigger if latest else None,
        runs=len(runs),
        timezone=zone_name,
        is_overdue=bool(member and is_overdue(member, own, now)),
    )
