"""Catching up keeps the order of the night: the 06:00 invoice does not overtake the 02:00 import."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from datetime import datetime, timedelta

from ..book.turn import Held
from ..store import runs
from ..store.database import Database
from ..store.work import DueJob

_NIGHT = timedelta(hours=12)


class NightOrder:
    """The late slots that one runner has yet to start. Those of other runners it sees once they are running."""

    def __init__(self, db: Database, due: Sequence[DueJob]) -> None:
        self._db = db
        self._due = due
        self._places = {job.key: place for place, job in enumerate(due)}
        self._tried = 0  # How many of those.
        self._queued: list[tuple[datetime, str]] = []
        self._times: dict[str, datetime] = {}

    def note_tried(self, place: int) -> None:
        self._tried = max(self._tried, place + 1)

    def note_queued(self, key: str, at: datetime) -> None:
        self.forget(key)
        self._times[key] = at
        insort(self._queued, (at, key))

    def forget(self, key: str) -> None:
        if (at := self._times.pop(key, None)) is not None:
            del self._queued[bisect_left(self._queued, (at, key))]

    def position(self, key: str) -> tuple[datetime, int]:
        """By the time of its slot, as far as that is known, and then as the due jobs were listed."""
        place = self._places.get(key, len(self._due))
        return self._times.get(key) or self._due[min(place, len(self._due) - 1)].since, place

    def why_wait(self, at: datetime, waited: timedelta, is_first_try: bool) -> Held | None:
        """For a late slot. It waits for at most the gap between the two times."""
        first, before = at - _NIGHT, at - waited
        if first >= before:
            return None
        if running := runs.earliest_catching_up(self._db, first, before):
            name, run_id = running
            return Held(f"an earlier slot, of {name}, is being caught up (run {run_id})", run_id, late_slot=at)
        place = bisect_left(self._queued, (first, ""))
        queued = [time for time, _ in self._queued[place : place + 1]]
        # Of a job that has not been tried, only the first slot that it missed is known.
        untried = [job.since for job in self._due[self._tried : self._tried + 1]]
        if any(time < before for time in queued + untried) or (is_first_try and at in queued):
            return Held("an earlier slot is still to be caught up", late_slot=at)
        return None
