"""A job's state at an earlier time, replayed from `job_change`."""

from datetime import UTC, datetime

from .. import statuses
from ..clock import from_stored, show
from ..store import changes, jobs
from ..store.changes import LoggedChange
from ..store.database import Database
from ..store.jobs import JobRecord

# (a word for programs, words for people that follow "it")
Obstacle = tuple[str, str]

_MOST_CHANGES = 10_000


class PastStates:
    def __init__(self, db: Database, record: JobRecord, zone_name: str) -> None:
        self._db = db
        self._record = record
        self._zone_name = zone_name
        self._changes = changes.latest(db, record.key, _MOST_CHANGES)[::-1]

    def obstacle_at(self, moment: datetime) -> Obstacle | None:
        state: dict[str, LoggedChange] = {}
        for each in self._changes:
            if each.at <= moment:
                topic = {"returned": "removed", "fixed": "invalid"}.get(each.event, each.event)
                state[str(each.field or topic)] = each
        if (change := state.get("removed")) and change.event == "removed":
            return "removed", f"was removed from the file {self._when(change)}"
        if (change := state.get("status")) and change.new_value != statuses.ACTIVE:
            reason = state["disabled_reason"].new_value if "disabled_reason" in state else None
            verb = "paused" if change.new_value == statuses.PAUSED else f"set to {change.new_value}"
            return "paused", f"was {verb} {self._when(change)}{f' ({reason})' if reason else ''}"
        if (change := state.get("invalid")) and change.event == "invalid":
            return "invalid", f"was INVALID ({change.new_value})"
        if (change := state.get("is_active")) and change.event == "set" and change.new_value != "1":
            return "disabled", f"was switched off {self._when(change)}"
        if (change := state.get("enabled")) and change.new_value == "false":
            return "disabled", f"was disabled in the file {self._when(change)}"
        return None

    def obstacle_now(self) -> Obstacle | None:
        if obstacle := self.obstacle_at(datetime.max.replace(tzinfo=UTC)):
            return obstacle
        [stored] = jobs.load(self._db, [self._record.key])
        if stored.row and stored.row.status != statuses.ACTIVE:
            return "paused", f"is {stored.row.status!s} ({stored.row.disabled_reason or 'set in SQL'!s})"
        if stored.row and stored.row.is_active != 1:
            return "disabled", "is disabled"
        return None if stored.actions else ("waiting", "has no actions yet")

    def not_owed(self, slot: datetime) -> str | None:
        """Why the cursor never stood on this slot of today's schedule."""
        for change in self._changes:
            if change.at > slot and change.event == "added":
                return f"the job was only added {self._when(change)}"
            if change.at > slot and change.event == "changed" and change.field == "next_run_time":
                return f"it had another schedule until that was changed {self._when(change)}"
            if change.event == "set" and change.field == "next_run_time":
                before, after = from_stored(change.old_value), from_stored(change.new_value)
                if before and after and before <= slot < after:
                    return f"its next run was moved past that slot {self._when(change)}"
        return None

    def skipped(self, slot: datetime) -> str:
        for change in self._changes:
            before, after = from_stored(change.old_value), from_stored(change.new_value)
            if change.event == "skipped missed" and before and before <= slot and (not after or slot < after):
                return f"; the slot was then skipped with `resume --skip-missed`, {self._when(change)}"
        return ""

    def _when(self, change: LoggedChange) -> str:
        return f"by {change.by} on {show(change.at, self._zone_name)}"
