"""duebook's own record of each job, which is what runs."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from .. import statuses
from ..clock import bare_date, from_stored
from ..frozen import frozen
from ..model import Job, UnreadableError
from ..schedule.cursor import Cursor
from ..slot import Entry
from . import public
from .database import Database, Row, changed
from .work import MAY_RUN


@lru_cache(maxsize=2048)  # A run's claim and its result both need it, and so does each page.
def _parse(definition: str | None) -> Job | UnreadableError | None:
    try:
        return Job.from_json(definition) if definition else None
    except UnreadableError as error:
        return error


class Streak(NamedTuple):
    """Failures in a row."""

    failures: int = 0
    slot: datetime | None = None  # The latest that failed. None while only runs for no slot have.
    told_at: datetime | None = None


class Wish(NamedTuple):
    """What an operator last asked for. It is kept while the row shows REMOVED or INVALID."""

    status: str = statuses.ACTIVE
    reason: str | None = None
    is_on: bool = True
    is_self_paused: bool = False
    is_with_all: bool = False  # `pause --all` paused it.
    until: datetime | None = None  # When the pause ends by itself.


@frozen
class JobBrief:
    """The part of a job's record that the end of a run needs."""

    key: str
    name: str = ""
    definition: str | None = None  # The last good one.
    needed_by: tuple[str, ...] = ()  # The keys of the jobs that name it in `after`.
    streak: Streak = Streak()

    @property
    def job(self) -> Job | None:
        """None when it has never been valid, or this release cannot read it."""
        return parsed if isinstance(parsed := _parse(self.definition), Job) else None


@frozen
class JobRecord(JobBrief):
    is_from_file: bool = False
    schedule_text: str | None = None
    problem: str | None = None  # Why it is INVALID.
    is_runnable: bool = False
    is_removed: bool = False
    action_keys: tuple[str, ...] = ()
    switched_off: tuple[str, ...] = ()  # What `enabled: false` switched off, and a sync may switch on again.
    wish: Wish = Wish()
    former_names: tuple[str, ...] = ()
    commit: str | None = None  # At which its definition was synced.
    cursor: Cursor = Cursor()
    cursor_moved_at: datetime | None = None
    set_for: datetime | None = None  # A `next_run_time` that was set by hand, until it has been dealt with.
    next_run_time: datetime | None = None  # As duebook last wrote it: when the job is due.
    review_at: datetime | None = None  # When its book needs a look, even if it is not due.
    asking_until: datetime | None = None  # A runner is trying its `wait_for`. By the real clock.
    book_since: datetime | None = None  # Of earlier slots, the book may not have all.
    last_success_at: datetime | None = None
    pruned_through: datetime | None = None

    @property
    def fault(self) -> str | None:
        """Why it is INVALID, at least for this release."""
        return self.problem or (str(parsed) if isinstance(parsed := _parse(self.definition), UnreadableError) else None)

    @property
    def timezone(self) -> str:
        return self.job.schedule.timezone if self.job else "UTC"

    @property
    def may_run(self) -> bool:
        """Whether the schedule starts it."""
        return self.is_runnable and self.wish.is_on and self.wish.status == statuses.ACTIVE


class StoredJob(NamedTuple):
    key: str
    row: public.JobRow | None  # None when it was deleted by hand.
    actions: Sequence[public.ActionRow]
    record: JobRecord | None  # None when duebook has not seen it yet.
    imagined: Sequence[Entry] = ()  # Its book, for a plan that has no database.


class JobName(NamedTuple):
    key: str
    name: str
    is_declared: bool  # By the file, as last synced.
    is_invalid: bool


class LockedJob(NamedTuple):
    record: JobRecord
    is_edited: bool  # Its public rows have changed since the sync.
    running_id: int | None
    has_disabled_actions: bool
    is_woken: bool


def load(db: Database, keys: Sequence[str] | None = None) -> list[StoredJob]:
    """All jobs, or those with the given keys."""
    rows, actions, records = public.job_rows(db, keys), public.action_rows(db, keys), by_key(db, keys)
    return [StoredJob(key, rows.get(key), actions.get(key, ()), records.get(key)) for key in {**records, **rows}]


def by_key(db: Database, keys: Sequence[str] | None = None) -> dict[str, JobRecord]:
    query = "SELECT * FROM duebook_job"
    rows = db.rows(query) if keys is None else db.rows_among(query + ' WHERE "key" IN ({})', keys)
    return {row["key"]: _record(row) for row in rows}


def get(db: Database, key: str) -> JobRecord | None:
    return by_key(db, [key]).get(key)


def brief(db: Database, key: str) -> JobBrief | None:
    query = 'SELECT name, definition, needed_by, failures, failed_slot, notified_at FROM duebook_job WHERE "key" = :key'
    if not (row := db.row(query, {"key": key})):
        return None
    return JobBrief(key, row["name"], row["definition"], _read_list(row["needed_by"]), _streak(row))


