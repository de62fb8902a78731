"""The supervisor's end of the pipes to its runner. A run never blocks on them."""

import json
import os
import signal
import sys
import threading
from collections import deque
from contextlib import suppress
from queue import SimpleQueue

from .. import statuses
from ..process import native
from .protocol import Message, Order, Setup, Stop

_MOST_UNSENT = 8


class Channel:
    def __init__(self, nursery: native.Nursery) -> None:
        self.echoes = False
        self.signalled: Stop | None = None
        self.stops: dict[int, Stop] = {}
        self.leases: dict[int, float] = {}
        self._incoming = native.Incoming(sys.stdin.fileno(), nursery)
        self._unfinished = bytearray()  # The beginning of the next line.
        self._has_ended = False
        self._setup: Setup | None = None
        self._orders: deque[tuple[Setup, Order]] = deque()
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        self._sender: threading.Thread | None = None
        for number in (signal.SIGINT, *native.STOP_SIGNALS):
            signal.signal(number, self._on_signal)

    def next_order(self) -> tuple[Setup, Order] | None:
        """Waits for it. None when there will be no more."""
        while not (self._orders or self._has_ended or self.signalled):
            self._take_in(self._incoming.read(waits=True))
        return self._orders.popleft() if self._orders else None

    def listen(self) -> None:
        """Takes in all that the runner has said."""
        while not self._has_ended and (chunk := self._incoming.read(waits=False)) is not None:
            self._take_in(chunk)

    def is_runner_gone(self) -> bool:
        self.listen()
        return self._has_ended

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

    def _take_in(self, chunk: bytes | None) -> None:
        self._has_ended = chunk == b""
        self._unfinished += chunk or b""
        if chunk and b"\n" in chunk:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for line in lines:
                self._heed(json.loads(line.decode()))

    def _heed(self, message: Message) -> None:
        if "setup" in message:
            self._setup = message["setup"]
        elif "order" in message and self._setup:
            self.echoes = message["echo"]
            self._orders.append((self._setup, message["order"]))
        elif "lease" in message:
            self.leases[message["run_id"]] = message["lease"]
        elif message["stop"].get("is_final") or message["run_id"] not in self.stops:
            self.stops[message["run_id"]] = message["stop"]

    def _send_all(self) -> None:
        while (line := self._unsent.get()) is not None:
            _write(line)


def _write(line: bytes) -> None:
    with suppress(OSError):  # The runner is gone, and the journal has the same.
        while line:
            line = line[os.write(sys.stdout.fileno(), line) :]
