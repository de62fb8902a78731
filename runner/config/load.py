"""Reads a jobs file and its includes into the model. It needs no database, secret or network."""

import gc
import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import accumulate
from typing import Any

from ..actions.sql import FORMS, kind_of
from ..clock import Clock
from ..errors import ConfigError, Problem
from ..model import Job, Library, Schedule, canonical
from ..settings import Settings
from .actions import ActionBuilder
from .calendars import build_calendar
from .chains import guarded_tasks, link, roots_of
from .checks import check_expanded, check_http_url, checked, read_duration, read_keep, read_params, read_zone
from .document import Document
from .groups import items_of, schedules_by_item, written_items
from .jobs import JobBuilder, doubtful_keys
from .nodes import Parser
from .periods import ambiguity, late_need
from .raw import Path, Raw, listed, placed
from .shape import schemas
from .sources import Disk, Source, Tree, display_path, fingerprint, read_includes, read_source

_MOST_COPIED_BYTES = 32 * 1024 * 1024
_TOO_MANY_COPIES = (
    "more than 32 MB once each job or item has its copy of the defaults, tasks, calendars and databases that it uses, "
    "which is the limit; move long text into a file"
)


@dataclass(frozen=True)
class Config:
    jobs: Mapping[str, Job] = field(default_factory=dict)
    library: Library = field(default_factory=Library)
    settings: Settings = field(default_factory=Settings)
    includes: Sequence[str] = ()
    fingerprint: str = ""
    warnings: Sequence[Problem] = ()

    @property
    def uses_holiday_data(self) -> bool:
        return any(calendar.country or calendar.market for calendar in self.library.calendars.values())


def load(path: str, tree: Tree | None = None) -> Config:
    """Raises ConfigError with every fault."""
    collecting = gc.isenabled()
    gc.disable()  # It would scan the growing tree of nodes again and again, and find no garbage.
    try:
        return _Loader(tree or Disk()).load(path)
    finally:
        if collecting:
            gc.enable()


