"""Builds the job that rows inserted with SQL describe.

Rows supply a schedule, task names and declared params. Nothing else of them reaches a process.
"""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from ..model import Job, Library
from ..text import one_line
from .actions import ActionBuilder
from .jobs import JobBuilder
from .raw import Path, texts

Row = Mapping[str, Any]

CRON_SEPARATOR = "; "
_COLUMNS = {"cron_expression": "cron", "every": "every", "timezone": "timezone", "description": "description"}
_LONGEST_PARAMS = 100_000
_MOST_LEVELS = 64


class RowReader:
    def __init__(self, library: Library, now: datetime) -> None:
        self._faults: list[str] = []
        actions = ActionBuilder(library.tasks, {}, self._report, params_are_data=True)
        self._builder = JobBuilder(library, actions, now, self._report)

    def read(self, name: str, row: Row, actions: Sequence[Row]) -> Job:
        """Raises ValueError with the causes, for `disabled_reason`."""
        self._faults.clear()
        if not re.fullmatch(r"(?![0-9]+$)[A-Za-z0-9_.-]{1,64}", name):
            self._faults.append("its name needs 1 to 64 letters, digits, _, - or ., and not only digits")
        if row["source"] != "db":
            self._faults.append("`source` must be 'db' for a job that the file does not declare")
        switches = [("is_active", row["is_active"]), *(("is_disabled", each["is_disabled"]) for each in actions)]
        self._faults += [
            f"`{column}` must be 0 or 1, not {value!r}" for column, value in switches if value not in (0, 1)
        ]
        raw: dict[str, Any] = {key: text for column, key in _COLUMNS.items() if (text := self._text(row, column))}
        if "cron" in raw:
            raw["cron"] = raw["cron"].split(CRON_SEPARATOR.strip())
        if len({action["order"] for action in actions}) < len(actions):
            self._faults.append('two of its actions have the same "order"')
        raw["actions"] = [self._action(action) for action in actions]
        job = self._builder.build(name, raw)
        if self._faults:
            raise ValueError(one_line("; ".join(self._faults)))
        return job

    def _action(self, row: Row) -> dict[str, Any]:
        if row["action_type"] != "task":
            self._faults.append(f"a job inserted with SQL can only call tasks, not {row['action_type']!r}")
            return {}
        if not isinstance(row["order"], int):
            self._faults.append(f'"order" must be a whole number, not {row["order"]!r}')
        return {
            "task": self._text(row, "command"),
            "name": self._text(row, "name") or None,
            "params": self._params(row),
        }

    def _params(self, row: Row) -> dict[str, Any] | None:
        text = self._text(row, "params")
        try:
            if len(text) > _LONGEST_PARAMS:
                raise ValueError(f"longer than {_LONGEST_PARAMS:,} characters")
            params = json.loads(text or "null")
            if _is_too_deep(params):
                raise ValueError(f"nested more than {_MOST_LEVELS} levels deep")
            # This refuses NaN and half a surrogate pair, which could not be stored.
            json.dumps(params, allow_nan=False, ensure_ascii=False).encode()
            if params is not None and not isinstance(params, dict):
                raise ValueError('write an object such as {"days": 14}')
            if any("\0" in value for _, value in texts(params, ())):
                raise ValueError("it has a NUL character")
        except (ValueError, RecursionError) as error:
            self._faults.append(f"`params` is not a usable JSON object: {error}")
            return None
        return params

    def _text(self, row: Row, column: str) -> str:
        value = row[column]
        if value is not None and (not isinstance(value, str) or "\0" in value):
            self._faults.append(f"`{column}` must be text")
            return ""
        return (value or "").strip()

    def _report(self, path: Path, message: str) -> None:
        self._faults.append(message)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MOST_LEVELS + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for items in inner for item in items]
    return bool(level)
