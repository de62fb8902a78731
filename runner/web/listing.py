"""Which jobs a page lists: filtered, with what matters first, folded by `for_each` and cut into pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from flask import request

from .. import statuses
from ..report.board import Standing
from ..report.job_status import JobStatus

PROBLEMS = "problems"


@dataclass(frozen=True)
class Line:
    """One job, or those of one `for_each`."""

    members: Sequence[Standing]
    group: str | None = None

    @property
    def job(self) -> JobStatus:
        return self.members[0].job

    @property
    def jobs(self) -> list[JobStatus]:
        return [each.job for each in self.members]

    @property
    def labels(self) -> Counter[str]:
        return Counter(label for each in self.members for label in each.labels)


@dataclass(frozen=True)
class Listing:
    lines: Sequence[Line]
    matching: int
    number: int
    last: int
    states: dict[str, int]  # What the filter offers, each with the number of jobs that it would list.


def choose(every_job: Sequence[Standing], size: int, folds: bool = True) -> Listing:
    text, state = request.args.get("q", "").strip().lower(), request.args.get("state", "")
    group = request.args.get("group")
    named = [
        each
        for each in every_job
        if text in f"{each.job.name}\n{each.job.description or ''}".lower() and group in (None, _group_of(each))
    ]
    matching = sorted((each for each in named if not state or state in _states_of(each)), key=lambda each: each.rank)
    lines = _folded(matching) if folds and group is None else [Line([each]) for each in matching]
    last = max(1, -(-len(lines) // size))
    number = min(max(request.args.get("page", 1, type=int), 1), last)
    counts = Counter(each for standing in named for each in _states_of(standing))
    states = {each: counts[each] for each in (PROBLEMS, *sorted({*counts, state} - {"", PROBLEMS}))}
    return Listing(lines[(number - 1) * size : number * size], len(matching), number, last, states)


def _states_of(standing: Standing) -> list[str]:
    return [*standing.labels, *([PROBLEMS] if standing.findings else [])]


def _group_of(standing: Standing) -> str | None:
    job = standing.job
    return job.definition.group if job.definition and job.status != statuses.REMOVED else None


def _folded(jobs: Sequence[Standing]) -> list[Line]:
    """A group takes the place of its first job."""
    together = defaultdict(list)
    for each in jobs:
        group = _group_of(each)
        together[group, None if group else each.job.key].append(each)
    return [Line(members, group if len(members) > 1 else None) for (group, _), members in together.items()]
