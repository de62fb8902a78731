"""What a runner is asked to start. Each request is decided inside the transaction that claims it."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol

from ..attempt import PassedOn
from ..book.ledger import Ledger
from ..book.turn import Held, Turn, is_catching_up, next_turn
from ..frozen import frozen
from ..run import Trigger
from ..session import Session
from .night import NightOrder


class Decision(NamedTuple):
    turn: Turn
    retry_of: int | None = None
    first_action: int = 0
    params: Mapping[str, str] = {}
    inherited: Sequence[PassedOn] = ()

    @property
    def run_again(self) -> list[int]:
        """The actions before the first that passed on a secret, which was not stored."""
        return [each["order"] for each in self.inherited if None in each["values"].values()]


class Request(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def trigger(self) -> Trigger: ...

    def decide(self, session: Session, ledger: Ledger) -> Decision | Held | None:
        """None when there is nothing to run. Raises UsageError to refuse."""


@frozen
class Scheduled:
    key: str
    night: NightOrder | None = None
    place: int | None = None  # In the runner's list of due jobs. None once it has been tried.
    trigger: ClassVar[Trigger] = "schedule"

    def decide(self, session: Session, ledger: Ledger) -> Decision | Held | None:
        if (turn := next_turn(ledger)) is None:
            return None
        if self.night and turn.entries and not turn.is_too_late and is_catching_up(ledger.job, turn.at, ledger.now):
            waited = ledger.now - min(turn.entries[0].came_due_at or ledger.now, ledger.now)
            if held := self.night.why_wait(turn.at, waited, self.place is not None):
                return held
        return Decision(turn)
