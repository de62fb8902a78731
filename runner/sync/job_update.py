"""What one job's rows must become. The file owns definitions; operators own pauses, switches and the cursor."""

import uuid
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple, Self

from ..book.by_hand import set_next_run
from ..book.edits import change_definition
from ..book.following import rejoin
from ..book.heirs import come_back, hand_on, take_over
from ..book.ledger import Ledger
from ..book.outcomes import needing_attention
from ..book.wording import counted
from ..clock import FIRST_YEAR, LAST_YEAR, bare_date, from_stored, to_text
from ..frozen import replace
from ..model import Job
from ..schedule.cursor import first_cursor
from ..schedule.words import describe_job
from ..slot import Outcome
from ..statuses import ACTIVE, INVALID, REMOVED
from ..store.changes import Change, Event
from ..store.database import Database
from ..store.jobs import JobRecord, StoredJob, Wish
from ..store.public import ActionRow, Cell, JobRow
from ..text import one_line
from .field_changes import field_changes
from .public_rows import Identity, action_row, declared_columns, hand_edits, identities, match_actions

_BY_SQL = "SQL"
_UNCLAIMED = (Outcome.DUE, Outcome.WAITING)
_WHOLE_JOB = "job"  # In `switched_off`, beside the keys of actions.


class Sync(NamedTuple):
    """What all the updates of one sync share."""

    db: Database | None  # It is only read. A plan may have none.
    now: datetime
    operator: str | None = None  # Who made the edits, if they did not come from SQL.
    commit: str | None = None


class Kin(NamedTuple):
    """What a job takes from others."""

    anchor: date | None = None  # That of its leader or its group.
    leader: Ledger | None = None  # As the same sync leaves it.
    forebears: Sequence[StoredJob] = ()  # It goes on from these, since `for_each` was added or taken away.
    rejoins: Sequence[Ledger] = ()  # For a follower that returns: the books among which its old leader's may be.


