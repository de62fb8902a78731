"""Each job is stored whole, with its own copy of all that it shares. A small file could so fill the memory."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from ..model import Job, Library, canonical

_MOST_BYTES = 32 * 1024 * 1024
TOO_MANY_COPIES = (
    "more than 32 MB once each job or item has its copy of the defaults, tasks, calendars and databases that it uses, "
    "which is the limit; move long text into a file"
)


def has_too_many_copies(library: Library, jobs: Sequence[tuple[Job, int]]) -> bool:
    """Each job comes with the number of its `for_each` items."""
    return any(total > _MOST_BYTES for total in accumulate(_copies(library, jobs)))


def _copies(library: Library, jobs: Sequence[tuple[Job, int]]) -> Iterator[int]:
    task_size = cache(lambda name: _size(library.tasks.get(name)))
    calendar_size = cache(lambda name: _size(library.calendars.get(name)))
    yield _size([library.defaults, library.params]) * len(jobs)
    yield from (calendar_size(job.schedule.calendar.name) for job, _ in jobs if job.schedule.calendar)
    for actions in (library.tasks.values(), *(job.actions for job, _ in jobs)):
        yield from (task_size(action.task) if action.task else len(action.database or "") for action in actions)
    yield from (_size(job) * items for job, items in jobs if items)


def _size(value: object) -> int:
    return len(canonical(value).encode(errors="replace"))
