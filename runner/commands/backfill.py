"""Lists a job's past slots that are open or from before the book, and with --yes runs them, oldest first.

It stops at the first failure. Started again, it goes on where it stopped.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from ..book import wording
from ..clock import parse_typed, show
from ..control.backfill import BackfillQueue, offered_slots
from ..engine.runner import Runner
from ..errors import EXIT_FAILED
from ..progress import progress
from ..report.lookup import find_job
from ..run import Run
from ..slot import Cause, Entry
from ..text import count, one_line
from .console import say
from .layout import print_json
from .options import add_json, add_now
from .running import open_runner, print_run

EXAMPLE = "duebook backfill nightly --from 2026-10-01 --to 2026-10-31 --yes"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("job")
    parser.add_argument(
        "--from", dest="first", metavar="TIME", required=True, help="a business date, or a time in the job's zone"
    )
    parser.add_argument("--to", dest="last", metavar="TIME", required=True, help="the last date or time, inclusive")
    parser.add_argument("-y", "--yes", action="store_true", help="run them")
    add_json(parser)
    add_now(parser, writes=True)


def execute(options: Namespace) -> int:
    first, last = parse_typed(options.first, "--from"), parse_typed(options.last, "--to")
    with open_runner(options, None) as runner:
        record = find_job(runner.session, options.job)
        offered = offered_slots(runner.session, record, first, last)
        zone_name = record.timezone
        slots = [entry for entry in offered if not entry.is_left_to_a_person]
        is_running = options.yes and slots
        if not options.json:
            for entry in offered:
                if not is_running or entry.is_left_to_a_person:
                    print(one_line(f"{show(entry.at, zone_name)}  {_mark(record.name, entry)}", 1000))
        is_complete = _run(runner, record.key, slots, options.json) if is_running else True
        if options.json:
            listed = {"slots": [entry.at for entry in offered], "notes": [_mark(record.name, each) for each in offered]}
            print_json({"job": record.name, "timezone": zone_name, **listed, "runs": runner.runs})
        elif not is_running:
            print(f"{count(len(slots), 'slot')} to run{'; --yes runs them' if slots else ''}")
    return runner.exit_status_for([]) or (0 if is_complete else EXIT_FAILED)


def _mark(job: str, entry: Entry) -> str:
    if entry.is_left_to_a_person:
        return f"not started by backfill: {entry.reason}; {wording.how_to_decide(job, entry)}"
    return str(entry.reason) if entry.cause is Cause.BEFORE_THE_BOOK else f"{entry.outcome}: {entry.reason}"


def _run(runner: Runner, key: str, slots: Sequence[Entry], is_silent: bool) -> bool:
    """Returns whether it got through them all."""
    filled: list[Run] = []
    with progress("backfill", len(slots)) as advance:

        def on_run(run: Run) -> None:
            if run.trigger == "backfill":
                filled.append(run)
                advance(int(run.ended_well))
            if not is_silent:
                print_run(run)

        runner.on_run = on_run
        runner.recover()
        runner.dispatch(queue := BackfillQueue(runner, key, slots))
    is_complete = not runner.stopped_by and not queue.has_refused and all(run.ended_well for run in filled)
    if not is_silent:
        done = sum(run.ended_well for run in filled)
        say(
            f"{done} of {count(len(slots), 'slot')} done{'' if is_complete else '; the same command goes on from here'}"
        )
    return is_complete