class _Loader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._problems: list[Problem] = []
        self._warnings: list[Problem] = []
        self._parser = Parser(self._problems)
        self._homes: dict[Path, Document] = {}  # The file of each job and task.

    def load(self, path: str) -> Config:
        source = read_source(self._tree, path)
        root = self._parser.parse(source)
        if root is None:
            raise ConfigError([Problem(display_path(path), 1, 1, "the file is empty; it needs `jobs`")])
        self._main = Document(display_path(path), root, schemas()[0], self._problems)
        includes = self._includes(os.path.dirname(path))
        included = read_includes(self._tree, source, includes)
        config = self._build([self._main, *filter(None, map(self._included_document, included))])
        if self._problems:
            raise ConfigError(sorted(set(self._problems), key=lambda each: (each.file != self._main.file, each)))
        return replace(config, includes=includes, fingerprint=fingerprint([source, *included]), warnings=self._warnings)

    def _includes(self, folder: str) -> list[str]:
        patterns = placed(self._main.data.get("include"), ("include",))
        for place, pattern in patterns:
            if self._tree.glob(folder, pattern):
                continue
            if glob.escape(pattern) == pattern:
                self._report(place, f"there is no file {pattern!r}; for a folder, write {pattern.rstrip('/')}/*.yaml")
            else:
                self._warn(place, f"{pattern!r} matches no file")
        return [pattern for _, pattern in patterns]

    def _included_document(self, source: Source) -> Document | None:
        try:
            root = self._parser.parse(source)
        except ConfigError as error:
            self._problems += error.problems
            return None
        return Document(display_path(source.path), root, schemas()[1], self._problems) if root else None

    def _build(self, documents: list[Document]) -> Config:
        data = self._main.data
        if "include" in data and not self._problems and not any("jobs" in each.data for each in documents):
            self._report(("include",), "neither this file nor an included one has `jobs`")
        databases = self._databases()
        actions = ActionBuilder({}, databases, self._report)
        actions.add_tasks(self._gather("tasks", documents))
        calendars = data.get("calendars") or {}
        defaults = dict(data.get("defaults") or {})
        library = Library(
            **read_params(defaults.pop("params", None) or {}, ("defaults", "params"), self._report, None),
            timezone=checked(read_zone, data.get("timezone"), ("timezone",), self._report) or "UTC",
            defaults=defaults,
            tasks=actions.tasks,
            databases=databases,
            calendars={
                name: build_calendar(name, raw or {}, self._report, self._warn) for name, raw in calendars.items()
            },
        )
        builder = JobBuilder(library, actions, Clock().real(), self._report)
        raws = {name: raw or {} for name, raw in self._gather("jobs", documents).items()}
        declared = [(builder.build(name, raw), raw) for name, raw in raws.items()]
        if any(total > _MOST_COPIED_BYTES for total in accumulate(_sizes_of_copies(library, declared))):
            self._report(("jobs",), _TOO_MANY_COPIES)
            return Config()
        jobs, groups = self._real_jobs(declared, builder), {job.name: job for job, raw in declared if "for_each" in raw}
        jobs = link(jobs, groups, lambda name, path, message: self._report(("jobs", name, *path), message))
        roots = {} if self._problems else roots_of(jobs, lambda job: job.schedule)
        for name in roots:
            self._check_needs(jobs[name], jobs, roots)
        written = {name: schedules_by_item(raws[name]) for name in groups}
        for job in (jobs[name] for name in roots if jobs[name].follows):
            self._check_follower(job, roots[job.name], written)
        for job in jobs.values():
            if job.schedule.period and raws[job.declared_as].get("cumulative"):
                whose = f"the `period` that it shares with {job.after[0]}" if job.follows else "`period`"
                message = f"with {whose}, each slot has work of its own; remove one of the two"
                self._report(("jobs", job.declared_as, "cumulative"), message)
            for key, doubt in doubtful_keys(job, raws[job.declared_as]):
                self._warn(("jobs", job.declared_as, key), doubt)
        library = replace(library, guarded_tasks=() if self._problems else tuple(guarded_tasks(jobs)))
        return Config(jobs, library, self._settings(library, jobs))

    def _check_follower(
        self, job: Job, roots: Mapping[Schedule, str], written: Mapping[str, Mapping[str, Raw]]
    ) -> None:
        """Groups may share one list of items, so a follower's item may repeat the `schedule` of its leader's."""
        root = next(iter(roots.values()))
        own, theirs = (written.get(group or "", {}).get(job.item.lower()) for group in (job.group, root))
        if own and own != theirs:
            message = f"{job.name} has no schedule of its own, and shares the slots of {root}"
            self._report(("jobs", job.declared_as, "for_each"), f"{message}; give both the same `schedule`, or it none")
        skipping = {each.calendar for each in roots if each.on_closed == "skip"}
        if job.schedule.period and job.actions and job.leader_count > 1 and len(skipping) > 1:
            message = (
                f"after a day that only some of them skip, the periods of the jobs that {job.declared_as} follows "
                "reach further back than its own; give them `on_closed: next`, or give it a schedule of its own"
            )
            self._warn(("jobs", job.declared_as, "after"), message)

    def _check_needs(self, job: Job, jobs: Mapping[str, Job], roots: Mapping[str, Mapping[Schedule, str]]) -> None:
        """A follower of a group has its slots at the latest of the items' times."""
        path, today = ("jobs", job.declared_as, "after"), Clock().real().date()
        others = {schedule: jobs[name] for name in job.after[len(job.leaders) :] for schedule in roots[name]}
        for other in (replace(each, schedule=schedule) for schedule, each in others.items()):
            own = [(replace(job, schedule=schedule), root) for schedule, root in roots[job.name].items()]
            if job.schedule.period and all(doubts := [late_need(each, other, today) for each, _ in own]):
                self._warn(path, str(doubts[0]))
            elif not job.schedule.period and all(faults := [ambiguity(each, other, root) for each, root in own]):
                self._report(path, str(faults[0]))

    def _real_jobs(self, declared: Sequence[tuple[Job, Raw]], builder: JobBuilder) -> dict[str, Job]:
        jobs, taken = {}, {job.name.lower() for job, _ in declared}
        for job, raw in declared:
            path = ("jobs", job.name, "for_each")
            items, schedule_of = raw.get("for_each"), partial(builder.schedule_of_item, raw)
            for each in items_of(job, items, path, self._report, self._warn, schedule_of) if items else [job]:
                if each.group and each.name.lower() in taken:
                    self._report(path, f"this would make the job {each.name}, and another has that name; rename one")
                taken.add(each.name.lower())
                jobs[each.name] = each
        return jobs

    def _databases(self) -> dict[str, str | None]:
        databases: dict[str, str | None] = self._main.data.get("databases") or {}
        check_expanded(databases, ("databases",), self._report)
        for name, target in databases.items():
            if target and "://" in target and not kind_of(target):
                self._report(("databases", name), f"write {FORMS}")
        return databases

    def _gather(self, section: str, documents: list[Document]) -> dict[str, Any]:
        gathered: dict[str, Any] = {}
        spellings: dict[str, str] = {}
        for document in documents:
            for name, raw in (document.data.get(section) or {}).items():
                if (first := spellings.get(name.lower())) is not None:
                    home = self._homes[section, first]
                    where = f"{home.file}:{home.locate((section, first)).line}"
                    message = f"{first!r} is declared already, at {where}; names must differ in more than case"
                    self._problems.append(document.problem((section, name), message))
                else:
                    spellings[name.lower()] = name
                    gathered[name] = raw
                    self._homes[section, name] = document
        return gathered

    def _settings(self, library: Library, jobs: Mapping[str, Job]) -> Settings:
        data = self._main.data
        check_expanded(data.get("heartbeat"), ("heartbeat",), self._report)
        check_http_url(data.get("heartbeat"), ("heartbeat",), self._report)
        keep = None if data.get("keep") == "forever" else data.get("keep")
        notify = listed(library.defaults.get("notify"))
        urls = {data.get("heartbeat"), *notify, *(url for job in jobs.values() for url in job.private_urls)}
        return Settings(
            timezone=library.timezone,
            workers=data.get("workers") or 1,
            keep=checked(read_duration, keep, ("keep",), self._report),
            job_keeps=sorted({job.keep for job in jobs.values() if job.keep} | _default_keep(library)),
            heartbeat=data.get("heartbeat"),
            page=data.get("page"),
            notify=notify,
            secrets=sorted(listed(data.get("secrets"))),
            private_urls=sorted(filter(None, urls)),
        )

    def _report(self, path: Path, message: str) -> None:
        self._problems.append(self._homes.get(path[:2], self._main).problem(path, message))

    def _warn(self, path: Path, message: str) -> None:
        warning = self._homes.get(path[:2], self._main).problem(path, f"warning: {message}")
        if not self._warnings or warning != self._warnings[-1]:  # The items of one `for_each` have the same.
            self._warnings.append(warning)


def _default_keep(library: Library) -> set[int]:
    """Jobs inserted with SQL have it too."""
    keep = checked(read_keep, library.defaults.get("keep"), ("keep",), lambda *_: None)  # The builder reports a fault.
    return {keep} if keep else set()


def _sizes_of_copies(library: Library, jobs: Sequence[tuple[Job, Raw]]) -> Iterator[int]:
    """Each job is stored whole, with its own copy of all that it shares. A small file could so fill the memory."""
    task_size = cache(lambda name: _size(library.tasks.get(name)))
    calendar_size = cache(lambda name: _size(library.calendars.get(name)))
    yield _size([library.defaults, library.params]) * len(jobs)
    yield from (calendar_size(job.schedule.calendar.name) for job, _ in jobs if job.schedule.calendar)
    for actions in (library.tasks.values(), *(job.actions for job, _ in jobs)):
        yield from (task_size(action.task) if action.task else len(action.database or "") for action in actions)
    yield from (_size(job) * len(written_items(raw)) for job, raw in jobs if "for_each" in raw)


def _size(value: object) -> int:
    return len(canonical(value).encode(errors="replace"))
