"""What one job's rows must become. The file owns definitions; operators own pauses, switches and the cursor."""

import uuid
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple, Self

from ..clock import FIRST_YEAR, LAST_YEAR, bare_date, from_stored, to_text
from ..model import Job
from ..schedule.words import describe_job
from ..statuses import ACTIVE, INVALID, REMOVED
from ..store.changes import Change, Event
from ..store.jobs import JobRecord, StoredJob, Wish
from ..store.public import ActionRow, Cell, JobRow
from ..text import one_line
from .field_changes import field_changes
from .public_rows import Identity, action_row, declared_columns, hand_edits, identities, match_actions

_BY_SQL = "SQL"
_WHOLE_JOB = "job"  # In `switched_off`, beside the keys of actions.


class Sync(NamedTuple):
    """What all the updates of one sync share."""

    now: datetime
    operator: str | None = None  # Who made the edits, if they did not come from SQL.
    commit: str | None = None


class Links(NamedTuple):
    """What a job has to do with others."""

    after: tuple[str, ...] = ()  # The keys of those that it names.
    anchor: date | None = None  # For a new item, that of its group.
    predecessors: Sequence[JobRecord] = ()  # It goes on from these, since `for_each` was added or taken away.


class JobUpdate:
    """Call one of `declare`, `keep`, `remove`, `accept` and `reject`, then read what is to be written."""

    def __init__(self, stored: StoredJob, sync: Sync, edited: bool = False) -> None:
        self.stored = stored
        self.key = stored.key
        self.was = stored.record or JobRecord(stored.key)
        self.record = self.was._replace(problem=None)
        self.row: JobRow | None = None  # With no row afterwards, the job is forgotten.
        self.actions: list[ActionRow] | None = None  # Its rows in job_schedule_action, if they change.
        self.job = self.was.job
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.event: Event | None = None  # added, changed, removed, returned, renamed or adopted
        self.is_file_change = False
        self.new_problem: str | None = None
        self.links = Links(self.was.state.membership.after)
        self.has_successors = False  # Others go on from it, now that it has left the file.
        self.notes: list[str] = []  # What the book makes of the edit.
        self.typed: date | datetime | None = None  # What someone has set `next_run_time` to.
        self.next_run_time = self.was.next_run_time
        self.sync = sync
        self._author: str | None = None  # Of its definition, where that is not whoever syncs.
        self._keeps_typed_time = False  # Its `next_run_time` cannot be taken in yet.
        self._edited = edited
        self._editor = sync.operator or _BY_SQL
        self._declared = stored.row.declared if stored.row else None
        self._is_active = stored.row.is_active if stored.row else 1
        self._read_operator_columns()

    @property
    def name(self) -> str:
        return self.record.name

    def declare(self, job: Job, definition: str, links: Links) -> Self:
        """The file declares the job."""
        self.links = links
        if links.predecessors:
            source = min(links.predecessors, key=lambda each: (each.wish.status == ACTIVE, each.may_run))
            # So that the edit is known again if it is reverted.
            names = {each.job.declared_as for each in links.predecessors if each.job} | set(self.was.former_names)
            former = sorted(names - {job.declared_as})
            self.record = self.record._replace(
                wish=source.wish, switched_off=source.switched_off, former_names=tuple(former)
            )
        self.record = self.record._replace(name=job.name, is_from_file=True, is_removed=False)
        if self.was.is_from_file and self.was.job:
            for edit in hand_edits(self.stored, self.was.job, self.was.action_keys):
                self._put_back(*edit)
        if self.was.is_from_file and self.was.name.lower() != job.name.lower():
            former = [name for name in (*self.was.former_names, self.was.name) if name.lower() != job.name.lower()]
            self.record = self.record._replace(former_names=tuple(former))
            self._log_event("renamed")
        if self.was.is_removed:
            self._log_event("returned")
        elif not self.was.is_from_file:
            self._log_event("adopted" if self.stored.row else "added")
        self._define(job, definition, None)
        self.is_file_change = self.event is not None
        self._declared = declared_columns(job)
        self._lay_out_actions(job)
        return self._finish()

    def keep(self) -> Self:
        """This release cannot read its definition, so only an operator's wishes are taken."""
        return self._finish()

    def remove(self, has_successors: bool = False) -> Self:
        """The job has left the file, or its row was deleted."""
        self.has_successors = has_successors
        if self.stored.row is None:
            self.changes.append(Change("deleted", by=_BY_SQL))
            return self
        if not self.was.is_removed:
            self._log_event("removed")
            self.is_file_change = True
        self.record = self.record._replace(is_removed=True)
        return self._finish()

    def accept(self, job: Job) -> Self:
        """Its rows, inserted with SQL, describe this job."""
        assert self.stored.row
        keys = tuple(str(action.key) for action in self.stored.actions)
        self.record = self.record._replace(name=job.name, is_from_file=False, action_keys=keys)
        if self.stored.record is None:
            self._log_event("added", one_line(str(self.stored.row.changed_by or _BY_SQL), 100))
        self._define(job, job.to_json(), _BY_SQL if self._edited else None)
        return self._finish()

    def reject(self, name: str, problem: str) -> Self:
        """Its rows, inserted with SQL, are wrong."""
        self.record = self.record._replace(name=one_line(name, 100), is_from_file=False, problem=problem)
        return self._finish()

    def _log_event(self, event: Event, by: str | None = None) -> None:
        self.event = event
        self.changes.append(Change(event, by=by))

    def _define(self, job: Job, definition: str, by: str | None) -> None:
        old, self.job, self._author = self.was.job, job, by
        if definition != self.was.definition:
            self.record = self.record._replace(
                definition=definition, schedule_text=describe_job(job), commit=self.sync.commit
            )
            if self.was.definition:
                self.changes += field_changes(old, job, by) if old else []
                self.event = self.event or ("changed" if self.changes or not old else None)
        elif self.sync.commit and not self.was.commit:
            self.record = self.record._replace(commit=self.sync.commit)

    def _read_operator_columns(self) -> None:
        """Whatever differs from what duebook last wrote is an operator's wish."""
        row, wish = self.stored.row, self.was.wish
        if row is None:
            return
        status, reason = _shown_status(self.was)
        if (wished := str(row.status).strip().upper()) != status:
            self.changes.append(Change("set", "status", status, wished, self._editor))
            kept_reason = None if wish.is_self_paused else wish.reason
            wish = Wish(wished, kept_reason, wish.is_on)
        if row.disabled_reason != reason:
            self.changes.append(Change("set", "disabled_reason", reason, row.disabled_reason, self._editor))
            wish = wish._replace(reason=None if row.disabled_reason is None else str(row.disabled_reason))
        if (is_on := row.is_active == 1) != wish.is_on:
            self.changes.append(Change("set", "is_active", int(wish.is_on), row.is_active, self._editor))
            wish = wish._replace(is_on=is_on)
        self.record = self.record._replace(wish=wish)

    def _put_back(self, field: str, edited: Cell, declared: Cell) -> None:
        self.changes.append(Change("put back", field, edited, declared))
        self.warnings.append(f"{self.name}: an edit by hand to {field} was put back, since the file declares this job")

    def _lay_out_actions(self, job: Job) -> None:
        """Each action keeps its row's key, and with it a switch that was set by hand."""
        rows = {row.key: row for row in self.stored.actions}
        old: list[Identity] = [(row.name, row.command) for row in rows.values()]
        old_keys = tuple(rows)
        if self.was.is_from_file and self.was.job:
            old, old_keys = identities(self.was.job), self.was.action_keys
        matches = match_actions(old, identities(job)) if old else {}
        now_off = []

        def is_on(what: str, label: str, was_on: bool, enabled: bool) -> bool:
            was_switched_off = what in self.record.switched_off
            if enabled:
                return was_on or was_switched_off
            if was_on and was_switched_off:
                self._put_back(label, "switched on", "enabled: false")
            if was_on or was_switched_off:
                now_off.append(what)
            return False

        actions = []
        for order, action in enumerate(job.actions):
            row = rows.get(old_keys[matches[order]]) if order in matches else None
            key = row.key if row else str(uuid.uuid4())
            on = is_on(key, f"action {action.label(order)}", not row or row.is_disabled == 0, action.enabled)
            actions.append(action_row(key, action, order, int(not on)))
        wish = self.record.wish._replace(is_on=is_on(_WHOLE_JOB, "is_active", self.record.wish.is_on, job.enabled))
        self._is_active = int(wish.is_on)
        keys = tuple(row.key for row in actions)
        self.record = self.record._replace(wish=wish, action_keys=keys, switched_off=tuple(now_off))
        if actions != self.stored.actions:
            self.actions = actions

    def _typed_next_run(self) -> date | datetime | None:
        """What someone has set `next_run_time` to. If that is no time, the job is INVALID."""
        typed = self.stored.row and self.stored.row.next_run_time
        moment = bare_date(typed) or from_stored(typed)
        if not typed or (moment and moment == self.was.next_run_time):
            return None
        self._keeps_typed_time = True
        if moment is None or not FIRST_YEAR <= moment.year <= LAST_YEAR:
            shown = one_line(str(typed), 40)
            cause = f"next_run_time {shown!r} is not a time such as 2027-01-31 18:00 (UTC), up to {LAST_YEAR}"
            self.record = self.record._replace(problem=self.record.problem or cause)
        return None if self.record.problem else moment

    def set_next_run_time(self, by_the_file: datetime | None, in_the_end: datetime | None) -> None:
        """Once the book has taken the update in. The two differ by what someone has typed."""
        before, row = self.was.next_run_time, self.stored.row
        is_redefined = self.was.definition not in (None, self.record.definition)
        has_moved = self.was.definition and by_the_file != before and (self.event or is_redefined)
        self.event = self.event or ("changed" if is_redefined and (has_moved or self.notes) else None)
        if has_moved:
            self.changes.append(Change("changed", "next_run_time", _text(before), _text(by_the_file), self._author))
        if self.typed and row:
            self.changes.append(Change("set", "next_run_time", _text(before), row.next_run_time, self._editor))
        self.next_run_time = in_the_end
        if self.row and not self._keeps_typed_time and (row is None or self._edited or in_the_end != before):
            self.row = self.row._replace(next_run_time=in_the_end)

    def _finish(self) -> Self:
        self.typed = self._typed_next_run()  # This may find a problem.
        self._keeps_typed_time &= self.typed is None
        was, problem = self.was, self.record.problem
        is_complete = self.job.enabled and bool(self.job.actions or self.job.done_by) if self.job else was.is_runnable
        self.record = self.record._replace(is_runnable=is_complete and not problem and not self.record.is_removed)
        if problem != was.problem:
            self.changes.append(Change("invalid" if problem else "fixed", None, was.problem, problem))
            if problem:
                self.new_problem = problem
                self.warnings.append(f"{self.name} is INVALID and will not run: {problem}")
        next_run_time = self.stored.row.next_run_time if self.stored.row else None
        if self._declared:
            self.row = JobRow(self._declared, self._is_active, *_shown_status(self.record), next_run_time)
        return self


def _shown_status(record: JobRecord) -> tuple[str, str | None]:
    """The operator's wish is kept while the job is REMOVED or INVALID, and shows again afterwards."""
    if record.is_removed:
        return REMOVED, record.wish.reason
    if record.problem and record.wish.status == ACTIVE:
        return INVALID, record.problem
    return record.wish.status, record.wish.reason


def _text(moment: datetime | None) -> str | None:
    return to_text(moment) if moment else None
