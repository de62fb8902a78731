"""Builds actions and tasks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..model import ACTION_KINDS, Action
from ..spreadsheet import DELIMITERS, report_fault
from . import checks
from .checks import ParamFields, Suggester, checked
from .raw import Path, Raw, Report, listed, placed
from .shape import action_keys

_REPORT_KEYS = ("to", "exact", "delimiter", "decimal", "if_empty")
_APPLIES_TO = {
    **dict.fromkeys(("ok_exit_codes", "skip_exit_codes", "cwd"), ("run", "python")),
    **dict.fromkeys(("database", "transaction", "expect", *_REPORT_KEYS), ("sql",)),
    "shell": ("run",),
    "interpreter": ("python",),
}
_BROKEN = Action("", None)  # Stands for an action whose fault has been reported.


class ActionBuilder:
    def __init__(
        self,
        tasks: Mapping[str, Action],
        databases: Mapping[str, str | None],
        report: Report,
        params_are_data: bool = False,
    ) -> None:
        self._params_are_data = params_are_data
        self.tasks = dict(tasks)
        self._with_delimiter: set[str] = set()  # Tasks that name theirs, which a caller's `decimal` leaves alone.
        self._databases = databases
        self._report = report
        self._unknown = Suggester().unknown

    def add_tasks(self, raw_tasks: Raw) -> None:
        self.tasks.update(dict.fromkeys(raw_tasks, _BROKEN))
        built: set[str] = set()
        for name in raw_tasks:
            # A task that calls another is built after it.
            chain: dict[str, None] = {}
            called: Any = name
            while called in raw_tasks and called not in built and called not in chain:
                chain[called] = None
                called = (raw_tasks[called] or {}).get("task")
            if called in chain:
                self._report(("tasks", called, "task"), f"task {called!r} ends up calling itself")
            for link in reversed(chain):
                self.tasks[link] = self.build(raw_tasks[link] or {}, ("tasks", link))
                if self._names_delimiter(raw_tasks[link] or {}):
                    self._with_delimiter.add(link)
            built.update(chain)

    def build(self, raw: Raw, path: Path) -> Action:
        base = self._task(raw["task"], (*path, "task")) if raw.get("task") is not None else None
        kind = base.kind if base else next((kind for kind in ACTION_KINDS if raw.get(kind) is not None), "")
        options = self._options(raw, path, kind, base)
        if not kind:
            return _BROKEN
        if "decimal" in options and not self._names_delimiter(raw):
            options["delimiter"] = DELIMITERS[options["decimal"]]
        if base:
            defaulted = tuple(sorted(base.params.keys() - (raw.get("params") or {}).keys()))
            action = replace(base, task=raw["task"], defaulted_params=defaulted, **options)
        else:
            action = Action(kind, self._spec(kind, raw, path, options), **options)
        if action.shell and not isinstance(action.spec, str) and "shell" in raw:
            self._report((*path, "shell"), "a `run` list is started without a shell; remove `shell`, or write text")
        if both := set(action.ok_exit_codes) & set(action.skip_exit_codes):
            self._report(path, f"exit code {min(both)} is in both `ok_exit_codes` and `skip_exit_codes`")
        if kind == "sql" and (key := next((key for key in _REPORT_KEYS if raw.get(key)), None)):
            self._check_report(action, (*path, key))
        if action.if_empty == "skip" and action.expect == "rows":
            self._report(path, "with no rows, `if_empty: skip` would skip and `expect: rows` would fail; remove one")
        return action

    def _names_delimiter(self, raw: Raw) -> bool:
        return raw.get("delimiter") is not None or raw.get("task") in self._with_delimiter

    def _check_report(self, action: Action, path: Path) -> None:
        if not action.to:
            self._report(path, f"`{path[-1]}` needs `to`, the path of the report")
        elif not action.to.endswith("}") and (fault := report_fault(action.to, action.has_csv_options)):
            self._report(path, fault)  # An ending that comes from a ${NAME} is checked when the action runs.

    def _task(self, name: str, path: Path) -> Action:
        if name not in self.tasks:
            self._report(path, self._unknown("task", name, self.tasks))
        return self.tasks.get(name, _BROKEN)

    def _options(self, raw: Raw, path: Path, kind: str, base: Action | None) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for key, value in raw.items():
            place = (*path, key)
            if value is None:
                continue
            if kind and key in _APPLIES_TO and kind not in _APPLIES_TO[key]:
                self._report(place, f"`{key}` applies only to {' and '.join(_APPLIES_TO[key])} actions; remove it")
            elif key in ("timeout", "retry_delay"):
                options[key] = checked(
                    checks.read_duration if key == "timeout" else checks.read_delay, value, place, self._report
                )
            elif key in ("ok_exit_codes", "skip_exit_codes", "shell"):
                options[key] = listed(value)
                if key == "shell":
                    checks.check_shell(value, place, self._report)
            elif key in ("env", "cwd", "interpreter", "to"):
                checks.check_expanded(value, place, self._report)
                options[key] = {**base.env, **value} if base and key == "env" else value
            elif key == "delimiter":
                options[key] = checked(checks.read_delimiter, value, place, self._report) or ","
            elif key == "database":
                options[key] = self._database(value, place)
            elif key == "params":
                options |= self._params(value, place, base)
            elif key not in (*ACTION_KINDS, "task") and key in action_keys():  # Any other has been reported.
                options[key] = value
        return options

    def _params(self, raw: Raw, path: Path, task: Action | None) -> ParamFields:
        for name in raw:
            if task and task is not _BROKEN and name not in task.params:
                self._report((*path, name), f"the task has an {self._unknown('param', name, task.params)}")
        return checks.read_params(raw, path, self._report, task, self._params_are_data)

    def _spec(self, kind: str, raw: Raw, path: Path, options: dict[str, Any]) -> Any:
        spec, place = raw[kind], (*path, kind)
        if kind == "run":
            checks.check_no_password(spec, place, self._report, reference="$")
            if isinstance(spec, list) and not _starts_a_shell(spec):
                checks.check_references(spec, place, self._report)
            if isinstance(spec, str) and not spec.strip():
                self._report(place, "`run` is empty; fill it in or remove the action")
        elif kind == "python":
            self._check_function(spec, place)
        elif kind == "sql" and "database" not in raw:
            self._report(place, f"`sql` needs `database`, one of: {', '.join(self._databases) or '(none declared)'}")
        elif kind == "http":
            checks.check_expanded(spec, place, self._report)
            spec = {"url": spec} if isinstance(spec, str) else spec
            checks.check_http_url(spec.get("url"), (*place, "url"), self._report)
            if "json" in spec and "body" in spec:
                self._report((*place, "body"), "a request has `json` or `body`, not both")
        elif kind == "backup" and spec.get("database") is not None:
            checks.check_expanded(spec, place, self._report)
            options["database"] = self._database(spec["database"], (*place, "database"))
        elif kind == "send":
            return self._message(spec, place)
        return spec

    def _message(self, raw: Raw, path: Path) -> dict[str, str | list[str]]:
        for place, url in placed(raw.get("to"), (*path, "to")):
            checks.check_notify_url(url, place, self._report)
        content = {key: raw[key] for key in ("title", "body", "attach") if key in raw}
        checks.check_expanded(content, path, self._report)
        if all(value == "" for value in content.values()):
            self._report(path, "`send` needs `title`, `body` or `attach`")
        return {"to": []} | content | {key: list(listed(raw[key])) for key in ("to", "attach") if key in raw}

    def _check_function(self, spec: str, path: Path) -> None:
        module, _, function = spec.partition(":")
        if module.endswith(".py"):
            self._report(path, f"name the module, not its file: {module.removesuffix('.py')}:{function}")
        elif not all(module.split(".")) or not all(part.isidentifier() for part in function.split(".")):
            self._report(path, "write module:function, such as crm.tickets:close_solved")

    def _database(self, name: str, path: Path) -> str | None:
        if name not in self._databases:
            self._report(path, self._unknown("database", name, self._databases))
        return self._databases.get(name)


def _starts_a_shell(words: Sequence[str | None]) -> bool:
    """After -c, ${A:-b} is for that shell."""
    return any(re.fullmatch(r"-\w*c", word or "") for word in words)
