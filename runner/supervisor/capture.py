"""Reads a child's output into its store, shows it if asked, and has it saved every few seconds."""

import codecs
import time
from collections.abc import Callable

from ..clock import monotonic
from ..masking import Masker
from ..process import native
from ..process.output import Output
from .protocol import Attempt
from .reporter import Reporter

# A save writes all the output so far, so a long one is saved less often.
_SHORT_OUTPUT = 20_000
_SAVE_SHORT_EVERY, _SAVE_LONG_EVERY = 0.5, 2.0
_MOST_READS_AFTER_EXIT = 32  # More than a pipe holds, and a bound on a background process that never stops printing.


class Capture:
    def __init__(
        self, masker: Masker, reporter: Reporter, attempt: Attempt, mask_further: Callable[[str], str]
    ) -> None:
        self.masker = masker
        self._mask_further = mask_further
        self._output = Output(masker)
        self._reporter = reporter
        self._attempt = attempt
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._next_save = monotonic() + 0.05
        self._saved_size = 0

    def pump(self, child: native.Child, seconds: float) -> None:
        if self._reporter.echoes and self._reporter.is_congested:
            time.sleep(0.005)  # The terminal is slower than the action, which now waits for it.
        elif chunk := child.read(seconds):
            self._echo(self._output.add(chunk))
        if self._output.size != self._saved_size and monotonic() >= self._next_save:
            self._reporter.note_progress(self._attempt | {"output": self._mask_further(self._output.text())})
            self._saved_size = self._output.size
            self._next_save = monotonic() + (
                _SAVE_SHORT_EVERY if self._saved_size < _SHORT_OUTPUT else _SAVE_LONG_EVERY
            )
        self._reporter.keep_in_touch()

    def note_survivors(self, pids: list[int]) -> None:
        """Freeing the job beside them would let it overlap itself."""
        text = f"\nduebook: cannot end process {', '.join(map(str, pids))}; the run lasts until it is gone\n"
        self._echo(self._output.add(text.encode()))

    def finish(self, child: native.Child) -> str:
        for _ in range(_MOST_READS_AFTER_EXIT):
            if not (chunk := child.read(0)):
                break
            self._echo(self._output.add(chunk))
        self._echo(self._output.close())
        return self._output.text()

    def _echo(self, masked: bytes) -> None:
        if self._reporter.echoes:
            self._reporter.echo(self._decoder.decode(masked))
