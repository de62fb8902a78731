"""Checks what jobs name in `after`, and gives one that has no schedule that of the first job it names."""

import graphlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from ..model import Job
from .checks import Suggester
from .raw import Path

ReportJob = Callable[[str, Path, str], None]  # A job's name in the file, the path within it, and the message.
Key = TypeVar("Key")
_MOST_LINKS = 200_000


def link(jobs: Mapping[str, Job], groups: Mapping[str, Job], report: ReportJob) -> dict[str, Job]:
    """`groups` are the jobs with `for_each`, as declared."""
    linked, names, links = dict(jobs), _Names(jobs, report), 0
    for job in jobs.values():
        if meant := [names.meant_by(job, name) for name in job.after]:
            after = tuple(dict.fromkeys(name for each in meant for name in each))
            linked[job.name] = replace(job, after=after, leader_count=1 if job.schedule.exists else len(meant[0]) or 1)
            if (links := links + len(after)) > _MOST_LINKS:
                report(job.declared_as, ("after",), f"the jobs wait for more than {_MOST_LINKS:,} others in all")
                return dict(jobs)
    try:
        order = _in_order(linked)
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        message = f"these jobs would wait for each other for ever: {' after '.join(circle)}"
        report(jobs[circle[0]].declared_as, ("after",), message)
        return linked
    for name in order:
        job = linked[name]
        if job.after and not job.schedule.exists:
            leader = linked[job.after[0]]
            # Items may have schedules of their own. A follower of them all shows its times as their group does.
            while job.leader_count > 1 and leader.follows:
                leader = linked[leader.after[0]]
            leader = groups.get(leader.declared_as, leader) if job.leader_count > 1 else leader
            linked[name] = job = replace(job, schedule=leader.schedule, follows=True)
        for other in (linked[other] for other in job.after):
            if not other.schedule.exists and not other.after:
                message = f"{other.declared_as} runs only by hand, so it has no slots to wait for; give it a schedule"
                report(job.declared_as, ("after",), message)
    if any(job.done_by for job in jobs.values()):
        _check_sign_offs(linked, report)
    return linked


def _in_order(jobs: Mapping[str, Job]) -> list[str]:
    """The jobs that are in a chain, each after those that it names."""
    chained = {name: job.after for name, job in jobs.items() if job.after}
    return list(graphlib.TopologicalSorter(chained).static_order())


def roots_of(jobs: Mapping[str, Job], known_by: Callable[[Job], Key]) -> dict[str, dict[Key, str]]:
    """For each job of a chain, the jobs that make its slots, with their names in the file."""
    roots: dict[str, dict[Key, str]] = {}
    for job in (jobs[name] for name in _in_order(jobs)):
        shared = {key: root for leader in job.leaders for key, root in roots[leader].items()}
        roots[job.name] = shared or {known_by(job): job.declared_as}
    return roots


def _check_sign_offs(jobs: Mapping[str, Job], report: ReportJob) -> None:
    """A job with a slot that its sign-off lacks would run that one unsigned."""
    roots = roots_of(jobs, lambda job: job.name)
    for job in (jobs[name] for name in roots):
        signed: dict[str, set[str]] = defaultdict(set)
        for other in (jobs[name] for name in job.after if jobs[name].done_by):
            signed[other.declared_as].update(roots[other.name])
        for name, theirs in signed.items():
            if not theirs.issuperset(roots[job.name]):
                cause = f"{job.declared_as} must share the slots of the sign-off {name}"
                advice = f"give it no schedule of its own, and name {name} first in `after`"
                report(job.declared_as, ("after",), f"{cause}; {advice}")


def guarded_tasks(jobs: Mapping[str, Job]) -> list[str]:
    """Those of the jobs that a sign-off names, and of those that follow one."""
    behind = {name for name, job in jobs.items() if job.done_by}
    named = {other for name in behind for other in jobs[name].after}
    for name in _in_order(jobs) if behind else ():
        if jobs[name].follows and not behind.isdisjoint(jobs[name].after):
            behind.add(name)
    return sorted({action.task for name in behind | named for action in jobs[name].actions if action.task})


class _Names:
    def __init__(self, jobs: Mapping[str, Job], report: ReportJob) -> None:
        self._jobs = {name.lower(): job for name, job in jobs.items()}
        self._groups: dict[str, list[Job]] = defaultdict(list)
        for job in jobs.values():
            if job.group:
                self._groups[job.group.lower()].append(job)
        self._known = {job.declared_as for job in jobs.values()}
        self._report = report
        self._unknown = Suggester().unknown

    def meant_by(self, job: Job, name: str) -> list[str]:
        """A group is all its items. Between two with the same `for_each` key, it is the job's own item."""
        if single := self._jobs.get(name.lower()):
            return [single.name]
        if not (items := self._groups.get(name.lower())):
            self._report(job.declared_as, ("after",), self._unknown("job", name, self._known))
            return []
        if job.item_param != items[0].item_param:
            return [each.name for each in items]
        if own := self._jobs.get(f"{name}.{job.item}".lower()):
            return [own.name]
        message = f"{job.name} would wait for {name}.{job.item}, but {name} has no such item; give both the same list"
        self._report(job.declared_as, ("after",), message)
        return []
