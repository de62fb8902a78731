"""Jobs: their public rows, duebook's own record of them, and the log of changes."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from .database import Database, Params, Row, one_of

_IS_DUE = "s.status = 'ACTIVE' AND s.is_active = 1 AND s.next_run_time <= :now"
_TURN = 's.next_run_time, COALESCE(s.name, s."key")'  # The order in which due jobs start.
# Times are read as text, since one typed by hand may be 'infinity' or no time at all.
_PUBLIC_COLUMNS = """
    "key", name, description, cron_expression, every, timezone, is_active, status, disabled_reason, source, changed_by,
    CAST(next_run_time AS TEXT) AS next_run_time
"""
_MOST_PARAMETERS = 500


class StoredJob(NamedTuple):
    key: str
    row: Row | None  # None when it was deleted by hand.
    actions: list[Row]
    record: Row | None  # None when duebook has not seen it yet.


def due(db: Database, now: datetime) -> list[Row]:
    """In order of cursor, then name."""
    query = f"""
        SELECT s."key", COALESCE(s.name, s."key") AS name, s.next_run_time FROM job_schedule s
        WHERE {_IS_DUE} AND (SELECT is_runnable FROM duebook_job WHERE "key" = s."key") = 1 ORDER BY {_TURN}
    """
    return db.rows(query, {"now": now})


def lock_next_due(db: Database, after: Row, now: datetime) -> Row | None:
    """The first due job past a row of `due` that no other runner is claiming."""
    query = f"""
        SELECT s."key", s.next_run_time FROM job_schedule s
        WHERE {_IS_DUE} AND ({_TURN}) > (:next_run_time, :name) ORDER BY {_TURN} LIMIT 1 {db.skip_locked_sql}
    """
    return db.row(query, {**after, "now": now})


def edited_keys(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT job_key FROM duebook_edit WHERE job_key IS NOT NULL")


def clear_edits(db: Database) -> None:
    db.execute("DELETE FROM duebook_edit")


def load(db: Database, keys: Sequence[str] | None = None) -> list[StoredJob]:
    """All jobs, or those with the given keys."""
    rows = {row["key"]: row for row in _select(db, f"SELECT {_PUBLIC_COLUMNS} FROM job_schedule", '"key"', keys)}
    records = {row["key"]: row for row in _select(db, "SELECT * FROM duebook_job", '"key"', keys)}
    actions: dict[str, list[Row]] = {key: [] for key in records | rows}
    in_order = ' ORDER BY job_schedule_key, "order", "key"'
    for action in _select(db, "SELECT * FROM job_schedule_action", "job_schedule_key", keys, in_order):
        actions.get(action["job_schedule_key"], []).append(action)
    return [StoredJob(key, rows.get(key), own, records.get(key)) for key, own in actions.items()]


def _select(db: Database, query: str, column: str, keys: Sequence[str] | None, ending: str = "") -> Iterator[Row]:
    if keys is None:
        yield from db.rows(query + ending)
        return
    for start in range(0, len(keys), _MOST_PARAMETERS):
        listed, params = one_of(keys[start : start + _MOST_PARAMETERS])
        yield from db.rows(f"{query} WHERE {column} IN ({listed}){ending}", params)


def names(db: Database) -> list[Row]:
    return db.rows('SELECT "key", name, source, problem, is_removed FROM duebook_job')


def record_by_name(db: Database, name: str) -> Row | None:
    """Where two jobs have the name, the one that is not INVALID for it."""
    query = "SELECT * FROM duebook_job WHERE lower(name) = lower(:name) ORDER BY problem IS NOT NULL LIMIT 1"
    return db.row(query, {"name": name})


def record(db: Database, key: str) -> Row | None:
    return db.row('SELECT * FROM duebook_job WHERE "key" = :key', {"key": key})


def streak(db: Database, key: str) -> Row | None:
    return db.row('SELECT failures, failed_slot, notified_at FROM duebook_job WHERE "key" = :key', {"key": key})


def records(db: Database) -> list[Row]:
    return db.rows("SELECT * FROM duebook_job WHERE is_removed = 0 ORDER BY name")


def lock_for_claim(db: Database, key: str, now: datetime | None) -> Row | None:
    """The job's record, once nobody else can claim it. With `now`, only if it is due."""
    params = {"key": key, "now": now}
    # IS TRUE keeps the planner off the index of due jobs, where it would scan them all to find one key.
    condition = (
        f"AND ({_IS_DUE}) IS TRUE {db.skip_locked_sql}" if now else db.skip_locked_sql.removesuffix(" SKIP LOCKED")
    )
    if not db.row(f'SELECT 1 FROM job_schedule s WHERE s."key" = :key {condition}', params):
        return None
    # A statement of its own, so that PostgreSQL reads what the lock's last holder wrote.
    query = """
        SELECT "key", name, definition, problem, is_runnable, is_removed, action_keys, last_success_at, pruned_through,
               cursor_at, cursor_origin, cursor_floor, anchor_date,
               EXISTS (SELECT 1 FROM duebook_edit WHERE job_key = :key) AS is_edited,
               (SELECT run_id FROM job_run WHERE job_schedule_key = :key AND status = 'RUNNING') AS running_id,
               EXISTS (SELECT 1 FROM job_schedule_action WHERE job_schedule_key = :key AND is_disabled <> 0)
                   AS has_disabled
        FROM duebook_job j WHERE j."key" = :key
    """
    return db.row(query, params)


def disabled_action_keys(db: Database, key: str) -> list[str]:
    query = 'SELECT "key" FROM job_schedule_action WHERE job_schedule_key = :key AND is_disabled <> 0'
    return db.column(query, {"key": key})


def update_record(db: Database, key: str, values: Params) -> None:
    db.update("duebook_job", values, key=key)


def update_row(db: Database, key: str, values: Params) -> None:
    db.update("job_schedule", values, key=key)


def pause_itself(db: Database, key: str, reason: str) -> bool:
    if not db.update("job_schedule", {"status": "PAUSED", "disabled_reason": reason}, key=key, status="ACTIVE"):
        return False
    update_record(db, key, {"seen_status": "PAUSED", "seen_reason": reason, "is_self_paused": 1})
    return True


def add(db: Database, records: Sequence[Params], rows: Sequence[Params]) -> None:
    db.insert("duebook_job", records)
    db.insert("job_schedule", rows)


def replace_actions(db: Database, actions_by_job: dict[str, list[Row]]) -> None:
    query = "DELETE FROM job_schedule_action WHERE job_schedule_key = :key"
    db.execute_many(query, [{"key": key} for key in actions_by_job])
    db.insert("job_schedule_action", [action for actions in actions_by_job.values() for action in actions])


def forget(db: Database, key: str) -> None:
    db.execute('DELETE FROM duebook_job WHERE "key" = :key', {"key": key})


class Change(NamedTuple):
    event: str
    field: str | None = None
    old_value: Any = None
    new_value: Any = None
    by: str | None = None  # Where it is not whoever writes the log.


def log_changes(db: Database, entries: Sequence[tuple[str, str, Change]], at: datetime, by: str) -> None:
    """Each entry is a job's key, its name and the change."""
    rows = [
        {
            "job_schedule_key": key,
            "job_name": name,
            "changed_at": at,
            "changed_by": change.by or by,
            "event": change.event,
            "field": change.field,
            "old_value": None if change.old_value is None else str(change.old_value),
            "new_value": None if change.new_value is None else str(change.new_value),
        }
        for key, name, change in entries
    ]
    db.insert("job_change", rows)
