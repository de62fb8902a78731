"""What a button asks for. The page makes its preview from it, and a process of its own carries it out."""

import json
import os
import subprocess
import threading
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Literal
from urllib.parse import quote, unquote

from ..actions.values import check_given
from ..clock import parse_typed
from ..control.decide import Pick
from ..control.retry import Retry
from ..control.start import Extra, ForSlot
from ..engine.claim import runnable_job
from ..engine.triggers import Request
from ..installation import Installation
from ..process import native, own_command
from ..report.lookup import find_job, find_run
from ..session import Session
from .forms import Notice, Submission


@dataclass(frozen=True)
class Press:
    kind: Literal["run-due", "start", "retry", "cancel", "redo", "run-open"]
    target: str = ""  # A job's name or a run's id.
    fingerprint: str = ""
    slot: str | None = None
    from_action: str | None = None
    params: dict[str, str] = field(default_factory=dict)
    picks: str = ""
    reason: str | None = None
    with_downstream: bool = False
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


def picks_as_text(picks: Iterable[Pick]) -> str:
    return " ".join(f"{each.first.isoformat()}/{each.last.isoformat()}/{quote(each.name or '')}" for each in picks)


def parse_picks(text: str) -> list[Pick]:
    found = []
    for word in text.split():
        first, last, name = [*word.split("/", 2), "", ""][:3]
        found.append(Pick(unquote(name), parse_typed(first, "the slot"), parse_typed(last, "the slot")))
    return found


def launch(installation: Installation, press: Press, submission: Submission) -> None:
    """Its process outlives the request and the server. Its news goes to the submission, for as long as it takes."""
    threading.Thread(target=_follow, args=(installation, press, submission), daemon=True).start()


def _follow(installation: Installation, press: Press, submission: Submission) -> None:
    # The database is named in the environment, where other users cannot read a password.
    env = {**os.environ, "DUEBOOK_CONFIG": installation.config}
    if not installation.has_usual_db:
        env["DUEBOOK_DB"] = installation.db
    try:
        with subprocess.Popen(
            own_command("web.press_process"),
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **native.DETACHED,
        ) as process:
            assert process.stdin and process.stdout
            with process.stdin:
                process.stdin.write(json.dumps(asdict(press)).encode())
            for line in process.stdout:
                submission.tell(Notice(**json.loads(line)))
        cause = f"ended with status {process.returncode} and no answer"
    except (OSError, ValueError) as error:
        cause = f"failed: {error}"
    if not submission.notice.is_final:
        submission.tell(Notice(f"The process for this request {cause}. The history shows what ran.", is_trouble=True))
