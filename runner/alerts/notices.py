"""Which events are told, and in what words.

A notice is stored in the transaction that records its event, so it is neither lost nor written twice.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import urlencode

from .. import statuses
from ..actions.params import as_text, declared_params
from ..book import wording
from ..book.lateness import open_slots
from ..book.model import JobSlot, Member
from ..book.runs import Ending
from ..clock import show
from ..config.sources import fingerprint_on_disk
from ..environment import inline
from ..errors import ConfigError
from ..model import Job, Library, UnreadableError
from ..postgres_client import describe
from ..process import native
from ..process.output import last_lines
from ..run import Run
from ..session import Session
from ..settings import Settings
from ..slot import Cause, Outcome
from ..store import attempts, files, jobs, messages
from ..store.database import Database
from ..store.jobs import JobRecord
from ..store.messages import Message
from ..text import count, one_line
from .batches import add_to_batch

_LONG_WAIT = timedelta(hours=1)
_LINES_SHOWN = 20
_LINE_LENGTH = 300


def ended(session: Session, member: Member, job: Job, run: Run, ending: Ending) -> None:
    news, lines = about_an_ending(member, run, ending, files.settings(session.db).page, where(session))
    if not run.failed:
        about(session, job, news, lines, is_good_news=True)
        return
    advice = f"To retry: {_command(session, 'retry', str(run.run_id))}"
    if done := [each for each in _failed_slots(member, run) if each.cause is Cause.WORK_DONE]:
        advice = wording.how_to_settle(member, done, where(session))
    elif cut_off := [each for each in _failed_slots(member, run) if each.cause is Cause.CUT_OFF]:
        done_instead = _command(session, "done", job.name, wording.name_of(member, cut_off[0]), "--reason", "TEXT")
        advice += f"\nIt was cut off, so look first. If it had done its work: {done_instead}"
    if ending.pauses:
        advice += f"\nIt stays paused until: {_command(session, 'resume', job.name)}"
    about(session, job, news, lines, output=_last_output(session, run), advice=advice)


def about_an_ending(member: Member, run: Run, ending: Ending, page: str | None, options: str) -> tuple[str, list[str]]:
    """What follows the job's name in the title, and the lines."""
    if run.failed:
        return "failed and paused itself" if ending.pauses else "failed", _failure_lines(member, run, ending, page)
    lines = [*about_a_run(run), f"OK again after {count(ending.failures, 'failure')}: {run.message}".removesuffix(": ")]
    if run.trigger != "backfill" and (still_open := open_slots(member)):  # That may be about to run them.
        lines += [
            "",
            f"It still has {wording.counted(member, still_open, 'open')}.",
            wording.how_to_settle(member, still_open, options),
            *["If each run makes up for earlier ones, give the job `cumulative: true`."]
            * (not member.schedule.period and not member.job.names_its_slot),
        ]
    return "recovered", lines


def _failure_lines(member: Member, run: Run, ending: Ending, page: str | None) -> list[str]:
    own = _failed_slots(member, run)
    period, waiting = own and wording.period(member, own[0].slot), wording.waiting_for(member, own)
    return [
        *about_a_run(run),
        *([f"Period: {period}"] if period else []),
        f"Cause: {run.status}, {run.message}",
        f"Failures in a row: {ending.failures}",
        *([f"Waiting for it: {waiting}"] if waiting else []),
        *link(page, member, own),
    ]


def _failed_slots(member: Member, run: Run) -> list[JobSlot]:
    return [each for each in member.having(Outcome.FAILED) if each.run_id == run.run_id]


def link(page: str | None, member: Member, slots: Sequence[JobSlot]) -> list[str]:
    """To the first of the slots."""
    if not page or not slots:
        return []
    return [f"{page.rstrip('/')}/slot?{urlencode({'name': member.name, 'when': wording.name_of(member, slots[0])})}"]


def _last_output(session: Session, run: Run) -> str:
    tried = attempts.of_run(session.db, run.run_id)
    succeeded = {each.order for each in tried if each.status == statuses.OK}
    failing = [each for each in tried if each.status in statuses.FAILURES and each.order not in succeeded]
    printed = next((each.output for each in reversed(failing) if each.order == failing[0].order), "")
    return "\n".join(one_line(line, _LINE_LENGTH) for line in last_lines(printed, _LINES_SHOWN))


def held_up(
    session: Session, record: JobRecord, due_at: datetime | None, cause: str, since: datetime | None = None
) -> None:
    """Once for each slot."""
    job = record.job or _any_job(session, record.name)
    lines = due_at and held_up_lines(job, due_at, cause, since, session.clock.now())
    if due_at and lines and messages.is_news(session.db, f"held {record.key}", due_at.isoformat()):
        about(session, job, "is held up", lines, advice=f"To see more: {_command(session, 'status')}")


def held_up_lines(job: Job, due_at: datetime, cause: str, since: datetime | None, now: datetime) -> list[str]:
    """For a due slot that something other than its job's own run has kept waiting for an hour past `grace`."""
    if not job.notify or now - max(due_at + timedelta(seconds=job.grace), since or due_at) < _LONG_WAIT:
        return []
    return [f"Job: {job.name}", f"Slot: {show(due_at, job.schedule.timezone)}", f"Cause: {cause}"]


def removed(session: Session, name: str, job: Job | None, notes: Sequence[str]) -> None:
    lines = [f"Job: {name}", f"Host: {session.installation.host}", "It has left the file, so it will not run.", *notes]
    about(session, job or _any_job(session, name), "was removed", lines)


