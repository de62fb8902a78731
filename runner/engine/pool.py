"""A runner's workers, and the runs that they are busy with."""

from __future__ import annotations

import signal
import sys
from typing import TYPE_CHECKING

from .. import statuses
from ..clock import Clock
from ..supervisor.protocol import Event, Setup, Stop
from .inbox import Echo, Inbox
from .workers import Worker

if TYPE_CHECKING:  # Supervisors start up while the runner imports what it needs to claim.
    from .active_run import ActiveRun


class Pool:
    def __init__(self, size: int, clock: Clock, echo: Echo | None) -> None:
        self.busy: dict[Worker, ActiveRun] = {}
        self.stopped_by: signal.Signals | None = None
        self._size = size
        self._clock = clock
        self._echoes = echo is not None
        self._inbox = _open_inbox(echo)
        self._idle: list[Worker] = []

    @property
    def room(self) -> int:
        return 0 if self.stopped_by else self._size - len(self.busy)

    def have_ready(self, number: int) -> None:
        while len(self._idle) < min(number, self._size):
            self._idle.append(worker := Worker(self._echoes))
            self._inbox.watch(worker)

    def start(self, run: ActiveRun, setup: Setup) -> None:
        self.have_ready(1)
        worker = self._idle.pop()
        self.busy[worker] = run
        if self.stopped_by:
            worker.send({"stop": _stop_for(self.stopped_by), "run_id": run.claim.run_id})
        worker.give(setup, run.claim.order)

    def listen(self, seconds: float) -> list[ActiveRun]:
        """Takes in what supervisors have said, waiting that long for the first word. Returns the runs that ended."""
        return [run for heard in self._inbox.take(seconds) if (run := self._hear(*heard))]

    def stop(self, number: signal.Signals) -> None:
        """For a signal handler."""
        self.stopped_by = self.stopped_by or number
        for worker, run in list(self.busy.items()):
            worker.send({"stop": _stop_for(number), "run_id": run.claim.run_id})
        self.wake()

    def wake(self) -> None:
        """Ends a `listen`, from any thread."""
        self._inbox.put(None)

    def close(self) -> None:
        """A run that is still going is left as a killed runner would leave it."""
        for run in self.busy.values():
            run.claim.file.close()
        for worker in [*self._idle, *self.busy]:
            worker.dismiss()
        for worker in self._idle:
            worker.wait()
        self._inbox.close()

    def _hear(self, worker: Worker, event: Event | None) -> ActiveRun | None:
        run = self.busy.get(worker)
        if run is None:
            self._idle = [each for each in self._idle if each is not worker]
            worker.dismiss()
        elif event is None:
            run.stand_in_for_supervisor(self._clock, lambda last: self._inbox.put((worker, last)))
        elif result := run.note(event):
            if result.get("is_last"):
                worker.dismiss()
            else:
                self._idle.append(worker)
            return self.busy.pop(worker)
        return None


def _open_inbox(echo: Echo | None) -> Inbox:
    """Output that is shown must flow while the runner waits for the database, which takes threads."""
    if sys.platform != "win32" and not echo:
        from .polled_inbox import PolledInbox

        return PolledInbox()
    return Inbox(echo)


def _stop_for(number: signal.Signals) -> Stop:
    if number == signal.SIGINT:
        return {"status": statuses.CANCELLED, "reason": "cancelled with Ctrl-C"}
    return {"status": statuses.INTERRUPTED, "reason": f"interrupted by {number.name}"}
