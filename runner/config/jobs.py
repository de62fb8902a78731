"""Builds a job from its own keys and the defaults, whether the file declares it or a row does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from ..model import END_OF_DAY, Action, AwaitedFile, Job, Library, Schedule
from ..schedule.cron_syntax import parse_cron
from ..schedule.feasibility import why_no_slot
from ..schedule.steps import parse_step
from ..text import show_duration
from . import checks
from .actions import ActionBuilder
from .checks import Suggester, checked
from .groups import schedules_by_item
from .periods import misfit
from .raw import Path, Raw, Report, listed, placed
from .shape import job_keys

_SCHEDULE_KINDS = ("cron", "every", "workday", "once")
_SCHEDULE_KEYS = (*_SCHEDULE_KINDS, "at", "start", "end", "timezone", "calendar", "on_closed", "period")
_NOT_FOR_PEOPLE = {"actions", "missed", "cumulative", "wait_for", "lock", "hosts", "timeout"}
_SHORTEST_TAKEOVER = 2


class JobBuilder:
    def __init__(self, library: Library, actions: ActionBuilder, now: datetime, report: Report) -> None:
        self._library = library
        self._actions = actions
        self._now = now
        self._report = report
        self._unknown = Suggester().unknown
        self._inherited = self._read_keys(library.defaults, ("defaults",))

    def schedule_of_item(self, raw: Raw, own: Raw, path: Path) -> Schedule:
        """`raw` is a job with `for_each`, and `own` the `schedule` of one of its items."""
        keys = self._keys({key: value for key, value in raw.items() if key in _SCHEDULE_KEYS}, path[:2])
        keys |= self._read_keys(own, path)
        return self._schedule({key: keys[key] for key in _SCHEDULE_KEYS if key in keys}, own, path)

    def _keys(self, raw: Raw, path: Path) -> dict[str, Any]:
        own = self._read_keys(raw, path)
        has_own_kind = any(kind in raw for kind in _SCHEDULE_KINDS)
        keys = {key: value for key, value in self._inherited.items() if not (has_own_kind and key in _SCHEDULE_KINDS)}
        return keys | own | {"env": self._inherited.get("env", {}) | own.get("env", {})}

    def build(self, name: str, raw: Raw) -> Job:
        path: Path = ("jobs", name)
        keys = self._keys(raw, path)
        keys |= keys.pop("deadline", {})
        if "warn_before" in keys and "deadline" not in keys:
            if "warn_before" in raw and "deadline" not in raw:
                self._report((*path, "warn_before"), "`warn_before` counts back from a `deadline`; give the job one")
            del keys["warn_before"]
        if "done_by" in raw:
            for key in _NOT_FOR_PEOPLE & raw.keys():
                self._report((*path, key), f"a job with `done_by` is done by a person, so `{key}` does not apply")
            if not any(key in keys or key in raw for key in ("after", *_SCHEDULE_KINDS)):
                self._report((*path, "done_by"), "a person signs off slots, so the job needs a schedule or `after`")
            keys = {key: value for key, value in keys.items() if key not in _NOT_FOR_PEOPLE}
        schedule = self._schedule({key: keys.pop(key) for key in _SCHEDULE_KEYS if key in keys}, raw, path)
        keys |= checks.read_params(raw.get("params") or {}, (*path, "params"), self._report, self._library)
        items = placed(raw.get("actions"), (*path, "actions"))
        self._check_action_names(items)
        return Job(name, schedule, tuple(self._actions.build(item, place) for place, item in items), **keys)

    def _read_keys(self, raw: Raw, path: Path) -> dict[str, Any]:
        """Each key that is valid by itself, as the model holds it."""
        kinds = [kind for kind in raw if kind in _SCHEDULE_KINDS]
        if len(kinds) > 1:
            self._report((*path, kinds[1]), f"a job has one kind of schedule, not {' and '.join(kinds)}; remove one")
        read = {key: self._read_key(key, value, (*path, key)) for key, value in raw.items() if value is not None}
        return {key: value for key, value in read.items() if value is not None}

    def _read_key(self, key: str, value: Any, path: Path) -> Any:
        report = self._report
        match key:
            case "cron":
                expressions = [checked(_read_cron, text, place, report) for place, text in placed(value, path)]
                return tuple(filter(None, expressions))
            case "every":
                return checked(_read_every, value, path, report)
            case "once":
                return checked(_read_once, value, path, report)
            case "start" | "end":
                return checked(checks.read_date, value, path, report)
            case "timezone":
                return checked(checks.read_zone, value, path, report)
            case "grace" | "timeout" | "warn_before":
                return checked(checks.read_duration, value, path, report)
            case "deadline":
                return checked(_read_deadline, value, path, report)
            case "wait_for":
                return tuple(self._condition(item, place) for place, item in placed(value, path))
            case "keep":
                return checked(checks.read_keep, value, path, report)
            case "takeover":
                return checked(_read_takeover, value, path, report)
            case "calendar":
                if value not in self._library.calendars:
                    report(path, self._unknown("calendar", value, self._library.calendars))
                return self._library.calendars.get(value)
            case "description":
                return value.strip() or None
            case "lock":
                return value.lower()
            case "shell":
                checks.check_shell(value, path, report)
                return listed(value)
            case "after" | "hosts" | "done_by":
                return listed(value)
            case "notify":
                for place, url in placed(value, path):
                    checks.check_notify_url(url, place, report)
                return tuple(dict.fromkeys(listed(value)))
            case "env" | "cwd" | "interpreter" | "ping":
                checks.check_expanded(value, path, report)
                checks.check_http_url(value if key == "ping" else None, path, report)
                return value
            case "actions" | "params" | "for_each":
                return None  # They are read with the whole job.
        return value if key in job_keys() else None  # The schema has reported an unknown key.

    def _condition(self, raw: Raw, path: Path) -> AwaitedFile | Action:
        if "file" not in raw:
            if "settled" in raw:
                self._report((*path, "settled"), "`settled` applies only to `file`; remove it")
            return self._actions.build({key: value for key, value in raw.items() if key != "settled"}, path)
        for key in raw.keys() - {"file", "settled"}:
            self._report((*path, key), f"`{key}` does not apply to `file`; remove it")
        checks.check_expanded(raw["file"], (*path, "file"), self._report)
        settled = checked(checks.read_delay, raw.get("settled"), (*path, "settled"), self._report)
        return AwaitedFile(raw["file"] or "") if settled is None else AwaitedFile(raw["file"] or "", settled)

    def _schedule(self, keys: dict[str, Any], raw: Raw, path: Path) -> Schedule:
        """Inherited keys that do not fit this kind of schedule are dropped. The job's own are errors."""
        schedule = Schedule(**{"timezone": self._library.timezone, **keys})
        if not schedule.exists:
            if not any(kind in raw or kind in self._library.defaults for kind in _SCHEDULE_KINDS):
                for key in {"at", "start", "end", "on_closed"} & raw.keys():
                    self._report((*path, key), f"`{key}` needs a schedule, such as `every: 1d`")
                if "period" in raw:
                    cause = (
                        "it has the period of the job whose slots it shares" if "after" in raw else "it has no slots"
                    )
                    self._report((*path, "period"), f"{cause}; remove `period`, or give it a schedule of its own")
                for key in {"wait_for", "deadline"} & raw.keys() if "after" not in raw else ():
                    self._report((*path, key), f"`{key}` applies to slots, so it needs a schedule or `after`")
            return Schedule(schedule.timezone)
        if schedule.once:
            for key in {"at", "start", "end", "calendar", "on_closed"} & raw.keys():
                self._report((*path, key), f"`once` is one exact time, so `{key}` does not apply; remove it")
            return Schedule(schedule.timezone, once=schedule.once, period=schedule.period)
        if schedule.at:
            if "at" in raw and not schedule.is_by_date:
                self._report((*path, "at"), "`at` goes only with `workday`, or with `every` in d, w or mo; remove it")
            schedule = replace(schedule, at=_hour_and_minute(schedule.at) if schedule.is_by_date else None)
        items = schedules_by_item(raw).values()
        if "on_closed" in keys and (schedule.workday or not schedule.calendar):
            if "on_closed" in raw and schedule.workday:
                self._report((*path, "on_closed"), "a `workday` never falls on a closed day; remove `on_closed`")
            elif "on_closed" in raw and not any("calendar" in each for each in (raw, self._library.defaults, *items)):
                self._report((*path, "on_closed"), "`on_closed` needs a `calendar`")
            schedule = replace(schedule, on_closed="skip")
        if schedule.start and schedule.end and schedule.end < schedule.start:
            self._report((*path, "end"), f"`end` is before `start` ({schedule.start})")
        elif (schedule.calendar or schedule.workday or schedule.end) and (fault := why_no_slot(schedule, self._now)):
            self._report((*path, next((kind for kind in _SCHEDULE_KINDS if kind in raw), "")), fault)
        elif schedule.period and (found := misfit(schedule)):
            self._report((*path, found[0]), found[1])
        return schedule

    def _check_action_names(self, items: Iterable[tuple[Path, Raw]]) -> None:
        seen = set()
        for place, item in items:
            if (name := item.get("name")) in seen:
                self._report((*place, "name"), f"another action of this job is called {name!r}; rename one")
            elif name:
                seen.add(name)


