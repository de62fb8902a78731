"""When a run counts as stuck. Runners and reports must agree on it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from .clock import from_stored
from .text import show_duration

LEASE = 30.0  # Seconds without a renewal after which a run's host counts as silent.
_LONG_RUN = timedelta(hours=1)


def silence(run: Mapping[str, Any]) -> float:
    """Seconds since the run's lease was renewed, on the database's clock. Runs in SQLite have no lease."""
    renewed, now = from_stored(run["renewed_at"]), from_stored(run["database_now"])
    return (now - renewed).total_seconds() if renewed and now else 0.0


def why_stuck(run: Mapping[str, Any], next_run_time: object, now: datetime) -> str | None:
    if silence(run) > LEASE:
        return (
            f"{run['host']} has not renewed run {run['run_id']} for {show_duration(silence(run))}; "
            "its next start frees the job, and so does `duebook cancel --force`"
        )
    began = min(filter(None, [from_stored(run["started_at"]), from_stored(run["claimed_at"])]), default=now)
    next_slot = from_stored(next_run_time)
    if next_slot and next_slot <= now and now - began > _LONG_RUN:
        return (
            f"run {run['run_id']} has been going for {show_duration((now - began).total_seconds())}, past its next slot"
        )
    return None
