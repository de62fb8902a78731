"""Parses YAML into nodes that keep their text and position.

It reads the parser's events, so that no value is retyped and the limits apply before anything deep is built.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..errors import ConfigError, Problem
from .sources import MOST_BYTES, Source, display_path

MOST_NODES = 2_000_000
MOST_ITEMS = 50_000  # Each becomes a job, which takes some kB.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml.
_MOST_LEVELS = 64
_TOO_DEEP = f"nested more than {_MOST_LEVELS} levels deep, which is the limit"

# Tried in order on the line of the error.
_HINTS = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"^ *[\u00a0\u2000-\u200a\u3000]", "the indentation has a non-breaking space; retype it with plain spaces"),
    (r"^```", "this line is from a Markdown code block; remove it"),
    (r"^(<{7}|={7}|>{7})", "this is a git conflict marker; finish the merge"),
    (r"(:|-|\[|,)\s*(\*[/ ,]|@\w)", 'a value that begins with * or @ needs quotes, as in cron: "*/5 * * * *"'),
    (r'"[^"]*\\[^"]*"', "a backslash in double quotes is an escape; use single quotes, as in 'C:\\jobs'"),
    (r"[\[{].*\$\{", 'inside [ ] or { }, a value with ${NAME} needs quotes, as in ["${NAME}"]'),
    (r"\b(run|sql):\s+\S", "quote the whole command, or write `|` after the colon and indent the command below it"),
    (r":\s+[^\"'\[{].*:(\s|$)", "a value with a colon and a space in it needs quotes"),
)


class Node:
    """`value` is text, a list of nodes, or a dict of key text to (key node, value node)."""

    __slots__ = ("column", "line", "plain", "value")

    def __init__(self, value: Any, mark: Any, plain: bool = False) -> None:
        self.value = value
        self.line: int = mark.line + 1
        self.column: int = mark.column + 1
        self.plain = plain  # An unquoted scalar, which may be a number.


class Parser:
    """Parses the files of one configuration, which share the limits."""

    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems
        self._count = 0
        self._bytes = 0
        self._items = 0

    def parse(self, source: Source) -> Node | None:
        """None for a file with no content. Raises ConfigError when it cannot be parsed at all."""
        self._file = display_path(source.path)
        self._anchors: dict[str, tuple[Node, int, int, int]] = {}
        self._deepest = 0
        self._events: Iterator[Any] = iter(_Loader(source.data).get_event, None)
        try:
            starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
            documents = [node for _ in starts if (node := self._node(next(self._events), 1)).value != ""]
        except yaml.YAMLError as error:
            raise ConfigError([_explain(error, self._file, source.data)]) from None
        if len(documents) > 1:
            self._report(documents[1], "a second YAML document begins here; remove the `---` above, or use `include`")
        if not documents:
            return None
        self._count_items(documents[0])
        return documents[0]

    def _count_items(self, root: Node) -> None:
        """Those of `for_each`, before the slow check against the schema."""
        for jobs in _below(root, "jobs"):
            for group in (group for job in _below(jobs) for group in _below(job, "for_each")):
                self._items += sum(len(items.value) for items in _below(group) if isinstance(items.value, list))
                if self._items > MOST_ITEMS:
                    cause = f"more than {MOST_ITEMS:,} `for_each` items in all, which is the limit"
                    self._refuse(group, f"{cause}; let one job's action loop over them")

    def _node(self, event: Any, level: int) -> Node:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, level)
        count_before, bytes_before, deepest_outside = self._count, self._bytes, self._deepest
        if event.anchor:
            self._deepest = 0
        if kind is yaml.ScalarEvent:
            node = Node(event.value, event.start_mark, not event.style and not event.tag)
            self._grow(node, 1, level - 1, len(event.value.encode(errors="replace")))
            if "\0" in event.value:
                self._report(node, "this text has a NUL character, which no program can be given; remove it")
        elif kind is yaml.SequenceStartEvent:
            node = Node([], event.start_mark)
            self._grow(node, 1, level)
            while type(item := next(self._events)) is not yaml.SequenceEndEvent:
                node.value.append(self._node(item, level + 1))
        else:
            node = Node({}, event.start_mark)
            self._grow(node, 1, level)
            self._fill_mapping(node.value, level)
        if event.tag and event.tag not in ("tag:yaml.org,2002:str", "tag:yaml.org,2002:map", "tag:yaml.org,2002:seq"):
            self._report(node, "a leading ! makes a YAML tag, which duebook does not use; quote the value")
        if event.anchor:
            size, text_bytes = self._count - count_before, self._bytes - bytes_before
            self._anchors[event.anchor] = node, size, text_bytes, self._deepest - level
            self._deepest = max(self._deepest, deepest_outside)
        return node

    def _fill_mapping(self, entries: dict[str, tuple[Node, Node]], level: int) -> None:
        merged: list[Node] = []
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key = self._node(event, level + 1)
            value = self._node(next(self._events), level + 1)
            if not isinstance(key.value, str):
                self._report(key, "a key must be text; if this is a value with braces in it, quote it")
            elif key.value == "<<" and key.plain:
                merged += value.value if isinstance(value.value, list) else [value]
            elif key.value in entries:
                first = entries[key.value][0]
                self._report(key, f"duplicate key {key.value!r}, first on line {first.line}; rename or remove one")
            else:
                entries[key.value] = (key, value)
        for other in merged:
            if isinstance(other.value, dict):
                entries.update({name: entry for name, entry in other.value.items() if name not in entries})
            else:
                self._report(other, "`<<` can merge only mappings")

    def _alias(self, event: Any, level: int) -> Node:
        place = Node(None, event.start_mark)
        if event.anchor not in self._anchors:
            self._refuse(place, f"*{event.anchor} names no anchor that ends above it; if it is text, quote it")
        node, size, text_bytes, height = self._anchors[event.anchor]
        self._grow(place, size, level + height, text_bytes)
        return node

    def _grow(self, node: Node, size: int, level: int, text_bytes: int = 0) -> None:
        self._count += size
        self._bytes += text_bytes
        if self._bytes > MOST_BYTES:
            self._refuse(node, "more than 16 MB of text after aliases are expanded, which is the limit")
        if self._count > MOST_NODES:
            self._refuse(node, "more than 2 million nodes after aliases are expanded, which is the limit")
        if level > self._deepest:
            self._deepest = level
            if level > _MOST_LEVELS:
                self._refuse(node, _TOO_DEEP)

    def _report(self, node: Node, message: str) -> None:
        self._problems.append(Problem(self._file, node.line, node.column, message))

    def _refuse(self, node: Node, message: str) -> None:
        raise ConfigError([Problem(self._file, node.line, node.column, message)])


def _below(node: Node, key: str | None = None) -> list[Node]:
    """A mapping's values, or only that of one key."""
    entries = node.value.items() if isinstance(node.value, dict) else ()
    return [value for name, (_, value) in entries if key in (None, name)]


