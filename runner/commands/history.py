"""Shows past runs, newest first."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from .. import statuses
from ..clock import parse_bound, show
from ..report.history import find_runs
from ..run import Run
from ..session import open_for_report
from ..text import show_duration, unknown
from .console import complain
from .layout import print_json, print_table
from .options import add_json, add_now, installation_of, whole_number

EXAMPLE = "duebook history nightly --status failed --from 2026-10-01"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", help="default: all")
    parser.add_argument("-n", "--limit", type=whole_number(1, 1_000_000), default=20, metavar="N", help="default: 20")
    parser.add_argument(
        "--status",
        action="extend",
        default=[],
        type=_statuses,
        help="such as OK, or ERROR,TIMEOUT; FAILED is any failure",
    )
    parser.add_argument("--from", dest="first", metavar="DATE", help="the first business date, or a slot's time")
    parser.add_argument("--to", dest="last", metavar="DATE", help="the last one, inclusive")
    add_json(parser)
    add_now(parser)


def _statuses(text: str) -> list[str]:
    known = statuses.GROUPS
    words = [word.strip().upper() for word in text.split(",")]
    if strange := [word for word in words if word not in known]:
        raise ArgumentTypeError(unknown("status", strange[0], known))
    return [status for word in words for status in known[word]]


def execute(options: Namespace) -> int:
    installation, found = installation_of(options), []
    first = options.first and parse_bound(options.first, "--from")
    last = options.last and parse_bound(options.last, "--to", is_last=True)
    is_filtered = options.status or first or last
    if session := open_for_report(installation, options.now, complain):
        with session:
            found = find_runs(session, options.job, options.limit + 1, options.status, first, last)
    found, has_more = found[: options.limit], len(found) > options.limit
    if options.json:
        print_json(found)
    elif found:
        header = ["RUN", "JOB", "STATUS", "TRIGGER", "SLOT", "STARTED", "TOOK", "MESSAGE"]
        print_table(header, list(map(_row, found)), spare=("STARTED", "TRIGGER"))
    else:
        print("No such runs." if is_filtered else "No runs yet.")
    if has_more and is_filtered:
        complain(f"these are the latest {options.limit:,}; --limit shows more")
    return 0


def _row(run: Run) -> list[object]:
    slot = show(run.scheduled_at, run.timezone) + (f" (+{run.missed_slots} missed)" if run.missed_slots else "")
    took = "-" if run.seconds is None else show_duration(run.seconds)
    return [run.run_id, run.job, run.status, run.trigger, slot, show(run.started_at, run.timezone), took, run.message]
