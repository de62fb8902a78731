"""One start of duebook: sync, recover, review, run, tell, prune.

An idle start happens 1,440 times a day, so each step imports its code only when it has something to do.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..errors import EXIT_FAILED, ConfigError, DatabaseBusyError, UsageError
from ..session import Session
from ..store import files, mark, messages, pruning, starts, work
from ..sync.gate import Synced, sync_edits

if TYPE_CHECKING:
    import signal

    from ..alerts.outbox import Outbox
    from ..run import Run
    from .pool import Pool
    from .queue import Queue

_IDLE_PATIENCE = 0.3  # Seconds. With nothing to run, a start gives way to an app that is using the database.


class Runner:
    """Use it in a `with`, whose end waits for notifications and pings."""

    def __init__(self, session: Session, synced: Synced, on_run: "Callable[[Run], None] | None" = None) -> None:
        self.session = session
        self.synced = synced
        self.runs: list[Run] = []
        self.stopped_by: signal.Signals | None = None
        self.on_run = on_run
        self.on_start: Callable[[Run], None] = lambda _: None  # Called once a claim is committed.
        self._outbox: Outbox | None = None
        self._heartbeat: str | None = None  # Until it is sent.

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._outbox:
                self._outbox.close()
        finally:
            self.session.db.close()

    @property
    def outbox(self) -> "Outbox":
        if self._outbox is None:
            from ..alerts.outbox import Outbox

            self._outbox = Outbox(self.session)
        return self._outbox

    def exit_status_for(self, asked_for: "list[Run]") -> int:
        if self.synced.error:
            return self.synced.error.exit_status
        return 0 if all(run.ended_well for run in asked_for) else EXIT_FAILED

    def run_due(self, workers: int | None = None, by_timer: bool = True) -> None:
        session, db = self.session, self.session.db
        settings = files.settings(db)
        self._heartbeat = None if self.synced.error else settings.heartbeat
        self._tell_of_broken_files()
        if jumped_from := starts.clock_jumped_from(db, session.clock.now()):
            from ..alerts import notices

            notices.clock_jumped(session, jumped_from)
        self.recover()
        self.review(everything=jumped_from is not None)
        self._deliver()
        due = work.due_jobs(db, session.clock.now())
        with suppress(DatabaseBusyError), db.waiting(_IDLE_PATIENCE):
            starts.note_start(db, session.clock.now(), session.installation.host, by_timer)
            if not due:
                self._beat()
        if due:
            with self._pool(workers or settings.workers, ready=len(due)) as pool:
                from .queue import DueJobs, InTheTables

                self._work(DueJobs(InTheTables(session), due), pool)
            self._beat()
        with (
            suppress(DatabaseBusyError),
            db.waiting(db.patience if due else _IDLE_PATIENCE),
        ):  # Else the next start will.
            self._tell(has_worked=bool(due))
            if not self.stopped_by:
                pruning.prune(db, settings, session.clock.real())

    def recover(self) -> None:
        folder = self.session.installation.run_folder
        if work.has_running(self.session.db) or (
            os.path.isdir(folder) and os.access(folder, os.R_OK) and set(os.listdir(folder)) - {mark.NAME, mark.LIST}
        ):
            from .recover import recover

            for run, job in recover(self.session):
                if job:
                    self.outbox.run_ended(job, run)
                self._note(run)

    def review(self, everything: bool = False) -> None:
        """Looks at the books that time alone has changed. After the clock has gone back, that may be any."""
        if keys := work.keys_to_review(self.session.db, None if everything else self.session.clock.now()):
            from ..keeper import Keeper

            Keeper(self.session).review(keys)
            sync_edits(self.session)  # The end of a pause counts as an edit, which would cost the job its turn.

    def dispatch(self, queue: "Queue", echo: Callable[[str], None] | None = None) -> None:
        """One run at a time."""
        with self._pool(1, echo) as pool:
            self._work(queue, pool)

    def _tell_of_broken_files(self) -> None:
        if isinstance(self.synced.error, ConfigError):
            from ..alerts import notices

            notices.broken_file(self.session, self.synced.error)
        if fault := self.session.installation.dotenv_fault:
            from ..alerts import notices

            notices.broken_dotenv(self.session, fault)
            self._deliver()
            raise UsageError(fault)

    def _tell(self, has_worked: bool) -> None:
        if has_worked:
            self.review()
        if keys := work.keys_with_news(self.session.db, self.session.clock.now()):
            from ..alerts.slots import tell_of_slots

            tell_of_slots(self.session, keys)
        if has_worked or keys:
            self._deliver()

    def _deliver(self) -> None:
        if messages.has_any_to_look_at(self.session.db, self.session.clock.now()):
            self.outbox.deliver()

    def _beat(self) -> None:
        """The heartbeat says that this start could recover and claim, so it waits for the first claim and no longer."""
        if self._heartbeat:
            self.outbox.heartbeat(self._heartbeat)
            self._heartbeat = None

    @contextmanager
    def _pool(self, size: int, echo: Callable[[str], None] | None = None, ready: int = 0) -> "Iterator[Pool]":
        from .workers import Worker

        started = [Worker() for _ in range(min(size, ready))]  # They start up while the rest is imported.
        from .pool import Pool

        pool = Pool(size, self.session.clock, echo, started)
        try:
            yield pool
        finally:
            self.stopped_by = pool.stopped_by
            pool.close()

    def _work(self, queue: "Queue", pool: "Pool") -> None:
        from .dispatch import Dispatcher

        Dispatcher(self.session, queue, pool, self.outbox, self._note, self._beat, self.on_start).work()

    def _note(self, run: "Run") -> None:
        self.runs.append(run)
        if self.on_run:
            self.on_run(run)
