"""The process that carries out a button's request. It prints each piece of news as a line of JSON."""

import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from .. import statuses
from ..control.backfill import redo, run_in_order
from ..control.cancel import cancel
from ..control.decide import Wish, preview
from ..control.offers import HAS_CHANGED, Offer, as_shown, of_answer, start_as_offered
from ..control.open_runs import plan
from ..engine.runner import Runner
from ..engine.triggers import Request
from ..errors import DuebookError, RetryError, UsageError
from ..installation import Installation
from ..report.previews import due_now
from ..run import Run
from ..session import open_existing, require_existing
from ..sync.gate import open_and_sync
from ..text import count, one_line
from .forms import Notice
from .press import Press, parse_picks
from .previews import MOST_DUE_JOBS, listed, of_cancel, of_due, still_due


def main() -> int:
    press = Press(**json.load(sys.stdin))
    work = _Work(press, Installation(user=press.user))
    try:
        ways = {"run-due": work.run_due, "run-open": work.run_open, "redo": work.redo, "cancel": work.cancel}
        ways.get(press.kind, work.start_one)()
    except DuebookError as error:
        work.fail(error.cause if isinstance(error, RetryError) else str(error))
        return error.exit_status
    except Exception as error:
        work.fail(f"internal error: {type(error).__name__}: {error}")
        raise
    return 0


class _Work:
    def __init__(self, press: Press, installation: Installation) -> None:
        self._press = press
        self._installation = installation
        self._started: list[Run] = []
        self._warnings: list[str] = []
        self._says: list[str] = []

    def start_one(self) -> None:
        def on_start(run: Run) -> None:
            self._started.append(run)
            self._say(self._says, runner, run_id=run.run_id)

        with self._runner() as runner:
            runner.on_start = on_start
            start_as_offered(runner, self._press.request(runner.session), self._press.fingerprint, self._keep)

    def run_open(self) -> None:
        with self._runner() as runner:
            runner.recover()
            found = plan(runner.session, parse_picks(self._press.picks))
            self._accept(found.offer)
            self._run_in_order(runner, found.runs)

    def redo(self) -> None:
        press = self._press
        wish = Wish("redo", parse_picks(press.picks), press.reason, with_downstream=press.with_downstream)
        with self._runner() as runner:
            runner.recover()
            answer = preview(runner.session, wish)
            self._accept(of_answer(runner.session, answer))
            self._run_in_order(runner, redo(runner, wish, answer)[1])

    def run_due(self) -> None:
        self._refuse_if_more_is_due()
        with self._runner() as runner:
            runner.on_start = self._count_start
            runner.run_due(by_timer=False)
            own = {run.run_id for run in self._started}
            skipped = [run for run in runner.runs if run.run_id not in own and run.status == statuses.SKIPPED]
            notes = [
                *listed([f"{run.job} was skipped: {run.message}." for run in skipped]),
                *still_due(due_now(self._installation, runner.session, MOST_DUE_JOBS)),
            ]
            self._say_totals(runner, notes if own else ["Nothing was started.", *notes])

    def cancel(self) -> None:
        with require_existing(self._installation, None, self._warnings.append) as session:
            run = cancel(session, self._press.target)
        self._say([of_cancel(run.run_id, run.status) if run else "The run had ended already."])

    def _accept(self, offer: Offer) -> None:
        """Refuses unless it is what the page showed."""
        if offer.fingerprint != self._press.fingerprint:
            raise UsageError(HAS_CHANGED)
        self._keep(offer)

    def _keep(self, offer: Offer) -> None:
        self._says = offer.says

    def _run_in_order(self, runner: Runner, requests: Sequence[Request]) -> None:
        runner.on_start = self._count_start
        refusals: list[DuebookError] = []
        is_complete = not requests or run_in_order(runner, requests, refusals.append)
        more = [] if is_complete else ["Not all of it was done, so look again.", *map(str, refusals[:1])]
        self._say_totals(runner, more, is_complete)

    def _count_start(self, run: Run) -> None:
        self._started.append(run)
        self._say([*self._says, f"{count(len(self._started), 'run')} started so far."], is_final=False)

    def _say_totals(self, runner: Runner, notes: list[str], is_complete: bool = True) -> None:
        own = {run.run_id for run in self._started}
        ended = Counter(run.status for run in runner.runs if run.run_id in own)
        totals = ", ".join(f"{number} {status}" for status, number in ended.items())
        is_trouble = not is_complete or any(status not in statuses.GOOD_ENDS for status in ended)
        lines = [*([] if is_trouble else self._says), *([f"{count(len(own), 'run')} ended: {totals}."] if own else [])]
        self._say([*lines, *notes], runner, is_trouble)

    def fail(self, cause: str) -> None:
        if self._press.kind == "cancel":
            lead = "The run has not been cancelled"
        else:
            lead = f"After {count(len(self._started), 'run')} had started" if self._started else "Nothing was started"
        _print(Notice(f"{lead}: {one_line(cause).rstrip('.')}.", is_trouble=True))

    def _refuse_if_more_is_due(self) -> None:
        session = open_existing(self._installation, None, self._warnings.append)

        def work_out() -> Offer:
            return of_due(due_now(self._installation, session, MOST_DUE_JOBS))

        if session is None:
            self._accept(work_out())
            return
        with session:
            if work_out().says:
                self._keep(as_shown(session, self._press.fingerprint, work_out))

    def _runner(self) -> Runner:
        may_create = self._press.may_create
        return Runner(*open_and_sync(self._installation, None, self._warnings.append, False, may_create=may_create))

    def _say(
        self,
        lines: Sequence[str],
        runner: Runner | None = None,
        is_trouble: bool = False,
        is_final: bool = True,
        run_id: int | None = None,
    ) -> None:
        if error := runner and runner.synced.error:
            lines = [*lines, f"The jobs file was not applied, so the last good jobs stand: {one_line(str(error))}"]
        notes = listed([f"Note: {one_line(each)}." for each in dict.fromkeys(self._warnings)]) if is_final else []
        _print(Notice("\n".join([*lines, *notes]), is_trouble or bool(error), is_final, run_id))


def _print(notice: Notice) -> None:
    with suppress(OSError):  # The server has ended, and the work goes on.
        os.write(sys.stdout.fileno(), json.dumps(asdict(notice)).encode() + b"\n")
