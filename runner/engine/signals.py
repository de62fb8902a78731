"""Turns Ctrl-C and SIGTERM into an orderly stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..process import native


@contextmanager
def on_stop_signal(handle: Callable[[signal.Signals], None]) -> Iterator[None]:
    """Outside the main thread, where Python allows no handlers, it does nothing."""
    numbers = [signal.SIGINT]
    # One that was ignored on purpose, as by nohup, stays ignored.
    numbers += [signal.Signals(each) for each in native.STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    previous = {number: signal.signal(number, lambda number, _: handle(signal.Signals(number))) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
