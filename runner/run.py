"""Runs as commands, pages and the Python API show them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from . import statuses
from .clock import from_stored


@dataclass(frozen=True)
class Run:
    """One run of a job. Times are aware and in UTC; `timezone` is the job's."""

    run_id: int
    job: str
    trigger: str
    status: str
    message: str
    scheduled_at: datetime | None
    missed_slots: int
    started_at: datetime | None
    finished_at: datetime | None
    run_by: str | None
    host: str | None
    timezone: str

    @property
    def failed(self) -> bool:
        """Whether it ended as ERROR, TIMEOUT, INTERRUPTED or CRASHED."""
        return self.status in statuses.FAILURES

    @property
    def ended_well(self) -> bool:
        """Whether it ended as OK or SKIPPED. A cancelled run neither failed nor ended well."""
        return self.status in statuses.GOOD_ENDS

    @property
    def seconds(self) -> float | None:
        """How long it took. None while it is running."""
        return _seconds_between(self.started_at, self.finished_at)

    @staticmethod
    def from_row(row: Mapping[str, Any]) -> "Run":
        return Run(
            run_id=row["run_id"],
            job=row["job_name"],
            trigger=row["trigger"],
            status=row["status"],
            message=row["message"] or "",
            scheduled_at=from_stored(row["scheduled_at"]),
            missed_slots=row["missed_slots"],
            started_at=from_stored(row["started_at"]),
            finished_at=from_stored(row["finished_at"]),
            run_by=row["run_by"],
            host=row["host"],
            timezone=row["timezone"] or "UTC",
        )


@dataclass(frozen=True)
class ActionAttempt:
    order: int
    name: str
    command: str
    attempt: int
    status: str
    exit_code: int | None
    message: str
    started_at: datetime | None
    finished_at: datetime | None
    output: str

    @property
    def seconds(self) -> float | None:
        return _seconds_between(self.started_at, self.finished_at)

    @staticmethod
    def from_row(row: Mapping[str, Any]) -> "ActionAttempt":
        times = {name: from_stored(row[name]) for name in ("started_at", "finished_at")}
        texts = {name: row[name] or "" for name in ("name", "command", "message", "output")}
        return ActionAttempt(**{**row, **times, **texts})


def _seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return max(0.0, (end - start).total_seconds()) if start and end else None
