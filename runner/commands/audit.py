"""Lists every slot of the book in a range of business dates. It exits 1 if one is open, overdue or late."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date

from ..actions.reports.formats import CannotHoldError
from ..clock import parse_date, show
from ..errors import EXIT_FAILED, UsageError
from ..report.audit import AuditSlot, JobAudit, by_job, default_range, lines_of
from ..report.audit_files import as_csv, write_workbook
from ..slot import OPEN, Outcome
from ..text import count
from .layout import print_json_list, print_table
from .options import add_json, add_now, session_of

EXAMPLE = "duebook audit invoice --from 2026-10 --to 2026-Q4"
_MOST_NAMED = 10


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="default: all")
    parser.add_argument("--from", dest="first", metavar="DATE", help="default: the first of last month")
    parser.add_argument("--to", dest="last", metavar="DATE", help="inclusive; default: the end of this month")
    parser.add_argument("--csv", action="store_true", help="print CSV for a spreadsheet")
    parser.add_argument("--xlsx", metavar="FILE", help="write a workbook, with every run, decision and change")
    add_json(parser)
    add_now(parser)


class _Totals:
    """Counts the audit as it passes by."""

    def __init__(self) -> None:
        self.outcomes = Counter[str]()
        self.needing_attention = 0
        self.beginnings: dict[date, list[str]] = defaultdict(list)

    @property
    def open(self) -> int:
        return sum(self.outcomes[each] for each in OPEN)

    def counted(self, audits: Iterable[JobAudit]) -> Iterator[JobAudit]:
        for job in audits:
            if job.begins:
                self.beginnings[job.begins].append(job.name)
            for slot in job.lines:
                self.outcomes[slot.outcome] += slot.count
                self.needing_attention += slot.count * slot.needs_attention
            yield job

    def notes(self) -> Iterator[str]:
        for day, names in sorted(self.beginnings.items()):
            named = ", ".join(names[:_MOST_NAMED])
            if len(names) > _MOST_NAMED:
                named += f" and {len(names) - _MOST_NAMED:,} more"
            yield f"The book of {named} begins on {day}, so it says nothing of earlier days."

    def summary(self, first: date, last: date) -> str:
        listed = ", ".join(f"{self.outcomes[each]:,} {each}" for each in Outcome if self.outcomes[each])
        behind = self.needing_attention - self.open
        counts = [f"{self.open:,} open"] * bool(self.open) + [f"{behind:,} overdue or late"] * bool(behind)
        verdict = f": {listed}. {', '.join(counts) or 'None is open'}" if listed else ""
        return f"{count(self.outcomes.total(), 'slot')} from {first} to {last}{verdict}."


def execute(options: Namespace) -> int:
    if options.csv + options.json + bool(options.xlsx) > 1:
        raise UsageError("give --csv, --json or --xlsx, not both")
    typed, totals = (parse_date(options.first, "--from"), parse_date(options.last, "--to", is_last=True)), _Totals()
    with session_of(options) as session:
        first, last = default_range(session, *typed)
        audits = totals.counted(by_job(session, options.jobs, first, last, typed == (None, None)))
        slots = lines_of(audits)
        if options.json:
            print_json_list("slots", slots, lambda: {"open": totals.open, "notes": list(totals.notes())})
        elif options.csv:
            sys.stdout.buffer.writelines(as_csv(slots))
        elif options.xlsx:
            try:
                write_workbook(session, options.xlsx, audits, first, last)
            except (OSError, CannotHoldError) as error:
                raise UsageError(f"cannot write {options.xlsx}: {getattr(error, 'strerror', error)}") from None
        elif rows := list(map(_row, slots)):
            print_table(["JOB", "DATE", "OUTCOME", "SLOT", "RUN", "BY", "NOTE"], rows, ("BY", "SLOT"))
    if not options.json and not options.csv:
        print("\n".join([*totals.notes(), totals.summary(first, last)]))
    return EXIT_FAILED if totals.needing_attention else 0


def _row(slot: AuditSlot) -> list[object]:
    notes = [slot.late and "late", slot.is_overdue and "overdue", slot.reason]
    when = show(slot.scheduled_at, slot.timezone) + (f" (+{slot.count - 1:,})" if slot.count > 1 else "")
    note = "; ".join(each for each in notes if each)
    return [slot.job, slot.business_date, slot.outcome, when, slot.run_id or "-", slot.by or "-", note]
