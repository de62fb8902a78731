"""Everything that can end a run early, in one place."""

from .. import statuses
from ..clock import monotonic, uptime
from ..model import Job
from ..process.marks import GRACE
from ..process.run_file import cancelled_by
from ..text import show_duration
from .channel import Channel
from .protocol import Order, Stop

LOOK_EVERY = 0.1  # Seconds.
_CLEAN_UP_LIMIT = 60


class RunLimits:
    def __init__(self, channel: Channel, order: Order, job: Job) -> None:
        self._channel = channel
        self._order = order
        self._job = job
        self.run_deadline = monotonic() + job.timeout if job.timeout else None
        self._next_file_check = monotonic() + LOOK_EVERY / 10
        self._cancelled: Stop | None = None
        # With `takeover`, the lease ends at two thirds of it, and the tree must be gone well before the rest passes.
        self.grace = min(GRACE, job.takeover / 6) if job.takeover and order["lease"] else GRACE

    @property
    def may_start_anything(self) -> bool:
        return not self._channel.is_runner_gone() and self._final_stop() is None

    def stop(self) -> Stop | None:
        """Why the run should end now."""
        if monotonic() >= self._next_file_check and not self._cancelled:
            self._next_file_check = monotonic() + LOOK_EVERY
            if by := cancelled_by(self._order["file"]):
                self._cancelled = {"status": statuses.CANCELLED, "reason": f"cancelled by {by}"}
        asked = self._channel.stops.get(self._order["run_id"]) or self._cancelled or self._channel.signalled
        if stop := self._final_stop() or asked:
            return stop
        if self.run_deadline and monotonic() >= self.run_deadline:
            return _timed_out(f"the job's timeout of {show_duration(self._job.timeout or 0)}")
        return None

    def limit(self, timeout: int | None, always: bool, follows_timeout: bool) -> "Limit":
        return Limit(self, timeout, is_clean_up=always and (follows_timeout or self.stop() is not None))

    def _final_stop(self) -> Stop | None:
        run_id = self._order["run_id"]
        if (asked := self._channel.stops.get(run_id)) and asked.get("is_final"):
            return asked
        lease = self._channel.leases.get(run_id, self._order["lease"])
        if lease is not None and uptime() >= lease:
            reason = "ended before another host takes over, since the runner could not renew its lease"
            return {"status": statuses.INTERRUPTED, "reason": reason, "is_final": True}
        return None


class Limit:
    """What ends one attempt. Clean-up after a stop goes on in spite of that stop, for a minute at most."""

    def __init__(self, limits: RunLimits, timeout: int | None, is_clean_up: bool) -> None:
        self._limits = limits
        self.grace = limits.grace
        self._is_clean_up = is_clean_up
        self._timeout = min(timeout or _CLEAN_UP_LIMIT, _CLEAN_UP_LIMIT) if is_clean_up else timeout
        self._own_deadline = monotonic() + self._timeout if self._timeout else None

    @property
    def deadline(self) -> float | None:
        run_deadline = None if self._is_clean_up else self._limits.run_deadline
        return min(filter(None, [self._own_deadline, run_deadline]), default=None)

    def stop(self) -> Stop | None:
        if (stop := self._limits.stop()) and (stop.get("is_final") or not self._is_clean_up):
            return stop
        if self._own_deadline and monotonic() >= self._own_deadline:
            return _timed_out(f"its timeout of {show_duration(self._timeout or 0)}")
        return None


def _timed_out(which: str) -> Stop:
    return {"status": statuses.TIMEOUT, "reason": f"ran past {which}"}
