"""Lists a job's past slots that are open or from before the book, and with --yes runs them, oldest first.

Unless it has --all, it stops at the first failure. Started again, it goes on from there.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from ..book import wording
from ..book.model import JobSlot, Member
from ..clock import parse_range, show
from ..control.backfill import Backfill, all_open_slots, offered_slots, run_in_order
from ..engine.runner import Runner
from ..engine.triggers import Request
from ..errors import EXIT_FAILED, UsageError
from ..progress import progress
from ..report.job_status import last_start
from ..report.lookup import find_jobs
from ..run import Run
from ..slot import Cause
from ..text import count, one_line
from .console import say
from .layout import print_json
from .options import add_json, add_now
from .running import open_runner, print_run

EXAMPLE = "duebook backfill nightly --from 2026-10-01 --to 2026-10-31 --yes"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?")
    parser.add_argument("--all", action="store_true", help="every job's open slots, and then what waited for them")
    parser.add_argument(
        "--from",
        dest="first",
        metavar="TIME",
        required=True,
        help="a business date or month, or a time in the job's zone",
    )
    parser.add_argument("--to", dest="last", metavar="TIME", required=True, help="the last date or time, inclusive")
    parser.add_argument("-y", "--yes", action="store_true", help="run them")
    add_json(parser)
    add_now(parser, writes=True)


def execute(options: Namespace) -> int:
    if options.all == (options.job is not None):
        raise UsageError("name a job, or give --all")
    first, last = parse_range(options.first, options.last)
    with open_runner(options, None) as runner:
        session = runner.session
        if options.all:
            name, zone_name, is_several = None, last_start(session).timezone, True
            offered = all_open_slots(session, first, last)
        else:
            records = find_jobs(session, [options.job])
            is_several, zone_name = records[0].name.lower() != options.job.lower(), records[0].timezone
            name = options.job if is_several else records[0].name
            offers = [offered_slots(session, record, first, last) for record in records]
            offered = sorted(((member, own) for member, slots in offers for own in slots), key=lambda pair: pair[1].at)
        requests = [Backfill(member.key, own, goes_on=options.all) for member, own in offered if not own.is_in_doubt]
        is_running = options.yes and requests
        for member, own in () if options.json else offered:
            if not is_running or own.is_in_doubt:
                slot = f"{member.name}  " * is_several + show(own.at, member.job.schedule.timezone)
                period = wording.period(member, own.slot)
                print(one_line(f"{slot}{f' ({period})' if period else ''}  {_mark(member, own)}", 1000))
        is_complete = run_slots(runner, requests, options.json, options.all) if is_running else True
        if options.json:
            listed = {"slots": [own.at for _, own in offered], "notes": [_mark(*each) for each in offered]}
            listed |= {"jobs": [member.name for member, _ in offered]} if is_several else {}
            print_json({"job": name, "timezone": zone_name, **listed, "runs": runner.runs})
        elif not is_running:
            print(f"{count(len(requests), 'slot')} to run{'; --yes runs them' if requests else ''}")
    return runner.exit_status_for([]) or (0 if is_complete else EXIT_FAILED)


def _mark(member: Member, own: JobSlot) -> str:
    if own.is_in_doubt:
        return f"not started by backfill: {own.reason}; {wording.how_to_settle(member, [own])}"
    return str(own.reason) if own.cause is Cause.BEFORE_THE_BOOK else f"{own.outcome}: {own.reason}"


def run_slots(runner: Runner, requests: Sequence[Request], is_silent: bool, runs_what_follows: bool = False) -> bool:
    """Returns whether it got through them all."""
    trigger, done = requests[0].trigger, 0
    with progress(trigger, len(requests)) as advance:

        def on_run(run: Run) -> None:
            nonlocal done
            if run.trigger == trigger and run.ended_well:
                done += 1
                advance(1)
            if not is_silent:
                print_run(run)

        runner.on_run = on_run
        is_complete = run_in_order(runner, requests, lambda error: runner.session.warn(str(error)), runs_what_follows)
    if not is_silent:
        has_stopped = runner.stopped_by or not all(run.ended_well for run in runner.runs)
        goes_on = "; the same command goes on from here" if trigger == "backfill" and has_stopped else ""
        say(f"{done} of {count(len(requests), 'slot')} done{goes_on}")
    return is_complete
