"""`for_each`: one job of the file stands for a group of real ones, such as bill.north and bill.south."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ..model import NAME_PATTERN, Job, Schedule
from .checks import read_params
from .raw import Path, Raw, Report, Spelled, listed, placed


def items_of(
    template: Job, raw: Raw, path: Path, report: Report, warn: Report, schedule_of: Callable[[Raw, Path], Schedule]
) -> Iterator[Job]:
    """`raw` is the value of `for_each`."""
    if (template.renamed_from or "").lower().startswith(f"{template.name.lower()}."):
        report((*path[:-1], "renamed_from"), "to rename one item, write it as {name: NEW, renamed_from: OLD}")
    for key, items in raw.items():
        seen = set()
        for place, item in placed(items, (*path, key)):
            more = dict(item) if isinstance(item, dict) else {"name": item}
            value, former = more.pop("name", None), _text(more.pop("renamed_from", None))
            if (own := more.pop("schedule", None)) and not template.schedule.exists and not template.after:
                report((*place, "schedule"), f"{template.name} has no schedule of its own, so its items can have none")
            for param in sorted(more.keys() & {"timezone", "calendar"}):
                advice = f"to change when the item runs, write `schedule: {{{param}: …}}`"
                warn((*place, param), f"`{param}` is only a param here; {advice}")
            if (suffix := _text(value)) is None:
                report(place, "an item is a name, or a mapping with a `name` and more params")
                continue
            name = f"{template.name}.{suffix}"
            if not suffix or not re.fullmatch(NAME_PATTERN, name):
                advice = "a job's name has 1 to 64 letters, digits, _, - or .; put other text in a param beside `name`"
                report(place, f"this item would make the job {name[:80]!r}, but {advice}")
            elif name.lower() in seen:
                report(place, f"{suffix!r} is in the list already; names must differ in more than case")
            elif key in more:
                report((*place, key), f"the item's `name` is its `{key}`; remove this")
            else:
                seen.add(name.lower())
                has_own = own and template.schedule.exists
                yield replace(
                    template,
                    name=name,
                    schedule=schedule_of(own, (*place, "schedule")) if has_own else template.schedule,
                    group=template.name,
                    item_param=key,
                    renamed_from=_former_name(template, suffix, former),
                    item_renamed_from=former,
                    **read_params({key: value, **more}, place, report, template),
                )


def written_items(job: Raw) -> list[Any]:
    """Those of a job's `for_each`, if it has one."""
    return [item for items in (job.get("for_each") or {}).values() for item in listed(items)]


def schedules_by_item(job: Raw) -> dict[str, Raw]:
    mappings = (item for item in written_items(job) if isinstance(item, dict))
    return {str(_text(item.get("name"))).lower(): item["schedule"] for item in mappings if item.get("schedule")}


def _text(value: object) -> str | None:
    return value.text if isinstance(value, Spelled) else value if isinstance(value, str) else None


def _former_name(template: Job, item: str, former_item: str | None) -> str | None:
    if not (template.renamed_from or former_item):
        return None
    prefix = f"{template.renamed_from or template.name}."
    return prefix + (former_item or item).removeprefix(prefix)
