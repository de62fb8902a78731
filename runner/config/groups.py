"""`for_each`: one job of the file stands for a group of real ones, such as bill.north and bill.south."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..model import NAME_PATTERN, Job
from .params import read_params
from .raw import Path, Raw, Report, Spelled, placed


def items_of(template: Job, raw: Raw, path: Path, report: Report) -> Iterator[Job]:
    """`raw` is the value of `for_each`."""
    for key, items in raw.items():
        seen = set()
        for place, item in placed(items, (*path, key)):
            more = dict(item) if isinstance(item, dict) else {"name": item}
            value = more.pop("name", None)
            if not isinstance(value, str | Spelled):
                report(place, "an item is a name, or a mapping with a `name` and more params")
                continue
            suffix = value.text if isinstance(value, Spelled) else value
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
                yield replace(
                    template,
                    name=name,
                    group=template.name,
                    item_param=key,
                    renamed_from=template.renamed_from and f"{template.renamed_from}.{suffix}",
                    **read_params({key: value, **more}, place, report, template),
                )
