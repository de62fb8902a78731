"""What a sync would change and what would then run. It writes nothing."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..book import series, wording
from ..book.model import Member, Result
from ..clock import EPOCH
from ..config.git_tree import GitTree
from ..config.load import Config, load
from ..errors import ConfigError, UsageError
from ..installation import Installation
from ..model import Job
from ..report.previews import as_if_synced, at_the_next_start, sync_into
from ..schedule import owed
from ..schedule.identity import needs_anchor
from ..session import Session
from ..slot import Outcome
from ..store import public
from ..store.books import StoredBook
from ..store.changes import Change
from ..store.jobs import StoredJob
from ..sync.apply import refuse_other_file
from ..sync.gate import refuse_other_name
from ..sync.job_update import JobUpdate
from ..text import nearest
from .years import YearChange, compare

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
    period: str | None = None  # Of the new next run.


@dataclass(frozen=True)
class DueRun:
    """The first run of a job that a start would make."""

    job: str
    scheduled_at: datetime
    timezone: str
    passed_over: int
    is_too_late: bool
    has_more: bool  # Further runs of the job would follow.
    held: str | None
    actions: Sequence[str]
    period: str | None


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[JobPlan]
    due: Sequence[DueRun]
    year: Sequence[YearChange] | None = None  # Only against a commit, and unless the year is too large to play.


def plan_sync(installation: Installation, session: Session | None, now: datetime) -> Plan:
    config = load(installation.config)
    if session:
        refuse_other_name(session)
        refuse_other_file(session, config)
    book, updates = as_if_synced(config, session, now)
    return Plan(_job_plans(book, updates), _due_runs(book, updates, session, installation.host))


def plan_against(installation: Installation, ref: str, now: datetime) -> Plan:
    """As if the commit's file had been synced and had run all that was due."""
    config, tree = load(installation.config), GitTree(installation.folder, ref)
    try:
        old = load(installation.config, tree) if tree.has(installation.config) else Config()
    except ConfigError as error:
        raise UsageError(f"the file is not valid at {ref}, so there is nothing to compare with:\n{error}") from None
    book, stored = _as_if_up_to_date(old, now)
    before = _copy_of(book)
    updates = sync_into(book, stored, config, None)
    for update in updates:
        if (
            update.was.job
            and update.job
            and (dropped := set(update.was.state.membership.after) - set(update.links.after))
        ):
            names = ", ".join(sorted(book.members[key].name for key in dropped))
            update.notes.append(f"a slot that waits only for {names} is released, and runs at the next start")
    old_anchored = {each.name for each in updates if each.was.job and needs_anchor(each.was.job.schedule)}
    still_anchored = {each.name for each in updates if each.record.may_run and _keeps_anchor(each.was.job, each.job)}
    plans = []
    for plan in _job_plans(book, updates):
        plan = replace(plan, old_next_run=None, notes=[]) if plan.job in old_anchored else plan
        plans.append(replace(plan, new_next_run=None, depends_on_anchor=True) if plan.job in still_anchored else plan)
    year = compare(before, _copy_of(book), [each.key for each in updates if each.event], config.settings)
    return Plan(plans, [run for run in _due_runs(book, updates, None, None) if run.job not in still_anchored], year)


def _copy_of(book: StoredBook) -> StoredBook:
    copy = StoredBook([book.records[key]._replace(state=each.state) for key, each in book.members.items()], book.now)
    for key, member in copy.members.items():
        copy.take_in(member, book.members[key].slots.values())
    return copy


def _keeps_anchor(old: Job | None, new: Job | None) -> bool:
    return bool(
        old and new and old.schedule.has_calendar_steps and not old.schedule.start and needs_anchor(new.schedule)
    )


