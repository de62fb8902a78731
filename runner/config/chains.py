"""Checks what jobs name in `after`, and gives one that has no schedule that of the first job it names."""

import graphlib
from collections.abc import Callable, Mapping
from dataclasses import replace

from ..model import Job
from .checks import Suggester
from .raw import Path

ReportJob = Callable[[str, Path, str], None]  # A job's name, the path within it, and the message.


def link(jobs: Mapping[str, Job], report: ReportJob) -> dict[str, Job]:
    linked = dict(jobs)
    spellings, unknown = {name.lower(): name for name in jobs}, Suggester().unknown
    for job in jobs.values():
        for name in job.after:
            if name.lower() not in spellings:
                report(job.name, ("after",), unknown("job", name, jobs))
        if job.after:
            known = (spellings[name.lower()] for name in job.after if name.lower() in spellings)
            linked[job.name] = replace(job, after=tuple(dict.fromkeys(known)))
    try:
        order = list(graphlib.TopologicalSorter({name: job.after for name, job in linked.items()}).static_order())
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        report(circle[0], ("after",), f"these jobs would wait for each other for ever: {' after '.join(circle)}")
        return linked
    for name in order:
        job = linked[name]
        if job.after and not job.schedule.exists:
            linked[name] = job = replace(job, schedule=linked[job.after[0]].schedule, follows=True)
        for other in job.after:
            if not linked[other].schedule.exists and not linked[other].after:
                report(
                    name, ("after",), f"{other} runs only by hand, so it has no slots to wait for; give it a schedule"
                )
    return linked
