"""What a runner knows about one of its runs and has not yet written down."""

from .. import statuses
from ..clock import Clock, to_text
from ..process import native
from ..process.run_file import Entry
from ..supervisor.protocol import Attempt, Result
from .claim import Claim
from .journal import load_journal
from .recover import crash_message


class ActiveRun:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.attempts: dict[tuple[int, int], Attempt] = {}
        self.result: Result | None = None
        self.lost_its_supervisor = False

    def note(self, entry: Entry) -> None:
        self.attempts |= {(attempt["order"], attempt["attempt"]): attempt for attempt in entry["attempts"]}
        self.result = entry.get("result")

    def end_unsupervised(self, clock: Clock) -> None:
        """Its supervisor died. Nobody would enforce a timeout or keep the output, so its processes are ended."""
        journal = load_journal(self.claim.file.path)
        self.lost_its_supervisor = True
        for place, attempt in journal.attempts.items():
            if attempt["finished_at"] or place not in self.attempts:
                self.attempts[place] = attempt
        if journal.result is None:
            native.end_strays(journal.marks)
        message = crash_message(journal, "the run's supervisor")
        crash: Result = {"status": statuses.CRASHED, "message": message, "finished_at": to_text(clock.real())}
        self.result = journal.result or crash
