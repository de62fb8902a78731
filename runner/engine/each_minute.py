"""`run --watch`: stands in for cron in a container, and starts an independent runner each minute."""

import signal
import subprocess
import time
from collections.abc import Sequence

from ..clock import Clock
from ..process import native, own_command
from .signals import on_stop_signal

_PAUSE = 0.2


def start_each_minute(arguments: Sequence[str]) -> None:
    """Returns after a stop signal, once the runners have recorded their runs."""
    runners: list[subprocess.Popen[bytes]] = []
    stops: list[signal.Signals] = []
    started_in = None
    with on_stop_signal(stops.append):
        while not stops:
            if (minute := Clock().real().replace(second=0, microsecond=0)) != started_in:
                started_in = minute
                command = [*own_command("cli"), "run", *arguments]
                runners.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **native.OWN_GROUP))
            time.sleep(_PAUSE)
            runners = [runner for runner in runners if runner.poll() is None]
            native.reap_orphans()
        for runner in runners:
            native.pass_on_stop(runner.pid, stops[0])
        for runner in runners:
            runner.wait()