def doubtful_keys(job: Job, raw: Raw) -> Iterator[tuple[str, str]]:
    """Keys of a valid job that will not do what they seem to, each with its warning."""
    if job.cumulative and job.names_its_slot:
        advice = "its actions name their slot's date, so a later run cannot make up for an earlier one"
        yield "cumulative", f"{job.declared_as} is `cumulative`, but {advice}"
    shared = {"timezone": job.schedule.timezone, "calendar": job.schedule.calendar and job.schedule.calendar.name}
    for key, value in shared.items() if job.follows else ():
        if raw.get(key) not in (None, value):
            leader = listed(raw["after"])[0]
            advice = "remove it, or give the job a schedule of its own"
            yield key, f"`{key}` has no effect, since {job.declared_as} shares the slots of {leader}; {advice}"


def _read_cron(text: str) -> str:
    parse_cron(text)
    return " ".join(text.split())


def _read_every(text: str) -> str:
    parse_step(text)
    return text.replace(" ", "")


def _read_once(text: str) -> str:
    day, time_of_day = re.split("[ Tt]+", text)
    return f"{checks.read_date(day)} {_hour_and_minute(time_of_day)}"


def _hour_and_minute(time_of_day: str) -> str:
    hour, minute, *_ = time_of_day.split(":")
    return f"{hour:0>2}:{minute}"


def _read_deadline(value: str | Raw) -> dict[str, object]:
    """As the fields of a job."""
    if isinstance(value, str):
        return {"deadline": _hour_and_minute(value) if ":" in value else show_duration(checks.read_duration(value), 4)}
    if ("day" in value) == ("workday" in value):
        raise ValueError('give either `day` or `workday`, as in {day: 10, at: "17:00"}')
    at = _hour_and_minute(value["at"]) if value.get("at") else END_OF_DAY
    return {"deadline": at, "deadline_day": value.get("day"), "deadline_workday": value.get("workday")}


def _read_takeover(text: str) -> int:
    if (seconds := checks.read_duration(text)) < _SHORTEST_TAKEOVER:
        raise ValueError(f"it must be at least {_SHORTEST_TAKEOVER}s, for the runner to renew its lease in time")
    return seconds
