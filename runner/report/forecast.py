"""What the schedule would start now, slot by slot. It plays the book's turns on a copy, and writes nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from ..book.lateness import dependants
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..book.turn import Turn, next_turn, why_held
from ..book.waiting import sort_out
from ..clock import EPOCH, Clock
from ..config.load import load
from ..errors import ConfigError
from ..installation import Installation
from ..model import Job
from ..session import Session
from ..slot import Entry, Outcome, count_slots
from ..store import jobs, runs, work
from ..store.jobs import JobRecord
from ..store.runs import RunRecord
from ..sync.gate import file_has_changed
from .as_if_synced import ledgers_as_if_synced


@dataclass(frozen=True)
class Forecast:
    job: Job
    first_turn: Turn | None = None
    to_run: Sequence[Entry] = ()
    is_extra: bool = False  # Its next run was set by hand to a time that is no slot.
    passed_over: Sequence[Entry] = ()
    waiting: Sequence[Entry] = ()  # They run as soon as their needs are settled.
    obstacle: str | None = None
    releases: str | None = None

    @property
    def runs(self) -> int:
        return count_slots({entry.at: entry for entry in self.to_run}.values()) + self.is_extra

    @property
    def is_empty(self) -> bool:
        return not (self.runs or self.passed_over or self.waiting)


class DueNow(NamedTuple):
    forecasts: Sequence[Forecast]
    unlisted: Sequence[str]  # Further jobs that are due.
    broken_file: ConfigError | None = None  # The last good jobs stand.


def after_resume(session: Session, record: JobRecord) -> Forecast | None:
    """None for a job that would still not run."""
    if record.job is None or not (record.is_runnable and record.wish.is_on):
        return None
    ledger = Ledger(session.db, record, record.job, session.clock.now())
    # Where it runs is up to whichever runner starts next, so nothing counts as an obstacle.
    return forecast(ledger, Needs.stored_in(session.db, ledger.now), None)


def due_now(installation: Installation, session: Session | None, most: int) -> DueNow:
    """What `duebook run` would do here. Before the first sync, a broken file raises ConfigError."""
    if session and not (file_has_changed(session) or work.edited_keys(session.db)):
        return _as_stored(session, most)
    try:
        config = load(installation.config)
    except ConfigError as error:
        if session is None:
            raise
        return _as_stored(session, most)._replace(broken_file=error)
    now = (session.clock if session else Clock()).now()
    ledgers = ledgers_as_if_synced(config, session, now)
    due = [each for each in ledgers.values() if may_have_a_turn(each)]
    return _due(
        installation, session, due[:most], Needs.among(ledgers.values()), [each.job.name for each in due[most:]]
    )


def obstacle_among(running: Sequence[RunRecord], key: str, job: Job) -> str | None:
    """The run that keeps the job from starting."""
    own = next((each.run_id for each in running if each.job_key == key), None)
    held = why_held(own, next((each for each in running if job.lock and each.lock_name == job.lock), None))
    return held.reason if held else None


def _as_stored(session: Session, most: int) -> DueNow:
    db, now = session.db, session.clock.now()
    keys = list(dict.fromkeys([*(job.key for job in work.due_jobs(db, now)), *work.keys_to_review(db, now)]))
    woken, records = set(work.woken_keys(db)), jobs.by_key(db, keys)
    due = [
        record
        for key in keys
        if (record := records.get(key)) and (_may_be_due(record, now) or (key in woken and record.may_run))
    ]
    ledgers = [Ledger(db, record, record.job, now) for record in due[:most] if record.job]
    return _due(session.installation, session, ledgers, Needs.stored_in(db, now), [each.name for each in due[most:]])


def _may_be_due(record: JobRecord, now: datetime) -> bool:
    wish = record.wish
    is_pause_over = bool(wish.until and wish.until <= now and wish.is_on and record.is_runnable)
    return (record.may_run or is_pause_over) and record.next_run_time is not None and record.next_run_time <= now


def may_have_a_turn(ledger: Ledger) -> bool:
    """For a book as a sync would leave it. That sync may release what waits."""
    waits = ledger.record.may_run and bool(ledger.having(Outcome.WAITING))
    return waits or _may_be_due(ledger.summed_up(), ledger.now)


def _due(
    installation: Installation, session: Session | None, ledgers: Sequence[Ledger], needs: Needs, unlisted: list[str]
) -> DueNow:
    found, running = [], runs.running(session.db) if session else []
    for ledger in ledgers:
        job = ledger.job
        obstacle = obstacle_among(running, ledger.record.key, job)
        if not job.allows_host(installation.host):
            obstacle = f"it runs only on {', '.join(job.hosts)}"
        found.append(forecast(ledger, needs, obstacle))
    return DueNow([each for each in found if not each.is_empty], unlisted)


def forecast(ledger: Ledger, needs: Needs, obstacle: str | None) -> Forecast:
    view, job = ledger.preview(), ledger.job
    with suppress(ValueError):  # What it needs cannot be read here. Its claim says so.
        sort_out(view, needs)
    to_run: list[Entry] = []
    passed_over: list[Entry] = []
    first_turn, is_extra = next_turn(view), False
    while turn := next_turn(view):
        if not turn.entries:
            view.record, is_extra = replace(view.record, set_for=None), True
        elif job.missed == "all":  # Each slot gets a turn, and playing a long backlog would be slow.
            due = (entry.between(EPOCH, view.now) for entry in view.having(*Outcome) if entry.is_to_be_tried)
            to_run += filter(None, due)
            break
        else:
            passed_over += turn.passed_over
            (passed_over if turn.is_too_late else to_run).extend(turn.entries)
            for entry in (*turn.passed_over, *turn.entries):
                view.put(replace(entry, outcome=Outcome.SKIPPED))
    waiting = [entry for entry in view.having(Outcome.WAITING) if not entry.is_to_be_tried]
    releases = dependants(ledger.db, ledger.record) if ledger.db and to_run else None
    return Forecast(job, first_turn, to_run, is_extra, passed_over, waiting, obstacle, releases)