def _as_if_up_to_date(config: Config, now: datetime) -> tuple[StoredBook, list[StoredJob]]:
    """With each job's latest slot in the book, as the rules for edits need it."""
    book, added = as_if_synced(config, None, now)
    for member in book.in_order():
        timetable = series.timetable_of(member)
        is_known = not member.leaders and member.job.schedule.exists and not needs_anchor(member.job.schedule)
        for slot in owed.slots_of(timetable, latest) if is_known and (latest := timetable.latest(now)) else ():
            series.enter(book, member, slot._replace(series=member.key))
        for own in list(member.slots.values()):
            if needs_anchor(member.job.schedule):
                book.withdraw(member, own)
            else:
                book.record(member, own, Result(Outcome.OK, now))
        member.state = member.state._replace(added_at=EPOCH)
    stored = []
    for update in added:
        assert update.row
        member = book.members[update.key]
        record = update.record._replace(state=member.state, next_run_time=series.next_run_time(member))
        stored.append(StoredJob(update.key, update.row._replace(next_run_time=None), update.actions or [], record))
    return book, stored


def _due_runs(
    book: StoredBook, updates: Sequence[JobUpdate], session: Session | None, host: str | None
) -> list[DueRun]:
    disabled = public.disabled_actions(session.db) if session else {}
    disabled |= {each.key: [row for row in each.actions if row.is_disabled] for each in updates if each.actions}
    due = []
    for member, forecast in at_the_next_start(book, session, host).items():
        job, turn = member.job, forecast.first_turn
        if turn and not (host and not job.allows_host(host)):
            off = job.switched_off(
                book.records[member.key].action_keys, {row.key for row in disabled.get(member.key, ())}
            )
            waits_for = forecast.first_needs or ("its conditions" if job.wait_for and turn.slots else None)
            held = forecast.obstacle or (waits_for and f"it waits for {waits_for}")
            actions = [label for position, label in enumerate(job.labels) if position not in off]
            due.append(
                DueRun(
                    job.name,
                    turn.at,
                    job.schedule.timezone,
                    turn.missed_slots,
                    turn.is_too_late,
                    forecast.runs > 1,
                    held,
                    actions,
                    wording.period(member, turn.slots[0].slot) if turn.slots else None,
                )
            )
    return due


def _job_plans(book: StoredBook, updates: Sequence[JobUpdate]) -> list[JobPlan]:
    plans = []
    removed = [update.name for update in updates if update.event == "removed" and not update.has_successors]
    for update in sorted(updates, key=lambda each: each.name):
        changes = [each for each in update.changes if each.event in ("changed", "put back", "invalid")]
        changes = [each for each in changes if each.field != "next_run_time"]
        if event := update.event or next((change.event for change in changes), None):
            old, new = update.was.job, None if event == "removed" else update.job
            zones = [(job or update.job or Job("")).schedule.timezone for job in (old, new)]
            old_next = update.was.next_run_time if old and old.enabled and event != "returned" else None
            new_next = update.next_run_time if new and new.enabled else None
            schedule, notes = update.record.schedule_text, update.notes
            if event == "added" and removed:
                old_name = nearest(update.name, removed[:_MOST_COMPARED], cutoff=0)
                notes = [*notes, f"if this is {old_name} under a new name, {_how_to_rename(update, str(old_name))}"]
            period = _period_at(member, new_next) if (member := book.members.get(update.key)) else None
            plans.append(
                JobPlan(
                    update.name, event, changes, schedule, old_next, new_next, zones[0], zones[1], False, notes, period
                )
            )
    return plans


def _period_at(member: Member, at: datetime | None) -> str | None:
    slots = [*(own.slot for own in member.having(Outcome.DUE)), *itertools.islice(series.coming(member), 1)]
    return next((wording.period(member, slot) for slot in slots if slot.at == at), None)


def _how_to_rename(added: JobUpdate, old_name: str) -> str:
    job = added.job
    if job and job.group and not old_name.endswith(f".{job.item}"):
        return f"write its item as `{{name: {job.item}, renamed_from: {old_name.removeprefix(f'{job.group}.')}}}`"
    return f"give it `renamed_from: {old_name.removesuffix(f'.{job.item}') if job else old_name}`"
