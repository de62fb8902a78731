"""The supervisor's end of the pipes to its runner. Threads do the waiting, so that a run never blocks on them."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from .. import statuses
from ..process import native
from .protocol import Order, Setup, Stop

_MOST_UNSENT = 8


class Channel:
    def __init__(self) -> None:
        self.orders: SimpleQueue[tuple[Setup, Order] | None] = SimpleQueue()
        self.runner_is_gone = False
        self.echoes = False
        self.signalled: Stop | None = None
        self.stops: dict[int, Stop] = {}
        self.leases: dict[int, float] = {}
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        for number in (signal.SIGINT, *native.STOP_SIGNALS):
            signal.signal(number, self._on_signal)
        threading.Thread(target=self._receive, daemon=True).start()
        self._sender: threading.Thread | None = None

    def send(self, line: bytes) -> None:
        if self._sender is None:
            self._sender = threading.Thread(target=self._send_all, daemon=True)
            self._sender.start()
        self._unsent.put(line)

    def send_last(self, line: bytes) -> None:
        """Once a run is over, waiting does no harm. A short run so needs no thread at all."""
        if self._sender:
            self._unsent.put(None)
            self._sender.join()
            self._sender = None
        _write(line)

    @property
    def is_congested(self) -> bool:
        return self._unsent.qsize() > _MOST_UNSENT

    def _on_signal(self, number: int, _: object) -> None:
        """A service manager signals every process at once, so this may come before the runner's word."""
        self.signalled = {"status": statuses.INTERRUPTED, "reason": f"interrupted by {signal.Signals(number).name}"}
        self.orders.put(None)

    def _receive(self) -> None:
        setup = None
        with suppress(OSError, ValueError), open(os.dup(sys.stdin.fileno()), "rb") as lines:
            for message in map(json.loads, lines):
                if "setup" in message:
                    setup = message["setup"]
                elif "order" in message and setup:
                    self.echoes = message["echo"]
                    self.orders.put((setup, message["order"]))
                elif "lease" in message:
                    self.leases[message["run_id"]] = message["lease"]
                elif message["stop"].get("is_final") or message["run_id"] not in self.stops:
                    self.stops[message["run_id"]] = message["stop"]
        self.runner_is_gone = True
        self.orders.put(None)

    def _send_all(self) -> None:
        while (line := self._unsent.get()) is not None:
            _write(line)


def _write(line: bytes) -> None:
    with suppress(OSError):  # The runner is gone, and the journal has the same.
        while line:
            line = line[os.write(sys.stdout.fileno(), line) :]
