"""What a button asks for. The page makes its offer from it, and a process of its own carries it out."""

from dataclasses import dataclass, field
from typing import Literal

from ..clock import parse_typed
from ..control.retry import Retry
from ..control.start import Extra, ForSlot
from ..engine.claim import runnable_job
from ..engine.triggers import Request
from ..report.lookup import find_job, find_run
from ..session import Session
from ..values import check_given


@dataclass(frozen=True)
class Errand:
    kind: Literal["run-due", "start", "retry", "cancel"]
    target: str = ""  # A job's name or a run's id.
    seal: str = ""
    slot: str | None = None
    from_action: str | None = None
    params: dict[str, str] = field(default_factory=dict)
    may_create: bool = False
    user: str | None = None

    def request(self, session: Session) -> Request:
        if self.kind == "retry":
            record = find_run(session, self.target)
            return Retry(record.job_key, record.run_id, self.from_action)
        job = find_job(session, self.target)
        given = check_given(runnable_job(job, session.installation.host), self.params)
        if self.slot is None:
            return Extra(job.key, given)
        return ForSlot(job.key, parse_typed(self.slot, "the slot"), given)
