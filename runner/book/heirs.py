"""A job that gains `for_each` hands its book on to its items, and the items hand theirs back when it loses it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from ..clock import TICK, start_of_minute
from ..schedule.cursor import Cursor, restart
from ..slot import Cause, Entry, Outcome, SlotId
from ..statuses import ACTIVE
from .ledger import Ledger


def take_over(heir: Ledger, forebears: Sequence[Ledger]) -> None:
    """Afterwards `heir` has their cursor and schedule, so that nothing they did runs again and nothing owed is lost."""
    found: dict[SlotId, list[tuple[str, Entry]]] = defaultdict(list)
    for forebear in forebears:
        forebear.enter_due(start_of_minute(heir.now) - TICK)
        forebear.open()
        if not forebear.is_frequent:  # Its whole past would be a copy of millions of lines.
            forebear.on_dates(date.min, date.max)
        for entry in forebear.having(*Outcome):
            found[entry.id].append((forebear.job.name, entry))
    first = min(forebears, key=lambda each: each.record.cursor.at or heir.now)
    since = heir.now if first.is_frequent else first.record.book_since
    heir.record = replace(heir.record, book_since=since, cursor_moved_at=first.record.cursor_moved_at)
    heir.redefine(first.job, first.record.cursor)
    own = heir.on_dates(min(found).day, date.max) if found else []  # It may have been here before.
    for slot in sorted(found.keys() - {entry.id for entry in own if entry.outcome is Outcome.OK}):
        heir.put(_as_one(found[slot], len(forebears), heir))
    heir.notes.append(f"it goes on from {', '.join(each.job.name for each in forebears)}")
    if paused := [each.job.name for each in forebears if each.record.wish.status != ACTIVE]:
        heir.notes.append(f"it is paused, as {', '.join(paused)} was; `duebook resume {heir.record.name}` lets it run")


def hand_on(forebear: Ledger, heirs: str, by: str) -> None:
    """Its heirs now owe what it has left unsettled, and all later slots."""
    for entry in [*forebear.open(), *forebear.having(Outcome.DUE, Outcome.WAITING)]:
        forebear.put(replace(entry, outcome=Outcome.WAIVED, by=by, cause=None, reason=f"handed on to {heirs}"))
    forebear.redefine(forebear.job, Cursor(anchor=forebear.record.cursor.anchor))
    forebear.notes.append(f"its book is handed on to {heirs}")


def come_back(ledger: Ledger) -> None:
    """A job that had handed its book on does not owe the time since, for its heirs did that work."""
    if ledger.record.cursor.at is None:
        schedule, anchor = ledger.job.schedule, ledger.record.cursor.anchor
        ledger.redefine(ledger.job, restart(schedule, start_of_minute(ledger.now), anchor))


def _as_one(entries: Sequence[tuple[str, Entry]], forebears: int, heir: Ledger) -> Entry:
    """Where it is not plain what is left to do, a person decides."""
    unsettled = [(name, entry) for name, entry in entries if not entry.outcome.is_settled]
    is_partly_done = len(entries) < forebears and entries[0][1].at > heir.now
    if not unsettled and not is_partly_done:
        name, entry = min(entries, key=lambda pair: pair[1].outcome is not Outcome.OK)
        return replace(entry, reason=entry.reason or f"as {name}")
    name, entry = (unsettled or entries)[0]
    is_untouched = all(each.outcome in (Outcome.DUE, Outcome.WAITING) for _, each in entries)
    if is_untouched or (len(entries) == 1 and entry.outcome is Outcome.MISSED):
        return entry
    run = f" (run {entry.run_id})" if entry.run_id else ""
    reason = f"it was {entry.outcome} as {name}{run} when `for_each` changed"
    is_told = entry.outcome.is_open
    return Entry(
        entry.id, entry.at, Outcome.MISSED, entry.gaps, heir.now, cause=Cause.MISSED, reason=reason, is_told=is_told
    )
