"""Between the tables and the rules: opens a book as a runner would find it, and commits what an event made of it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from functools import partial

from . import statuses
from .book import finding, restores, series, stale, wording
from .book.finding import When
from .book.model import Book, JobSlot, LostTime, Member
from .book.review import look
from .clock import EPOCH, TICK, start_of_minute
from .errors import DuebookError, UsageError
from .folders import run_folder
from .model import Job
from .session import Session
from .store import books, changes, files, jobs, mark, starts
from .store.books import StoredBook
from .store.changes import Change
from .store.database import Database
from .store.jobs import JobRecord
from .store.mark import Mark, OutOfTurn

_RESTORED = (
    "an older copy of the database was put back; `duebook check` lists what may have been done since. "
    "Jobs are paused or not as they were in that copy"
)


def view(session: Session, records: Sequence[JobRecord] | None = None) -> StoredBook:
    """The chains of those jobs, or all. It is for previews and reports, and is never saved."""
    look(book := as_saved(session, records), book.now)
    return book


def as_saved(session: Session, records: Sequence[JobRecord] | None, definitions: Mapping[str, Job] = {}) -> StoredBook:
    db, folder = session.db, session.installation.run_folder
    until = mark.restored_until(db, mark.read(folder))
    chains = None if records is None else list({each.chain for each in records})
    book = books.load(db, chains, session.clock.now(), definitions)
    if until:
        listed = [(each.key, each.first, each.last) for each in mark.lost(db, folder) if each.key in book.members]
        for key, first, last in listed:
            load_range(session, book, book.members[key], first, last)
        restores.restored(book, LostTime(starts.highest_time(db) or until, until), listed)
    return book


def lost_time(session: Session, book: Book) -> LostTime | None:
    """For a sync of that book, if it is the first since a restore."""
    if not (span := book.lost_time or files.lost_time(session.db)):
        return None
    listed, by_name = mark.lost(session.db, session.installation.run_folder), defaultdict(list)
    known = {name for each in jobs.names(session.db) for name in (each.key, each.name)}
    for each in (each for each in listed if known.isdisjoint([each.key, each.name])):
        by_name[each.name].append((each.first, each.last))
    return LostTime(span[0], span[1], by_name)


def view_of(session: Session, record: JobRecord) -> tuple[StoredBook, Member]:
    return (book := view(session, [record])), member_of(book, record.key)


def member_of(book: StoredBook, key: str) -> Member:
    """Raises UsageError with why the book lacks it."""
    if member := book.members.get(key):
        return member
    if (record := book.records.get(key)) is None:
        raise UsageError("the job has been deleted")
    if record.job is None:
        raise UsageError(f"{record.name} is INVALID: {record.fault}")
    other = next(each for each in book.records.values() if each.chain == record.chain and each.job is None)
    raise UsageError(f"{record.name} is in a chain with {other.name}, and {other.fault}")


def load_range(session: Session, book: Book, member: Member, first: When, last: When) -> None:
    """What `finding` needs for that range."""
    books.extend(session.db, book, series.all_that_share(member), *finding.days_to_load(member, first, last))


def load_what_ran_on(session: Session, book: Book, member: Member, own: JobSlot, is_deep: bool) -> None:
    """What `stale` needs to find the slots that rest on this one; with `is_deep`, also those that rest on them."""
    stale.reached_by(book, member, own, is_deep, partial(_load_dependants, session.db, book))


def _load_dependants(db: Database, book: Book, member: Member, own: JobSlot) -> None:
    begins = min(own.first_day, member.date_of(own.at))
    next_day = books.day_of_first_after(db, member.key, own.at, own.day)
    wanted: dict[tuple[date, date], set[Member]] = defaultdict(set)  # So that 1,000 items do not each load all.
    for as_followers in (True, False):
        keys = books.keys_that_ran_on(db, member.key, begins - finding.LONGEST_REACH, as_followers)
        named = [each for each in member.dependants if (member in each.leaders) == as_followers]
        for other in {*named, *filter(None, map(book.members.get, keys))}:
            first = last = own.day
            if not as_followers:  # Its first slot from then on, and all up to this job's next.
                first = begins - (reach := finding.reach_of(other))
                ends = [next_day and next_day + reach, books.day_of_first_after(db, other.key, own.at - TICK, first)]
                last = max(each or date.max for each in ends)
            latest = other.is_cumulative and books.last_day_before(db, other.key, date.max)
            for span in [(first, last), *([(latest, date.max)] if latest else [])]:
                if other not in wanted[span]:
                    wanted[span].update(series.all_that_share(other))
    for span, members in wanted.items():
        books.extend(db, book, {member, *members}, *span)


class Keeper:
    """It keeps the books that it has saved, and reads one again only if someone else has changed it."""

    def __init__(
        self, session: Session, says_what_follows: bool = False, upcoming: Callable[[], Sequence[str]] = list
    ) -> None:
        """`upcoming` gives the jobs that are likely to be opened next."""
        self._upcoming = upcoming
        self._ahead: dict[str, StoredBook] = {}
        self._session = session
        self._says_what_follows = says_what_follows
        self._books: dict[str, StoredBook] = {}
        self._notes: list[str] = []
        self._mark: Mark | None = None
        self._marked_until = EPOCH  # A clock that has gone back must not take the mark with it.
        self._out_of_turn: list[OutOfTurn] = []

    @contextmanager
    def transaction(self, exclusive: bool = False) -> Iterator[None]:
        seen = mark.read(self._session.installation.run_folder)
        self._marked_until = seen.at if seen and seen.born_at == self._session.db.born_at else EPOCH
        with self._committing(exclusive):
            if not (is_restored := mark.restored_until(self._session.db, seen)):
                yield
        if is_restored:
            self.notice_a_restore()
            with self._committing(exclusive):
                yield

    def notice_a_restore(self) -> None:
        session = self._session
        with self._committing(exclusive=True):
            if (book := as_saved(session, None)).lost_time:
                files.note_lost_time(session.db, book.lost_time[:2])
                self._marked_until = book.lost_time.until
                book.touched.update(book.members.values())
                self.save(book)
                self._books, self._ahead = {}, {}
                self._notes.append(_RESTORED)

    def forget_the_marks_time(self) -> None:
        """It was that of a wrong clock."""
        self._marked_until = EPOCH

    def open(self, key: str, waits: bool = True) -> StoredBook | None:
        """The job's chain, locked. None if the job is gone, or another runner has the chain and this does not wait."""
        locked = jobs.lock_chain(self._session.db, key, waits)
        return locked and self.open_locked(*locked)

    def open_locked(self, chain: str, version: int) -> StoredBook:
        """Until it is saved, it is not kept: an event may be refused half-way."""
        db, now, book = self._session.db, self._session.clock.now(), self._books.pop(chain, None)
        if book and book.version == version and start_of_minute(book.now) == start_of_minute(now):
            book.now = now
            return book
        if not book and chain not in self._ahead:
            others = set(jobs.chains_of(db, self._upcoming()).values()) - self._books.keys()
            self._ahead = books.load_each(db, list({chain, *others}), now)
        if not (book := self._ahead.pop(chain, None)) or book.version != version:
            book = books.load(db, [chain], now)
        look(book, now)
        book.chain = chain
        return book

    def open_those_free(self, keys: Sequence[str]) -> StoredBook:
        """The chains of those jobs, locked, apart from any that another runner has."""
        db, now = self._session.db, self._session.clock.now()
        by_chain = {chain: key for key, chain in jobs.chains_of(db, keys).items()}
        chains = [chain for chain, key in by_chain.items() if not db.shared or jobs.lock_chain(db, key, waits=False)]
        look(book := books.load(db, chains, now), now)
        return book

    def review(self, keys: Sequence[str]) -> None:
        db = self._session.db
        with self.transaction():
            book = self.open_those_free(keys)
            for record in book.records.values():
                if (until := record.wish.until) and until <= book.now and jobs.end_pause(db, record.key):
                    change = Change("set", "status", record.wish.status, statuses.ACTIVE)
                    changes.log(db, [(record.key, record.name, change)], until, "pause --until")
                    if member := book.members.get(record.key):
                        member.switches = member.switches._replace(pause_ends_at=None)
            book.touched.update(book.members[key] for key in keys if key in book.members)
            self.save(book)

    def save(self, book: StoredBook, started: tuple[str, datetime] | None = None) -> list[str]:
        """Returns the keys of the changed jobs that are due."""
        session, touched = self._session, sorted(book.touched, key=lambda each: (each.rank, each.name))
        self._notes += book.take_notes()
        self._notes += wording.consequences(book) if self._says_what_follows else []
        # By the clock, so that it also grows where an app deletes a job and uses its key again.
        version = max(book.version + 1, int(session.clock.real().timestamp() * 1e6))
        self._out_of_turn += [
            OutOfTurn(version, *each, book.members[each[0]].name) for each in restores.out_of_turn(book)
        ]
        books.save(session.db, book, version, started)
        if book.chain and book.live:
            self._books[book.chain] = book
        if touched:
            self._mark = Mark(session.db.born_at, touched[0].key, version, max(book.now, self._marked_until))
        return [each.key for each in touched if each.may_run and books.is_due(book, each)]

    @contextmanager
    def _committing(self, exclusive: bool) -> Iterator[None]:
        session, self._mark, self._notes, self._out_of_turn = self._session, None, [], []
        try:
            with session.db.transaction(exclusive):
                yield
        except BaseException:
            self._books, self._ahead = {}, {}
            raise
        if self._mark:
            with suppress(DuebookError):
                mark.write(run_folder(session.installation), self._mark, self._out_of_turn)
        for note in self._notes:
            session.warn(note)