def named(db: Database, name: str) -> JobRecord | None:
    """Where two jobs have the name, the one that is not INVALID for it."""
    query = "SELECT * FROM duebook_job WHERE lower(name) = lower(:name) ORDER BY problem IS NOT NULL LIMIT 1"
    return _record(row) if (row := db.row(query, {"name": name})) else None


def of_group(db: Database, name: str) -> list[JobRecord]:
    """The jobs that `for_each` has made of that one, by name, with those that are REMOVED."""
    query = "SELECT * FROM duebook_job WHERE substr(lower(name), 1, :length) = :prefix ORDER BY name"
    found = map(_record, db.rows(query, {"prefix": f"{name.lower()}.", "length": len(name) + 1}))
    return [record for record in found if record.job and (record.job.group or "").lower() == name.lower()]


def present(db: Database) -> list[JobRecord]:
    """All that are not REMOVED, by name."""
    return [_record(row) for row in db.rows("SELECT * FROM duebook_job WHERE is_removed = 0 ORDER BY name")]


def names(db: Database) -> list[JobName]:
    rows = db.rows('SELECT "key", name, source, problem, is_removed FROM duebook_job')
    return [
        JobName(row["key"], row["name"], row["source"] == "yaml" and not row["is_removed"], bool(row["problem"]))
        for row in rows
    ]


def lock(db: Database, key: str, due_by: datetime | None = None, waits: bool = False) -> LockedJob | None:
    """The job, so that nobody else can claim it. With `due_by`, only if it is due or has been woken.

    Where another runner has it, that is None too, unless it `waits`.
    """
    params = {"key": key, "now": due_by}
    # IS TRUE keeps the planner off the index of due jobs, where it would scan them all to find one key.
    is_due = "s.next_run_time <= :now OR EXISTS (SELECT 1 FROM duebook_wake WHERE job_key = :key)"
    is_wanted = f's."key" = :key AND ({MAY_RUN} AND ({is_due})) IS TRUE' if due_by else 's."key" = :key'
    # A statement of its own, so that PostgreSQL then reads what the lock's last holder wrote.
    row_lock = db.skip_locked_sql.removesuffix(" SKIP LOCKED") if waits else db.skip_locked_sql
    if row_lock and not db.row(f"SELECT 1 FROM job_schedule s WHERE {is_wanted} {row_lock}", params):
        return None
    query = f"""
        SELECT j.*, EXISTS (SELECT 1 FROM duebook_edit WHERE job_key = :key) AS is_edited,
               (SELECT run_id FROM job_run WHERE job_schedule_key = :key AND status = 'RUNNING') AS running_id,
               EXISTS (SELECT 1 FROM job_schedule_action WHERE job_schedule_key = :key AND is_disabled <> 0)
                   AS has_disabled,
               EXISTS (SELECT 1 FROM duebook_wake WHERE job_key = :key) AS is_woken
        FROM duebook_job j, job_schedule s WHERE j."key" = :key AND {is_wanted}
    """
    if not (row := db.row(query, params)):
        return None
    return LockedJob(
        _record(row), bool(row["is_edited"]), row["running_id"], bool(row["has_disabled"]), bool(row["is_woken"])
    )


def add(db: Database, records: Sequence[JobRecord]) -> None:
    in_order = sorted(records, key=lambda record: record.key)  # So that jobs that run together share pages.
    db.insert("duebook_job", [{"key": record.key, **_synced_columns(record)} for record in in_order])


def change(db: Database, old: JobRecord, new: JobRecord) -> None:
    if values := changed(_synced_columns(old), _synced_columns(new)):
        db.update("duebook_job", values, key=new.key)


def forget(db: Database, key: str) -> None:
    db.execute('DELETE FROM duebook_job WHERE "key" = :key', {"key": key})


def save_times(db: Database, old: JobRecord, new: JobRecord, started_at: datetime | None = None) -> None:
    """The cursor and what follows from it. `started_at` is for a run that starts with this."""
    # The record first: a trigger takes a `next_run_time` that differs from it for an edit by hand.
    if values := changed(_time_columns(old), _time_columns(new)):
        db.update("duebook_job", values, key=new.key)
    shown: Row = {"next_run_time": new.next_run_time} if new.next_run_time != old.next_run_time else {}
    if shown := shown | ({"last_run_time": started_at} if started_at else {}):
        db.update("job_schedule", shown, key=new.key)


def save_streak(db: Database, key: str, streak: Streak, success_at: datetime | None = None) -> None:
    values = {"failures": streak.failures, "failed_slot": streak.slot, "notified_at": streak.told_at}
    db.update("duebook_job", values | ({"last_success_at": success_at} if success_at else {}), key=key)


