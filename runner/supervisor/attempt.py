"""One attempt of one action: start its process, keep its output, end its tree."""

import codecs
import errno
import json
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, NamedTuple

from .. import statuses
from ..actions.base import Context, Launch
from ..clock import monotonic
from ..errors import ActionError
from ..masking import Masker
from ..model import Action
from ..process import native
from ..process.output import Output, last_line
from ..process.run_file import RunFile, encode
from ..text import one_line
from .channel import Channel
from .watch import TICK, Limit

_FIRST_SAVE, _SAVE_EVERY = 0.25, 2.0
_MOST_READS_AFTER_EXIT = 32  # More than a pipe holds, and a bound on a background process that never stops printing.
_LONGEST_REPLY = 1 << 20
_NOT_FOUND_BY_SHELL = 127


class Outcome(NamedTuple):
    status: str
    message: str
    exit_code: int | None = None
    output: str = ""
    cause: str | None = None  # "exit code 7", for the run's message.


class Capture:
    """Reads a child's output into its store, shows it if asked, and has it saved every few seconds."""

    def __init__(self, masker: Masker, channel: Channel, echo: bool, save: Callable[[str], None]) -> None:
        self.masker = masker
        self._output = Output(masker)
        self._channel = channel
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace") if echo else None
        self._save = save
        self._next_save = monotonic() + _FIRST_SAVE
        self._saved_size = 0

    def pump(self, child: native.Child, seconds: float) -> None:
        if self._decoder and self._channel.is_congested:
            time.sleep(0.005)  # The terminal is slower than the action, which now waits for it.
        else:
            self._add(child.read(seconds))
        if self._output.size != self._saved_size and monotonic() >= self._next_save and not self._channel.is_congested:
            self._save(self._output.text())
            self._saved_size, self._next_save = self._output.size, monotonic() + _SAVE_EVERY

    def finish(self, child: native.Child) -> str:
        for _ in range(_MOST_READS_AFTER_EXIT):
            if not (chunk := child.read(0)):
                break
            self._add(chunk)
        self._echo(self._output.close())
        return self._output.text()

    def _add(self, chunk: bytes) -> None:
        if chunk:
            self._echo(self._output.add(chunk))

    def _echo(self, masked: bytes) -> None:
        if self._decoder and masked:
            self._channel.send(encode({"echo": self._decoder.decode(masked)}))


def run_process(
    action: Action,
    launch: Launch,
    context: Context,
    nursery: native.Nursery,
    file: RunFile,
    capture: Capture,
    limit: Limit,
) -> Outcome:
    """Raises ActionError when the process cannot start."""
    with ExitStack() as stack:
        try:
            exchange = stack.enter_context(_exchange_file(launch)) if launch.request is not None else None
            # A lock of its own, so that releasing it frees whatever the action leaves in the background.
            inherited = file.share()
            stack.callback(inherited.release)
            child = nursery.start(launch.command, context.env, launch.cwd, exchange, inherited.descriptor)
        except (OSError, ValueError) as error:
            raise ActionError(_why_not_started(launch, error)) from None
        stack.callback(child.close)
        file.append(encode({"process": child.marks._replace(deadline=limit.deadline)}))

        stop = None
        while (code := child.poll()) is None and not (stop := limit.stop()):
            capture.pump(child, TICK)
        status = _status(action, code)
        if status == statuses.ERROR:
            # The signal that killed the action may be the one that is stopping everything.
            stop = stop or limit.stop()
            child.end_tree(limit.grace, lambda seconds: capture.pump(child, seconds))
        output = capture.finish(child)
        message = one_line(capture.masker.mask(_reply(exchange))) if exchange else ""

    if stop:
        return Outcome(stop["status"], stop["reason"], None, output)
    assert code is not None
    message = message or last_line(output)
    if code == _NOT_FOUND_BY_SHELL and status == statuses.ERROR and isinstance(action.spec, str):
        message = one_line(capture.masker.mask(f"{message} (PATH={context.env.get('PATH', '')})"))
    if not launch.has_exit_code and code >= 0:
        return Outcome(status, message, None, output)
    return Outcome(status, message, code, output, native.describe_exit(code))


def _status(action: Action, code: int | None) -> str:
    if code in action.skip_exit_codes:
        return statuses.SKIPPED
    return statuses.OK if code == 0 or code in action.ok_exit_codes else statuses.ERROR


def _exchange_file(launch: Launch) -> IO[bytes]:
    import tempfile  # `run` actions do without it.

    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    # The NUL tells the request from a reply, should the program die before it reads it.
    file.write(b"\0" + json.dumps(launch.request).encode())
    file.seek(1)
    return file


def _reply(exchange: IO[bytes]) -> str:
    exchange.seek(0)
    reply = exchange.read(_LONGEST_REPLY)
    return "" if reply.startswith(b"\0") else reply.decode(errors="replace")


def _why_not_started(launch: Launch, error: Exception) -> str:
    program = launch.command if isinstance(launch.command, str) else launch.command[0]
    hint = ""
    if isinstance(error, OSError) and error.errno in (errno.ENOENT, errno.ENOEXEC) and os.path.exists(program):
        hint = "; check its #! line, and that its lines do not end in CRLF"
    return f"cannot start {program}: {getattr(error, 'strerror', None) or error}{hint}"
