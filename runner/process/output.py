"""An action's output: masked as a stream, then bounded."""

import re
from collections import deque

from ..masking import MaskedStream, Masker
from ..text import one_line, printable

LIMIT = 1_000_000
_HALF = LIMIT // 2
_GAP_MARK = "\n[... {:,} bytes left out ...]\n"
_GAP = re.compile(rb"\n\[\.\.\. ([0-9,]+) bytes left out \.\.\.\]\n")


class Output:
    """Keeps the start and the end."""

    def __init__(self, masker: Masker) -> None:
        self._stream = MaskedStream(masker)
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self.size = 0

    def add(self, chunk: bytes) -> bytes:
        """Returns what is safe to show."""
        return self._keep(self._stream.feed(chunk))

    def close(self) -> bytes:
        return self._keep(self._stream.close())

    def _keep(self, masked: bytes) -> bytes:
        self.size += len(masked)
        room = _HALF - len(self._head)
        self._head += masked[:room]
        if rest := masked[room:]:
            self._tail.append(rest)
            self._tail_size += len(rest)
            while self._tail_size - len(self._tail[0]) >= _HALF:
                self._tail_size -= len(self._tail.popleft())
        return masked

    def text(self) -> str:
        tail = b"".join(self._tail)
        if self.size <= LIMIT:
            return _storable(bytes(self._head) + tail)
        return _storable(bytes(self._head)) + _GAP_MARK.format(self.size - LIMIT) + _storable(tail[-_HALF:])


def _storable(data: bytes) -> str:
    """Text that both databases accept, and no larger than the bytes: each unusable byte becomes a question mark."""
    return data.replace(b"\0", b"?").decode(errors="surrogateescape").encode(errors="replace").decode()


def unseen(stored: str, seen: int) -> tuple[str, int]:
    """The part of stored output that lies past the first `seen` bytes printed, and how many were printed in all."""
    data = stored.encode()
    gap = _GAP.match(data, _HALF)
    if gap is None:
        return data[seen:].decode(errors="replace"), max(seen, len(data))
    tail, tail_start = data[gap.end() :], _HALF + int(gap[1].replace(b",", b""))
    lost = tail_start - max(seen, _HALF)
    mark = _GAP_MARK.format(lost).encode() if lost > 0 else b""
    new = data[seen:_HALF] + mark + tail[max(0, seen - tail_start) :]
    return new.decode(errors="replace"), tail_start + len(tail)


def last_lines(output: str, number: int) -> list[str]:
    return printable(output.rstrip()[-20_000:]).rstrip().split("\n")[-number:]


def last_line(output: str) -> str:
    return output and one_line(last_lines(output, 1)[0].strip())
