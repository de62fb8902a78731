"""duebook for an app: the same work as the commands, with dataclasses for output and `logging` for warnings."""

import logging
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date

from .clock import parse_bound, parse_date, parse_typed
from .control import backfill
from .control import decide as deciding
from .control import start as starting
from .engine.runner import Runner
from .errors import DuebookError
from .installation import Installation
from .report.audit import AuditSlot, by_job, default_range, lines_of
from .report.job_status import JobStatus, job_statuses
from .run import Run
from .session import Now, open_for_report, require_existing
from .simulation.simulate import Simulation, play, set_up
from .sync.gate import open_and_sync

Location = str | os.PathLike[str] | None

_log = logging.getLogger("duebook")


def run_due(config: Location = None, db: Location = None, now: Now = None, *, force: bool = False) -> list[Run]:
    """Does what `duebook run` does, and returns the runs that ended. A run that fails raises nothing."""
    with _runner(config, db, now, force) as runner:
        runner.run_due()
    return runner.runs


def start(
    job: str,
    config: Location = None,
    db: Location = None,
    now: Now = None,
    *,
    force: bool = False,
    for_date: Now = None,
    params: Mapping[str, object] | None = None,
    extra: bool = False,
) -> Run:
    """Runs the job now, even if it is paused, and waits for it. Raises BlockedError while it or its lock is busy.

    It is an extra run, unless `for_date` names a slot by its business date or its time.
    `params` replace the job's own for this run. `extra` runs it even though one of its slots is waiting.
    """
    when = None if for_date is None else parse_typed(str(for_date), "for_date")
    with _runner(config, db, now, force) as runner:
        return starting.start(runner, job, when, params or {}, is_extra=extra)


def redo(
    job: str,
    day: date | str,
    config: Location = None,
    db: Location = None,
    now: Now = None,
    *,
    reason: str,
    to_date: date | str | None = None,
    downstream: bool = False,
    as_name: str | None = None,
    force: bool = False,
) -> list[Run]:
    """Runs slots again that have been done, and returns the runs. Behind a sign-off it asks again, and runs nothing."""
    wish = deciding.Wish("redo", [_pick(job, day, to_date)], reason, as_name, downstream)
    refusals: list[DuebookError] = []
    with _runner(config, db, now, force) as runner:
        runner.recover()
        _, requests = backfill.redo(runner, wish, deciding.preview(runner.session, wish))
        backfill.run_in_order(runner, requests, refusals.append)
    if refusals:
        raise refusals[0]
    return [run for run in runner.runs if run.trigger == "redo"]


def done(
    job: str,
    day: date | str,
    config: Location = None,
    db: Location = None,
    now: Now = None,
    *,
    reason: str | None = None,
    as_name: str | None = None,
    force: bool = False,
) -> list[str]:
    """Records that a slot is done, or signs it off. Returns what that has changed, in sentences."""
    return _decide(deciding.Wish("done", [_pick(job, day, None)], reason, as_name), config, db, now, force)


def waive(
    job: str,
    day: date | str,
    config: Location = None,
    db: Location = None,
    now: Now = None,
    *,
    reason: str,
    to_date: date | str | None = None,
    undo: bool = False,
    as_name: str | None = None,
    force: bool = False,
) -> list[str]:
    """Gives up slots, or with `undo` takes back a waiver or a `done`. Returns what that has changed, in sentences."""
    wish = deciding.Wish("undo" if undo else "waive", [_pick(job, day, to_date)], reason, as_name)
    return _decide(wish, config, db, now, force)


def _pick(job: str, day: date | str, to_date: date | str | None) -> deciding.Pick:
    first = parse_bound(str(day), "day") if to_date else parse_typed(str(day), "day")
    return deciding.Pick(job, first, parse_bound(str(to_date), "to_date", is_last=True) if to_date else first)


def _decide(wish: deciding.Wish, config: Location, db: Location, now: Now, force: bool) -> list[str]:
    with require_existing(_installation(config, db), now, _warn, force) as session:
        answer = deciding.decide(session, wish)
    return [*answer.said, *answer.follows]


def audit(
    jobs: str | Sequence[str] = (),
    config: Location = None,
    db: Location = None,
    now: Now = None,
    *,
    from_date: date | str | None = None,
    to_date: date | str | None = None,
) -> list[AuditSlot]:
    """The book's slots in a range of business dates; by default every job's, for this month and last."""
    first = None if from_date is None else parse_date(str(from_date), "from_date")
    last = None if to_date is None else parse_date(str(to_date), "to_date", is_last=True)
    if (session := open_for_report(_installation(config, db), now, _warn)) is None:
        return []
    with session:
        names = [jobs] if isinstance(jobs, str) else jobs
        return list(lines_of(by_job(session, names, *default_range(session, first, last), not (first or last))))


def simulate(
    until: date | str,
    config: Location = None,
    db: Location = None,
    now: Now = None,
    *,
    takes: Mapping[str, str] | None = None,
    fail: Sequence[tuple[str, date | str]] = (),
    down: Sequence[tuple[date | str, date | str]] = (),
) -> Simulation:
    """What `duebook simulate --json` gives. It runs nothing, sends nothing and writes nothing."""
    return play(set_up(_installation(config, db), now, _warn, until, list((takes or {}).items()), fail, down))


def status(config: Location = None, db: Location = None, now: Now = None) -> list[JobStatus]:
    """Every job as last synced, by name. It writes nothing."""
    if (session := open_for_report(_installation(config, db), now, _warn)) is None:
        return []
    with session:
        return [each.as_status() for each in job_statuses(session)]


@contextmanager
def _runner(config: Location, db: Location, now: Now, force: bool) -> Iterator[Runner]:
    runner = Runner(*open_and_sync(_installation(config, db), now, _warn, force))
    try:
        with runner:
            if runner.synced.error:
                _log.error("the jobs file was not applied, and the last good jobs stand:\n%s", runner.synced.error)
            yield runner
    finally:
        if runner.stopped_by:  # The signal was meant for the app as well.
            signal.raise_signal(runner.stopped_by)


def _installation(config: Location, db: Location) -> Installation:
    return Installation(None if config is None else os.fspath(config), None if db is None else os.fspath(db))


def _warn(text: str) -> None:
    _log.warning("%s", text)
