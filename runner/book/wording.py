"""Slots in words, and the commands that settle them."""

import shlex
from collections.abc import Iterable, Sequence

from ..clock import show, zone
from ..slot import Entry, count_slots
from ..text import count

_MOST_NAMED = 6


def name_of(entry: Entry, zone_name: str) -> str:
    """As commands take it: the business date, or the time where a day has several slots."""
    if not entry.id.is_frequent:
        return entry.day.isoformat()
    return entry.at.astimezone(zone(zone_name)).strftime("%Y-%m-%dT%H:%M")


def describe(entry: Entry, zone_name: str) -> str:
    if entry.gaps:
        return f"{count(entry.count, 'slot')} from {show(entry.at, zone_name)} to {show(entry.last_at, zone_name)}"
    return show(entry.at, zone_name) if entry.id.is_frequent else entry.day.isoformat()


def dates(entries: Sequence[Entry]) -> str:
    days = [day.isoformat() for day in sorted({entry.day for entry in entries})]
    return ", ".join(days if len(days) <= _MOST_NAMED else [*days[: _MOST_NAMED - 1], "…", days[-1]])


def counted(entries: Sequence[Entry], adjective: str) -> str:
    return f"{count(count_slots(entries), f'{adjective} slot')} ({dates(entries)})"


def of_jobs(slots: Iterable[tuple[str, Entry]]) -> list[str]:
    by_job: dict[str, list[Entry]] = {}
    for job, entry in slots:
        by_job.setdefault(job, []).append(entry)
    return [f"{job} of {dates(entries)}" for job, entries in by_job.items()]


def how_to_decide(job: str, entry: Entry, where: str = "") -> str:
    """`where` has the options that lead to this installation."""
    name = shlex.quote(job)
    return (
        f"`duebook start {name} --for {entry.day}{where}` runs it, "
        f"and `duebook waive {name} {entry.day} --reason TEXT{where}` gives it up"
    )


def how_to_settle(job: str, entries: Sequence[Entry], where: str = "") -> str:
    name, first, last = shlex.quote(job), min(each.day for each in entries), max(each.day for each in entries)
    if len(entries) == 1 and entries[0].run_id:
        give_up = f"duebook waive {name} {first} --reason TEXT{where}"
        return f"`duebook retry {entries[0].run_id}{where}` runs it, and `{give_up}` gives it up"
    if all(entry.is_left_to_a_person for entry in entries):
        return how_to_decide(job, entries[0], where)
    if failed := [entry for entry in entries if entry.run_id and not entry.id.is_frequent]:
        # A backfill would begin again at the first action, and repeat those that had ended well.
        more = f" (and so on for {count(len(failed) - 1, 'more failed run')})" if failed[1:] else ""
        retry = f"`duebook retry {failed[0].run_id}{where}` goes on with {failed[0].day}{more}; then "
    else:
        retry = ""
    span, them = f"{name} --from {first} --to {last}", "it" if count_slots(entries) == 1 else "them"
    give_up = f"duebook waive {span} --reason TEXT{where}"
    rest = "what is left" if retry else them
    return f"{retry}`duebook backfill {span} --yes{where}` runs {rest}, and `{give_up}` gives {them} up"
