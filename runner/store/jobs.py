"""duebook's own record of each job, which is what runs."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from .. import statuses
from ..book.model import Membership, Series, State, Streak, Switches
from ..clock import bare_date, from_stored, stored_time
from ..model import Job, Schedule, UnreadableError
from ..process.marks import Marks
from ..schedule.cursor import Cursor
from . import public
from .database import Database, Params, Row, changed
from .work import MAY_RUN

_CHAIN_VERSION = "(SELECT max(version) FROM duebook_job WHERE chain = j.chain) AS version"


@lru_cache(maxsize=2048)  # A run's claim and its result both need it, and so does each page.
def _parse(definition: str | None) -> Job | UnreadableError | None:
    try:
        return Job.from_json(definition) if definition else None
    except UnreadableError as error:
        return error


class Wish(NamedTuple):
    """What an operator last asked for. It is kept while the row shows REMOVED or INVALID."""

    status: str = statuses.ACTIVE
    reason: str | None = None
    is_on: bool = True
    is_self_paused: bool = False
    is_with_all: bool = False  # `pause --all` paused it.
    until: datetime | None = None  # When the pause ends by itself.


class Asker(NamedTuple):
    """A runner that is trying a job's `wait_for`."""

    marks: Marks
    until: datetime  # By the real clock. After that, others may try.


class Times(NamedTuple):
    """What follows from a job's book, kept in columns of these names so that a start need not load it."""

    cursor_at: datetime | None
    review_at: datetime | None
    tell_at: datetime | None
    first_day: str | None
    first_part: int


class JobRecord(NamedTuple):
    key: str
    name: str = ""
    definition: str | None = None  # The last good one.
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
    asked_by: Asker | None = None
    pruned_through: datetime | None = None
    # Only `books` writes the rest.
    chain: str = ""  # The same for all jobs that `after` has linked.
    version: int = 0  # Grows with each change. The highest of a chain says whether a copy in memory is current.
    state: State = State()
    next_run_time: datetime | None = None  # When the job is due.
    review_at: datetime | None = None  # When its book needs a look, even if it is not due.
    tell_at: datetime | None = None  # When there is something to tell of its slots.
    first_slot: tuple[str | None, int] = (None, 0)  # From where its slots are loaded.

    @property
    def job(self) -> Job | None:
        """None when it has never been valid, or this release cannot read it."""
        return parsed if isinstance(parsed := _parse(self.definition), Job) else None

    @property
    def times(self) -> Times:
        return Times(self.next_run_time, self.review_at, self.tell_at, *self.first_slot)

    def switches(self, now: datetime, job: Job | None = None) -> Switches:
        """A pause that has come to its end counts as over, since the next start ends it."""
        wish, job = self.wish, job or self.job
        is_paused = wish.status != statuses.ACTIVE and not (wish.until and wish.until <= now)
        is_on = wish.is_on and (job is None or job.enabled)
        obstacles = (
            self.is_removed and "it has left the file",
            is_paused and f"it is {wish.status}{f' ({wish.reason})' if wish.reason else ''}",
            self.problem and f"it is INVALID ({self.problem})",
            not is_on and "it is switched off",
            not self.is_runnable and "it has no actions yet",
        )
        obstacle = next((each for each in obstacles if each), None)
        return Switches(obstacle, is_paused, is_on, self.is_removed, wish.until, wish.reason)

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


class JobName(NamedTuple):
    key: str
    name: str
    is_declared: bool  # By the file, as last synced.
    is_invalid: bool


class LockedJob(NamedTuple):
    chain: str
    version: int
    is_edited: bool  # Its public rows have changed since the sync.
    running_id: int | None
    has_disabled_actions: bool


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


def where(db: Database, condition: str, params: Params) -> list[JobRecord]:
    """For the store's own use. The table is called j."""
    return [_record(row) for row in db.rows(f"SELECT * FROM duebook_job j WHERE {condition}", params)]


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


def removed_that_came_since(db: Database, since: datetime) -> list[JobRecord]:
    return where(db, "is_removed = 1 AND member_since >= :since", {"since": since})


def names(db: Database) -> list[JobName]:
    rows = db.rows('SELECT "key", name, source, problem, is_removed FROM duebook_job')
    return [
        JobName(row["key"], row["name"], row["source"] == "yaml" and not row["is_removed"], bool(row["problem"]))
        for row in rows
    ]


def chains_of(db: Database, keys: Sequence[str]) -> dict[str, str]:
    rows = db.rows_among('SELECT "key", chain FROM duebook_job WHERE "key" IN ({})', keys)
    return {row["key"]: row["chain"] for row in rows}


def lock_chain(db: Database, key: str, waits: bool) -> tuple[str, int] | None:
    """Returns the job's chain and its version. None if another runner has it, unless this `waits`."""
    if not _take_chain(db, "TRUE", {"key": key}, waits):
        return None
    row = db.row(f'SELECT chain, {_CHAIN_VERSION} FROM duebook_job j WHERE "key" = :key', {"key": key})
    return (row["chain"], row["version"]) if row else None


