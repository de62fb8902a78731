"""What a sync would change and what would then run. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..clock import EPOCH
from ..config.git_tree import GitTree
from ..config.load import Config, load
from ..errors import ConfigError, UsageError
from ..installation import Installation
from ..model import Job
from ..schedule.cursor import past
from ..schedule.identity import needs_anchor
from ..schedule.owed import entries_of
from ..session import Session
from ..slot import Outcome
from ..store.changes import Change
from ..store.jobs import StoredJob
from ..sync.apply import refuse_other_file
from ..sync.gate import refuse_other_name
from ..sync.job_update import JobUpdate, Sync
from ..text import nearest
from .as_if_synced import planned_updates, updates_of_all
from .first_runs import DueRun, first_runs

_MOST_COMPARED = 20


@dataclass(frozen=True)
class JobPlan:
    job: str
    event: str  # added, changed, removed, returned, renamed, adopted, put back or invalid
    changes: Sequence[Change]
    schedule: str | None
    old_next_run: datetime | None
    new_next_run: datetime | None
    old_timezone: str
    timezone: str
    depends_on_anchor: bool  # The next runs are unknown, since they count from a day that only the database has.
    notes: Sequence[str]  # What the book makes of it.


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[JobPlan]
    due: Sequence[DueRun]


def plan_sync(installation: Installation, session: Session | None, now: datetime) -> Plan:
    config = load(installation.config)
    if session:
        refuse_other_name(session)
        refuse_other_file(session, config)
    updates = planned_updates(config, session, now)
    return Plan(_job_plans(updates), first_runs(updates, session.db if session else None, installation.host, now))


def plan_against(installation: Installation, ref: str, now: datetime) -> Plan:
    """As if the commit's file had been synced and had run all that was due."""
    config, tree = load(installation.config), GitTree(installation.folder, ref)
    try:
        old = load(installation.config, tree) if tree.has(installation.config) else Config()
    except ConfigError as error:
        raise UsageError(f"the file is not valid at {ref}, so there is nothing to compare with:\n{error}") from None
    stored = [_as_if_up_to_date(added) for added in updates_of_all([], old, Sync(None, now))]
    updates = updates_of_all(stored, config, Sync(None, now))
    old_anchored = {each.name for each in updates if each.was.job and needs_anchor(each.was.job.schedule)}
    still_anchored = {each.name for each in updates if each.record.may_run and _keeps_anchor(each.was.job, each.job)}
    plans = []
    for plan in _job_plans(updates):
        plan = replace(plan, old_next_run=None, notes=[]) if plan.job in old_anchored else plan
        plans.append(replace(plan, new_next_run=None, depends_on_anchor=True) if plan.job in still_anchored else plan)
    return Plan(plans, [run for run in first_runs(updates, None, None, now) if run.job not in still_anchored])


def _keeps_anchor(old: Job | None, new: Job | None) -> bool:
    return bool(
        old and new and old.schedule.has_calendar_steps and not old.schedule.start and needs_anchor(new.schedule)
    )


def _as_if_up_to_date(added: JobUpdate) -> StoredJob:
    """With its latest slot in the book, as the rules for edits need it."""
    assert added.ledger and added.row
    ledger, timetable = added.ledger, added.ledger.timetable
    latest = (
        timetable.latest(ledger.now) if timetable.schedule.exists and not needs_anchor(timetable.schedule) else None
    )
    done = [
        replace(each, outcome=Outcome.OK, came_due_at=each.at)
        for each in (entries_of(timetable, latest) if latest else ())
    ]
    cursor = past(timetable, ledger.record.cursor, ledger.now)
    record = replace(added.record, cursor=cursor, next_run_time=cursor.at, book_since=EPOCH)
    return StoredJob(added.key, added.row._replace(next_run_time=None), added.actions or [], record, done)


def _job_plans(updates: Sequence[JobUpdate]) -> list[JobPlan]:
    plans = []
    removed = [update.name for update in updates if update.event == "removed" and not update.heirs]
    for update in sorted(updates, key=lambda each: each.name):
        changes = [each for each in update.changes if each.event in ("changed", "put back", "invalid")]
        changes = [each for each in changes if each.field != "next_run_time"]
        if event := update.event or next((change.event for change in changes), None):
            old, new = update.was.job, None if event == "removed" else update.job
            zones = [(job or update.job or Job("")).schedule.timezone for job in (old, new)]
            old_next = update.was.next_run_time if old and old.enabled and event != "returned" else None
            new_next = update.record.next_run_time if new and new.enabled else None
            schedule, notes = update.record.schedule_text, update.notes
            if event == "added" and removed:
                old_name = nearest(update.name, removed[:_MOST_COMPARED], cutoff=0)
                notes = [*notes, f"if this is {old_name} under a new name, {_how_to_rename(update, str(old_name))}"]
            plans.append(
                JobPlan(update.name, event, changes, schedule, old_next, new_next, zones[0], zones[1], False, notes)
            )
    return plans


def _how_to_rename(added: JobUpdate, old_name: str) -> str:
    job = added.job
    if job and job.group and not old_name.endswith(f".{job.item}"):
        return f"write its item as `{{name: {job.item}, renamed_from: {old_name.removeprefix(f'{job.group}.')}}}`"
    return f"give it `renamed_from: {old_name.removesuffix(f'.{job.item}') if job else old_name}`"
