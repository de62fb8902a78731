"""One parsed file: its data, typed and checked by the schema, and the position of everything in it."""

import re
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

from ..errors import Problem
from ..text import plain_number
from .nodes import Node
from .raw import Path, Schema, Spelled
from .shape import find_faults

_NULLS = ("", "~", "null", "Null", "NULL")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ANYTHING: Schema = {}


class Document:
    def __init__(self, file: str, root: Node, schema: Schema, problems: list[Problem]) -> None:
        self.file = file
        self._root = root
        data = _to_value(root, schema)
        # A value of the wrong type breaks other rules too; its first fault says enough.
        refused: set[Path] = set()
        for fault in sorted(find_faults(data, schema), key=lambda fault: fault.in_key):
            if fault.path not in refused or (fault.in_key and "valid name" in fault.message):
                problems.append(self.problem(fault.path, fault.message, fault.in_key))
            if not fault.in_key:
                refused.add(fault.path)
        for path in refused - {()}:
            with suppress(TypeError):  # Its parent was refused as well.
                reduce(getitem, path[:-1], data)[path[-1]] = None
        self.data: dict[str, Any] = {} if () in refused else data

    def problem(self, path: Path, message: str, in_key: bool = False) -> Problem:
        node = self.locate(path, in_key)
        return Problem(self.file, node.line, node.column, message)

    def locate(self, path: Path, in_key: bool = False) -> Node:
        """The node at the path, or the nearest one above it. A mapping or list is shown by its key."""
        key = node = self._root
        for part in path:
            if isinstance(node.value, dict) and part in node.value:
                key, node = node.value[part]
            elif isinstance(node.value, list) and isinstance(part, int):
                key = node = node.value[part]
            else:
                return key
        return key if in_key or not node.value or not isinstance(node.value, str) else node


def _to_value(node: Node, schema: Schema) -> Any:
    """Gives each scalar the type that the schema expects in its place, so that values mean what was typed."""
    value = node.value
    if isinstance(value, str):
        return _scalar(node, schema["type"]) if "type" in schema and "pattern" not in schema else _other(node, schema)
    if isinstance(value, list):
        return [_to_value(item, schema.get("items", _ANYTHING)) for item in value]
    known = schema.get("properties", _ANYTHING)
    rest = schema.get("additionalProperties") or _ANYTHING
    mapping = {}
    for name, (_, child) in value.items():
        if name.startswith("x-") and "patternProperties" in schema:
            continue
        if name == "params" and name in known and isinstance(child.value, dict):
            mapping[name] = {param: _param(each) for param, (_, each) in child.value.items()}
        elif name == "for_each" and name in known and isinstance(child.value, dict):
            mapping[name] = {key: _items(each) for key, (_, each) in child.value.items()}
        elif not (name in known and _is_emptied(name, child, schema)):
            mapping[name] = _to_value(child, known.get(name, rest))
    return mapping


def _is_emptied(name: str, node: Node, parent: Schema) -> bool:
    """An optional section whose entries are all commented out. A main file's bare `jobs:` may be a cut-off file."""
    schema = parent["properties"][name]
    is_section = schema.get("type") in ("object", "array") and "required" not in schema
    is_needed = name in ("actions", "for_each") or (name == "jobs" and "include" in parent["properties"])
    return is_section and not is_needed and node.plain and node.value in _NULLS


def _scalar(node: Node, types: str | list[str]) -> Any:
    text: str = node.value
    if "string" in types:
        return text
    if "integer" in types and re.fullmatch(r"[-+]?[0-9]{1,18}", text.strip()):
        return int(text)
    if "boolean" in types and text.lower() in _SWITCHES:
        return _SWITCHES[text.lower()]
    return None if node.plain and text in _NULLS else text


def _other(node: Node, schema: Schema) -> Any:
    """A scalar with a fixed form, or one in free-form data, where only an unmistakable spelling is not text."""
    text: str = node.value
    if "pattern" in schema:
        return text.strip()
    if not node.plain:
        return text
    if text in _NULLS:
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return text if (number := plain_number(text)) is None else number


def _items(node: Node) -> Any:
    """Those of `for_each`, each a param or a mapping of params."""
    if not isinstance(node.value, list):
        return _to_value(node, _ANYTHING)
    return [
        {name: _param(each) for name, (_, each) in item.value.items()} if isinstance(item.value, dict) else _param(item)
        for item in node.value
    ]


def _param(node: Node) -> Any:
    value = _to_value(node, _ANYTHING)
    return value if isinstance(value, str | list | dict) else Spelled(value, node.value)
