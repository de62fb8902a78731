"""Splits a script into statements, and finds its :name parameters, outside strings and comments."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any

from ...errors import ActionError

_QUOTED = r"""'[^']*(?:'|\Z)|"[^"]*(?:"|\Z)"""
_SQLITE_TOKEN = re.compile(rf"--[^\n]*|/\*.*?(?:\*/|\Z)|{_QUOTED}|`[^`]*`|\[[^\]]*\]|\w+|\s+|.", re.DOTALL)
_POSTGRES_TOKEN = re.compile(
    rf"--[^\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*(?:'|\Z)|{_QUOTED}|(\$(?:[^\W\d]\w*)?\$).*?(?:\1|\Z)"
    r"|::|:[A-Za-z_]\w*|\w[\w$]*|\s+|.",
    re.DOTALL,
)
_OPENS = re.compile(r"(BEGIN( DEFERRED| IMMEDIATE| EXCLUSIVE)?( TRANSACTION| WORK)?|START TRANSACTION)( ;)?")
_COMMITS = re.compile(r"(COMMIT|END)( TRANSACTION| WORK)?( ;)?")
_CONTROLS = re.compile(r"(BEGIN|START|COMMIT|END|ABORT|PREPARE TRANSACTION|ROLLBACK(?!( \w+)? TO))\b")

Statement = list[str]  # Its tokens.


def split(script: str, postgres: bool) -> list[Statement]:
    statements: list[Statement] = [[]]
    depth, previous = 0, ""
    for token in _postgres_tokens(script) if postgres else _SQLITE_TOKEN.findall(script):
        statements[-1].append(token)
        word = token.upper()
        # Semicolons inside parentheses, or in a function's BEGIN ATOMIC … END, do not end a statement.
        if word == "(" or (previous, word) == ("BEGIN", "ATOMIC") or (depth and word == "CASE"):
            depth += 1
        elif depth and word in (")", "END"):
            depth -= 1
        elif word == ";" and (depth == 0 if postgres else sqlite3.complete_statement("".join(statements[-1]))):
            statements.append([])
        previous = word if _is_code(token) else previous
    return [statement for statement in statements if _outline(statement) not in ("", ";")]


def without_own_transaction(statements: list[Statement]) -> list[Statement]:
    """A script wrapped in BEGIN and COMMIT means one transaction, as the action does. Any other would break it."""
    if statements and _OPENS.fullmatch(_outline(statements[0])) and _COMMITS.fullmatch(_outline(statements[-1])):
        statements = statements[1:-1]
    for statement in statements:
        if control := _CONTROLS.match(_outline(statement)):
            raise ActionError(
                f"{control[1]} would break the action's transaction; remove it, or set `transaction: false`"
            )
    return statements


def is_definition(statement: Statement) -> bool:
    return _outline(statement).startswith(("CREATE", "DROP", "ALTER"))


def bind_for_postgres(statement: Statement, values: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """The statement with $1, $2, … Each use gets its own number, so that the server types each by its place."""
    tokens, bound = list(statement), []
    for index, token in enumerate(statement):
        if token.startswith(":") and token[1:] in values:
            value = values[token[1:]]
            bound.append(value)
            # `$1 IS NULL` gives the server nothing to infer a type from.
            untyped = isinstance(value, str | None) and _outline(statement[index + 1 : index + 8]).startswith("IS N")
            tokens[index] = f"${len(bound)}{'::text' if untyped else ''}"
    return "".join(tokens), bound


def _postgres_tokens(script: str) -> Iterator[str]:
    position = 0
    while match := _POSTGRES_TOKEN.match(script, position):
        end = _end_of_comment(script, position) if match[0] == "/*" else match.end()
        yield script[position:end]
        position = end


def _end_of_comment(script: str, start: int) -> int:
    """PostgreSQL's comments nest."""
    depth = 0
    for bracket in re.compile(r"/\*|\*/").finditer(script, start):
        depth += 1 if bracket[0] == "/*" else -1
        if depth == 0:
            return bracket.end()
    return len(script)


def _is_code(token: str) -> bool:
    return not token.isspace() and not token.startswith(("--", "/*"))


def _outline(statement: Statement) -> str:
    return " ".join([token.upper() for token in statement if _is_code(token)][:5])
