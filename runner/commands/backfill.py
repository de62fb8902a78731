"""Lists a job's past slots that have no OK run, and with --yes runs them, oldest first.

It stops at the first failure. Started again, it goes on where it stopped.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..clock import parse_typed, show
from ..control.backfill import BackfillQueue, missing_slots
from ..engine.runner import Runner
from ..errors import EXIT_FAILED
from ..report.lookup import find_job
from ..run import Run
from ..schedule.timetable import Slot
from ..text import count
from .console import is_watched, say
from .layout import print_json
from .options import add_json, add_now
from .running import open_runner, print_run

EXAMPLE = "duebook backfill nightly --from 2026-10-01 --to 2026-10-31 --yes"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("job")
    parser.add_argument("--from", dest="first", metavar="TIME", required=True, help="a date or time in the job's zone")
    parser.add_argument("--to", dest="last", metavar="TIME", required=True, help="the last date or time, inclusive")
    parser.add_argument("-y", "--yes", action="store_true", help="run them")
    add_json(parser)
    add_now(parser, writes=True)


def execute(options: Namespace) -> int:
    first, last = parse_typed(options.first, "--from"), parse_typed(options.last, "--to")
    with open_runner(options, None) as runner:
        record = find_job(runner.session, options.job)
        slots = missing_slots(runner.session, record, first, last)
        zone_name = record.job.schedule.timezone if record.job else "UTC"
        is_complete = _run(runner, record.key, slots, options.json) if options.yes and slots else True
        if options.json:
            listed = [slot.at for slot in slots]
            print_json({"job": record.name, "timezone": zone_name, "slots": listed, "runs": runner.runs})
        elif not options.yes or not slots:
            for slot in slots:
                print(show(slot.at, zone_name))
            print(f"{count(len(slots), 'slot')} with no OK run{'; --yes runs them' if slots else ''}")
    return runner.exit_status_for([]) or (0 if is_complete else EXIT_FAILED)


def _run(runner: Runner, key: str, slots: Sequence[Slot], is_silent: bool) -> bool:
    """Returns whether it got through them all."""
    console = Console(stderr=True, soft_wrap=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    filled: list[Run] = []
    # Lines for a terminal are routed above the bar; those for a file go straight there.
    with Progress(*columns, console=console, redirect_stdout=is_watched(), disable=not console.is_terminal) as bar:
        task = bar.add_task("backfill", total=len(slots))

        def on_run(run: Run) -> None:
            if run.trigger == "backfill":
                filled.append(run)
                bar.advance(task, int(run.ended_well))
            if not is_silent:
                print_run(run)

        runner.on_run = on_run
        runner.recover()
        runner.dispatch(BackfillQueue(runner, key, slots))
    is_complete = not runner.stopped_by and all(run.ended_well for run in filled)
    if not is_silent:
        done = sum(run.ended_well for run in filled)
        say(
            f"{done} of {count(len(slots), 'slot')} done{'' if is_complete else '; the same command goes on from here'}"
        )
    return is_complete
