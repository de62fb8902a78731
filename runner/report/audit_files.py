"""The audit to take away, as CSV or as a workbook. Each is written a job at a time, to need little memory."""

import csv
import io
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from pathlib import Path

from .. import spreadsheet
from ..actions.sql.dialect import Cell
from ..book import wording
from ..clock import iso, span_of, zone
from ..session import Session
from ..slot import Outcome
from ..store import changes, history
from .audit import AuditSlot, JobAudit

_COLUMNS = (
    *("job", "scheduled_at", "business_date", "count", "outcome", "late", "run_id", "by", "reason", "commit"),
    *("period_start", "period_end", "finished_at", "trigger", "runs"),
)
_SHEETS = {
    "Totals": ("job", "from", "to", "slots", *map(str, Outcome), "late", "timezone", "note"),
    "Slots": _COLUMNS,
    "Runs and decisions": (
        *("job", "business_date", "what", "outcome", "started_at", "finished_at", "by", "reason", "commit"),
    ),
    "Changes": ("job", "changed_at", "by", "event", "field", "old_value", "new_value", "commit"),
}
_LONGEST_TEXT = 32_000


def as_csv(slots: Iterable[AuditSlot]) -> Iterator[bytes]:
    yield _line(_COLUMNS).encode(spreadsheet.ENCODING)
    for slot in slots:
        yield _line(_as_text(getattr(slot, name), slot.timezone) for name in _COLUMNS).encode(errors="replace")


def _line(cells: Iterable[object]) -> str:
    csv.writer(text := io.StringIO()).writerow(cells)
    return text.getvalue()


def _as_text(value: object, zone_name: str) -> object:
    if isinstance(value, datetime):
        return iso(value, zone_name)
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet.as_text(value) if isinstance(value, str) else value


def write_workbook(session: Session, path: str, audits: Iterable[JobAudit], first: date, last: date) -> None:
    """It replaces the file only once it is whole. Times are in each job's zone."""
    from ..actions.reports.xlsx import Sheet, workbook  # XlsxWriter takes long to import.

    with tempfile.TemporaryDirectory(prefix=".duebook-", dir=os.path.dirname(os.path.abspath(path))) as folder:
        with workbook(draft := Path(folder, "audit.xlsx")) as book:
            sheets = [Sheet(book, names, title) for title, names in _SHEETS.items()]
            for each in audits:
                rows = (
                    [_totals(each, first, last)],
                    ([getattr(slot, name) for name in _COLUMNS] for slot in each.lines),
                    _events(session, each, first, last),
                    _changes(session, each, first),
                )
                for sheet, own in zip(sheets, rows, strict=True):
                    for row in own:
                        sheet.add([_as_cell(cell, each.timezone) for cell in row])
        os.replace(draft, path)


def _as_cell(value: Cell, zone_name: str) -> Cell:
    if isinstance(value, datetime):
        return value.astimezone(zone(zone_name)).replace(tzinfo=None, microsecond=0)
    return str(value)[:_LONGEST_TEXT] if isinstance(value, str) else value


def _totals(job: JobAudit, first: date, last: date) -> Sequence[Cell]:
    totals, late = Counter[str](), 0
    for slot in job.lines:
        totals[slot.outcome] += slot.count
        late += slot.count * slot.late
    note = job.begins and f"its book begins on {job.begins}"
    return [job.name, first, last, totals.total(), *(totals[each] for each in Outcome), late, job.timezone, note]


def _events(session: Session, job: JobAudit, first: date, last: date) -> Iterator[Sequence[Cell]]:
    """The results of each slot in order, and then the runs that gave none, such as extra runs."""
    days = [first, last, *(own.day for own in job.slots[:1] + job.slots[-1:])]
    runs = {run.run_id: (day, run) for day, run in history.runs_on_dates(session.db, job.key, min(days), max(days))}
    listed = set()
    for own in job.slots:
        for result in [*own.results, *filter(None, [own.running])]:
            run = runs.get(result.run_id or 0) if result.is_of_a_run else None
            listed.add(result.run_id if result.is_of_a_run else None)
            times = run and run[1].started_at, None if result is own.running else result.made_at
            what = wording.kind_of(result)
            yield job.name, own.day, what, result.outcome, *times, result.by, result.reason, result.commit
    for day, other in runs.values():
        if other.run_id not in listed and first <= day <= last:
            what = f"run {other.run_id} ({other.trigger})"
            yield job.name, day, what, other.status, other.started_at, other.finished_at, other.run_by, other.message


def _changes(session: Session, job: JobAudit, first: date) -> Iterator[Sequence[Cell]]:
    """Up to now, since a correction may have run under a later definition."""
    for each in changes.between(session.db, job.key, span_of(first, zone(job.timezone))[0], session.clock.now()):
        if each.field != "next_run_time" or each.event == "set":
            yield job.name, each.at, each.by, each.event, each.field, each.old_value, each.new_value, each.commit
