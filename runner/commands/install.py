"""Prints the entry with which the system starts `duebook run` each minute. With --write, syncs and installs it."""

import os
from argparse import ArgumentParser, Namespace

from ..config.load import load
from ..installation import Installation, is_postgres
from ..onboarding import cron_entry, systemd_units, windows_task
from ..onboarding.entry import Scheduler, make_entry
from ..sync.gate import open_and_sync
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
    installation = Installation(entry.config, entry.db)
    if options.write:  # The entry never creates the database.
        open_and_sync(installation, None, complain, force=False, explicit=True)[0].db.close()
    elif not is_postgres(entry.db) and not os.path.exists(entry.db):
        complain("run `duebook sync` before this entry first starts, since it never creates the database")
    print(scheduler.write(entry) if options.write else scheduler.render(entry))
    return 0
