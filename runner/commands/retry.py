"""Starts a new run for the slot of an earlier one, from the action that failed."""

from argparse import ArgumentParser, Namespace

from ..control.retry import retry
from .start import add_output_options, show_one_run

EXAMPLE = "duebook retry nightly --from upload"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="RUN_ID|JOB", help="a run, or a job's latest run")
    parser.add_argument("--from", dest="action", metavar="NAME", help="the action to begin with, by name or number")
    add_output_options(parser)


def execute(options: Namespace) -> int:
    return show_one_run(options, lambda runner, echo: retry(runner, options.target, options.action, echo))
