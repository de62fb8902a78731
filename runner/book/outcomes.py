"""What a run, and the end of it, does to the book."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from .. import statuses
from ..frozen import replace
from ..model import Job
from ..run import Run
from ..schedule.period import is_frequent
from ..slot import Entry, Outcome
from ..store import jobs, packing, slots
from ..store.database import Database
from ..store.jobs import JobBrief
from ..store.runs import RunRecord
from .deadlines import lateness
from .following import GIVEN_UP, reopen_followers
from .ledger import Ledger

_BY_RANK = list(Outcome)


def is_cumulative(job: Job) -> bool:
    return is_frequent(job.schedule) and job.missed != "all" if job.cumulative is None else job.cumulative


def needing_attention(job: Job | None, open_entries: Sequence[Entry]) -> list[Entry]:
    """A frequent job that makes up for what it missed does so soon enough for nobody to care."""
    makes_up_soon = open_entries and job is not None and is_frequent(job.schedule) and is_cumulative(job)
    return [entry for entry in open_entries if not (makes_up_soon and entry.outcome is Outcome.MISSED)]


def begin(ledger: Ledger, entries: Sequence[Entry], run_id: int) -> list[Entry]:
    """Returns the entries that are now RUNNING."""
    begun = []
    for entry in entries:
        if entry.outcome is not Outcome.OK:  # Running it once more cannot undo that.
            running = replace(
                entry,
                outcome=Outcome.RUNNING,
                outcome_before=entry.outcome,
                run_id=run_id,
                commit=ledger.record.commit,
                came_due_at=entry.came_due_at or (ledger.now if entry.at <= ledger.now else None),
            )
            ledger.put(running)
            begun.append(running)
    return begun


def ended(entry: Entry, run: Run) -> Entry:
    result = {statuses.OK: Outcome.OK, statuses.SKIPPED: Outcome.SKIPPED}.get(run.status, Outcome.FAILED)
    outcome = min(result, entry.outcome_before or result, key=_BY_RANK.index)
    if outcome is not result:
        return replace(entry, outcome=outcome, outcome_before=None)
    reason = f"{run.status}: {run.message}".removesuffix(": ") if result is not Outcome.OK else None
    reason = reason or (f"with --param for {', '.join(run.params)}" if run.params else None)
    return replace(entry, outcome=outcome, outcome_before=None, by=run.run_by, cause=None, reason=reason)


def record_end(db: Database, stored: JobBrief | None, record: RunRecord, run: Run, now: datetime) -> list[str]:
    """In the transaction that records the result. It locks no job, so it leaves the cursor to a review.

    Returns what a person should know.
    """
    key = record.job_key
    job = stored.job if stored else None
    own = record.entries
    if own is None or (job and job.deadline):  # While it runs, only its lateness can have changed.
        own = [entry for entry in slots.being_run(db, key) if entry.run_id == run.run_id]
    marked = own
    if job and job.deadline and (whole := jobs.get(db, key)):
        marked = [replace(each, lateness=lateness(whole, job, each, now)) for each in own]
    pairs: list[tuple[Entry | None, Entry | None]] = list(zip(own, (ended(each, run) for each in marked), strict=True))
    if run.status == statuses.OK and job and is_cumulative(job) and not run.params:  # Those may have narrowed its work.
        pairs += _covered(db, key, run)
    slots.write(db, key, pairs)
    if own:
        packing.pack_hour_before(db, key, own[-1])
    # A slot that was run early, or one that was waiting, may have changed when the job is next due.
    has_moved = any(entry.came_due_at is None for entry in own) or (job and job.waits and len(pairs) > len(own))
    slots.wake(db, [*([key] if has_moved else []), *(stored.needed_by if stored and pairs else ())])
    done_after_all = [each for each in own if run.status == statuses.OK and each.outcome_before in GIVEN_UP]
    return [note for entry in done_after_all for note in reopen_followers(db, stored, entry)] if stored else []


def _covered(db: Database, key: str, run: Run) -> list[tuple[Entry, Entry]]:
    """What was outstanding at the time of its slot, or when an extra run began."""
    waiting = [entry for entry in slots.unclaimed_of(db, key) if entry.outcome is Outcome.WAITING]
    covered = partial(replace, outcome=Outcome.COVERED, run_id=run.run_id, by=run.run_by)
    return [
        (entry, covered(entry, reason="; ".join(filter(None, [entry.reason, f"run {run.run_id} made up for it"]))))
        for entry in [*slots.open_of(db, key), *waiting]
        if run.scheduled_at and entry.last_at <= run.scheduled_at
    ]
