"""Splits a PostgreSQL script into statements, outside strings, comments and function bodies."""

import re
from collections.abc import Iterator

from .sql_script import QUOTED, Statement, is_code, numbered

_TOKEN = re.compile(
    rf"--[^\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*(?:'|\Z)|{QUOTED}|(\$(?:[^\W\d]\w*)?\$).*?(?:\1|\Z)"
    r"|::|:[A-Za-z_]\w*|\w[\w$]*|\s+|.",
    re.DOTALL,
)


def split(script: str) -> list[Statement]:
    pieces: list[list[str]] = [[]]
    depth, previous = 0, ""
    for token in _tokens(script):
        pieces[-1].append(token)
        word = token.upper()
        # Semicolons inside parentheses, or in a function's BEGIN ATOMIC … END, do not end a statement.
        if word == "(" or (previous, word) == ("BEGIN", "ATOMIC") or (depth and word == "CASE"):
            depth += 1
        elif depth and word in (")", "END"):
            depth -= 1
        elif word == ";" and depth == 0:
            pieces.append([])
        previous = word if is_code(token) else previous
    return numbered(pieces)


def _tokens(script: str) -> Iterator[str]:
    position = 0
    while match := _TOKEN.match(script, position):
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
