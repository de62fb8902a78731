"""Writing to the terminal. A runner goes on when nobody reads its output any more."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from ..text import printable

_COLOURS = {"OK": 32, "RUNNING": 36, "PAUSED": 33, "CANCELLED": 33, "SKIPPED": 2, "DISABLED": 2, "REMOVED": 2}
_COLOURS |= dict.fromkeys(("ERROR", "TIMEOUT", "INTERRUPTED", "CRASHED", "INVALID", "FAILED", "MISSED"), 31)


def complain(text: str, prefix: str = "duebook: ") -> None:
    write_if_possible(f"{prefix}{printable(text)}\n", sys.stderr)


def say(text: str) -> None:
    write_if_possible(f"{text}\n")


def write_if_possible(text: str, stream: TextIO | None = None) -> None:
    if not (stream := stream or sys.stdout):
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        discard(stream)


def discard(stream: TextIO) -> None:
    """Sends the rest of a broken stream nowhere. Else Python fails again when it flushes at exit."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_watched() -> bool:
    return bool(sys.stdout) and sys.stdout.isatty()


def coloured(status: str) -> str:
    if status not in _COLOURS or not is_watched() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return status
    return f"\x1b[{_COLOURS[status]}m{status}\x1b[0m"
