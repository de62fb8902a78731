"""A runner's end of the process that talks to the network.

That process has `.env` in its environment, where libraries look for proxies and certificates, and it can be ended
whatever it is waiting for.
"""

import itertools
import json
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from queue import SimpleQueue

from ..process import native, own_command
from .errands import Errand

_NO_ANSWER = "there was no answer in time"


class Courier:
    """For any thread. The process starts with the first errand."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_gone = False
        self._numbers = itertools.count()
        self._waiting: dict[int, SimpleQueue[str | None]] = {}

    def deliver(self, errand: Errand) -> str | None:
        """Returns why it was not delivered, or None."""
        answer = SimpleQueue[str | None]()
        with self._lock:
            if self._is_gone:
                return _NO_ANSWER
            process = self._process = self._process or self._start()
            self._waiting[number := next(self._numbers)] = answer
        assert process.stdin
        with suppress(OSError, ValueError):  # If it has ended, its reader says so.
            process.stdin.write(json.dumps([number, errand]).encode() + b"\n")
            process.stdin.flush()
        return answer.get()

    def dismiss(self) -> None:
        with self._lock:
            self._is_gone = True
        if self._process:
            self._process.kill()
            self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            own_command("alerts.errands", "-E"),
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **native.DETACHED,
        )
        threading.Thread(target=self._read, args=(process,), daemon=True).start()
        return process

    def _read(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError), process.stdin, process.stdout:
            for number, cause in map(json.loads, process.stdout):
                self._waiting.pop(number).put(cause)
        with self._lock:
            self._is_gone = True
            for answer in self._waiting.values():
                answer.put(_NO_ANSWER)
