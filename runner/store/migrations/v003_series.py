"""Parts the book into series, their slots, and each job's results."""

import json
from datetime import UTC, datetime

from ..database import Database
from ..shape import INTEGER, NEEDED_INTEGER, NEEDED_TEXT, NEEDED_TIME, TEXT, TIME, Table, starts_as
from .builders import Builder
from .v003_parting import IS_LIVE, complete_the_book, slot_of

_SLOT = {"business_date": NEEDED_TEXT, "part": NEEDED_INTEGER, "scheduled_at": NEEDED_TIME, "period_start": TEXT}
_RESULT = {
    "outcome": NEEDED_TEXT,
    "run_id": INTEGER,
    "trigger": TEXT,
    "done_by": TEXT,
    "reason": TEXT,
    "git_commit": TEXT,
}
TABLES = {
    "duebook_series_slot": Table(
        ("series_key", "business_date", "part"),
        {
            "series_key": NEEDED_TEXT,
            **_SLOT,
            "previous_at": TIME,
            "next_at": TIME,
            "put_off_from": TIME,
            "cause": TEXT,
            "reason": TEXT,
        },
        is_clustered=True,
    ),
    "duebook_result": Table(
        ("job_key", "business_date", "part", "number"),
        {
            "job_key": NEEDED_TEXT,
            **_SLOT,
            "number": NEEDED_INTEGER,
            **_RESULT,
            "made_at": NEEDED_TIME,
            "cause": TEXT,
            "ran_on": TEXT,
        },
        is_clustered=True,
    ),
    "duebook_job_slot": Table(
        ("job_key", "business_date", "part"),
        {
            "job_key": NEEDED_TEXT,
            "series_key": NEEDED_TEXT,
            **_SLOT,
            "gaps": TEXT,
            "slot_count": starts_as(1),
            **_RESULT,
            "is_live": starts_as(1),
            "came_due_at": TIME,
            "waiting_since": TIME,
            "keeps_turn": starts_as(0),
            "answer": TEXT,
            "lateness": starts_as(0),
            "is_told": starts_as(0),
            "is_warned": starts_as(0),
        },
        is_clustered=True,
    ),
}
COLUMNS = {
    "duebook_slot": {"series_key": TEXT, "next_at": TIME, "put_off_from": TIME, "slot_cause": TEXT},  # On the way.
    "job_run": {"earlier_results": starts_as(0)},
    "job_change": {"git_commit": TEXT},
    "duebook_invite": {"only_jobs": TEXT},
    "duebook_file": {"synced_at": TIME, "lost_since": TIME, "lost_until": TIME},
    "duebook_job": {
        "chain": TEXT,
        "version": starts_as(0),
        "last_slot_at": TIME,
        "last_slot_day": TEXT,
        "after_keys": starts_as("[]"),
        "leader_count": starts_as(0),
        "member_since": TIME,
        "member_until": TIME,
        "lost_schedule": TEXT,
        "covers_since": TIME,
        "first_day": TEXT,
        "first_part": starts_as(0),
        "asked_by": TEXT,
        "told_at": TIME,
        "tell_at": TIME,
    },
}
DEAD_TABLES = ("duebook_slot", "duebook_wake")
DEAD_COLUMNS = {"job_run": ("due_since", "slot_origin", "rhythm"), "duebook_job": ("needed_by",)}
# A run of 0.1.0 that had ended, though no start of 0.2.0 had seen it yet.
_ENDED = """
    UPDATE duebook_slot SET outcome = (
        SELECT CASE WHEN status IN ('OK', 'SKIPPED') THEN status ELSE 'FAILED' END
        FROM job_run WHERE run_id = duebook_slot.run_id
    ) WHERE outcome = 'RUNNING' AND (SELECT status FROM job_run WHERE run_id = duebook_slot.run_id) <> 'RUNNING'
"""
_ID = "job_key, business_date, part, scheduled_at"
_TRIGGER = '(SELECT "trigger" FROM job_run WHERE run_id = s.run_id)'
_FINISHED_AT = "(SELECT finished_at FROM job_run WHERE run_id = s.run_id)"
# Each old row becomes a result, a job's slot that needs more than that, a slot of a series, or several of those.
_PARTING = (
    f"""
    INSERT INTO duebook_result ({_ID}, number, outcome, made_at, run_id, "trigger", done_by, reason, git_commit, cause)
    SELECT {_ID}, 0, COALESCE(outcome_before, outcome), COALESCE({_FINISHED_AT}, came_due_at, scheduled_at),
           CASE WHEN outcome <> 'RUNNING' THEN run_id END,
           CASE WHEN outcome IN ('OK', 'FAILED', 'SKIPPED') THEN {_TRIGGER} END,
           done_by, reason, git_commit, NULLIF(cause, 'wait_for')
    FROM duebook_slot s WHERE run_ids IS NULL AND COALESCE(outcome_before, outcome) NOT IN ('DUE', 'WAITING', 'RUNNING')
    AND NOT (COALESCE(outcome_before, outcome) = 'MISSED' AND COALESCE(cause, '') IN ('too_soon', 'dropped'))
    """,
    f"""
    INSERT INTO duebook_job_slot ({_ID}, series_key, gaps, slot_count, outcome, run_id, "trigger", done_by, reason,
                                  git_commit, is_live, came_due_at, waiting_since, keeps_turn, answer, lateness,
                                  is_told)
    SELECT {_ID}, COALESCE(series_key, job_key), gaps, slot_count, outcome, run_id,
           CASE WHEN outcome = 'RUNNING' THEN {_TRIGGER} END,
           CASE WHEN outcome = 'RUNNING' THEN (SELECT run_by FROM job_run WHERE run_id = s.run_id) ELSE done_by END,
           reason, git_commit, CASE WHEN {IS_LIVE} THEN 1 ELSE 0 END, came_due_at, waiting_since, keeps_turn,
           CASE WHEN outcome = 'WAITING' AND cause = 'wait_for' THEN COALESCE(reason, '') END,
           CASE WHEN lateness = 1 AND outcome NOT IN ('DUE', 'WAITING', 'RUNNING') THEN 3 ELSE lateness END, is_told
    FROM duebook_slot s WHERE run_ids IS NULL AND ({IS_LIVE} OR gaps IS NOT NULL OR lateness > 0)
    """,
    # Of the jobs that share a slot, one that knows a cause comes first, and else the series' own.
    f"""
    INSERT INTO duebook_series_slot (series_key, business_date, part, scheduled_at, previous_at, next_at, put_off_from,
                                     cause, reason)
    SELECT series_key, business_date, part, scheduled_at, previous_at, next_at, put_off_from,
           slot_cause, CASE WHEN slot_cause = cause THEN reason END
    FROM duebook_slot WHERE {IS_LIVE} ORDER BY slot_cause IS NULL, series_key <> job_key ON CONFLICT DO NOTHING
    """,
)
_JOB_SLOT = """
    VIEW job_slot AS
    SELECT s.job_key AS job_schedule_key, j.name AS job_name, s.business_date, s.scheduled_at, s.slot_count, s.outcome,
           CASE WHEN s.lateness > 0 THEN 1 ELSE 0 END AS is_late, s.run_id, s.done_by, s.reason, s.git_commit
    FROM duebook_job_slot s LEFT JOIN duebook_job j ON j."key" = s.job_key
    WHERE s.outcome <> 'DUE' OR s.came_due_at IS NOT NULL
    UNION ALL
    SELECT r.job_key, j.name, r.business_date, r.scheduled_at, CAST(1 AS bigint), r.outcome,
           0, r.run_id, r.done_by, r.reason, r.git_commit
    FROM duebook_result r LEFT JOIN duebook_job j ON j."key" = r.job_key
    WHERE NOT EXISTS (
        SELECT 1 FROM duebook_job_slot s
        WHERE s.job_key = r.job_key AND s.business_date = r.business_date AND s.part = r.part
    )
"""
_STATEMENTS = (
    *(f"DROP TABLE {name}" for name in DEAD_TABLES),
    "DROP INDEX duebook_run_once",
    """CREATE UNIQUE INDEX duebook_run_once ON job_run (job_schedule_key, scheduled_at, business_date, earlier_results)
       WHERE "trigger" = 'schedule'""",
    "CREATE INDEX duebook_job_slot_live ON duebook_job_slot (job_key, is_live) WHERE is_live = 1",
    "CREATE INDEX duebook_job_news ON duebook_job (tell_at) WHERE tell_at IS NOT NULL",
    "CREATE INDEX duebook_job_chain ON duebook_job (chain, version)",
)


