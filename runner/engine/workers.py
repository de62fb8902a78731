"""A runner's end of the pipes to its supervisors."""

import os
import subprocess
from collections import deque
from contextlib import suppress

from ..errors import DuebookError
from ..process import native, own_command
from ..process.run_file import encode
from ..supervisor.protocol import Message, Order, Setup


class Worker:
    def __init__(self, echoes: bool = False) -> None:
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
        self._echoes = echoes
        assert self._process.stdout
        self.says = self._process.stdout

    def give(self, setup: Setup, order: Order) -> None:
        if setup is not self._setup:
            self._setup = setup
            self.send({"setup": setup})
        self.send({"order": order, "echo": self._echoes})

    def send(self, message: Message) -> None:
        """A signal handler may call this in the middle of another call; that one then sends for both."""
        assert self._process.stdin
        self._unsent.append(encode(message))
        while self._unsent and not self._is_sending:
            self._is_sending = True
            with suppress(OSError, ValueError):  # If it has died, the inbox says so.
                line = self._unsent.popleft()
                while line:
                    line = line[os.write(self._process.stdin.fileno(), line) :]
            self._is_sending = False

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def wait(self) -> None:
        self._process.wait()

    def collect(self) -> None:
        """Nobody listens to it any more. It finds the pipe closed, and still has its journal."""
        self.says.close()
        self._process.wait()
