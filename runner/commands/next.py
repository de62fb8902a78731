"""Shows the coming slots, from the file as it is now and the anchors that the database holds."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from ..clock import iso, show, zone
from ..config.load import load
from ..errors import UsageError
from ..report.upcoming import coming_slots, known_jobs
from ..schedule.words import describe
from ..session import now_for, open_existing
from ..text import unknown
from .console import complain
from .layout import print_json
from .options import add_json, add_now, installation_of, whole_number

EXAMPLE = "duebook next payroll --count 12"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="default: all")
    parser.add_argument("-n", "--count", type=whole_number(1, 100_000), default=5, metavar="N", help="default: 5")
    add_json(parser)
    add_now(parser)


def execute(options: Namespace) -> int:
    installation = installation_of(options)
    declared = load(installation.config).jobs.values()
    with open_existing(installation, options.now, complain) or nullcontext() as session:
        now, known = now_for(options.now, installation, session), known_jobs(declared, session)
    if missing := [name for name in options.jobs if name.lower() not in known]:
        raise UsageError(unknown("job", missing[0], [job.name for job, _ in known.values()]))

    pairs = [known[name.lower()] for name in options.jobs] or list(known.values())
    chosen = [job for job, _ in pairs]
    slots = {job.name: coming_slots(job, record, now, options.count) if job.enabled else [] for job, record in pairs}
    if options.json:
        print_json({job.name: [iso(at, job.schedule.timezone) for at in slots[job.name]] for job in chosen})
        return 0
    for job in chosen:
        zone_name = job.schedule.timezone
        print(f"{job.name}: {describe(job.schedule)} ({zone_name})")
        lines = [f"{at.astimezone(zone(zone_name)):%a} {show(at, zone_name)}" for at in slots[job.name]]
        print("  " + "\n  ".join(lines or ["no coming slot" if job.enabled else "disabled"]))
    return 0
