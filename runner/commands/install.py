"""Prints the entry with which the system starts `duebook run` each minute. With --write, installs it."""

from argparse import ArgumentParser, Namespace

from ..config.load import load
from ..onboarding import cron_entry, systemd_units, windows_task
from ..onboarding.entry import Scheduler, make_entry
from .console import complain

EXAMPLE = "duebook install cron --write"
_SCHEDULERS: dict[str, Scheduler] = {"cron": cron_entry, "systemd": systemd_units, "windows": windows_task}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("scheduler", choices=list(_SCHEDULERS))  # shtab takes a dict for subcommands.
    parser.add_argument("--every", default="1m", metavar="DURATION", help="how often to start it; default: 1m")
    parser.add_argument("--write", action="store_true", help="install it, in place of this file's earlier entry")


def execute(options: Namespace) -> int:
    entry, scheduler = make_entry(options.config, options.db, options.every), _SCHEDULERS[options.scheduler]
    jobs = load(entry.config).jobs.values()
    if tight := [job.name for job in jobs if job.missed == "skip" and job.grace < entry.minutes * 60]:
        complain(f"{', '.join(tight)} may be skipped as too late; make `grace` at least {options.every}")
    print(scheduler.write(entry) if options.write else scheduler.render(entry))
    return 0
