"""Runs the statements of a `sql` action. Whatever ends it early, the database rolls back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime

from ... import postgres_client
from ...errors import ActionError
from ...text import count, one_line
from .. import mysql_client
from ..reports import ReportFile, ReportRequest
from ..serving import NothingToDo, serve
from . import Kind, sqlite
from .dialect import Cell, Cells, Column, Counts, Dialect, NeedsNoTransactionError, Value
from .script import NO_TRANSACTION, Statement

_ROWS_SHOWN = 100
_OFFENDERS_SHOWN = 15  # With their heading and the count of the rest, they fit the lines that an alert quotes.
_CONTEXT_TIMES = ("scheduled_at", "last_success_at")


class Results:
    """What becomes of the rows of queries: they are shown, written to a report, and held against `expect`."""

    def __init__(self, expect: str | None = None, file: ReportFile | None = None) -> None:
        self._expect = expect
        self._file = file
        self._returned: int | None = None  # By the latest query.

    def take(self, columns: Sequence[Column], rows: Iterable[Cells]) -> int:
        passing = self._shown(columns, rows)
        if self._file:
            self._file.write(columns, passing)
        for _ in passing:
            pass
        assert self._returned is not None
        return self._returned

    def conclude(self) -> None:
        """Just before the commit. Raises ActionError if the work must not be committed."""
        if self._returned is None and (self._expect or self._file):
            raise ActionError(f"`{'expect' if self._expect else 'to'}` needs a query, and the script has none")
        if self._expect == "no_rows" and self._returned:
            raise ActionError(f"expected no rows, but got {self._returned:,}")
        if self._expect == "rows" and not self._returned:
            raise ActionError("expected rows, but got none")
        if self._file:
            self._file.set_aside()

    def _shown(self, columns: Sequence[Column], rows: Iterable[Cells]) -> Iterator[Cells]:
        are_offenders = self._expect == "no_rows"
        most = _OFFENDERS_SHOWN if are_offenders else 0 if self._file else _ROWS_SHOWN
        number = 0
        for number, row in enumerate(rows, 1):
            if number == 1 and are_offenders:
                print(*(one_line(column.name) for column in columns), sep="\t")
            if number <= most:
                print(*(one_line(_spelled(cell)) if are_offenders else _spelled(cell) for cell in row), sep="\t")
            yield row
        if number > most > 0:
            print(f"… and {count(number - most, 'more row')}")
        self._returned = number


def _spelled(cell: Cell) -> str:
    if isinstance(cell, bytes):
        return f"x'{cell.hex()}'"
    return "NULL" if cell is None else str(cell)


def main() -> None:
    serve(run_script)


def dialect_of(kind: Kind) -> Dialect:
    """The drivers are extras. Asking for one first says how to install it."""
    match kind:
        case "sqlite":
            return sqlite
        case "postgres":
            postgres_client.driver()
            from . import postgres

            return postgres
        case "mysql":
            mysql_client.require_driver()
            from . import mysql

            return mysql


def run_script(
    kind: Kind,
    database: str,
    script: str,
    values: Mapping[str, Value],
    transaction: bool,
    expect: str | None,
    report: ReportRequest | None,
) -> str:
    dialect = dialect_of(kind)
    times = {name: datetime.fromisoformat(str(values[name])) for name in _CONTEXT_TIMES if values.get(name)}
    bound = {**values, **times}
    counts = []

    def run(part: Sequence[Statement], results: Results) -> None:
        for statement in part:
            try:
                counts.append(session.execute(statement, bound, results.take))
            except ActionError as error:
                print(f"statement {statement.number} failed: {one_line(statement.text.strip())}")
                place = f"statement {statement.number} of {len(statements)}"
                if part is plan.inside:
                    place += f"; {session.abandon()}"
                elif part is plan.after:
                    place += "; the statements before it were committed"
                hint = f"; {NO_TRANSACTION}" if transaction and isinstance(error, NeedsNoTransactionError) else ""
                raise ActionError(f"{error} ({place}){hint}") from None

    with ExitStack() as stack:
        session = stack.enter_context(dialect.connect(database))
        statements = session.split(script)
        plan = dialect.plan(statements, transaction)
        if not any(plan):
            raise ActionError("there is no statement to run")
        file = stack.enter_context(ReportFile(report)) if report else None
        results = Results(expect, file)
        run(plan.before, Results() if plan.inside else results)  # What a setting returns is no query's result.
        if plan.inside:
            session.begin(plan.inside)
            run(plan.inside, results)
        elif session.in_transaction:
            raise ActionError("the script began a transaction and did not commit it, so it was rolled back")
        try:
            results.conclude()
        except ActionError as error:
            raise ActionError(f"{error} ({session.abandon()})" if plan.inside else str(error)) from None
        if plan.inside:
            try:
                session.commit()
            except ActionError as error:
                kept = f"; the report's rows are in {file.kept}" if file and file.kept else ""
                raise ActionError(f"{error} (at the commit){kept}") from None
        written = file.publish() if file else None
        run(plan.after, Results())
    if file and file.is_skipped:
        raise NothingToDo(_summary(counts, written))
    return _summary(counts, written)


def _summary(counts: Sequence[Counts], written: str | None) -> str:
    changed = [each.changed for each in counts if each.changed is not None]
    returned = [each.returned for each in counts if each.returned is not None]
    if written:
        return f"{written}; {count(sum(changed), 'row')} changed" if changed else written
    if returned and not changed:
        return f"{count(sum(returned), 'row')} returned"
    return f"{count(sum(changed), 'row')} changed"