class JobUpdate:
    """Call one of `declare`, `keep`, `remove`, `accept` and `reject`, then read what is to be written."""

    def __init__(self, stored: StoredJob, sync: Sync, edited: bool = False) -> None:
        self.stored = stored
        self.key = stored.key
        self.was = stored.record or JobRecord(stored.key)
        self.record = replace(self.was, problem=None)
        self.row: JobRow | None = None  # With no row afterwards, the job is forgotten.
        self.actions: list[ActionRow] | None = None  # Its rows in job_schedule_action, if they change.
        self.job = self.was.job
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.event: Event | None = None  # added, changed, removed, returned, renamed or adopted
        self.is_file_change = False
        self.new_problem: str | None = None
        self.ledger: Ledger | None = None
        self.heirs: str | None = None  # In words: what goes on from it, now that it has left the file.
        self._sync = sync
        self._kin = Kin()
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

    @property
    def notes(self) -> list[str]:
        """What the book makes of the edit."""
        return self.ledger.notes if self.ledger else []

    def declare(self, job: Job, definition: str, kin: Kin) -> Self:
        """The file declares the job."""
        self._kin = kin
        if records := [each.record for each in kin.forebears if each.record]:
            source = min(records, key=lambda each: (each.wish.status == ACTIVE, each.may_run))
            successes = [each.last_success_at for each in records]
            success = min(filter(None, successes)) if all(successes) else None
            self.record = replace(
                self.record, wish=source.wish, last_success_at=success, switched_off=source.switched_off
            )
        self.record = replace(self.record, name=job.name, is_from_file=True, is_removed=False)
        if self.was.is_from_file and self.was.job:
            for edit in hand_edits(self.stored, self.was.job, self.was.action_keys):
                self._put_back(*edit)
        if self.was.is_from_file and self.was.name.lower() != job.name.lower():
            former = [name for name in (*self.was.former_names, self.was.name) if name.lower() != job.name.lower()]
            self.record = replace(self.record, former_names=tuple(former))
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

    def remove(self, heir: Job | None = None) -> Self:
        """The job has left the file, or its row was deleted. `heir` is one of those that go on from it."""
        if heir:
            self.heirs = f"the items of {heir.group}" if heir.group else heir.name
        if self.stored.row is None:
            self.changes.append(Change("deleted", by=_BY_SQL))
            return self
        if not self.was.is_removed:
            self._log_event("removed")
            self.is_file_change = True
        self.record = replace(self.record, is_removed=True)
        return self._finish()

    def accept(self, job: Job) -> Self:
        """Its rows, inserted with SQL, describe this job."""
        assert self.stored.row
        keys = tuple(str(action.key) for action in self.stored.actions)
        self.record = replace(self.record, name=job.name, is_from_file=False, action_keys=keys)
        if self.stored.record is None:
            self._log_event("added", one_line(str(self.stored.row.changed_by or _BY_SQL), 100))
        self._define(job, job.to_json(), _BY_SQL if self._edited else None)
        return self._finish()

    def reject(self, name: str, problem: str) -> Self:
        """Its rows, inserted with SQL, are wrong."""
        self.record = replace(self.record, name=one_line(name, 100), is_from_file=False, problem=problem)
        return self._finish()

    def _log_event(self, event: Event, by: str | None = None) -> None:
        self.event = event
        self.changes.append(Change(event, by=by))

    def _define(self, job: Job, definition: str, by: str | None) -> None:
        old, self.job, self._author = self.was.job, job, by
        if definition != self.was.definition:
            self.record = replace(
                self.record, definition=definition, schedule_text=describe_job(job), commit=self._sync.commit
            )
            if self.was.definition:
                self.changes += field_changes(old, job, by) if old else []
                self.event = self.event or ("changed" if self.changes or not old else None)
        elif self._sync.commit and not self.was.commit:
            self.record = replace(self.record, commit=self._sync.commit)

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
        self.record = replace(self.record, wish=wish)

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
        self.record = replace(self.record, wish=wish, action_keys=keys, switched_off=tuple(now_off))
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
            self.record = replace(self.record, problem=self.record.problem or cause)
        return None if self.record.problem else moment

    def _update_book(self, job: Job, typed: date | datetime | None) -> None:
        was, now = self.was, self._sync.now
        if was.definition is None:
            self.record = replace(
                self.record,
                cursor=first_cursor(job.schedule, now, self._kin.anchor),
                cursor_moved_at=now,
                book_since=now,
            )
        is_blank = self.stored.record is None and self.record.is_from_file  # An app may use a key again.
        self.ledger = ledger = Ledger(None if is_blank else self._sync.db, self.record, was.job or job, now)
        ledger.take_in(self.stored.imagined)
        if self.event == "removed":
            ledger.enter_due()
        if self.heirs:
            hand_on(ledger, self.heirs, "for_each")
        elif self.event == "removed" and (
            left := [*needing_attention(job, ledger.open()), *ledger.having(*_UNCLAIMED)]
        ):
            ledger.notes.append(f"it leaves {counted(left, 'unsettled')}, which only `audit` will show")
        if self._kin.forebears:
            take_over(ledger, list(map(self._ledger_of, self._kin.forebears)))
        elif was.is_removed and not self.record.is_removed:
            come_back(ledger)
            rejoin(ledger, job, self._kin.rejoins)
        elif not was.definition and job.schedule.once and not self.record.cursor.at:
            ledger.notes.append(f"{job.schedule.once} has passed, so it runs only by hand")
        if was.definition or self._kin.forebears:
            change_definition(ledger, job, self._kin.anchor, self._kin.leader)
        self.record = ledger.summed_up()
        if was.definition and self.record.next_run_time != was.next_run_time:
            self.event = self.event or "changed"
            times = _text(was.next_run_time), _text(self.record.next_run_time)
            self.changes.append(Change("changed", "next_run_time", *times, self._author))
            if not ledger.record.cursor.at and job.schedule.calendar and not job.schedule.end:
                self.warnings.append(f"{job.name} has no next run, since every slot falls on a closed day")
        if typed and self.stored.row:
            set_next_run(ledger, typed)
            self.record, self._keeps_typed_time = ledger.summed_up(), False
            before = _text(was.next_run_time)
            self.changes.append(Change("set", "next_run_time", before, self.stored.row.next_run_time, self._editor))

    def _ledger_of(self, stored: StoredJob) -> Ledger:
        assert stored.record and stored.record.job
        ledger = Ledger(self._sync.db, stored.record, stored.record.job, self._sync.now)
        ledger.take_in(stored.imagined)
        return ledger

    def _finish(self) -> Self:
        typed = self._typed_next_run()  # This may find a problem.
        was, problem = self.was, self.record.problem
        is_complete = self.job.enabled and bool(self.job.actions) if self.job else was.is_runnable
        self.record = replace(self.record, is_runnable=is_complete and not problem and not self.record.is_removed)
        if self.job:
            self._update_book(self.job, typed)
        if problem != was.problem:
            self.changes.append(Change("invalid" if problem else "fixed", None, was.problem, problem))
            if problem:
                self.new_problem = problem
                self.warnings.append(f"{self.name} is INVALID and will not run: {problem}")
        next_run_time = self.stored.row.next_run_time if self.stored.row else None
        has_moved = self.record.next_run_time != was.next_run_time
        if not self._keeps_typed_time and (self.stored.row is None or self._edited or has_moved):
            next_run_time = self.record.next_run_time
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
