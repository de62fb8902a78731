"""Past runs, their actions, and a job's changes."""

from ..run import ActionAttempt, Run
from ..session import Session
from ..store import attempts, changes, history, public
from ..store.changes import LoggedChange
from ..store.history import RunMark
from ..store.public import ActionRow


def latest_runs(session: Session, key: str | None, limit: int, before: int | None = None) -> list[Run]:
    """Newest first, of one job or of all. `before` is a run's id."""
    return history.latest_runs(session.db, key, limit, before)


def recent_results(session: Session, key: str, limit: int) -> list[RunMark]:
    """Oldest first."""
    return history.latest_marks(session.db, key, limit)[::-1]


def attempts_of(session: Session, run_id: int) -> list[ActionAttempt]:
    return attempts.of_run(session.db, run_id)


def actions_of(session: Session, key: str) -> list[ActionRow]:
    return public.action_rows(session.db, [key]).get(key, [])


def changes_of(session: Session, key: str, limit: int) -> list[LoggedChange]:
    return changes.latest(session.db, key, limit)