def _explain(error: yaml.YAMLError, file: str, data: bytes) -> Problem:
    """The position of the parser's error, and what to do about it."""
    encoding = json.detect_encoding(data)
    if isinstance(error, yaml.reader.ReaderError):
        before = data[: error.position].decode(encoding, "replace").split("\n")
        advice = "remove it" if "control" in error.reason else "save the file as UTF-8"
        return Problem(file, len(before), len(before[-1]) + 1, f"unreadable character ({error.reason}); {advice}")
    assert isinstance(error, yaml.MarkedYAMLError)
    lines = data.decode(encoding, "replace").splitlines()
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark is not None]
    # When the file ends too soon, the place where the unfinished value began is the useful one.
    if "simple key" in str(error.context):  # The parser notices a missing colon only on the next line.
        marks.reverse()
    mark = next((mark for mark in marks if mark.line < len(lines)), marks[0])
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can reach its own limit first.
        return Problem(file, mark.line + 1, mark.column + 1, _TOO_DEEP)
    row = min(mark.line, len(lines) - 1)
    column = mark.column if row == mark.line else len(lines[row])
    line = lines[row][:1000]
    hint = next((hint for pattern, hint in _HINTS if re.search(pattern, line)), None)
    if odd := [number + 1 for number in range(max(0, row - 3), row + 1) if ":\u00a0" in lines[number]]:
        hint = f"line {odd[-1]} has a non-breaking space after its colon; retype it as a plain space"
    hint = hint or "check the indentation, quotes and brackets on this line and the one above"
    began = error.context_mark
    context = f" {error.context} from line {began.line + 1}" if began and began.line != mark.line else ""
    return Problem(file, row + 1, column + 1, f"not valid YAML ({error.problem}{context}); {hint}")
