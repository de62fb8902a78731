"""What `sql` needs from a kind of database. Each is a module that satisfies `Dialect`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol

from ...errors import ActionError
from ...text import unknown
from .sql_script import Plan, Statement

Value = str | int | float | bool | datetime | None
Values = Mapping[str, Value]
Row = Sequence[object]
TakesRow = Callable[[int, Row], None]  # With its number, from 1.


class Counts(NamedTuple):
    """None where the statement is not of that kind."""

    changed: int | None = None
    returned: int | None = None


class NeedsNoTransactionError(ActionError):
    """The statement cannot run inside a transaction."""


class Session(Protocol):
    """Its methods raise ActionError. Closing it rolls back what was not committed."""

    @property
    def in_transaction(self) -> bool: ...

    def begin(self) -> None: ...

    def commit(self) -> None: ...

    def execute(self, statement: Statement, values: Values, take_row: TakesRow) -> Counts: ...


class Dialect(Protocol):
    def split(self, script: str) -> list[Statement]: ...

    def plan(self, statements: Sequence[Statement], transaction: bool) -> Plan:
        """Raises ActionError for a statement that would not do what it says."""

    def connect(self, target: str) -> AbstractContextManager[Session]: ...


def unknown_value(token: str, values: Values) -> str:
    return unknown("param", token, (f":{name}" for name in values))
