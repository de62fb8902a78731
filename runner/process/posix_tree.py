"""Finds and ends trees of processes. psutil takes longer to load than a short run takes, so it is loaded late."""

import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..clock import monotonic
from .marks import GRACE, TAG_VARIABLE, Marks

if TYPE_CHECKING:
    import psutil

assert sys.platform != "win32"

_PAUSE = 0.05
_LONGEST_KILL = 5.0
_MOST_LISTINGS = 10
_START_TOLERANCE = 2.0


class _Process(NamedTuple):
    pid: int
    parent: int
    session: int
    tag: str
    started: float


def marked(marks: Marks) -> list[int]:
    """Live processes that have the tag or are in the session, and their descendants."""
    processes = _snapshot()
    return sorted(_with_descendants(_carrying(marks, processes), processes))


def started_by(marks: Marks, left_alone: Sequence[Marks], spared: Collection[int]) -> list[int]:
    """For a supervisor: all below it, except what earlier, successful actions left in the background."""
    processes = _snapshot()
    earlier = _with_descendants([*spared, *(pid for old in left_alone for pid in _carrying(old, processes))], processes)
    below = _with_descendants([os.getpid()], processes) - earlier
    return sorted(below | _with_descendants(_carrying(marks, processes), processes))


def is_running(pid: int, was_running_at: float) -> bool:
    """Whether a process that was alive at that Unix time still is."""
    import psutil

    try:
        process = psutil.Process(pid)
        return _is_alive(process) and process.create_time() <= was_running_at + _START_TOLERANCE
    except psutil.NoSuchProcess:
        return False


def end_processes(
    find: Callable[[], list[int]],
    grace: float = GRACE,
    wait: Callable[[float], object] = time.sleep,
    on_survivors: Callable[[list[int]], object] | None = None,
) -> None:
    """TERM, then KILL after the grace period, until none is found.

    Some cannot be killed, such as another user's. With `on_survivors`, it says so and waits for them; else it returns.
    """
    kill_from = monotonic() + grace
    # Only those found first are asked: later ones are the clean-up that TERM set off.
    _send(pids := find(), signal.SIGTERM, signal.SIGCONT)
    while pids and monotonic() < kill_from + _LONGEST_KILL:
        wait(_PAUSE)
        pids = find()
        if monotonic() >= kill_from:
            _send(pids, signal.SIGKILL)
    if pids and on_survivors:
        on_survivors(pids)
        while pids := find():
            _send(pids, signal.SIGKILL)
            wait(1.0)


def _send(pids: Iterable[int], *signals: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            for number in signals:
                os.kill(pid, number)


def _snapshot() -> dict[int, _Process]:
    """A process may fork and exit between being listed and being read, so the list is taken until nothing is new."""
    import psutil

    processes = {}
    listed = {os.getpid()}
    for _ in range(_MOST_LISTINGS):
        if not (new := set(psutil.pids()) - listed):
            break
        listed |= new
        for pid in new:
            with suppress(psutil.Error, OSError), (process := psutil.Process(pid)).oneshot():
                if _is_alive(process):
                    processes[pid] = _Process(pid, process.ppid(), os.getsid(pid), _tag(process), process.create_time())
    return processes


def _is_alive(process: "psutil.Process") -> bool:
    """Linux shows a process as a zombie once its main thread has ended, though the others go on."""
    import psutil

    return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1


def _tag(process: "psutil.Process") -> str:
    import psutil

    try:
        if process.status() == psutil.STATUS_ZOMBIE:  # Only a live thread still shows the environment.
            process = psutil.Process(
                next((each.id for each in process.threads() if each.id != process.pid), process.pid)
            )
        return process.environ().get(TAG_VARIABLE, "")
    except (psutil.Error, OSError):
        return ""


def _carrying(marks: Marks, processes: dict[int, _Process]) -> list[int]:
    import psutil

    leader = processes.get(marks.session or -1)
    is_reused = leader is not None and leader.started > marks.started + _START_TOLERANCE
    is_from_earlier_boot = not marks.machine and marks.started < psutil.boot_time()
    session = None if is_reused or is_from_earlier_boot else marks.session
    return [each.pid for each in processes.values() if each.session == session or each.tag.startswith(marks.tag)]


def _with_descendants(roots: Iterable[int], processes: dict[int, _Process]) -> set[int]:
    children = defaultdict(list)
    for process in processes.values():
        children[process.parent].append(process.pid)
    found: set[int] = set()
    waiting = list(roots)
    while waiting:
        if (pid := waiting.pop()) not in found:
            found.add(pid)
            waiting += children[pid]
    return found & processes.keys()
