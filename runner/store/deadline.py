"""Ends a wait for a server that takes bytes and never answers, which TCP's own timeouts cannot notice."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..clock import monotonic

_LOOK_EVERY = 0.5


class Deadline:
    """One thread for a connection's whole life, since a timer for each statement would cost more than most do."""

    def __init__(self) -> None:
        self.has_struck = False
        self._lock = threading.Lock()
        self._wait: tuple[int, float] | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def within(self, seconds: float, descriptor: int) -> Iterator[None]:
        """After that long the socket is shut, so that whoever waits on it sees the connection lost."""
        self.has_struck, self._wait = False, (descriptor, monotonic() + seconds)
        try:
            yield
        finally:
            with self._lock:
                self._wait = None

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_LOOK_EVERY):
            with self._lock, suppress(OSError):
                if self._wait and monotonic() > self._wait[1]:
                    self.has_struck, link = True, socket.socket(fileno=self._wait[0])
                    try:
                        link.shutdown(socket.SHUT_RDWR)
                    finally:
                        link.detach()
