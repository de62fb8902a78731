"""What a run's journal says, for when its runner or supervisor cannot."""

from dataclasses import dataclass, field

from ..process import native
from ..process.marks import Marks
from ..process.run_file import name_of, read_journal
from ..supervisor.protocol import Attempt, Event, Result


@dataclass
class Journal:
    marks: Marks  # Of the last process that was started.
    attempts: dict[tuple[int, int], Attempt] = field(default_factory=dict)
    result: Result | None = None
    failure: str | None = None

    @property
    def is_unsupervised(self) -> bool:
        """Whether an action's processes live on though their supervisor is dead."""
        is_orphaned = self.result is None and self.marks.owner is not None and not native.is_owner_alive(self.marks)
        return is_orphaned and bool(native.find_strays(self.marks))


def load_journal(path: str) -> Journal:
    journal = Journal(Marks(f"{name_of(path)}/"))
    events: list[Event] = read_journal(path)
    for event in events:
        for attempt in event.get("attempts", ()):
            journal.attempts[attempt["order"], attempt["attempt"]] = attempt
            if attempt["started_at"] and not attempt["finished_at"]:
                # Its process may exist though the supervisor died before it could note the pid.
                journal.marks = Marks(f"{name_of(path)}/{attempt['order']}/{attempt['attempt']}/")
        if "process" in event:
            journal.marks = Marks(*event["process"])
        journal.result = event.get("result", journal.result)
        journal.failure = event.get("failure", journal.failure)
    return journal
