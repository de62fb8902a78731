"""Which job that is new to the file is one that has left it, under another name."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..model import Job
from ..store.jobs import JobRecord


def find_renames(gone: Sequence[JobRecord], added: Sequence[Job]) -> dict[str, Job]:
    """By the key of each record that goes on as that job. `gone` has all of the file's jobs that it now lacks."""
    found: dict[str, Job] = {}

    def pair_by(of_record: Callable[[JobRecord], Iterable[Hashable]], of_job: Callable[[Job], Hashable]) -> None:
        """Only where there is no doubt which is which."""
        taken = {job.name for job in found.values()}
        records, jobs = defaultdict(list), defaultdict(list)
        for record in gone:
            for trait in of_record(record) if record.key not in found else ():
                records[trait].append(record)
        for job in added:
            if job.name not in taken:
                jobs[of_job(job)].append(job)
        for trait, candidates in jobs.items():
            if len(candidates) == len(records[trait]) == 1:
                found.setdefault(records[trait][0].key, candidates[0])

    if gone and added:
        pair_by(_all_names, lambda job: job.renamed_from and job.renamed_from.lower())
        pair_by(_all_names, lambda job: job.item_renamed_from and job.item_renamed_from.lower())
        pair_by(_all_names, lambda job: job.name.lower())
        names: dict[str, str] | None = None
        # Jobs of one chain may be renamed together, and each then tells the new `after` of the next.
        while names is None or len(names) < len(found):
            names = {record.name: found[record.key].name for record in gone if record.key in found}
            pair_by(partial(_work_so_far, names), _work)
    return found


def _all_names(record: JobRecord) -> set[str]:
    return {name.lower() for name in (record.name, *record.former_names)}


def _work_so_far(new_names: Mapping[str, str], record: JobRecord) -> list[str]:
    if record.job is None or record.is_removed:
        return []
    return [_work(replace(record.job, after=tuple(new_names.get(name, name) for name in record.job.after)))]


def _work(job: Job) -> str:
    actions = [replace(action, defaulted_params=()) for action in job.actions]  # Format 001 stored none.
    return replace(job, name="", group=None, description=None, actions=actions).to_json()


def find_predecessors(gone: Sequence[JobRecord], arrived: Iterable[Job]) -> dict[str, list[JobRecord]]:
    """By name, the jobs that go on from others because `for_each` has been added or taken away."""
    plain: dict[str, list[JobRecord]] = defaultdict(list)
    groups: dict[str, list[JobRecord]] = defaultdict(list)
    for record in gone:
        if (job := record.job) and not record.is_removed:
            earlier = {name.lower().removesuffix(f".{job.item.lower()}") for name in record.former_names}
            for name in {job.declared_as.lower(), *earlier}:
                (groups if job.group else plain)[name].append(record)
    found = {}
    for job in arrived:
        former = (job.renamed_from or "").removesuffix(f".{job.item}")
        candidates = plain if job.group else groups
        if predecessors := candidates.get(job.declared_as.lower()) or candidates.get(former.lower()):
            found[job.name] = predecessors
    return found
