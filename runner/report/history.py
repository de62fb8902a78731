"""Past runs and their actions."""

import heapq
from collections.abc import Sequence
from datetime import datetime

from ..book.finding import When
from ..clock import span_of, zone
from ..errors import UsageError
from ..run import ActionAttempt, Run
from ..session import Session
from ..store import attempts, files, history, jobs
from ..store.history import Bound, RunFilter, RunMark
from .lookup import find_history_keys


def latest_runs(session: Session, key: str, limit: int) -> list[Run]:
    """Newest first."""
    return history.latest_runs(session.db, key, limit)


def find_runs(
    session: Session,
    name: str | None,
    limit: int,
    statuses: Sequence[str],
    first: When | None,
    last: When | None,
    before: int | None = None,
) -> list[Run]:
    """Newest first. A date is a business date, and a time is a slot's. `before` is a run's id."""
    keys: Sequence[str | None] = [None] if name is None else find_history_keys(session, name)
    record = jobs.get(session.db, keys[-1]) if keys[-1] else None
    place = zone(record.job.schedule.timezone if record and record.job else files.settings(session.db).timezone)
    since, until = (
        Bound(span_of(when, place)[side], None if isinstance(when, datetime) else when) if when else None
        for side, when in enumerate((first, last))
    )
    if since and until and since.at > until.at:
        raise UsageError("--to is before --from")
    only = RunFilter(statuses, since, until)
    found = (run for key in keys for run in history.latest_runs(session.db, key, limit, before, only))
    return heapq.nlargest(limit, found, key=lambda run: run.run_id)


def recent_results(session: Session, key: str, limit: int) -> list[RunMark]:
    """Oldest first."""
    return history.latest_marks(session.db, key, limit)[::-1]


def attempts_of(session: Session, run_id: int) -> list[ActionAttempt]:
    return attempts.of_run(session.db, run_id)
