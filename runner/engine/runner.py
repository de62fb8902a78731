"""One start of duebook: sync, recover, run, tell, prune.

An idle start happens 1,440 times a day, so each step imports its code only when it has something to do.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..errors import EXIT_FAILED, ConfigError, DatabaseError
from ..session import Session
from ..store import files, messages, pruning, starts, work
from ..sync.gate import Synced

if TYPE_CHECKING:
    import signal

    from ..alerts.post import Post
    from ..run import Run
    from .pool import Pool
    from .queue import Queue


class Runner:
    """Use it in a `with`, whose end waits for notifications and pings."""

    def __init__(self, session: Session, synced: Synced, on_run: "Callable[[Run], None] | None" = None) -> None:
        self.session = session
        self.synced = synced
        self.runs: list[Run] = []
        self.stopped_by: signal.Signals | None = None
        self.on_run = on_run
        self._post: Post | None = None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._post:
                self._post.close()
        finally:
            self.session.db.close()

    @property
    def post(self) -> "Post":
        if self._post is None:
            from ..alerts.post import Post

            self._post = Post(self.session)
        return self._post

    def exit_status_for(self, asked_for: "list[Run]") -> int:
        if self.synced.error:
            return self.synced.error.exit_status
        return 0 if all(run.ended_well for run in asked_for) else EXIT_FAILED

    def run_due(self, workers: int | None = None) -> None:
        session, db = self.session, self.session.db
        settings = files.settings(db)
        starts.note_start(db, session.clock.now(), session.installation.host)
        if isinstance(self.synced.error, ConfigError):
            from ..alerts import notices

            notices.broken_file(session, self.synced.error)
        elif settings.heartbeat and not self.synced.error:
            self.post.heartbeat(settings.heartbeat)
        self.recover()
        if messages.count_waiting(db):
            self.post.deliver()
        self.review()
        if due := work.due_jobs(db, session.clock.now()):
            with self._pool(workers or settings.workers) as pool:
                pool.have_ready(len(due))
                from .queue import DueJobs

                self._work(DueJobs(session, due), pool)
            with suppress(DatabaseError):  # The next start does it.
                self.review()
        self._tell()
        if not self.stopped_by:
            pruning.prune(db, settings, session.clock.real())

    def review(self) -> None:
        db, now = self.session.db, self.session.clock.now()
        if work.keys_to_review(db, now):
            from ..book.review import review_all

            with db.transaction():
                review_all(db, now)

    def _tell(self) -> None:
        if work.has_untold_slots(self.session.db):
            from ..alerts.missed import tell_missed

            tell_missed(self.session)
            self.post.deliver()

    def recover(self) -> None:
        folder = self.session.installation.run_folder
        if work.has_running(self.session.db) or (os.access(folder, os.R_OK) and os.listdir(folder)):
            from .recover import recover

            for run, job in recover(self.session):
                if job:
                    self.post.run_ended(job, run)
                self._note(run)

    def dispatch(self, queue: "Queue", echo: Callable[[str], None] | None = None) -> None:
        """One run at a time."""
        with self._pool(1, echo) as pool:
            self._work(queue, pool)
        with suppress(DatabaseError):
            self.review()

    @contextmanager
    def _pool(self, size: int, echo: Callable[[str], None] | None = None) -> "Iterator[Pool]":
        from .pool import Pool

        pool = Pool(size, self.session.clock, echo)
        try:
            yield pool
        finally:
            self.stopped_by = pool.stopped_by
            pool.close()

    def _work(self, queue: "Queue", pool: "Pool") -> None:
        from .dispatch import Dispatcher

        Dispatcher(self.session, queue, pool, self.post, self._note).work()

    def _note(self, run: "Run") -> None:
        self.runs.append(run)
        if self.on_run:
            self.on_run(run)
