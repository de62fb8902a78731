"""Turns a crontab into a jobs file that means the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .crontab_names import name_jobs
from .crontab_reader import Note, read_crontab
from .crontab_yaml import ImportedJob, render_jobs


@dataclass(frozen=True)
class Imported:
    yaml: str
    notes: list[Note]  # About single lines.
    advice: list[str]  # About what a crontab cannot say, and so was chosen.


def convert(text: str, zone_name: str, system_user: str | None) -> Imported:
    """`system_user` is whose lines to take, where lines have a user column."""
    jobs, notes = read_crontab(text, system_user)
    names = name_jobs([(job.times, f"{job.guard} && {job.command}" if job.guard else job.command) for job in jobs])
    named = dict(zip(names, jobs, strict=True))
    advice = list(_advice(named))
    remarks = ["Imported from a crontab.", *(f"crontab {note}" for note in notes), *advice]
    return Imported("".join(f"# {remark}\n" for remark in remarks) + render_jobs(named, zone_name), notes, advice)


def _advice(jobs: Mapping[str, ImportedJob]) -> Iterator[str]:
    if cumulative := [name for name, job in jobs.items() if job.cumulative]:
        yield (
            f"`cumulative: true` was given to what polls all day and names no date: {', '.join(cumulative)}. "
            "A success then settles earlier failures; remove it from a job whose runs each have work of their own"
        )
    if len(cumulative) < len(jobs):
        yield (
            "a failed or missed slot stays open until it is run or waived; "
            "give `cumulative: true` to a job whose next run makes up for it, as a backup's does"
        )
    if jobs:
        yield (
            "as under cron, what falls due while the machine is off does not run (`missed: skip`); "
            "give `missed: once` to a job that should then run late, or `missed: all` for each of its days"
        )
    if len(jobs) > 1:
        yield "where a job uses what an earlier one makes, give it `after`; else it runs even if that one has not"
    if unseen := [name for name, job in jobs.items() if not (job.cumulative or job.names_a_date)]:
        yield (
            f"no date is passed to {', '.join(unseen)}. If a script reads the clock itself, have it use "
            "$DUEBOOK_BUSINESS_DATE, or a late run does today's work for the day that was missed"
        )
