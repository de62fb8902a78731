"""What would happen: after a sync, at the next start, or on a resume. Each runs the real rules, and saves nothing."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from .. import keeper, statuses
from ..book import by_hand, needs, wording
from ..book.forecast import Forecast, play_a_start
from ..book.model import Book, JobSlot, Member
from ..book.review import look
from ..causes import why_held
from ..clock import Clock
from ..config.load import Config, load
from ..errors import ConfigError
from ..installation import Installation
from ..model import Job
from ..session import Session
from ..slot import UNSTARTED
from ..store import jobs, runs, work
from ..store.books import StoredBook
from ..store.jobs import JobRecord, StoredJob
from ..store.runs import RunRecord
from ..sync.diff import updates_for_file
from ..sync.gate import file_has_changed
from ..sync.in_the_book import enter_in
from ..sync.job_update import JobUpdate, Sync


class DueNow(NamedTuple):
    forecasts: Sequence[Forecast]
    unlisted: Sequence[str]  # Further jobs that are due.
    broken_file: ConfigError | None = None  # The last good jobs stand.


class Resumed(NamedTuple):
    member: Member | None
    skipped: Sequence[JobSlot]
    follows: Sequence[str]  # What that does to other slots.
    forecasts: Sequence[Forecast]  # Of the next start, for the job and those after it.


def as_if_synced(config: Config, session: Session | None, now: datetime) -> tuple[StoredBook, list[JobUpdate]]:
    """The whole book as a sync of the file would leave it."""
    if session is None:
        return (book := StoredBook((), now)), sync_into(book, [], config, None)
    stored, edited = jobs.load(session.db), work.edited_keys(session.db)
    book = keeper.as_saved(session, None, {each.key: Job(each.record.name) for each in stored if each.record})
    return book, sync_into(book, stored, config, session, edited)


def sync_into(
    book: StoredBook, stored: Sequence[StoredJob], config: Config, session: Session | None, edited: Sequence[str] = ()
) -> list[JobUpdate]:
    definitions = {name: job.to_json() for name, job in config.jobs.items()}
    updates = updates_for_file(stored, set(edited), config.jobs, definitions, config.library, Sync(book.now))
    enter_in(book, session, updates)
    for update in updates:
        if update.row is None:
            book.members.pop(update.key, None)
    return updates


def at_the_next_start(book: Book, session: Session | None, host: str | None) -> dict[Member, Forecast]:
    running, obstacles = runs.running(session.db) if session else [], {}
    for member in sorted(book.members.values(), key=lambda each: each.name):
        job = member.job
        is_elsewhere = host and not job.allows_host(host)
        elsewhere = f"it runs only on {', '.join(job.hosts)}"
        obstacles[member] = elsewhere if is_elsewhere else obstacle_among(running, member.key, job)
    return play_a_start(book, obstacles)


def after_resume(session: Session, record: JobRecord, skips_missed: bool) -> Resumed:
    """Which runner takes it is open, so nothing counts as an obstacle."""
    book = keeper.view(session, [record])
    if (member := book.members.get(record.key)) is None:
        return Resumed(None, [], [], [])
    book.forget_changes()
    member.switches = record._replace(wish=record.wish._replace(status=statuses.ACTIVE)).switches(book.now)
    look(book, book.now)
    unstarted = member.having(*UNSTARTED)
    if skips_missed:
        by_hand.skip_missed(book, member, session.installation.user)
    skipped = [own for own in unstarted if (new := member.slots.get(own.id)) and new.outcome.is_settled]
    follows, found = wording.consequences(book), play_a_start(book, dict.fromkeys(book.members.values()))
    return Resumed(
        member, skipped, follows, [found[each] for each in (member, *needs.dependants(member)) if each in found]
    )


def due_now(installation: Installation, session: Session | None, most: int) -> DueNow:
    """What `duebook run` would do here. Before the first sync, a broken file raises ConfigError."""
    book, broken = None, None
    if session is None or file_has_changed(session) or work.edited_keys(session.db):
        try:
            book, _ = as_if_synced(load(installation.config), session, (session.clock if session else Clock()).now())
        except ConfigError as error:
            if session is None:
                raise
            broken = error
    if book is None:
        assert session
        book = keeper.view(session)
    found = [each for each in at_the_next_start(book, session, installation.host).values() if each.first_turn]
    return DueNow(found[:most], [each.member.name for each in found[most:]], broken)


def obstacle_among(running: Sequence[RunRecord], key: str, job: Job) -> str | None:
    """The run that keeps the job from starting."""
    own = next((each.run_id for each in running if each.job_key == key), None)
    held = why_held(own, next((each for each in running if job.lock and each.lock_name == job.lock), None))
    return held.reason if held else None
