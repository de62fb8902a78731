"""Why a slot was not started at its time, or a run does not end. Runners and reports must agree on it."""

from bisect import bisect_right
from datetime import datetime, timedelta
from typing import NamedTuple

from . import statuses
from .book.model import Member
from .book.runs import Explained
from .clock import show
from .slot import Cause
from .store import changes, holds, starts
from .store.changes import LoggedChange
from .store.database import Database
from .store.jobs import JobRecord
from .store.runs import LEASE, RunRecord
from .text import show_duration

_LONG_RUN = timedelta(hours=1)

_A_START = timedelta(seconds=90)  # Within this of a slot, a runner is on time.
_MOST_CHANGES = 10_000


class Held(NamedTuple):
    """What keeps a due job from starting."""

    reason: str
    by_run: int | None = None
    lock: str | None = None
    late_slot: datetime | None = None  # When it only keeps the order of the night.


def why_held(own_run: int | None, lock_holder: RunRecord | None) -> Held | None:
    if own_run:
        return Held(f"its own run {own_run} is still going", own_run)
    if holder := lock_holder:
        reason = f"its lock {holder.lock_name!r} is held by {holder.run.job} (run {holder.run_id})"
        return Held(reason, holder.run_id, holder.lock_name)
    return None


class Causes:
    """From `job_change`, and the records of starts and holds."""

    def __init__(self, db: Database, record: JobRecord, member: Member) -> None:
        self._db, self._record, self._member = db, record, member
        logged = changes.latest(db, record.key, _MOST_CHANGES)[::-1]
        added = next((change for change in logged if change.event == "added"), None)
        self._times: list[datetime] = []
        switches = (change for change in logged if change.field == "enabled")
        began_disabled = (first := next(switches, None)) is not None and first.old_value == "false"
        state: dict[str, LoggedChange] = {}
        if began_disabled and added:
            state["enabled"] = added._replace(new_value="false")
        self._obstacles: list[Explained | None] = [None]
        for change in sorted(logged, key=lambda change: change.at):
            topic = {"returned": "removed", "fixed": "invalid"}.get(change.event, change.event)
            state[change.field or topic] = change
            self._times.append(change.at)
            self._obstacles.append(self._obstacle(state))

    def of(self, slot: datetime, is_still_due: bool = False) -> Explained:
        db, job = self._db, self._member.job
        started = starts.first_since(db, slot)
        # An edit made in SQL is dated by the start that noticed it.
        obstacle = self._obstacle_at(slot) or (started and self._obstacle_at(started + _A_START))
        if obstacle := obstacle or (self.obstacle_now() if is_still_due else None):
            return obstacle
        if hold := holds.reason_at(db, self._record.key, slot, slot + _A_START):
            return Cause.HELD, "it was held, since " + hold.replace(" is ", " was ", 1)
        if started is None:
            return Cause.NO_RUNNER, "no runner has started since"
        if started - slot > _A_START:
            return Cause.NO_RUNNER, f"no runner started until {show(started, job.schedule.timezone)}"
        if job.hosts:
            return Cause.NO_RUNNER, f"a runner started, but not on {', '.join(job.hosts)}, or it was busy"
        return Cause.MISSED, "a runner started, but was busy with other jobs or was stopped before its turn"

    def obstacle_now(self) -> Explained | None:
        record = self._record
        if self._member.may_run:
            return None
        if obstacle := self._obstacles[-1]:
            return obstacle
        if record.wish.status != statuses.ACTIVE:
            return Cause.PAUSED, f"it is {record.wish.status} ({record.wish.reason or 'set in SQL'})"
        if not record.wish.is_on:
            return Cause.DISABLED, "it is disabled"
        return Cause.NO_ACTIONS, "it has no actions yet"

    def _when(self, change: LoggedChange) -> str:
        return f"by {change.by} on {show(change.at, self._member.job.schedule.timezone)}"

    def _obstacle_at(self, moment: datetime) -> Explained | None:
        return self._obstacles[bisect_right(self._times, moment)]

    def _obstacle(self, state: dict[str, LoggedChange]) -> Explained | None:
        if (change := state.get("removed")) and change.event == "removed":
            return Cause.REMOVED, f"it was removed from the file {self._when(change)}"
        if (change := state.get("status")) and change.new_value != statuses.ACTIVE:
            reason = state["disabled_reason"].new_value if "disabled_reason" in state else None
            verb = "paused" if change.new_value == statuses.PAUSED else f"set to {change.new_value}"
            return Cause.PAUSED, f"it was {verb} {self._when(change)}{f' ({reason})' if reason else ''}"
        if (change := state.get("invalid")) and change.event == "invalid":
            return Cause.INVALID, f"it was INVALID ({change.new_value})"
        if (change := state.get("is_active")) and change.event == "set" and change.new_value != "1":
            return Cause.DISABLED, f"it was switched off {self._when(change)}"
        if (change := state.get("enabled")) and change.new_value == "false":
            return Cause.DISABLED, f"it was disabled in the file {self._when(change)}"
        return None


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
