"""The first run of each job that a start would make after a sync, as `plan` and `run --dry-run` list them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ..book import wording
from ..book.ledger import Ledger
from ..book.needs import Needs
from ..book.turn import Turn, switched_off
from ..slot import Outcome
from ..store import runs
from ..store.database import Database
from ..sync.job_update import JobUpdate
from .as_if_synced import ledgers_of
from .forecast import Forecast, forecast, may_have_a_turn, obstacle_among


@dataclass(frozen=True)
class DueRun:
    job: str
    scheduled_at: datetime
    timezone: str
    passed_over: int
    is_too_late: bool
    has_more: bool  # Further runs of the job would follow.
    held: str | None
    actions: Sequence[str]


def first_runs(updates: Sequence[JobUpdate], db: Database | None, host: str | None, now: datetime) -> list[DueRun]:
    running, needs, due = runs.running(db) if db else [], Needs.among(ledgers_of(updates)), []
    for update in sorted(updates, key=lambda each: (each.record.next_run_time or now, each.name)):
        ledger = update.ledger
        if not (ledger and may_have_a_turn(ledger)) or (host and not ledger.job.allows_host(host)):
            continue
        expected = forecast(ledger, needs, obstacle_among(running, update.key, ledger.job))
        turn, waits_for = _first_turn(expected, ledger, needs)
        if turn:
            due.append(
                DueRun(
                    job=ledger.job.name,
                    scheduled_at=turn.at,
                    timezone=ledger.job.schedule.timezone,
                    passed_over=turn.missed_slots,
                    is_too_late=turn.is_too_late,
                    has_more=expected.runs > 1,
                    held=expected.obstacle or (f"it waits for {waits_for}" if waits_for else None),
                    actions=_actions(update, ledger),
                )
            )
    return due


def _first_turn(expected: Forecast, ledger: Ledger, needs: Needs) -> tuple[Turn | None, str | None]:
    """With what it waits for. A slot that only now begins to wait counts, since this start may well release it."""
    if turn := expected.first_turn:
        return turn, "its conditions" if ledger.job.wait_for and turn.entries else None
    waited_before = {entry.id for entry in ledger.having(Outcome.WAITING)}
    fresh = [entry for entry in expected.waiting if entry.id not in waited_before]
    for entry in fresh if ledger.job.missed == "all" else reversed(fresh):
        at = entry.at if ledger.job.missed == "all" else entry.last_at
        if needed := [(each.ledger.job.name, each.entry) for each in needs.unsettled(ledger, entry)]:
            return Turn(at), "; ".join(wording.of_jobs(needed))
    return None, None


def _actions(update: JobUpdate, ledger: Ledger) -> list[str]:
    rows = update.stored.actions if update.actions is None else update.actions
    off = switched_off(ledger.job, update.record.action_keys, {str(row.key) for row in rows if row.is_disabled != 0})
    return [label for position, label in enumerate(ledger.job.labels) if position not in off]
