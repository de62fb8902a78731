"""What one start would do, if every run ended well. It plays the start on the book, which must then be thrown away."""

import heapq
import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from .. import statuses
from ..run import Run
from ..slot import Outcome
from . import needs, runs, series, wording
from .model import Book, JobSlot, Member, Result, count_slots
from .runs import Turn

_RUN_IDS = itertools.count(-1, -1)  # No real run has one of these.
_MOST_TURNS = 200  # Of one job. The rest of a longer backlog is listed without being played.


@dataclass
class Forecast:
    member: Member
    obstacle: str | None = None  # What keeps it from starting just now.
    first_turn: Turn | None = None
    first_needs: str | None = None  # What that turn waits for until this start has run it.
    to_run: list[JobSlot] = field(default_factory=list)
    is_extra: bool = False  # Its next run was set by hand to a time that is no slot.
    passed_over: list[JobSlot] = field(default_factory=list)
    waiting: list[JobSlot] = field(default_factory=list)  # They still wait afterwards.

    @property
    def runs(self) -> int:
        return count_slots({self.member.run_of(own): own for own in self.to_run}.values()) + self.is_extra

    @property
    def is_empty(self) -> bool:
        return not (self.runs or self.passed_over or self.waiting)


def play_a_start(book: Book, obstacles: Mapping[Member, str | None]) -> dict[Member, Forecast]:
    """For the jobs in `obstacles` that may run, in the order of their first turns. Conditions are taken to hold."""
    found = {member: Forecast(member, obstacle) for member, obstacle in obstacles.items() if member.may_run}
    needed = {
        (member, own.id): wording.of_jobs(needs.unsettled(member, own))
        for member in found
        for own in member.held.values()
    }
    # By identity, since a bundle may be cut, and two slots may have equal results.
    missed_before = {id(result): result for member in found for _, result in _missed(member)}
    queue: list[tuple[datetime, str, str]] = []
    played = Counter[Member]()
    book.touched.update(found)
    while queue or book.touched:
        for member in book.touched & found.keys():  # In the order that a runner takes them.
            if (at := series.next_run_time(member)) and at <= book.now and played[member] < _MOST_TURNS:
                heapq.heappush(queue, (at, member.name, member.key))
        book.touched.clear()
        if not queue:
            break
        at, _, key = heapq.heappop(queue)
        forecast = found[member := book.members[key]]
        if at == series.next_run_time(member) and (turn := _next_turn(book, member)):
            played[member] += 1
            if forecast.first_turn is None:
                forecast.first_turn = turn
                forecast.first_needs = needed.get((member, turn.slots[0].id)) if turn.slots else None
            forecast.is_extra |= not turn.slots
            forecast.to_run += () if turn.is_too_late else turn.slots
            play(book, member, turn, is_ended=not forecast.obstacle)
    for member, forecast in found.items():
        forecast.to_run += [own for own in member.having(Outcome.DUE) if own.at <= book.now]
        forecast.passed_over = [own for own, result in _missed(member) if id(result) not in missed_before]
        forecast.waiting = member.having(Outcome.WAITING)
    by_turn = sorted(found.values(), key=lambda each: each.first_turn.at if each.first_turn else book.now)
    return {each.member: each for each in by_turn if not each.is_empty}


def _missed(member: Member) -> list[tuple[JobSlot, Result]]:
    slots = member.having(Outcome.MISSED, Outcome.COVERED)
    return [(own, result) for own in slots for result in own.results if result.outcome is Outcome.MISSED]


def _next_turn(book: Book, member: Member) -> Turn | None:
    return (turn := runs.next_turn(book, member)) and once_conditions_hold(book, member, turn)


def once_conditions_hold(book: Book, member: Member, turn: Turn) -> Turn | None:
    if not runs.has_conditions(member, turn):
        return turn
    runs.await_conditions(book, member, turn, None)
    return runs.next_turn(book, member)


def play(book: Book, member: Member, turn: Turn, is_ended: bool = True) -> None:
    runs.begin(
        book, member, turn, Result(Outcome.RUNNING, book.now, run_id=(run_id := next(_RUN_IDS)), trigger="schedule")
    )
    if is_ended and not turn.is_too_late:
        run = Run(run_id, member.name, "schedule", statuses.OK, "", turn.at, 0, book.now, book.now, None, None, "UTC")
        runs.end(book, member, run, bool(turn.slots))
