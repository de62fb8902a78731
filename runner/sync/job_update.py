"""What one job's rows must become. The file owns definitions; operators own pauses, switches and the cursor."""

import json
import uuid
from datetime import datetime
from typing import Any, Self

from ..clock import FIRST_YEAR, LAST_YEAR, bare_date, from_stored, to_text
from ..cursors import cursor_columns, read_cursor
from ..model import Job
from ..schedule.cursor import Cursor, after_edit, first_cursor, set_by_hand
from ..schedule.words import describe
from ..statuses import ACTIVE, INVALID, REMOVED
from ..store.database import Row
from ..store.jobs import Change, StoredJob
from ..text import one_line
from .field_changes import field_changes
from .public_rows import Identity, action_columns, hand_edits, identities, job_columns, match_actions

_BY_SQL = "SQL"
_WHOLE_JOB = "job"  # In `switched_off`, beside the keys of actions.
_BLANK_RECORD: Row = {
    **dict.fromkeys(("name", "source", "definition", "schedule_text", "problem", "seen_reason")),
    **dict.fromkeys(("is_runnable", "is_removed", "is_self_paused"), 0),
    "action_keys": "[]",
    "switched_off": "[]",
    "seen_status": ACTIVE,
    "seen_active": 1,
    **cursor_columns(Cursor()),
}


