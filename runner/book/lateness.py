"""Which late slots people must hear of: those whose cause is not open or late itself."""

from ..slot import Entry, Outcome
from ..store import jobs
from ..store.database import Database
from ..store.jobs import JobBrief, JobRecord
from . import wording
from .causes import Causes
from .deadlines import is_late_now
from .ledger import Ledger
from .needs import Need, Needs
from .outcomes import needing_attention

_MOST_NAMED = 10


def late_entries(ledger: Ledger) -> list[Entry]:
    pending = ledger.having(Outcome.DUE, Outcome.WAITING, Outcome.RUNNING)
    return [entry for entry in pending if is_late_now(ledger.record, ledger.job, entry, ledger.now)]


def is_excused(needs: Needs, ledger: Ledger, entry: Entry) -> bool:
    return any(_is_known(need) for need in needs.trail(ledger, entry) if need.ledger is not ledger)


def why_pending(needs: Needs, ledger: Ledger, entry: Entry) -> str:
    """Follows the chain down to the cause, in words that follow "it"."""
    steps = []
    for ledger, entry in needs.trail(ledger, entry):  # noqa: B020
        steps.append(f"waits for {ledger.job.name} of {wording.describe(entry, ledger.job.schedule.timezone)}, which ")
    shown = steps if len(steps) <= _MOST_NAMED else [*steps[: _MOST_NAMED - 1], "… ", steps[-1]]
    return "".join(shown) + _state(ledger, entry)


def dependants(db: Database, record: JobBrief) -> str | None:
    """The jobs that wait for it, directly or not."""
    found: dict[str, JobRecord] = {}
    keys = list(record.needed_by)
    while keys and len(found) <= _MOST_NAMED:
        found |= (more := jobs.by_key(db, keys[: _MOST_NAMED + 1]))
        keys = [key for each in more.values() for key in each.needed_by if key not in found]
    names = [each.name for each in found.values()]
    return ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED)) or None


def _is_known(need: Need) -> bool:
    ledger, entry = need
    if entry.outcome.is_open:
        return bool(needing_attention(ledger.job, [entry]))
    return is_late_now(ledger.record, ledger.job, entry, ledger.now)


def _state(ledger: Ledger, entry: Entry) -> str:
    if entry.outcome.is_open:
        verb = "failed" if entry.outcome is Outcome.FAILED else "was missed"
        return f"{verb} ({entry.reason}). {wording.how_to_settle(ledger.job.name, [entry])}"
    if entry.outcome is Outcome.RUNNING:
        return f"is still running (run {entry.run_id})"
    if entry.awaits_conditions:
        return f"waits, since {entry.reason}" if entry.reason else "waits for its conditions to be tried"
    if entry.at > ledger.now:
        return "is not due yet"
    if obstacle := Causes(ledger).obstacle_now():
        return f"cannot start, since {obstacle[1]}"
    if entry.keeps_turn or entry.outcome is Outcome.WAITING:
        return "needs nothing more, and runs at the next start"
    return f"has not been started: {Causes(ledger).of(entry.at)[1]}"
