"""What differs between two definitions of a job, field by field, in the file's own terms."""

import dataclasses
import json
from collections.abc import Iterator, Mapping

from ..model import Action, Job, Schedule, canonical, only_names
from ..settings import FOREVER
from ..store.changes import Change
from ..text import show_duration
from .public_rows import identities, match_actions

_DURATIONS = ("grace", "timeout", "takeover", "retry_delay", "keep", "warn_before")
_LISTS = ("cron", "notify", "hosts", "after", "wait_for", "calendar.closed", "calendar.open")
_ABOUT_NAMES = ("renamed_from", "item_renamed_from")
_ABOUT_PARAMS = ("params_as_typed", "expanded_params", "defaulted_params")
_PRIVATE_URLS = ("notify", "ping", "send.to")


def field_changes(old: Job, new: Job, by: str | None) -> list[Change]:
    changes = list(_compare("", _job_fields(old), _job_fields(new), by))
    matches = match_actions(identities(old), identities(new))
    for position, action in enumerate(new.actions):
        field = f"action {action.label(position)}"
        if position in matches:
            before = old.actions[matches[position]]
            changes += _compare(f"{field}: ", _action_fields(before), _action_fields(action), by)
        else:
            changes.append(Change("changed", field, None, action.command, by))
    for position in sorted(set(range(len(old.actions))) - set(matches.values())):
        action = old.actions[position]
        changes.append(Change("changed", f"action {action.label(position)}", action.command, None, by))
    if (kept := [matches[position] for position in sorted(matches)]) != sorted(kept):
        changes.append(Change("changed", "order of actions", ", ".join(old.labels), ", ".join(new.labels), by))
    return changes


def _declared(value: Job | Schedule | Action) -> dict[str, object]:
    """Not `vars`, which also has what a property has cached."""
    return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}


def _job_fields(job: Job) -> dict[str, object]:
    fields = {
        name: value
        for name, value in _declared(job).items()
        if name not in ("schedule", "actions", "follows", "leader_count", "group", *_ABOUT_PARAMS, *_ABOUT_NAMES)
    }
    fields["for_each"], fields["params"] = fields.pop("item_param"), {**job.params, **job.params_as_typed}
    fields["wait_for"] = [
        each.command if isinstance(each, Action) else f"{each.file}, settled {show_duration(each.settled)}"
        for each in job.wait_for
    ]
    fields |= _declared(job.schedule)
    if calendar := job.schedule.calendar:
        details = json.loads(canonical(calendar))
        fields["calendar"] = details.pop("name", "")
        fields |= {f"calendar.{name}": value for name, value in details.items()}
    return fields


def _action_fields(action: Action) -> dict[str, object]:
    fields = {name: value for name, value in _declared(action).items() if name not in ("kind", "spec", *_ABOUT_PARAMS)}
    if action.kind == "send":
        fields |= {f"send.{name}": value for name, value in action.spec.items()}
    else:
        fields[action.kind] = action.spec
    return fields | {"params": {**action.params, **action.params_as_typed}}


def _compare(prefix: str, old: Mapping[str, object], new: Mapping[str, object], by: str | None) -> Iterator[Change]:
    for name in {**old, **new}:
        before, after = _show(name, old.get(name)), _show(name, new.get(name))
        if before != after:
            if name in _PRIVATE_URLS:
                before, after = _without_urls(old.get(name)), _without_urls(new.get(name))
            yield Change("changed", prefix + name, before, after, by)


def _without_urls(urls: object) -> str | None:
    """Any literal part of such a URL may be its secret, and these lines end up in pull requests."""
    listed = urls if isinstance(urls, list | tuple) else [urls] if urls else []
    return "; ".join(only_names(str(url)) for url in listed) or None


def _show(name: str, value: object) -> str | None:
    if value is None or value in ((), [], {}):
        return None
    if name == "keep" and value == FOREVER:
        return "forever"
    if name in _DURATIONS and isinstance(value, int):
        return show_duration(value, most_units=4)
    if name in _LISTS and isinstance(value, list | tuple):
        return "; ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
