"""What a sync would change and what would then run. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..config.git_tree import GitTree
from ..config.load import Config, load
from ..cursors import cursor_columns
from ..errors import ConfigError, UsageError
from ..installation import Installation
from ..model import Job
from ..schedule.cursor import take_turn
from ..schedule.identity import needs_anchor
from ..session import Session
from ..store import jobs, runs
from ..store.database import Database, Row
from ..store.jobs import Change, StoredJob
from .apply import refuse_other_file
from .diff import revise_for_file
from .requests import Scheduled
from .revision import Revision


@dataclass(frozen=True)
class JobPlan:
    job: str
    event: str  # added, changed, removed, returned, adopted, put back or invalid
    changes: Sequence[Change]
    schedule: str | None
    old_next_run: datetime | None
    new_next_run: datetime | None
    old_timezone: str
    timezone: str
    depends_on_anchor: bool  # The next runs are unknown, since they count from a day that only the database has.


@dataclass(frozen=True)
class DueRun:
    job: str
    scheduled_at: datetime
    timezone: str
    passed_over: int
    is_too_late: bool
    has_more: bool  # `missed: all` has further slots to catch up.
    held: str | None
    actions: Sequence[str]


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[JobPlan]
    due: Sequence[DueRun]


def plan_sync(installation: Installation, session: Session | None, now: datetime) -> Plan:
    config = load(installation.config)
    if session:
        refuse_other_file(session, config)
    revisions = _revise(jobs.load(session.db) if session else [], config, now)
    return Plan(_job_plans(revisions), _due(revisions, session.db if session else None, installation.host, now))


def plan_against(installation: Installation, ref: str, now: datetime) -> Plan:
    """As if the commit's file had been synced and had run all that was due."""
    config, tree = load(installation.config), GitTree(installation.folder, ref)
    try:
        old = load(installation.config, tree) if tree.has(installation.config) else Config()
    except ConfigError as error:
        raise UsageError(f"the file is not valid at {ref}, so there is nothing to compare with:\n{error}") from None
    revisions = _revise([_as_stored(revision, now) for revision in _revise([], old, now)], config, now)
    old_anchored = {each.name for each in revisions if each.old_job and needs_anchor(each.old_job.schedule)}
    still_anchored = {each.name for each in revisions if each.may_run and _keeps_anchor(each.old_job, each.job)}
    plans = []
    for plan in _job_plans(revisions):
        plan = replace(plan, old_next_run=None) if plan.job in old_anchored else plan
        plans.append(replace(plan, new_next_run=None, depends_on_anchor=True) if plan.job in still_anchored else plan)
    return Plan(plans, _due([each for each in revisions if each.name not in still_anchored], None, None, now))


def _keeps_anchor(old: Job | None, new: Job | None) -> bool:
    return bool(
        old and new and old.schedule.has_calendar_steps and not old.schedule.start and needs_anchor(new.schedule)
    )


def _revise(stored: Sequence[StoredJob], config: Config, now: datetime) -> list[Revision]:
    """Every job counts as edited, so that each one's cursor is known and not only those that change."""
    definitions = {name: job.to_json() for name, job in config.jobs.items()}
    return revise_for_file(stored, {each.key for each in stored}, config.jobs, definitions, config.library, now)


def _as_stored(added: Revision, now: datetime) -> StoredJob:
    assert added.job
    cursor = added.cursor
    while cursor.at and cursor.at <= now:
        cursor = take_turn(added.job, cursor, now, lambda slot: False).cursor
    row = added.row | {"next_run_time": None}
    return StoredJob(added.key, row, added.actions or [], added.record | cursor_columns(cursor))


def _job_plans(revisions: Sequence[Revision]) -> list[JobPlan]:
    plans = []
    for revision in sorted(revisions, key=lambda each: each.name):
        changes = [each for each in revision.changes if each.event in ("changed", "put back", "invalid")]
        changes = [each for each in changes if each.field != "next_run_time"]
        if event := revision.event or next((change.event for change in changes), None):
            old, new = revision.old_job, None if event == "removed" else revision.job
            zones = [(job or revision.job or Job("")).schedule.timezone for job in (old, new)]
            old_next = revision.old_cursor.at if old and old.enabled and event != "returned" else None
            new_next = revision.cursor.at if new and new.enabled else None
            schedule = revision.record.get("schedule_text")
            plans.append(
                JobPlan(revision.name, event, changes, schedule, old_next, new_next, zones[0], zones[1], False)
            )
    return plans


def _due(revisions: Sequence[Revision], db: Database | None, host: str | None, now: datetime) -> list[DueRun]:
    running = runs.running(db) if db else []
    due = []
    for revision in sorted(revisions, key=lambda each: (each.cursor.at or now, each.name)):
        job, cursor = revision.job, revision.cursor
        if not (job and revision.may_run and cursor.at and cursor.at <= now and (not host or job.allows_host(host))):
            continue
        decision = Scheduled(revision.key).decide(db, (revision.stored.record or {}) | cursor_columns(cursor), job, now)
        if decision.slot:
            has_more = bool(decision.cursor and decision.cursor.at and decision.cursor.at <= now)
            due.append(
                DueRun(
                    job=job.name,
                    scheduled_at=decision.slot.at,
                    timezone=job.schedule.timezone,
                    passed_over=decision.passed_over,
                    is_too_late=decision.is_too_late,
                    has_more=has_more,
                    held=_holder(running, revision.key, job),
                    actions=[action.label(order) for order, action in enumerate(job.actions) if action.enabled],
                )
            )
    return due


def _holder(running: Sequence[Row], key: str, job: Job) -> str | None:
    for run in running:
        if run["job_schedule_key"] == key or (job.lock and run["lock_name"] == job.lock):
            return f"run {run['run_id']} of {run['job_name']}"
    return None
