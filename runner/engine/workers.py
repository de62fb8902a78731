"""A runner's end of the pipes to its supervisors."""

import json
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from ..errors import DuebookError
from ..process import native, own_command
from ..process.run_file import encode
from ..supervisor.protocol import Event, Message, Order, Setup

# An event of None means that the supervisor has ended. None alone only wakes the reader.
Events = SimpleQueue[tuple["Worker", Event | None] | None]


class Worker:
    def __init__(self, events: Events, echo: Callable[[str], None] | None) -> None:
        try:
            # In a session of its own, so that a terminal's signals reach only the runner, which decides.
            self._process = subprocess.Popen(
                own_command("supervisor.serve"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                **native.DETACHED,
            )
        except OSError as error:
            raise DuebookError(f"cannot start a process to supervise runs: {error.strerror}") from None
        self._setup: Setup | None = None
        self._unsent: deque[bytes] = deque()
        self._is_sending = False
        self._echoes = echo is not None
        self._reader = threading.Thread(target=self._read, args=(events, echo), daemon=True)
        self._reader.start()

    def give(self, setup: Setup, order: Order) -> None:
        if setup is not self._setup:
            self._setup = setup
            self.send({"setup": setup})
        self.send({"order": order, "echo": self._echoes})

    def send(self, message: Message) -> None:
        """A signal handler may call this in the middle of another call; that one then sends for both."""
        assert self._process.stdin
        self._unsent.append(encode(dict(message)))
        while self._unsent and not self._is_sending:
            self._is_sending = True
            with suppress(OSError, ValueError):  # If it has died, its reader says so.
                line = self._unsent.popleft()
                while line:
                    line = line[os.write(self._process.stdin.fileno(), line) :]
            self._is_sending = False

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def wait(self) -> None:
        self._reader.join()

    def _read(self, events: Events, echo: Callable[[str], None] | None) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, suppress(ValueError):  # A line is cut short when it is killed.
            for event in map(json.loads, lines):
                if "echo" in event and echo:
                    echo(event["echo"])
                else:
                    events.put((self, event))
        self._process.wait()
        events.put((self, None))
