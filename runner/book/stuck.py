"""When a run counts as stuck. Runners and reports must agree on it."""

from datetime import datetime, timedelta

from ..store.runs import RunRecord
from ..text import show_duration

LEASE = 30.0  # Seconds without a renewal after which a run's host counts as silent.
_LONG_RUN = timedelta(hours=1)


def why_stuck(record: RunRecord, next_slot: datetime | None, now: datetime) -> str | None:
    run = record.run
    if record.silence > LEASE:
        return (
            f"{run.host} has not renewed run {run.run_id} for {show_duration(record.silence)}; "
            "its next start frees the job, and so does `duebook cancel --force`"
        )
    length = now - min(filter(None, [run.started_at, record.claimed_at]), default=now)
    if next_slot and next_slot <= now and length > _LONG_RUN:
        return f"run {run.run_id} has been going for {show_duration(length.total_seconds())}, past its next slot"
    return None
