"""Sets a simulation up from what people ask for, and gathers what comes of it."""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

from .. import statuses
from ..book import finding, lateness, series, wording
from ..book.finding import When
from ..book.model import Book, JobSlot, Member
from ..clock import parse_date, parse_typed, show, span_of, zone
from ..config.load import load
from ..errors import UsageError
from ..installation import Installation
from ..model import Job
from ..report.audit import AuditSlot, line_of
from ..report.previews import as_if_synced
from ..report.upcoming import members_named
from ..schedule.period import slots_a_day
from ..session import Now, Warn, now_for, open_existing
from ..settings import Settings
from ..slot import NEVER_OWED, OPEN, UNSTARTED, Outcome, SlotId
from ..store import history, runs
from ..store.books import StoredBook
from ..store.database import Database
from ..store.runs import RunRecord
from ..text import parse_duration
from .messages import Message, without_run_ids
from .player import Player, Suppositions

MOST_SLOTS = 500_000
_RECENT_RUNS = 21


@dataclass(frozen=True)
class Trouble:
    """A slot that would end up open, late or still waiting."""

    job: str
    slot: str
    state: str
    cause: str


@dataclass(frozen=True)
class Simulation:
    slots: Sequence[AuditSlot]
    messages: Sequence[Message]
    troubles: Sequence[Trouble]
    left_out: Sequence[str]  # Frequent jobs that bear on no other.
    timezone: str = field(repr=False)

    @property
    def is_all_well(self) -> bool:
        """No slot would be open or late."""
        return not any(slot.late or Outcome(slot.outcome).is_open for slot in self.slots)


class Setting(NamedTuple):
    """All that playing needs. It has no hold on the database."""

    book: StoredBook
    settings: Settings
    until: datetime
    supposed: Suppositions = Suppositions()
    running: Sequence[RunRecord] = ()
    left_out: Sequence[str] = ()
    removed: Sequence[Job] = ()  # By the sync that comes first.

    @property
    def days(self) -> int:
        return (self.until - self.book.now).days + 1


def set_up(
    installation: Installation,
    now: Now,
    warn: Warn,
    typed_until: date | str,
    takes: Sequence[tuple[str, str]],
    typed_fails: Sequence[tuple[str, date | str]],
    typed_down: Sequence[tuple[date | str, date | str]],
) -> Setting:
    last_day = parse_date(str(typed_until), "--until", is_last=True)
    assert last_day
    fails = [(name, parse_typed(str(when), "--fail")) for name, when in typed_fails]
    down = [(parse_typed(str(first), "--down"), parse_typed(str(last), "--down")) for first, last in typed_down]
    config, session = load(installation.config), open_existing(installation, now, warn)
    place = zone(config.settings.timezone)
    try:
        with session.db.reading() if session else nullcontext():  # A run may end at any moment.
            book, updates = as_if_synced(config, session, now_for(now, installation, session))
            running = runs.running(session.db) if session else []
        durations = {each: _usual(session.db, each) for each in book.members.values()} if session else {}
    finally:
        if session:
            session.db.close()
    if (until := span_of(last_day, place)[1]) < book.now:
        raise UsageError(f"--until {last_day} is in the past; it is {show(book.now, config.settings.timezone)}")
    present = [each for each in book.members.values() if not each.switches.is_removed]
    given = {member: _duration(text) for name, text in takes for member in members_named(name, present)}
    failing = {each for name, when in fails for each in _failing(book, members_named(name, present), when, until)}
    outages = [(span_of(first, place)[0], span_of(last, place)[1]) for first, last in down]
    if any(end < begin for begin, end in outages):
        raise UsageError("--down ends before it begins")
    left_out = leave_out(book, keep={*given, *(member for member, _ in failing)})
    if (total := size_of(book, until)) > MOST_SLOTS:
        raise UsageError(f"that is about {total:,} slots, and the limit is {MOST_SLOTS:,}; choose an earlier --until")
    supposed = Suppositions(durations | given, lambda member, own: (member, own.id) in failing, outages)
    removed = [each.job for each in updates if each.job and each.event == "removed" and not each.has_successors]
    return Setting(book, config.settings, until, supposed, running, left_out, removed)


def _usual(db: Database, member: Member) -> timedelta:
    recent = history.latest_runs(db, member.key, _RECENT_RUNS)
    return timedelta(
        seconds=statistics.median([run.seconds or 0 for run in recent if run.status == statuses.OK] or [0])
    )


def _duration(text: str) -> timedelta:
    if not re.fullmatch(r"([0-9]{1,4} ?[wdhms] ?){1,5}", text.strip()):
        raise UsageError(f"--takes cannot be {text!r}; write a duration like 90s, 45m or 1h30m")
    return timedelta(seconds=parse_duration(text))


