"""Slots in words: why one is pending, and the commands that settle those that are open."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..clock import show, zone
from ..schedule.period import name_period
from ..slot import GIVEN_UP, MAY_BE_DONE, UNSTARTED, Cause, Outcome, Slot, SlotId
from ..text import count, show_duration
from . import lateness, needs, series
from .model import DONE, KEPT, REDO, UNDO, Book, JobSlot, Member, Result, count_slots
from .needs import Need

_MOST_NAMED, _MOST_JOBS_NAMED = 6, 10
_LONG_PAUSE = timedelta(weeks=1)


class OneCommand(NamedTuple):
    text: str
    runs: set[tuple[Member, SlotId]]


def name_of(member: Member, own: JobSlot) -> str:
    """As commands take it: the business date, or the time where a day has several slots."""
    others = [each for each in member.on(own.day) if each.at != own.at]
    is_alone = not any(each.id.is_frequent for each in (own, *others)) and (own.is_in_doubt or not others)
    return own.day.isoformat() if is_alone else _typed(member, own.at)


def _typed(member: Member, at: datetime) -> str:
    """With its offset only if the clock shows that time twice."""
    local = at.astimezone(zone(member.job.schedule.timezone))
    is_repeated = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
    return local.isoformat(timespec="minutes")[: None if is_repeated else 16]


def describe(member: Member, own: JobSlot) -> str:
    zone_name = member.job.schedule.timezone
    if own.gaps:
        return f"{count(own.size, 'slot')} from {show(own.at, zone_name)} to {show(own.last_at, zone_name)}"
    return show(own.at, zone_name) if own.id.is_frequent else dates(member, [own])


def period(member: Member, slot: Slot) -> str | None:
    return name_period(slot.first_day or slot.day, slot.day) if member.schedule.period else None


def dates(member: Member, slots: Iterable[JobSlot]) -> str:
    by_day = sorted({each.day: each.slot for each in slots}.items())
    named = by_day if len(by_day) <= _MOST_NAMED else [*by_day[: _MOST_NAMED - 1], None, by_day[-1]]
    return ", ".join(period(member, each[1]) or each[0].isoformat() if each else "…" for each in named)


def span(member: Member, first: JobSlot, last: JobSlot) -> str:
    if member.schedule.period:
        return name_period(first.first_day, last.day)
    return " to ".join(dict.fromkeys(describe(member, own) for own in (first, last)))


def counted(member: Member, slots: Sequence[JobSlot], adjective: str) -> str:
    return f"{count(count_slots(slots), f'{adjective} slot')} ({dates(member, slots)})"


def of_jobs(needed: Iterable[Need]) -> str:
    by_job: dict[Member, list[JobSlot]] = {}
    for member, slot in needed:
        by_job.setdefault(member, []).append(slot)
    return "; ".join(sorted(f"{member.name} of {dates(member, slots)}" for member, slots in by_job.items()))


def waiting_for(member: Member, slots: Sequence[JobSlot]) -> str | None:
    """The slots that wait for these, directly or not."""
    named = [f"{other.name} of {dates(other, own)}" for other, own in needs.waiting_for(member, slots).items()]
    return "; ".join(named[:_MOST_JOBS_NAMED] + ["…"] * (len(named) > _MOST_JOBS_NAMED)) or None


def long_pause(member: Member, now: datetime) -> str | None:
    if not member.switches.is_paused or not (at := series.next_run_time(member)) or now - at <= _LONG_PAUSE:
        return None
    reason, held = member.switches.pause_reason, show_duration((now - at).total_seconds(), 1)
    slot = show(at, member.job.schedule.timezone)
    return f"its pause{f' ({reason})' if reason else ''} has held back the slot of {slot} for {held}"


def signers(member: Member) -> str:
    return " or ".join(member.job.done_by)


def consequences(book: Book) -> list[str]:
    """What the changes have made of other slots than those that they were about."""
    found: dict[tuple[Member, str], list[JobSlot]] = defaultdict(list)
    for (key, slot_id), old in book.old_slots.items():
        member = book.members[key]
        if (new := member.slots.get(slot_id)) and (words := _consequence(book, member, old, new)):
            found[member, words].append(new)
    in_order = sorted(found.items(), key=lambda item: (item[0][0].rank, item[0][0].name))
    return [f"{member.name} {words.format(dates(member, slots))}" for (member, words), slots in in_order]


def _consequence(book: Book, member: Member, old: JobSlot | None, new: JobSlot) -> str | None:
    added = new.results[len(old.results) if old else 0 :]
    is_unstarted = new.outcome in UNSTARTED and new.at <= book.now
    if member.is_sign_off and is_unstarted and old != new and not any(needs.unsettled(member, new)):
        return "asks again, for {}" if new.had_ok else "can be signed off for {}"
    if added and new.outcome.is_settled and new.cause is Cause.SHARED:
        return (
            "keeps its earlier result for {}"
            if new.had_ok and new.outcome is Outcome.OK
            else f"is {new.outcome} too, for {{}}"
        )
    if added and added[-1].outcome is Outcome.STALE and added[-1].trigger != UNDO:
        return "is STALE for {}"
    if is_unstarted and any(each.trigger in (REDO, UNDO) for each in added):
        return "is owed again for {}"
    if new.outcome is Outcome.DUE and old and old.outcome is Outcome.WAITING:
        return "is released for {}, " + ("and the next start runs it" if member.may_run else "but cannot start yet")
    return None


def why_pending(member: Member, own: JobSlot, now: datetime, where: str | None = "") -> str:
    """Follows the chain down to the cause, in words that follow "it". With no `where`, it advises no command."""
    steps = []
    for member, own in needs.trail(member, own):  # noqa: B020
        steps.append(f"waits for {member.name} of {describe(member, own)}, which ")
    shown = steps if len(steps) <= _MOST_JOBS_NAMED else [*steps[: _MOST_JOBS_NAMED - 1], "… ", steps[-1]]
    return "".join(shown) + _state(member, own, now, where)


def _state(member: Member, own: JobSlot, now: datetime, where: str | None) -> str:
    def advice(before: str) -> str:
        return "" if where is None else before + how_to_settle(member, [own], where)

    if own.outcome.is_open:
        verb = {Outcome.FAILED: "failed", Outcome.MISSED: "was missed"}.get(own.outcome, "is STALE")
        return f"{verb} ({own.reason}){advice('. ')}"
    if own.outcome in GIVEN_UP:
        return f"was refused by {own.by} ({own.reason})"
    if own.outcome is Outcome.RUNNING:
        return f"is still running (run {own.run_id})"
    if own.answer is not None:
        return f"waits, since {own.answer}" if own.answer else "waits for its conditions to be tried"
    if own.at > now:
        return "is not due yet"
    if member.is_sign_off:
        return f"waits for {signers(member)}{advice(': ')}"
    if member.switches.obstacle:
        return f"cannot start, since {member.switches.obstacle}"
    if own.keeps_turn or member.job.missed == "all":
        return "needs nothing more, and runs at the next start"
    return f"needs nothing more, but no runner has taken it; the next start goes by `missed: {member.job.missed}`"


def how_to_settle(member: Member, slots: Sequence[JobSlot], where: str = "") -> str:
    """Only commands that will work, and the fewest. `where` has the options that lead to this installation."""
    name, them = shlex.quote(member.name), "it" if count_slots(slots) == 1 else "them"
    held = [each for each in slots if any(needs.unsettled(member, each))]
    free = [each for each in slots if each not in held] if held else slots
    if in_between := [each.at for each in held if free and each.at > free[0].at]:  # A range would take it in.
        free = [each for each in free if each.at < in_between[0]]
    ways = []
    # `done` needs nothing first, unless a sign-off is involved.
    done = [each for each in slots if each.cause in MAY_BE_DONE and not (member.guards and each in held)]
    if done and not member.is_sign_off:
        named = _range(member, done) if count_slots(done) > _MOST_NAMED else _listed(member, done)
        which = them if len(done) == len(slots) else _which(member, done)
        how = "under another name" if done[0].cause is Cause.STOOD_IN else "before an older database was put back"
        what = f"settles {which} with no run, if that work was done {how}"
        ways.append(f"`duebook done {name} {named} --reason TEXT{where}` {what}")
    for command, verb, part in _ways(member, free, held):
        which = them if count_slots(part) == count_slots(slots) else _which(member, part)
        ways.append(f"`duebook {command}{where}` {verb.format(which)}")
    if ways and member.job.wait_for:
        ways[-1] += " if its `wait_for` holds"
    verb = "keeps the earlier result" if all(each.had_ok for each in slots) else f"gives {them} up"
    named = _range(member, slots) if count_slots(slots) > _MOST_NAMED else _listed(member, slots)
    if member.is_sign_off:  # A range would also refuse those that have been signed.
        verb, named = f"refuses {them}", _listed(member, slots)
    give_up = f"`duebook waive {name} {named} --reason TEXT{where}` {verb}"
    if held:
        first = f"{describe(member, held[0])} can be {'done' if member.is_sign_off else 'run'}"
        ways.append(f"{first} once {of_jobs(needs.unsettled(member, held[0]))} is settled")
    text = f"{'; '.join(ways)}, and {give_up}" if ways else give_up
    return f"mind that {member.switches.obstacle}: {text}" if member.switches.is_paused else text


def how_to_settle_all(everyone: Iterable[Member], jobs: Collection[Member], where: str) -> OneCommand | None:
    """For the open slots of those jobs, where they would take several commands, and it would run no other job's."""
    members = sorted(everyone, key=lambda each: (each.rank, each.name))
    wanted: dict[Member, list[JobSlot]] = defaultdict(list)
    settled = set()  # By that command, and by what it releases.
    for member in members:
        is_wanted = member in jobs and not member.job.hosts
        may_follow = member.having(*UNSTARTED) if member.may_run and not member.is_sign_off else []
        for own in [*(lateness.to_run_with_all(member) if is_wanted else ()), *may_follow]:
            if all((other, theirs.id) in settled for other, theirs in needs.unsettled(member, own)):
                settled.add((member, own.id))
                if own.outcome.is_open:
                    wanted[member].append(own)
    slots = [own for theirs in wanted.values() for own in theirs]
    if len(wanted) < 2 and not (slots[1:] and any(own.outcome is Outcome.FAILED for own in slots)):
        return None
    first, last = min(own.day for own in slots), max(own.day for own in slots)
    if any(first <= own.day <= last for each in members if each not in jobs for own in lateness.to_run_with_all(each)):
        return None
    text = f"`duebook backfill --all --from {first} --to {last} --yes{where}` runs what was missed, in order"
    failed = (Need(each, own) for each, theirs in wanted.items() for own in theirs if own.outcome is Outcome.FAILED)
    text += f", and goes on with what failed ({named})" if (named := of_jobs(failed)) else ""
    asking = [each.name for each in wanted if each.job.wait_for]
    text += f"; {', '.join(asking[:_MOST_JOBS_NAMED])} only where `wait_for` holds" if asking else ""
    return OneCommand(text, {(member, own.id) for member, theirs in wanted.items() for own in theirs})


