"""One parsed file: its data, checked against the schema, and the position of everything in it."""

from contextlib import suppress
from typing import Any

from ..errors import Problem
from .nodes import Node
from .raw import Path
from .shape import find_faults
from .values import Schema, to_value


class Document:
    def __init__(self, file: str, root: Node, schema: Schema, problems: list[Problem]) -> None:
        self.file = file
        self._root = root
        data = to_value(root, schema)
        # A value of the wrong type breaks other rules too; its first fault says enough.
        refused: set[Path] = set()
        for fault in sorted(find_faults(data, schema), key=lambda fault: fault.in_key):
            if fault.path not in refused or (fault.in_key and "valid name" in fault.message):
                problems.append(self.problem(fault.path, fault.message, fault.in_key))
            if not fault.in_key:
                refused.add(fault.path)
        for path in refused - {()}:
            with suppress(TypeError):  # Its parent was refused as well.
                _parent(data, path)[path[-1]] = None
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


def _parent(data: Any, path: Path) -> Any:
    for part in path[:-1]:
        data = data[part]
    return data