def _failing(book: Book, members: Sequence[Member], when: When, until: datetime) -> list[tuple[Member, SlotId]]:
    found = [(member, own) for member in members for own in finding.find(book, member, when, when)]
    name = members[0].job.declared_as if members[1:] else members[0].name
    if not found:
        raise UsageError(f"--fail: {name} has no slot for {when}; `duebook next {name}` lists its slots")
    coming = [
        pair for pair in found if pair[1].outcome.is_pending and pair[1].cause not in NEVER_OWED and pair[1].at <= until
    ]
    if not coming:
        raise UsageError(f"--fail: the slot of {name} for {when} would not be run between now and --until")
    return [(member, single.id) for member, own in coming for single in own.singles()]


def leave_out(book: Book, keep: Collection[Member] = ()) -> list[str]:
    """Takes out the frequent jobs that bear on no other, and returns their names."""
    locks = Counter(each.job.lock for each in book.members.values() if each.job.lock and each.is_owing)
    gone: set[Member] = set()
    for member in reversed(book.in_order()):
        is_needed = any(each.is_owing and each not in gone for each in member.dependants)
        if member.is_frequent and not (is_needed or member in keep or locks[member.job.lock or ""] > 1):
            gone.add(member)
    drop(book, gone)
    return sorted(each.name for each in gone if each.is_owing)


def drop(book: Book, members: Collection[Member]) -> None:
    for member in members:
        del book.members[member.key]
        book.touched.discard(member)
        book.unreviewed.pop(member, None)
    book.holds_up.clear()  # The first look fills it again.
    book.link()


def size_of(book: Book, until: datetime) -> int:
    """About how many slots there are to play. It is arithmetic, so that a refusal is quick."""
    total = 0.0
    for member in book.members.values():
        if member.is_owing and (first := series.source_of(member).series.cursor.at):
            end = min(until.date(), date.fromisoformat(member.schedule.end or "9999-01-01"))
            total += max(0, (end - first.date()).days + 1) * slots_a_day(member.schedule)
    return round(total)


def play(setting: Setting, on_days: Callable[[int], None] = lambda _: None) -> Simulation:
    book, began, days, all_days = setting.book, setting.book.now, 0, setting.days
    past = {
        (each, own.id)
        for each in book.members.values()
        for own in each.slots.values()
        if own.outcome.is_settled and own.at < began
    }
    player = Player(book, setting.settings, setting.supposed, setting.running)
    for job in setting.removed:
        player.outbox.add(job, began, "removed", "was removed", ["It has left the file, so it will not run."])
    lines, troubles = [], []
    for member, own in player.play(setting.until):
        is_beyond = own.at > setting.until and not own.outcome.is_open
        if is_beyond or member.switches.is_removed or (past and (member, own.id) in past):
            continue
        line = line_of(member.name, member, own, book.now, member.job.schedule.timezone)
        if line.reason or (line.run_id or 0) < 0:
            run_id = line.run_id if (line.run_id or 0) > 0 else None
            line = replace(line, run_id=run_id, reason=line.reason and without_run_ids(line.reason))
        lines.append(line)
        if line.late or own.outcome in (*OPEN, *UNSTARTED):
            troubles.append((own.at, member.rank, _trouble(member, own, line, book.now, player.late_since)))
        if (played := (book.now - began).days) > days:
            on_days(played - days)
            days = played
    on_days(all_days - days)
    lines.sort(key=lambda line: (line.job.lower(), line.business_date, line.scheduled_at))
    in_order = [trouble for *_, trouble in sorted(troubles, key=lambda each: each[:2])]
    messages = [each._replace(text=without_run_ids(each.text)) for each in player.outbox.messages]
    return Simulation(lines, messages, in_order, setting.left_out, setting.settings.timezone)


def _trouble(
    member: Member, own: JobSlot, line: AuditSlot, now: datetime, late_since: Mapping[tuple[Member, SlotId], str]
) -> Trouble:
    if own.outcome.is_open:
        cause = str(own.reason)
    elif own.outcome.is_pending:
        cause = f"it {wording.why_pending(member, own, now, None)}"
    else:
        deadline, then = lateness.deadline_after(member.job, own.at), late_since.get((member, own.id))
        times = [("it ends", line.finished_at), ("its deadline is", deadline)]
        cause = ", and ".join(f"{what} {show(at, line.timezone)}" for what, at in times if at)
        cause += f"; by then it {then}" if then else ""
    state = "late" if own.outcome is Outcome.OK else f"{own.outcome}{' and late' * line.late}"
    return Trouble(member.name, wording.describe(member, own), state, without_run_ids(cause))