def _ways(
    member: Member, slots: Sequence[JobSlot], held: Sequence[JobSlot]
) -> Iterator[tuple[str, str, Sequence[JobSlot]]]:
    """Each is a command, what it does, and to which slots."""
    name = shlex.quote(member.name)
    if member.is_sign_off:
        signer = shlex.quote(member.job.done_by[0])
        yield from [(f"done {name} {_listed(member, slots)} --as {signer}", "signs {} off", slots)] if slots else ()
        return
    kinds: dict[str, list[JobSlot]] = defaultdict(list)
    for each in slots:
        kinds[_way_for(each, is_alone=not slots[1:])].append(each)
    if done := kinds["done"]:
        yield (
            f"done {name} {_listed(member, done)} --reason TEXT",
            "settles {}, since every action had ended well",
            done,
        )
    if failed := kinds["retry"]:  # A backfill would repeat the actions that had ended well.
        more = f" (and so on for {count(len(failed) - 1, 'more failed run')})" if failed[1:] else ""
        yield f"retry {failed[0].run_id}", ("goes on with {}" if slots[1:] else "runs {}") + more, failed[:1]
    if cut_off := [each for each in failed[:1] if each.cause is Cause.CUT_OFF and not each.had_ok]:
        yield (
            f"done {name} {_listed(member, cut_off)} --reason TEXT",
            "settles {} if that run had done its work",
            cut_off,
        )
    for own in kinds["restart"][:1]:
        yield f"retry {own.run_id} --from 1", "runs {} from its first action, on the corrected result", [own]
    if redone := kinds["redo"]:
        options = f"--reason TEXT{' --downstream' * bool(member.dependants)} --yes"
        yield f"redo {name} {_listed(member, redone)} {options}", "runs {} again", redone
    if count_slots(missed := kinds["backfill"]) > 1 and not _spans_what_was_never_owed(member, missed):
        yield f"backfill {name} {_range(member, missed, held)} --yes", "runs {}", missed
        missed = []
    for own in [*missed[:1], *kinds["start"][:1]]:
        yield f"start {name} --for {name_of(member, own)}", "runs {}", own.singles()[:1]


