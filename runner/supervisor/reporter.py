"""Tells the journal and the runner what becomes of a run's actions."""

from ..clock import monotonic
from ..process.run_file import RunFile, encode
from .channel import Channel
from .protocol import Attempt, Result

# A run that ends sooner is reported, and so written to the database, only once.
_FIRST_REPORT_AFTER = 0.08


class Reporter:
    def __init__(self, file: RunFile, channel: Channel) -> None:
        self.echoes = channel.echoes
        self._file = file
        self._channel = channel
        self._unwritten: list[Attempt] = []
        self._unsent: dict[tuple[int, int], Attempt] = {}
        self._send_from = monotonic() + _FIRST_REPORT_AFTER

    @property
    def is_congested(self) -> bool:
        return self._channel.is_congested

    def note(self, attempt: Attempt) -> None:
        self._unwritten.append(attempt)
        self.note_progress(attempt)

    def note_progress(self, attempt: Attempt) -> None:
        """Not for the journal, which would grow with every save of the output."""
        self._unsent[attempt["order"], attempt["attempt"]] = attempt

    def write(self) -> None:
        """Before a process starts. After a power cut, `retry` must know which actions had ended by then."""
        has_ended_one = any(attempt["finished_at"] for attempt in self._unwritten)
        self._file.append(encode({"attempts": self._unwritten}), durable=has_ended_one)
        self._unwritten = []

    def keep_in_touch(self) -> None:
        """To be called often while a run goes on."""
        self._channel.listen()
        if self._unsent and monotonic() >= self._send_from and not self.is_congested:
            self._channel.send(encode({"attempts": list(self._unsent.values())}))
            self._unsent = {}

    def echo(self, text: str) -> None:
        if self.echoes and text:
            self._channel.send(encode({"echo": text}))

    def finish(self, result: Result) -> None:
        """The supervisor's lock goes in between: once the runner hears, it removes the file."""
        self._file.append(line := encode({"attempts": self._unwritten, "result": result}))
        self._file.close()
        unsent = list(self._unsent.values())
        self._channel.send_last(line if unsent == self._unwritten else encode({"attempts": unsent, "result": result}))