def stuck(session: Session, job: Job, run: Run, cause: str) -> None:
    lines = [*about_a_run(run), f"Cause: {cause}"]
    about(session, job, "is stuck", lines, advice=f"To end it: {_command(session, 'cancel', job.name)}")


def invalid(session: Session, name: str, job: Job | None, problem: str) -> None:
    lines = [f"Job: {name}", f"Host: {session.installation.host}", f"Cause: {problem}", "It will not run until fixed."]
    about(session, replace(job, name=name) if job else _any_job(session, name), "is INVALID", lines)


def broken_file(session: Session, error: ConfigError) -> None:
    """Once for each broken version, in a transaction of its own."""
    db, installation = session.db, session.installation
    urls, seen = files.settings(db).notify, files.of_host(db, installation.host)
    contents = fingerprint_on_disk(installation.config, seen.includes if seen else [])
    version = hashlib.sha256(f"{contents} {[problem.message for problem in error.problems]}".encode()).hexdigest()
    if not urls or (seen and version == seen.reported_broken):
        return
    with db.transaction():
        if files.mark_reported_broken(db, installation.host, installation.config, version):
            problems = [one_line(str(problem)) for problem in error.problems[:_LINES_SHOWN]]
            lines = [f"File: {installation.config}", f"Host: {installation.host}", "The last good jobs keep running."]
            add(session, _default_urls(session), "the jobs file is broken", "\n".join([*lines, "", *problems]))


def broken_dotenv(session: Session, fault: str) -> None:
    """Daily, in a transaction of its own."""
    installation = session.installation
    with session.db.transaction():
        if messages.is_news(session.db, f".env {installation.folder}", f"{session.clock.now().date()} {fault}"):
            lines = [f"Folder: {installation.folder}", f"Host: {installation.host}", f"Cause: {fault}"]
            add(session, _default_urls(session), ".env is broken, and no job runs", "\n".join(lines))


def clock_jumped(session: Session, highest: datetime) -> None:
    """Daily, in a transaction of its own."""
    db, now = session.db, session.clock.now()
    with db.transaction():
        if messages.is_news(db, "clock", str(now.date())):
            lines = [f"Host: {session.installation.host}", about_the_clock(db, highest, now, where(session))]
            add(session, _default_urls(session) or _all_urls(session), "the clock has gone back", "\n".join(lines))


def about_the_clock(db: Database, highest: datetime, now: datetime, options: str = "") -> str:
    zone_name = files.settings(db).timezone
    return (
        f"the clock jumped: it says {show(now, zone_name)}, but duebook has seen {show(highest, zone_name)}, "
        "so slots up to then may not run. If the clock is wrong, set it; "
        f"if it is right, run `duebook sync --clock-is-right{options}`"
    )


def _all_urls(session: Session) -> set[str]:
    return {for_job(url, job) for each in jobs.present(session.db) if (job := each.job) for url in job.notify}


def for_job(url: str, job: Job) -> str:
    """A `notify` or `ping` URL with the job's name, params and `env` in it, but not yet the runner's variables."""
    own = {"DUEBOOK_JOB": job.name.replace("$", "$$")}
    for variable, param in declared_params(job, job.params).items():
        own[variable] = as_text(param.value) if param.text is None else param.text.replace("$", "$$")
    return inline(url, own | dict(job.env))


def about_a_run(run: Run) -> list[str]:
    slot = show(run.scheduled_at, run.timezone)
    return [f"Job: {run.job} (run {run.run_id})", f"Host: {run.host}", f"Slot: {slot}"]


def where(session: Session) -> str:
    """The options that lead a command to this installation, with a space before them."""
    installation = session.installation
    db = describe(installation.db) if session.db.shared else installation.db
    return " " + native.as_typed(["-c", installation.config, *([] if installation.has_usual_db else ["--db", db])])


def add(session: Session, urls: Iterable[str], title: str, body: str) -> None:
    messages.add(session.db, [Message(url, f"duebook: {title}", body, False, session.clock.now()) for url in urls])


def about(
    session: Session,
    job: Job,
    news: str,
    lines: Sequence[str],
    is_good_news: bool = False,
    output: str = "",
    advice: str = "",
) -> None:
    """`news` follows the job's name in the title."""
    parts = f"duebook: {job.name} {news}", "\n".join(lines), is_good_news, session.clock.now(), output, advice
    for message in (Message(for_job(url, job), *parts) for url in job.notify):
        if job.group:
            add_to_batch(session, message, job.group, news)
        else:
            messages.add(session.db, [message])


def _default_urls(session: Session) -> list[str]:
    job = _any_job(session, "duebook")
    return [for_job(url, job) for url in job.notify]


def _any_job(session: Session, name: str) -> Job:
    try:
        library = Library.from_json(files.library_json(session.db))
    except UnreadableError:
        library = Library()
    return default_job(name, files.settings(session.db), library)


def default_job(name: str, settings: Settings, library: Library) -> Job:
    """For what is told to `defaults.notify`, whose URLs may use the `env` and `params` beside it."""
    return Job(
        name,
        notify=settings.notify,
        env=library.defaults.get("env", {}),
        params=library.params,
        params_as_typed=library.params_as_typed,
        expanded_params=library.expanded_params,
    )


def _command(session: Session, *words: str) -> str:
    return native.as_typed(["duebook", *words]) + where(session)
