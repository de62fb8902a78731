"""The text of a .env file: its names, and their values with ${NAME} expanded."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Only its parser: python-dotenv itself would expand inside single quotes, and an unset name to nothing.
from dotenv.parser import Binding, parse_stream

from .environment import NAME, combined

# Unlike in the jobs file, $$ is two dollars: passwords live here, and other programs read this file too.
_REFERENCE = re.compile(rf"\$\{{(?:({NAME})(?::-([^{{}}]*))?\}})?")
_SINGLE_QUOTED = re.compile(r"[^=]*=\s*'")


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
        if entry.error:
            unreadable.append(_line(entry))
        elif entry.key and entry.value is not None:
            is_literal = "${" not in entry.value or _SINGLE_QUOTED.match(entry.original.string)
            try:
                values[entry.key] = entry.value if is_literal else _expand(entry.value, combined(values, environment))
                faults.pop(entry.key, None)
            except ValueError as error:
                values.pop(entry.key, None)
                faults[entry.key] = f".env:{_line(entry)}: {error}, or put the value in single quotes"
    return Dotenv(combined(values), combined(faults), unreadable)


def _expand(value: str, known: Mapping[str, str]) -> str:
    def replace(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name is None:
            raise ValueError("write a reference as ${NAME} or ${NAME:-default}")
        if default is not None:
            return known.get(name) or str(default)
        if name not in known:
            raise ValueError(f"${{{name}}} is not set; set it in the environment or on a line above")
        return known[name]

    return _REFERENCE.sub(replace, value)


def _line(entry: Binding) -> int:
    """The parser counts an entry from the blank lines before it."""
    text = entry.original.string
    return entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")
