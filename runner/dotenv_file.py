"""The text of a .env file: its names, and their values with ${NAME} expanded."""

import io
import re
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Only its parser: python-dotenv itself would expand inside single quotes, and an unset name to nothing.
from dotenv.parser import Binding, parse_stream

from .environment import NAME, combined

# Unlike in the jobs file, $$ is two dollars: passwords live here, and other programs read this file too.
_REFERENCE = re.compile(rf"\$\{{(?:({NAME})(?::-([^{{}}]*))?\}})?")
_QUOTED = re.compile(r"""[^=]*=\s*(["'])((?:\\.|(?!\1).)*)\1""", re.DOTALL)
_BACKSLASHED = re.compile(r"\\.?", re.DOTALL)
_ESCAPES = {
    "'": {r"\'": "'", r"\\": "\\"},
    '"': {r"\'": "'", r"\\": "\\", r"\"": '"', r"\n": "\n", r"\t": "\t"},
}
_FULL_PATH = r"([A-Za-z]:|\\\\[\w.-]+)\\(?!\\)"  # As typed, and not with its backslashes doubled.
_LEFT_OPEN = re.compile(rf"""\s*(?:export\s+)?({NAME})\s*=\s*(["']).*\\\2""")


class Dotenv(NamedTuple):
    values: dict[str, str]
    faults: Mapping[str, str]  # For each name that got no value, why, with its line.
    unreadable_lines: Sequence[int]


def parse(text: str, environment: Mapping[str, str]) -> Dotenv:
    """A reference sees what an action would: the environment, then the lines above."""
    values: dict[str, str] = {}
    faults: dict[str, str] = {}
    unreadable = []
    for entry in parse_stream(io.StringIO(text, newline=None)):
        if entry.error and (setting := _LEFT_OPEN.match(entry.original.string)):
            values.pop(setting[1], None)
            faults[setting[1]] = f".env:{_line(entry)}: a backslash hides the closing quote; remove the quotes"
        elif entry.error:
            unreadable.append(_line(entry))
        elif entry.key and entry.value is not None:
            quoted = _QUOTED.match(entry.original.string)
            quote, typed = quoted.groups() if quoted else ("", entry.value)
            try:
                value = _unescape(typed, _ESCAPES[quote]) if quote else typed
                is_literal = quote == "'" or "${" not in value
                values[entry.key] = value if is_literal else _expand(value, combined(values, environment))
                faults.pop(entry.key, None)
            except ValueError as error:
                values.pop(entry.key, None)
                faults[entry.key] = f".env:{_line(entry)}: {error}"
    return Dotenv(combined(values), combined(faults), unreadable)


def _unescape(typed: str, escapes: Mapping[str, str]) -> str:
    """python-dotenv's own value will not do: it makes control characters of the \\b and \\f in D:\\backup\\files."""
    found = set(_BACKSLASHED.findall(typed))
    has_plain_backslash = found - escapes.keys() or _may_be_a_path(typed)
    if has_plain_backslash and (doubtful := sorted(found & escapes.keys() - {r"\'", r"\""})):
        raise ValueError(
            f"in these quotes {doubtful[0]} is an escape, which would spoil a path; "
            "remove the quotes, double each backslash that is meant as one, or type a tab or line break as itself"
        )
    return _BACKSLASHED.sub(lambda match: escapes.get(match[0], match[0]), typed)


def _may_be_a_path(typed: str) -> bool:
    """Nothing tells logs\\new from one\\ntwo, so the system decides. A key in PEM form begins with a dash."""
    letters = "nt" if sys.platform == "win32" else "t"
    return bool(re.match(rf"{_FULL_PATH}|(?!-)(.*[\w.}})])?\\[{letters}]\w", typed))


def _expand(value: str, known: Mapping[str, str]) -> str:
    otherwise = "or put the value in single quotes"

    def replace(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name is None:
            raise ValueError(f"write a reference as ${{NAME}} or ${{NAME:-default}}, {otherwise}")
        if default is not None:
            return known.get(name) or str(default)
        if name not in known:
            raise ValueError(f"${{{name}}} is not set; set it in the environment or on a line above, {otherwise}")
        return known[name]

    return _REFERENCE.sub(replace, value)


def _line(entry: Binding) -> int:
    """The parser counts an entry from the blank lines before it."""
    text = entry.original.string
    return entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")
