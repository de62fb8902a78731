"""What becomes of the rows of a script's queries: they are shown, written to a report, and held against `expect`."""

from collections.abc import Iterable, Iterator, Sequence

from ...errors import ActionError
from ...text import count, one_line
from .report_file import ReportFile
from .sql_dialect import Cell, Cells, Column

_ROWS_SHOWN = 100
_OFFENDERS_SHOWN = 15  # With their heading and the count of the rest, they fit the lines that an alert quotes.


class Results:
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
        """Raises ActionError if the work must not be committed."""
        if self._returned is None and (self._expect or self._file):
            raise ActionError(f"`{'expect' if self._expect else 'to'}` needs a query, and the script has none")
        if self._expect == "no_rows" and self._returned:
            raise ActionError(f"expected no rows, but got {self._returned:,}")
        if self._expect == "rows" and not self._returned:
            raise ActionError("expected rows, but got none")
        if self._file:
            self._file.check()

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
