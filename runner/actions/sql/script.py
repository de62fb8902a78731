"""A script's statements, and which of them share the action's transaction. The same for every database."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from ...errors import ActionError

QUOTED = r"""'[^']*(?:'|\Z)|"[^"]*(?:"|\Z)"""
NO_TRANSACTION = "set `transaction: false`"
_OPENS = re.compile(r"BEGIN( DEFERRED| IMMEDIATE| EXCLUSIVE)?( TRANSACTION| WORK)?|START TRANSACTION")
_COMMITS = re.compile(r"(COMMIT|END)( TRANSACTION| WORK)?")
_CONTROLS = re.compile(r"(BEGIN(?! NOT ATOMIC)|START|COMMIT|END|ABORT|PREPARE TRANSACTION|ROLLBACK(?!( \w+)? TO))\b")


@dataclass(frozen=True)
class Statement:
    number: int  # From 1.
    tokens: Sequence[str]

    @property
    def text(self) -> str:
        return "".join(self.tokens)

    @cached_property
    def code(self) -> list[str]:
        """Its tokens, without spaces, comments and semicolons."""
        return [token for token in self.tokens if is_code(token) and token != ";"]

    @cached_property
    def words(self) -> list[str]:
        return [token.upper() for token in self.code]

    @property
    def outline(self) -> str:
        return " ".join(self.words[:8])

    @property
    def control(self) -> str | None:
        """The keyword with which it begins or ends a transaction."""
        match = _CONTROLS.match(self.outline)
        return match[1] if match else None


class Plan(NamedTuple):
    before: Sequence[Statement] = ()
    inside: Sequence[Statement] = ()  # The action's transaction.
    after: Sequence[Statement] = ()


def is_code(token: str) -> bool:
    return not token.isspace() and not token.startswith(("--", "/*"))


def numbered(pieces: Sequence[Sequence[str]]) -> list[Statement]:
    """The pieces of a script that hold more than comments."""
    with_code = (tokens for tokens in pieces if any(is_code(token) and token != ";" for token in tokens))
    return [Statement(number, tokens) for number, tokens in enumerate(with_code, 1)]


def in_one_transaction(statements: Sequence[Statement], is_setting: Callable[[Statement], bool]) -> Plan:
    """Settings at either end stay outside. BEGIN and COMMIT around the rest mean what the action does anyway."""
    before = list(takewhile(is_setting, statements))
    rest = statements[len(before) :]
    after = list(takewhile(is_setting, reversed(rest)))[::-1]
    inside = rest[: len(rest) - len(after)]
    if inside and _OPENS.fullmatch(inside[0].outline) and _COMMITS.fullmatch(inside[-1].outline):
        inside = inside[1:-1]
    for statement in inside:
        if statement.control:
            raise refusal(
                statement, f"{statement.control} would break the action's transaction; remove it, or {NO_TRANSACTION}"
            )
    return Plan(before, inside, after)


def refusal(statement: Statement, reason: str) -> ActionError:
    """For a fault that is found before any statement runs."""
    return ActionError(f"{reason} (statement {statement.number}; nothing was run)")