class Revision:
    """Call one of `declare`, `remove`, `accept` and `reject`, then read what is to be written."""

    def __init__(self, stored: StoredJob, now: datetime, edited: bool = False, operator: str | None = None) -> None:
        self.stored = stored
        self.key = stored.key
        self.record: Row = {}  # The columns of duebook_job that change,
        self.row: Row = {}  # and those of job_schedule. With no row before or after, the job is forgotten.
        self.actions: list[Row] | None = None  # The job's rows in job_schedule_action, if they change.
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.event: str | None = None  # added, changed, removed, returned or adopted
        self.is_file_change = False
        self.new_problem: str | None = None
        self._now = now
        self._edited = edited
        self._editor = operator or _BY_SQL
        self._was = stored.record or _BLANK_RECORD
        self._new = {name: self._was[name] for name in _BLANK_RECORD} | {"problem": None}
        self._public: Row = {}
        self.old_job = Job.from_json(self._was["definition"]) if self._was["definition"] else None
        self.job = self.old_job
        self.old_cursor = self.cursor = read_cursor(self._was)
        self._read_operator_columns()

    @property
    def name(self) -> str:
        return str(self._new["name"])

    @property
    def may_run(self) -> bool:
        return bool(self._new["is_runnable"] and self._new["seen_active"] and self._new["seen_status"] == ACTIVE)

    def declare(self, job: Job, definition: str) -> Self:
        """The file declares the job."""
        was_declared = self._was["source"] == "yaml"
        self._new |= {"name": job.name, "source": "yaml", "is_removed": 0}
        if was_declared and self.old_job:
            for edit in hand_edits(self.stored, self.old_job, json.loads(self._was["action_keys"])):
                self._put_back(*edit)
        if self._was["is_removed"]:
            self._log_event("returned")
        elif not was_declared:
            self._log_event("adopted" if self.stored.row else "added")
        self._define(job, definition, None)
        self.is_file_change = self.event is not None
        self._public |= job_columns(job)
        self._lay_out_actions(job, was_declared)
        return self._finish()

    def remove(self) -> Self:
        """The job has left the file, or its row was deleted."""
        if self.stored.row is None:
            self.changes.append(Change("deleted", by=_BY_SQL))
            return self
        if not self._was["is_removed"]:
            self._log_event("removed")
            self.is_file_change = True
        self._new["is_removed"] = 1
        return self._finish()

    def accept(self, job: Job) -> Self:
        """Its rows, inserted with SQL, describe this job."""
        assert self.stored.row
        author = _BY_SQL if self._edited else None
        self._new |= {"name": job.name, "source": "db"}
        self._new["action_keys"] = json.dumps([str(action["key"]) for action in self.stored.actions])
        if self.stored.record is None:
            self._log_event("added", one_line(str(self.stored.row["changed_by"] or _BY_SQL), 100))
        self._define(job, job.to_json(), author)
        return self._finish()

    def reject(self, name: str, problem: str) -> Self:
        """Its rows, inserted with SQL, are wrong."""
        self._new |= {"name": one_line(name, 100), "source": "db", "problem": problem}
        return self._finish()

    def _log_event(self, event: str, by: str | None = None) -> None:
        self.event = event
        self.changes.append(Change(event, by=by))

    def _define(self, job: Job, definition: str, by: str | None) -> None:
        self.job = job
        if definition != self._was["definition"]:
            self._new |= {"definition": definition, "schedule_text": describe(job.schedule)}
            if self.old_job:
                self.changes += field_changes(self.old_job, job, by)
                self.event = self.event or "changed"
        if self.old_job is None:
            self.cursor = first_cursor(job.schedule, self._now)
            return
        self.cursor = after_edit(self.old_job.schedule, job.schedule, self.cursor, self._now)
        if self.old_cursor.at and not self.cursor.at and job.schedule.exists and not job.schedule.end:
            self.warnings.append(f"{job.name} has no next run, since every slot falls on a closed day")
        if self.cursor.at != self.old_cursor.at:
            self.event = self.event or "changed"
            self.changes.append(
                Change("changed", "next_run_time", _text(self.old_cursor.at), _text(self.cursor.at), by)
            )

    def _read_operator_columns(self) -> None:
        """Whatever differs from what duebook last wrote is an operator's wish."""
        row = self.stored.row
        if row is None:
            return
        status, reason = _shown_status(self._was)
        if (wished := str(row["status"]).strip().upper()) != status:
            self.changes.append(Change("set", "status", status, wished, self._editor))
            self._new |= {"seen_status": wished, "is_self_paused": 0}
            if self._was["is_self_paused"]:
                self._new["seen_reason"] = None
        if row["disabled_reason"] != reason:
            self.changes.append(Change("set", "disabled_reason", reason, row["disabled_reason"], self._editor))
            self._new["seen_reason"] = row["disabled_reason"] and str(row["disabled_reason"])
        if (is_active := int(row["is_active"] == 1)) != self._was["seen_active"]:
            self.changes.append(Change("set", "is_active", self._was["seen_active"], row["is_active"], self._editor))
            self._new["seen_active"] = is_active

    def _put_back(self, field: str, edited: Any, declared: Any) -> None:
        self.changes.append(Change("put back", field, edited, declared))
        self.warnings.append(f"{self.name}: an edit by hand to {field} was put back, since the file declares this job")

    def _lay_out_actions(self, job: Job, was_declared: bool) -> None:
        """Each action keeps its row's key, and with it a switch that was set by hand."""
        old: list[Identity]
        if was_declared and self.old_job:
            old, old_keys = identities(self.old_job), json.loads(self._was["action_keys"])
        else:
            old = [(row["name"], row["command"]) for row in self.stored.actions]
            old_keys = [row["key"] for row in self.stored.actions]
        rows = {row["key"]: row for row in self.stored.actions}
        matches = match_actions(old, identities(job)) if old else {}
        switched_off = set(json.loads(self._was["switched_off"]))
        now_off = []

        def is_on(what: str, label: str, was_on: bool, enabled: bool) -> bool:
            if enabled:
                return was_on or what in switched_off
            if was_on and what in switched_off:
                self._put_back(label, "switched on", "enabled: false")
            if was_on or what in switched_off:
                now_off.append(what)
            return False

        actions = []
        for order, action in enumerate(job.actions):
            row = rows.get(old_keys[matches[order]]) if order in matches else None
            key = row["key"] if row else str(uuid.uuid4())
            on = is_on(key, f"action {action.label(order)}", not row or row["is_disabled"] == 0, action.enabled)
            actions.append(
                {"key": key, "job_schedule_key": self.key, **action_columns(action, order), "is_disabled": int(not on)}
            )
        active = int(is_on(_WHOLE_JOB, "is_active", bool(self._new["seen_active"]), job.enabled))
        self._public["is_active"] = self._new["seen_active"] = active
        self._new |= {"action_keys": json.dumps([row["key"] for row in actions]), "switched_off": json.dumps(now_off)}
        if actions != self.stored.actions:
            self.actions = actions

    def _take_typed_cursor(self) -> bool:
        """False when `next_run_time` must stay as typed, because it cannot be read yet."""
        typed = self.stored.row and self.stored.row["next_run_time"]
        moment = bare_date(typed) or from_stored(typed)
        if not typed or (moment and moment == self.old_cursor.at):
            return True
        if moment is None or not FIRST_YEAR <= moment.year <= LAST_YEAR:
            cause = (
                f"next_run_time {one_line(typed, 40)!r} is not a time such as 2027-01-31 18:00 (UTC), up to {LAST_YEAR}"
            )
            self._new["problem"] = self._new["problem"] or cause
            return False
        if self._new["problem"] or self.job is None:
            return False
        self.cursor = set_by_hand(self.job.schedule, self.cursor, moment)
        self.changes.append(Change("set", "next_run_time", _text(self.old_cursor.at), typed, self._editor))
        return True

    def _finish(self) -> Self:
        new, row = self._new, self.stored.row
        is_cursor_ours = self._take_typed_cursor()
        is_complete = self.job is not None and self.job.enabled and bool(self.job.actions)
        new["is_runnable"] = int(is_complete and not new["problem"] and not new["is_removed"])
        if new["problem"] != self._was["problem"]:
            self.changes.append(
                Change("invalid" if new["problem"] else "fixed", None, self._was["problem"], new["problem"])
            )
            if new["problem"]:
                self.new_problem = new["problem"]
                self.warnings.append(f"{self.name} is INVALID and will not run: {new['problem']}")
        self._public["status"], self._public["disabled_reason"] = _shown_status(new)
        self.row = {name: value for name, value in self._public.items() if row is None or row[name] != value}
        if is_cursor_ours and (row is None or self._edited or self.cursor.at != self.old_cursor.at):
            self.row["next_run_time"] = self.cursor.at
        new |= cursor_columns(self.cursor)
        was = self._was | cursor_columns(self.old_cursor)
        self.record = {name: value for name, value in new.items() if not self.stored.record or was[name] != value}
        if not self.stored.record or self.cursor != self.old_cursor:
            self.record["cursor_moved_at"] = self._now
        return self


def _shown_status(record: Row) -> tuple[str, str | None]:
    """The operator's wish is kept while the job is REMOVED or INVALID, and shows again afterwards."""
    if record["is_removed"]:
        return REMOVED, record["seen_reason"]
    if record["problem"] and record["seen_status"] == ACTIVE:
        return INVALID, record["problem"]
    return record["seen_status"], record["seen_reason"]


def _text(moment: datetime | None) -> str | None:
    return to_text(moment) if moment else None
