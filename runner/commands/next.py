"""Shows the coming slots, from the file as it is now and the anchors that the database holds."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from ..clock import iso, show, zone
from ..config.load import load
from ..errors import UsageError
from ..model import Job
from ..report.upcoming import coming_slots
from ..schedule.words import describe
from ..session import now_for, open_existing
from ..store import jobs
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
    known = {name.lower(): job for name, job in load(installation.config).jobs.items()}
    with open_existing(installation, options.now, complain) or nullcontext() as session:
        now = now_for(options.now, installation, session)
        stored = jobs.records(session.db) if session else []
    records = {record["name"].lower(): record for record in stored if not record["problem"]}
    for name, record in records.items():
        if record["source"] == "db" and name not in known:
            known[name] = Job.from_json(record["definition"])
    if missing := [name for name in options.jobs if name.lower() not in known]:
        raise UsageError(unknown("job", missing[0], [job.name for job in known.values()]))

    chosen = [known[name.lower()] for name in options.jobs] or list(known.values())
    slots = {
        job.name: coming_slots(job, records.get(job.name.lower()), now, options.count) if job.enabled else []
        for job in chosen
    }
    if options.json:
        print_json({job.name: [iso(at, job.schedule.timezone) for at in slots[job.name]] for job in chosen})
        return 0
    for job in chosen:
        zone_name = job.schedule.timezone
        print(f"{job.name}: {describe(job.schedule)} ({zone_name})")
        lines = [f"{at.astimezone(zone(zone_name)):%a} {show(at, zone_name)}" for at in slots[job.name]]
        print("  " + "\n  ".join(lines or ["no coming slot" if job.enabled else "disabled"]))
    return 0
