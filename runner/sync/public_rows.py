"""How a job from the file looks in `job_schedule` and `job_schedule_action`."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from ..config.inserted_jobs import CRON_SEPARATOR
from ..model import Action, Job
from ..store.jobs import StoredJob
from ..store.public import ActionRow, Cell, Declared

# What an action is recognised by across edits: the name that its author gave it, and its command.
Identity = tuple[Cell, Cell]


def declared_columns(job: Job) -> Declared:
    cron = CRON_SEPARATOR.join(job.schedule.cron) or None
    return Declared(job.name, job.description, cron, job.schedule.every, job.schedule.timezone, source="yaml")


def action_row(key: str, action: Action, order: int, is_disabled: Cell) -> ActionRow:
    params = json.dumps(action.params, ensure_ascii=False, sort_keys=True) if action.params else None
    kind = "task" if action.task else action.kind
    return ActionRow(key, order, action.label(order), kind, action.command, params, is_disabled)


def hand_edits(stored: StoredJob, job: Job, action_keys: Sequence[str]) -> Iterator[tuple[str, Cell, Cell]]:
    """Where the rows differ from the job that they were written for: (what, the edited value, the declared one)."""
    if stored.row is None:
        yield "the job", "(deleted)", job.name
        return
    yield from _differences("", stored.row.declared, declared_columns(job))
    rows = {row.key: row for row in stored.actions}
    for order, (key, action) in enumerate(zip(action_keys, job.actions, strict=True)):
        what = f"action {action.label(order)}"
        if row := rows.pop(key, None):
            yield from _differences(f"{what}: ", row, action_row(key, action, order, row.is_disabled))
        else:
            yield what, "(deleted)", action.command
    for row in rows.values():
        yield "an added action", row.command, None


def _differences(
    prefix: str, found: Declared | ActionRow, declared: Declared | ActionRow
) -> list[tuple[str, Cell, Cell]]:
    columns = zip(found._fields, found, declared, strict=True)
    return [(prefix + name, edited, value) for name, edited, value in columns if edited != value]


def identities(job: Job) -> list[Identity]:
    return [(action.name, action.command) for action in job.actions]


def match_actions(old: Sequence[Identity], new: Sequence[Identity]) -> dict[int, int]:
    """For each new position, the old position of the same action: by name, then by command, then in order."""
    matches: dict[int, int] = {}
    traits: tuple[Callable[[Identity], Hashable], ...] = (
        lambda each: each[0] and each,
        lambda each: each[0],
        lambda each: each[1],
    )
    for trait in traits:
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for position in sorted(set(range(len(old))) - set(matches.values())):
            free[trait(old[position])].append(position)
        for position, identity in enumerate(new):
            if position not in matches and trait(identity) and free[trait(identity)]:
                matches[position] = free[trait(identity)].popleft()
    left_old = sorted(set(range(len(old))) - set(matches.values()))
    left_new = [position for position in range(len(new)) if position not in matches]
    for was, now in zip(left_old, left_new, strict=False):
        if not (old[was][0] and new[now][0]):  # Two different names with different commands are different actions.
            matches[now] = was
    return matches
