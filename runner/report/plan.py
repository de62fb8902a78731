"""What a sync would change and what would then run. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..book.turn import next_turn, switched_off, why_held
from ..config.git_tree import GitTree
from ..config.load import Config, load
from ..errors import ConfigError, UsageError
from ..installation import Installation
from ..model import Job
from ..schedule.identity import needs_anchor
from ..session import Session
from ..store import jobs, runs
from ..store.changes import Change
from ..store.database import Database
from ..store.jobs import StoredJob
from ..sync.apply import refuse_other_file
from ..sync.diff import updates_for_file
from ..sync.job_update import JobUpdate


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
    updates = _updates(jobs.load(session.db) if session else [], config, now)
    return Plan(_job_plans(updates), _due(updates, session.db if session else None, installation.host, now))


def plan_against(installation: Installation, ref: str, now: datetime) -> Plan:
    """As if the commit's file had been synced and had run all that was due."""
    config, tree = load(installation.config), GitTree(installation.folder, ref)
    try:
        old = load(installation.config, tree) if tree.has(installation.config) else Config()
    except ConfigError as error:
        raise UsageError(f"the file is not valid at {ref}, so there is nothing to compare with:\n{error}") from None
    updates = _updates([_as_stored(update, now) for update in _updates([], old, now)], config, now)
    old_anchored = {each.name for each in updates if each.was.job and needs_anchor(each.was.job.schedule)}
    still_anchored = {each.name for each in updates if each.record.may_run and _keeps_anchor(each.was.job, each.job)}
    plans = []
    for plan in _job_plans(updates):
        plan = replace(plan, old_next_run=None) if plan.job in old_anchored else plan
        plans.append(replace(plan, new_next_run=None, depends_on_anchor=True) if plan.job in still_anchored else plan)
    return Plan(plans, _due([each for each in updates if each.name not in still_anchored], None, None, now))


def _keeps_anchor(old: Job | None, new: Job | None) -> bool:
    return bool(
        old and new and old.schedule.has_calendar_steps and not old.schedule.start and needs_anchor(new.schedule)
    )


def _updates(stored: Sequence[StoredJob], config: Config, now: datetime) -> list[JobUpdate]:
    """Every job counts as edited, so that each one's cursor is known and not only those that change."""
    definitions = {name: job.to_json() for name, job in config.jobs.items()}
    return updates_for_file(stored, {each.key for each in stored}, config.jobs, definitions, config.library, now)


def _as_stored(added: JobUpdate, now: datetime) -> StoredJob:
    assert added.job and added.row
    record = added.record
    while record.cursor.at and record.cursor.at <= now:
        record = replace(record, cursor=next_turn(None, record, added.job, now).cursor)
    return StoredJob(added.key, added.row._replace(next_run_time=None), added.actions or [], record)


def _job_plans(updates: Sequence[JobUpdate]) -> list[JobPlan]:
    plans = []
    for update in sorted(updates, key=lambda each: each.name):
        changes = [each for each in update.changes if each.event in ("changed", "put back", "invalid")]
        changes = [each for each in changes if each.field != "next_run_time"]
        if event := update.event or next((change.event for change in changes), None):
            old, new = update.was.job, None if event == "removed" else update.job
            zones = [(job or update.job or Job("")).schedule.timezone for job in (old, new)]
            old_next = update.was.cursor.at if old and old.enabled and event != "returned" else None
            new_next = update.record.cursor.at if new and new.enabled else None
            schedule = update.record.schedule_text
            plans.append(JobPlan(update.name, event, changes, schedule, old_next, new_next, zones[0], zones[1], False))
    return plans


def _due(updates: Sequence[JobUpdate], db: Database | None, host: str | None, now: datetime) -> list[DueRun]:
    running = runs.running(db) if db else []
    own_runs = {each.job_key: each.run_id for each in running}
    lock_holders = {each.lock_name: each for each in running if each.lock_name}
    due = []
    for update in sorted(updates, key=lambda each: (each.record.cursor.at or now, each.name)):
        job, record = update.job, update.record
        is_due = record.may_run and record.cursor.at and record.cursor.at <= now
        if not (job and is_due and (not host or job.allows_host(host))):
            continue
        turn = next_turn(db, record, job, now)
        if turn.slot:
            rows = update.stored.actions if update.actions is None else update.actions
            off = switched_off(job, record.action_keys, {str(row.key) for row in rows if row.is_disabled != 0})
            held = why_held(own_runs.get(record.key), lock_holders.get(job.lock or ""))
            due.append(
                DueRun(
                    job=job.name,
                    scheduled_at=turn.slot.at,
                    timezone=job.schedule.timezone,
                    passed_over=turn.passed_over,
                    is_too_late=not turn.runs,
                    has_more=bool(turn.cursor.at and turn.cursor.at <= now),
                    held=held.reason if held else None,
                    actions=[label for position, label in enumerate(job.labels) if position not in off],
                )
            )
    return due
