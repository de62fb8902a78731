"""Work for the network, done in the background so that a slow endpoint delays no job."""

import threading
from collections import deque
from collections.abc import Callable

from ..clock import monotonic

_MOST_THREADS = 16


class Lanes:
    """Tasks in one lane run in order; lanes run side by side. The threads do not keep the process alive."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lanes: dict[str, deque[Callable[[], None]]] = {}
        self._unserved: deque[str] = deque()
        self._threads = 0

    def add(self, lane: str, task: Callable[[], None]) -> None:
        with self._changed:
            if lane not in self._lanes:
                self._lanes[lane] = deque()
                self._unserved.append(lane)
                if self._threads < _MOST_THREADS:
                    self._threads += 1
                    threading.Thread(target=self._serve, daemon=True).start()
            self._lanes[lane].append(task)

    def wait(self, deadline: float) -> bool:
        """False when work is left at the deadline, which is on the monotonic clock."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._lanes, deadline - monotonic())

    def _serve(self) -> None:
        lane = None
        while True:
            with self._changed:
                if lane is not None and not self._lanes[lane]:
                    del self._lanes[lane]
                    lane = None
                    self._changed.notify_all()
                if lane is None and not self._unserved:
                    self._threads -= 1
                    return
                lane = self._unserved.popleft() if lane is None else lane
                task = self._lanes[lane].popleft()
            task()