def save_needed_by(db: Database, needed_by: Mapping[str, Sequence[str]]) -> None:
    """For all jobs."""
    stored = db.rows("""SELECT "key", needed_by FROM duebook_job WHERE needed_by <> '[]'""")
    before = {row["key"]: row["needed_by"] for row in stored}
    after = dict.fromkeys(before, "[]") | {key: json.dumps(keys) for key, keys in needed_by.items()}
    changes = [{"key": key, "text": text} for key, text in after.items() if before.get(key) != text]
    db.execute_many('UPDATE duebook_job SET needed_by = :text WHERE "key" = :key', changes)


def end_pause(db: Database, key: str) -> None:
    db.update("job_schedule", {"status": "ACTIVE", "disabled_reason": None}, key=key, status="PAUSED")
    wish = {
        "seen_status": "ACTIVE",
        "seen_reason": None,
        "is_self_paused": 0,
        "is_paused_with_all": 0,
        "paused_until": None,
    }
    db.update("duebook_job", wish, key=key)


def note_pause(db: Database, key: str, is_with_all: bool, until: datetime | None) -> None:
    db.update("duebook_job", {"is_paused_with_all": int(is_with_all), "paused_until": until}, key=key)


def pause_itself(db: Database, key: str, reason: str) -> bool:
    """False when it is not ACTIVE."""
    if not db.update("job_schedule", {"status": "PAUSED", "disabled_reason": reason}, key=key, status="ACTIVE"):
        return False
    db.update("duebook_job", {"seen_status": "PAUSED", "seen_reason": reason, "is_self_paused": 1}, key=key)
    return True


def _record(row: Row) -> JobRecord:
    return JobRecord(
        key=row["key"],
        name=row["name"],
        is_from_file=row["source"] == "yaml",
        definition=row["definition"],
        schedule_text=row["schedule_text"],
        problem=row["problem"],
        is_runnable=bool(row["is_runnable"]),
        is_removed=bool(row["is_removed"]),
        action_keys=_read_list(row["action_keys"]),
        switched_off=_read_list(row["switched_off"]),
        wish=Wish(
            row["seen_status"],
            row["seen_reason"],
            bool(row["seen_active"]),
            bool(row["is_self_paused"]),
            bool(row["is_paused_with_all"]),
            from_stored(row["paused_until"]),
        ),
        former_names=_read_list(row["former_names"]),
        commit=row["git_commit"],
        set_for=from_stored(row["set_for"]),
        next_run_time=from_stored(row["cursor_at"]),
        review_at=from_stored(row["review_at"]),
        asking_until=from_stored(row["asking_until"]),
        needed_by=_read_list(row["needed_by"]),
        book_since=from_stored(row["book_since"]),
        cursor=Cursor(
            at=from_stored(row["next_slot_at"]),
            origin=from_stored(row["cursor_origin"]),
            floor=from_stored(row["cursor_floor"]),
            anchor=bare_date(row["anchor_date"]),
        ),
        cursor_moved_at=from_stored(row["cursor_moved_at"]),
        streak=_streak(row),
        last_success_at=from_stored(row["last_success_at"]),
        pruned_through=from_stored(row["pruned_through"]),
    )


def _streak(row: Row) -> Streak:
    return Streak(row["failures"], from_stored(row["failed_slot"]), from_stored(row["notified_at"]))


def _read_list(text: str) -> tuple[str, ...]:
    return () if text == "[]" else tuple(json.loads(text))


def _synced_columns(record: JobRecord) -> Row:
    return {
        "name": record.name,
        "source": "yaml" if record.is_from_file else "db",
        "definition": record.definition,
        "schedule_text": record.schedule_text,
        "problem": record.problem,
        "is_runnable": int(record.is_runnable),
        "is_removed": int(record.is_removed),
        "action_keys": json.dumps(record.action_keys),
        "switched_off": json.dumps(record.switched_off),
        "seen_status": record.wish.status,
        "seen_reason": record.wish.reason,
        "seen_active": int(record.wish.is_on),
        "is_self_paused": int(record.wish.is_self_paused),
        "is_paused_with_all": int(record.wish.is_with_all),
        "paused_until": record.wish.until,
        "former_names": json.dumps(record.former_names),
        "git_commit": record.commit,
        "book_since": record.book_since,
        "last_success_at": record.last_success_at,
        **_time_columns(record),
    }


def _time_columns(record: JobRecord) -> Row:
    cursor = record.cursor
    return {
        "cursor_at": record.next_run_time,
        "set_for": record.set_for,
        "review_at": record.review_at,
        "asking_until": record.asking_until,
        "cursor_moved_at": record.cursor_moved_at,
        "next_slot_at": cursor.at,
        "cursor_origin": cursor.origin,
        "cursor_floor": cursor.floor,
        "anchor_date": cursor.anchor and cursor.anchor.isoformat(),
    }
