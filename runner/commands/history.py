"""Shows past runs, newest first."""

from argparse import ArgumentParser, Namespace

from ..clock import show
from ..report.history import latest_runs
from ..report.lookup import find_history_key
from ..run import Run
from ..session import open_for_report
from ..text import show_duration
from .console import complain
from .layout import print_json, print_table
from .options import add_json, installation_of, whole_number

EXAMPLE = "duebook history nightly --limit 50"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", help="default: all")
    parser.add_argument("-n", "--limit", type=whole_number(1, 1_000_000), default=20, metavar="N", help="default: 20")
    add_json(parser)


def execute(options: Namespace) -> int:
    installation, found = installation_of(options), []
    if session := open_for_report(installation, None, complain):
        with session:
            key = None if options.job is None else find_history_key(session, options.job)
            found = latest_runs(session, key, options.limit)
    if options.json:
        print_json(found)
    elif found:
        print_table(
            ["RUN", "JOB", "STATUS", "TRIGGER", "SLOT", "STARTED", "TOOK", "MESSAGE"],
            list(map(_row, found)),
            ("STARTED", "TRIGGER"),
        )
    else:
        print("No runs yet.")
    return 0


def _row(run: Run) -> list[object]:
    slot = show(run.scheduled_at, run.timezone) + (f" (+{run.missed_slots} missed)" if run.missed_slots else "")
    took = "-" if run.seconds is None else show_duration(run.seconds)
    return [run.run_id, run.job, run.status, run.trigger, slot, show(run.started_at, run.timezone), took, run.message]
