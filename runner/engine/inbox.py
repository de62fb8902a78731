"""Hears what supervisors say, and what a runner's other threads and its signal handlers have for it."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

from ..supervisor.protocol import Event
from .workers import Worker

Heard = tuple[Worker, Event | None]  # None means that the supervisor has ended.
Echo = Callable[[str], None]


def events_in(lines: Iterable[bytes | bytearray]) -> Iterator[Event]:
    """A line is cut short when a supervisor is killed, and a site's own start-up code may print one."""
    for line in lines:
        with suppress(ValueError):
            if line.startswith(b"{"):
                yield json.loads(line.decode())


class Inbox:
    """With a thread for each supervisor."""

    def __init__(self, echo: Echo | None = None) -> None:
        self._echo = echo
        self._queue: SimpleQueue[Heard | None] = SimpleQueue()

    def watch(self, worker: Worker) -> None:
        threading.Thread(target=self._read, args=(worker,), daemon=True).start()

    def put(self, heard: Heard | None) -> None:
        """From any thread. None only ends a wait."""
        self._queue.put(heard)

    def take(self, seconds: float) -> list[Heard]:
        """All that has come, waiting that long for the first."""
        found = []
        with suppress(Empty):
            found.append(self._queue.get(timeout=seconds))
            while True:
                found.append(self._queue.get_nowait())
        return [heard for heard in found if heard]

    def close(self) -> None:
        """Supervisors that are still there are collected in the background."""

    def _read(self, worker: Worker) -> None:
        for event in events_in(worker.says):
            if "echo" in event and self._echo:
                self._echo(event["echo"])
            else:
                self.put((worker, event))
        worker.collect()
        self.put((worker, None))