def _spans_what_was_never_owed(member: Member, slots: Sequence[JobSlot]) -> bool:
    """A backfill of their range would run that too."""
    first, last = slots[0], slots[-1]
    if first.at >= member.state.added_at or not member.schedule.exists:
        return False
    return first.id.is_frequent or not all(
        series.has(member, each) for each in series.on_dates(member, first.day, last.day)
    )


def _way_for(own: JobSlot, is_alone: bool) -> str:
    if own.outcome is Outcome.FAILED and (is_alone or own.had_ok or not own.id.is_frequent):
        return "done" if own.cause is Cause.WORK_DONE else "restart" if own.cause is Cause.REPLACED else "retry"
    return "redo" if own.had_ok else "start" if own.is_in_doubt else "backfill"


def _which(member: Member, slots: Sequence[JobSlot]) -> str:
    return dates(member, slots) if slots[1:] else describe(member, slots[0])


def _listed(member: Member, slots: Sequence[JobSlot]) -> str:
    return " ".join(dict.fromkeys(name_of(member, single) for each in slots for single in each.singles()))


def _range(member: Member, slots: Sequence[JobSlot], left_out: Sequence[JobSlot] = ()) -> str:
    """By dates, unless those would take in more."""
    first, last = min(each.day for each in slots), max(each.day for each in slots)
    if not any(each.id.part for each in slots) and not any(first <= each.day <= last for each in left_out):
        return f"--from {first} --to {last}"
    return f"--from {_typed(member, slots[0].at)} --to {_typed(member, max(each.last_at for each in slots))}"


def history(member: Member, own: JobSlot) -> list[str]:
    """Its runs and decisions, in order."""
    zone_name, results = member.job.schedule.timezone, [*own.results, *filter(None, [own.running])]
    lines = []
    for each in results:
        when = "now" if each is own.running else show(each.made_at, zone_name)
        by = f" by {each.by}" if each.by and each.trigger != "schedule" else ""
        lines.append(f"{when}: {kind_of(each)}{by}, {each.outcome}{f': {each.reason}' if each.reason else ''}")
    return lines


def kind_of(result: Result) -> str:
    if result.is_of_a_run:
        return f"run {result.run_id} ({result.trigger or 'schedule'})"
    if result.cause is Cause.SHARED:
        return "given up with another job"
    by_trigger = {REDO: "redo asked for", DONE: "done", KEPT: "earlier result kept", UNDO: "taken back"}
    return by_trigger.get(result.trigger or "", "decided" if result.by and not result.run_id else "noted")
