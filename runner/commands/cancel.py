"""Ends a job's running run, with all its processes, and waits until that is recorded."""

from argparse import ArgumentParser, Namespace

from ..control.cancel import cancel, signal_local_runs
from ..session import require_existing
from .console import complain
from .options import installation_of
from .running import print_run

EXAMPLE = "duebook cancel nightly"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="JOB|RUN_ID")
    parser.add_argument("--force", action="store_true", help="free the job even if its host does not answer")


def execute(options: Namespace) -> int:
    installation = installation_of(options)
    signalled = signal_local_runs(installation, options.target)
    with require_existing(installation, None, complain) as session:
        run = cancel(session, options.target, options.force, signalled=signalled)
    if run:
        print_run(run)
    else:
        print(f"{options.target} is not running.")
    return 0