def apply(builder: Builder) -> None:
    db = builder.db
    db.refuse_foreign(TABLES)
    for name, table in TABLES.items():
        builder.create_table(name, table)
    for name, columns in COLUMNS.items():
        for column, spec in columns.items():
            builder.add_column(name, column, spec)
    db.execute(_ENDED)
    complete_the_book(db)
    for statement in _PARTING:
        db.execute(statement)
    _unpack(db)
    if db.shared:  # Replaced in place, so that its grants and the views that apps have built on it stay.
        own = [f"CREATE OR REPLACE {_JOB_SLOT}", "DROP FUNCTION duebook_refuse_old_claim CASCADE"]
    else:
        own = ["DROP VIEW IF EXISTS job_slot", f"CREATE {_JOB_SLOT}", "DROP TRIGGER IF EXISTS duebook_refuse_old_claim"]
    for statement in (*own, *_STATEMENTS):
        db.define(statement)
    for name, dead in DEAD_COLUMNS.items():
        for column in dead:
            builder.drop_column(name, column)


def _unpack(db: Database) -> None:
    """A frequent job's OK slots shared a row, up to an hour at a time."""
    columns = (*_ID.split(", "), "made_at", "number", "outcome", "run_id", "done_by", "git_commit")
    results = (
        (row["job_key"], row["business_date"], part, at, at, 0, "OK", run_id, row["done_by"], row["git_commit"])
        for row in db.rows("SELECT * FROM duebook_slot WHERE run_ids IS NOT NULL")
        for part, run_id in zip(slot_of(row).parts, json.loads(row["run_ids"]), strict=True)
        for at in [datetime.fromtimestamp(part, UTC)]
    )
    db.load("duebook_result", columns, results)
    db.execute(f'UPDATE duebook_result AS s SET "trigger" = {_TRIGGER} WHERE "trigger" IS NULL AND outcome = \'OK\'')
