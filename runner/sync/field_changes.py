"""What differs between two definitions of a job, field by field, in the file's own terms."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..model import Action, Job, canonical
from ..store.jobs import Change
from ..text import show_duration
from .public_rows import identities, match_actions

_DURATIONS = ("grace", "timeout", "takeover", "retry_delay")
_PRIVATE_URLS = ("notify", "ping")


def field_changes(old: Job, new: Job, by: str | None) -> list[Change]:
    changes = list(_compare("", _job_fields(old), _job_fields(new), by))
    matches = match_actions(identities(old), identities(new))
    for position, action in enumerate(new.actions):
        field = f"action {action.label(position)}"
        if position in matches:
            changes += _compare(
                f"{field}: ", _action_fields(old.actions[matches[position]]), _action_fields(action), by
            )
        else:
            changes.append(Change("changed", field, None, action.command, by))
    for position in sorted(set(range(len(old.actions))) - set(matches.values())):
        action = old.actions[position]
        changes.append(Change("changed", f"action {action.label(position)}", action.command, None, by))
    if (kept := [matches[position] for position in sorted(matches)]) != sorted(kept):
        changes.append(Change("changed", "order of actions", ", ".join(old.labels), ", ".join(new.labels), by))
    return changes


def _job_fields(job: Job) -> dict[str, Any]:
    fields = {name: value for name, value in vars(job).items() if name not in ("schedule", "actions")}
    fields |= vars(job.schedule)
    if calendar := job.schedule.calendar:
        details = json.loads(canonical(calendar))
        fields["calendar"] = details.pop("name", "")
        fields |= {f"calendar.{name}": value for name, value in details.items()}
    return fields


def _action_fields(action: Action) -> dict[str, Any]:
    fields = {name: value for name, value in vars(action).items() if name not in ("kind", "spec", "params_as_typed")}
    return fields | {action.kind: action.spec, "params": {**action.params, **action.params_as_typed}}


def _compare(prefix: str, old: Mapping[str, Any], new: Mapping[str, Any], by: str | None) -> Iterator[Change]:
    for name in {**old, **new}:
        before, after = _show(name, old.get(name)), _show(name, new.get(name))
        if before != after:
            # A URL with no ${NAME} has its secret in it, and these lines end up in pull requests.
            shown = ("***" if text and name in _PRIVATE_URLS and "${" not in text else text for text in (before, after))
            yield Change("changed", prefix + name, next(shown), next(shown), by)


def _show(name: str, value: Any) -> str | None:
    if value is None or value in ((), [], {}):
        return None
    if name in _DURATIONS:
        return show_duration(value, most_units=4)
    if name in ("cron", "notify", "hosts", "calendar.closed", "calendar.open"):
        return "; ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
