"""What the updates of a sync do to the book. It writes nothing, so that `plan` and `next` can share it."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from ..book import by_hand, finding, members, series
from ..book.members import Edit
from ..book.model import Member
from ..keeper import lost_time
from ..session import Session
from ..store import books, jobs, starts
from ..store.books import StoredBook
from ..store.database import Database
from .job_update import JobUpdate

_A_DAY_OR_TWO = timedelta(days=2)


def load_for(db: Database | None, updates: Sequence[JobUpdate], now: datetime) -> StoredBook:
    """The chains that they change or join, as they are before the sync."""
    if db is None:
        return StoredBook((), now)
    named = {key for update in updates for key in update.links.after} - {update.key for update in updates}
    records = [*jobs.by_key(db, list(named)).values(), *filter(None, (update.stored.record for update in updates))]
    returning = (each.was.state.membership.until for each in updates if each.event == "returned")
    if since := min(filter(None, returning), default=None):
        records += jobs.removed_that_came_since(db, since)  # They may have stood in for it.
    definitions = {update.key: update.job for update in updates if update.job}
    return books.load(db, list({record.chain for record in records}), now, definitions)


def enter_in(book: StoredBook, session: Session | None, updates: Sequence[JobUpdate]) -> None:
    now, db = book.now, session.db if session else None
    book.lost_time = lost = lost_time(session, book) if session else None
    counts_from = max(now, (db and starts.highest_time(db)) or now, lost.until if lost else now)
    updates = [
        each for each in updates if each.row and each.job and (each.key in book.members or not each.was.definition)
    ]
    changes = {update.key: _edit(update, now) for update in updates}
    members.admit(book, changes, counts_from)
    for update in updates:
        book.records[update.key] = update.record._replace(chain=update.record.chain or update.key)
    if db:
        _load_the_past(db, book, updates, members.first_days_to_load(book, changes, counts_from))
    members.sync(book, changes, now, counts_from)
    for update in updates:
        member = book.members[update.key]
        by_the_file = in_the_end = series.next_run_time(member)
        schedule = member.job.schedule
        if update.was.next_run_time and not by_the_file and schedule.calendar and not schedule.end and member.is_owing:
            update.warnings.append(f"{member.name} has no next run, since every slot falls on a closed day")
        if update.typed:
            if db:
                books.extend(
                    db, book, series.all_that_share(member), finding.days_to_load(member, update.typed, now)[0]
                )
            by_hand.set_next_run(book, member, update.typed)
            in_the_end = series.next_run_time(member)
        update.notes = book.notes.pop(update.key, [])
        update.set_next_run_time(by_the_file, in_the_end)


def _edit(update: JobUpdate, now: datetime) -> Edit:
    assert update.job
    record, (after, anchor, predecessors) = update.record, update.links
    keys = tuple(each.key for each in predecessors)
    return Edit(update.job, record.switches(now), after, keys, anchor, record.commit, not update.was.definition)


def _load_the_past(
    db: Database, book: StoredBook, updates: Sequence[JobUpdate], first_days: dict[Member, date]
) -> None:
    for update in updates:
        if not update.was.definition and not update.record.is_from_file:  # An app may use a key again.
            first_days[book.members[update.key]] = (book.now - _A_DAY_OR_TWO).date()
    for member, day in first_days.items():
        last = None if member.is_frequent else books.last_day_before(db, member.key, day)
        books.extend(db, book, [member], last or day)
