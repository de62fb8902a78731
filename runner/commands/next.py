"""Shows the coming slots, from the file as it is now and the book."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from ..clock import iso, show, zone
from ..config.load import load
from ..report.previews import as_if_synced
from ..report.upcoming import ComingSlot, members_named, upcoming
from ..schedule.words import describe_job
from ..session import now_for, open_existing
from ..text import one_line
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
    config = load(installation.config)
    with open_existing(installation, options.now, complain) or nullcontext() as session:
        book, updates = as_if_synced(config, session, now_for(options.now, installation, session))
    places, notes = {name: place for place, name in enumerate(config.jobs)}, {each.key: each.notes for each in updates}
    present = [each for each in book.members.values() if each.name in places or not book.records[each.key].fault]
    known = sorted(
        (each for each in present if not each.switches.is_removed), key=lambda each: places.get(each.name, len(places))
    )
    members = [member for name in options.jobs for member in members_named(name, known)] or known
    chosen = [upcoming(book, member, options.count, notes.get(member.key, ())) for member in members]
    if options.json:
        print_json({job.name: [iso(slot.at, job.schedule.timezone) for slot in slots] for job, slots, _ in chosen})
        return 0
    for job, slots, remarks in chosen:
        print(f"{job.name}: {describe_job(job)} ({job.schedule.timezone})")
        lines = [_line(slot, job.schedule.timezone) for slot in slots]
        lines = lines or ["no coming slot" if job.enabled else "disabled"]
        print("  " + "\n  ".join(map(one_line, [*lines, *remarks])))
    return 0


def _line(slot: ComingSlot, zone_name: str) -> str:
    when = f"{slot.at.astimezone(zone(zone_name)):%a} {show(slot.at, zone_name)}"
    return when + (f", for {slot.period}" if slot.period else "") + (f", needs {slot.needs}" if slot.needs else "")
