"""Shows each job's state, last run and next run, and when a runner last started."""

from argparse import ArgumentParser, Namespace

from .. import statuses
from ..book import wording
from ..clock import show
from ..report.job_status import JobView, job_statuses, last_start, undelivered
from ..report.lookup import find_jobs
from ..session import open_for_report
from ..text import count, show_duration
from .console import complain
from .layout import print_json, print_table
from .options import add_json, add_now, installation_of

EXAMPLE = "duebook status --json"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", help="default: all")
    add_json(parser)
    add_now(parser)


def execute(options: Namespace) -> int:
    installation = installation_of(options)
    if not (session := open_for_report(installation, options.now, complain)):
        if options.json:
            print_json({"last_start": None, "undelivered": 0, "jobs": []})
        return 0
    with session:
        if options.job is None:
            jobs = job_statuses(session)
        else:
            jobs = [job for record in find_jobs(session, [options.job]) for job in job_statuses(session, record.key)]
        started, waiting = last_start(session), undelivered(session)
    if options.json:
        print_json({"last_start": started if started.at else None, "undelivered": waiting, "jobs": jobs})
        return 0
    header = ["JOB", "STATE", "SCHEDULE", "NEXT RUN", "LAST", "STARTED", "NOTE"]
    print_table(header, list(map(_row, jobs)), spare=("STARTED", "SCHEDULE"))
    if started.at:
        ago = show_duration(max(0, round((session.clock.now() - started.at).total_seconds())))
        print(f"\nA runner last started at {show(started.at, started.timezone)}, {ago} ago, on {started.host}.")
    else:
        print("\nNo runner has started yet. `duebook install` has the system start one each minute.")
    if waiting:
        print(f"Not delivered yet: {count(waiting, 'notification')}. `duebook run` tries again, and says what fails.")
    return 0


def _row(job: JobView) -> list[str]:
    last = job.last_run
    notes = [
        job.state == statuses.RUNNING and job.status != statuses.ACTIVE and job.status,
        job.reason,
        job.paused_until and f"until {show(job.paused_until, job.timezone)}",
        job.member and job.still_open and wording.counted(job.member, job.still_open, "open"),
        job.waiting_slots and count(job.waiting_slots, "waiting slot"),
        job.disabled_actions and f"disabled actions: {', '.join(job.disabled_actions)}",
        job.failures_in_a_row > 1 and f"{job.failures_in_a_row} failures in a row",
        last and last.message,
    ]
    is_scheduled = job.state not in (statuses.REMOVED, "DISABLED")
    next_run = show(job.next_run_time if is_scheduled else None, job.timezone)
    last_run = [last.status, show(last.started_at, job.timezone)] if last else ["-", "-"]
    return [job.name, job.state, job.schedule, next_run, *last_run, "; ".join(str(note) for note in notes if note)]