def lock(db: Database, key: str, due_by: datetime | None, waits: bool) -> LockedJob | bool:
    """The job and its chain, so that nobody else can claim it. With `due_by`, only if it is due.

    Otherwise returns whether that is because another runner has them, which cannot be if this `waits`.
    """
    params = {"key": key, "now": due_by}
    # IS TRUE keeps the planner off the index of due jobs, where it would scan them all to find one key.
    is_wanted = f's."key" = :key AND ({MAY_RUN} AND s.next_run_time <= :now) IS TRUE' if due_by else 's."key" = :key'
    if not (is_taken := _take_chain(db, is_wanted, params, waits)):
        return is_taken is False
    # A statement of its own, so that PostgreSQL then reads what the lock's last holder wrote.
    row_lock = db.skip_locked_sql.removesuffix(" SKIP LOCKED") if waits else db.skip_locked_sql
    if row_lock and not db.row(f"SELECT 1 FROM job_schedule s WHERE {is_wanted} {row_lock}", params):
        return False
    query = f"""
        SELECT j.chain, {_CHAIN_VERSION}, EXISTS (SELECT 1 FROM duebook_edit WHERE job_key = :key) AS is_edited,
               (SELECT run_id FROM job_run WHERE job_schedule_key = :key AND status = 'RUNNING') AS running_id,
               EXISTS (SELECT 1 FROM job_schedule_action WHERE job_schedule_key = :key AND is_disabled <> 0)
                   AS has_disabled
        FROM duebook_job j, job_schedule s WHERE j."key" = :key AND {is_wanted}
    """
    if not (row := db.row(query, params)):
        return False
    return LockedJob(row["chain"], row["version"], bool(row["is_edited"]), row["running_id"], bool(row["has_disabled"]))


def _take_chain(db: Database, condition: str, params: Params, waits: bool) -> bool | None:
    """None if no job meets the condition. In SQLite, the transaction has everything already."""
    if not db.shared:
        return True
    function = "pg_advisory_xact_lock" if waits else "pg_try_advisory_xact_lock"
    query = f"""SELECT {function}(hashtextextended(j.chain, 0)) FROM duebook_job j
                LEFT JOIN job_schedule s ON s."key" = j."key" WHERE j."key" = :key AND {condition}"""
    return next((each is not False for each in db.column(query, params)), None)


def add(db: Database, records: Sequence[JobRecord]) -> None:
    in_order = sorted(records, key=lambda record: record.key)  # So that jobs that run together share pages.
    db.insert(
        "duebook_job", [{"key": record.key, "chain": record.key, **_synced_columns(record)} for record in in_order]
    )


def change(db: Database, old: JobRecord, new: JobRecord) -> None:
    if values := changed(_synced_columns(old), _synced_columns(new)):
        db.update("duebook_job", values, key=new.key)


def forget(db: Database, key: str) -> None:
    db.execute('DELETE FROM duebook_job WHERE "key" = :key', {"key": key})


def note_asker(db: Database, key: str, asker: Asker | None) -> None:
    values = {"asked_by": asker and json.dumps(asker.marks), "asking_until": asker and asker.until}
    db.update("duebook_job", values, key=key)


def end_pause(db: Database, key: str) -> bool:
    """False while an edit of the job's rows waits to be synced."""
    if db.row("SELECT 1 FROM duebook_edit WHERE job_key = :key", {"key": key}):
        return False
    db.update("job_schedule", {"status": "ACTIVE", "disabled_reason": None}, key=key, status="PAUSED")
    wish = {
        "seen_status": "ACTIVE",
        "seen_reason": None,
        "is_self_paused": 0,
        "is_paused_with_all": 0,
        "paused_until": None,
    }
    return db.update("duebook_job", wish, key=key) == 1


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
        asked_by=row["asked_by"] and Asker(Marks(*json.loads(row["asked_by"])), stored_time(row["asking_until"])),
        pruned_through=from_stored(row["pruned_through"]),
        chain=row["chain"],
        version=row["version"],
        state=_state(row),
        next_run_time=from_stored(row["cursor_at"]),
        review_at=from_stored(row["review_at"]),
        tell_at=from_stored(row["tell_at"]),
        first_slot=(row["first_day"], row["first_part"]),
    )


def _state(row: Row) -> State:
    times = (from_stored(row[name]) for name in ("next_slot_at", "cursor_origin", "cursor_floor"))
    cursor = Cursor(next(times), next(times), next(times), bare_date(row["anchor_date"]))
    return State(
        Series(
            cursor,
            from_stored(row["cursor_moved_at"]),
            from_stored(row["last_slot_at"]),
            bare_date(row["last_slot_day"]),
        ),
        Membership(
            _read_list(row["after_keys"]),
            row["leader_count"],
            stored_time(row["member_since"]),
            from_stored(row["member_until"]),
            row["lost_schedule"] and Schedule.from_data(json.loads(row["lost_schedule"])),
        ),
        stored_time(row["book_since"]),
        from_stored(row["set_for"]),
        stored_time(row["covers_since"]),
        Streak(row["failures"], from_stored(row["failed_slot"]), from_stored(row["notified_at"])),
        from_stored(row["last_success_at"]),
        from_stored(row["told_at"]),
    )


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
    }
