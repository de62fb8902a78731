"""The file that `to` names. It is written in a hidden folder beside its place, and moves there after the commit."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypedDict

from ...errors import ActionError
from ...process import native
from ...spreadsheet import report_format
from ...text import count
from ..serving import flush_folder, shown
from ..sql.dialect import Cell, Cells, Column
from .formats import CannotHoldError, CsvOptions, write_csv, write_jsonl


class ReportRequest(TypedDict):
    path: str
    owner: str  # The same for every run of one action, and those never overlap.
    csv: CsvOptions
    skip_empty: bool


class ReportFile:
    def __init__(self, request: ReportRequest) -> None:
        self._request = request
        self._final = Path(request["path"])
        self._prefix = f".duebook-{hashlib.sha256(request['owner'].encode()).hexdigest()[:12]}-"
        self._folder = self._final.with_name(f"{self._prefix}{os.urandom(6).hex()}.partial")
        self._partial = self._folder / "report"
        self._whole = self._folder.with_suffix(".whole")
        self._written = 0
        self._fault: str | None = None

    def __enter__(self) -> Self:
        if self._final.is_dir():
            raise ActionError(f"cannot write {shown(self._final)}: it is a folder")
        try:
            self._final.parent.mkdir(parents=True, exist_ok=True)
            self._clear_up_after_killed_runs()
            # Not by mkdtemp: on Windows the report would keep that folder's narrow access rules when it moves.
            native.make_folder(str(self._folder), 0o700)
        except OSError as error:
            raise ActionError(f"cannot write in {shown(self._final.parent)}: {error.strerror}") from None
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def is_skipped(self) -> bool:
        return self._request["skip_empty"] and not self._written

    @property
    def kept(self) -> Path | None:
        """Where the rows are between `set_aside` and `publish`."""
        return None if self.is_skipped else shown(self._whole)

    def write(self, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
        """Only running a script tells which query is its last. So each replaces the one before, and its fault too."""
        names, typed = [column.name for column in columns], self._typed(columns, rows)
        self._written, self._fault = 0, None
        try:
            match report_format(self._final.name):
                case "csv":
                    write_csv(self._partial, names, typed, **self._request["csv"])
                case "jsonl":
                    write_jsonl(self._partial, names, typed)
                case _:
                    from .xlsx import write_xlsx  # Other `sql` actions need not wait for XlsxWriter to load.

                    write_xlsx(self._partial, names, typed)
            with self._partial.open("r+b") as file:
                os.fsync(file.fileno())
        except CannotHoldError as error:
            self._fault = str(error)
        except OSError as error:
            self._fault = error.strerror or str(error)

    def set_aside(self) -> None:
        """Before the commit, and out of reach of any clearing up: the script may have deleted the rows it returned."""
        if self._fault:
            raise ActionError(f"cannot write {shown(self._final)}: {self._fault}")
        if self.is_skipped:
            return
        try:
            with suppress(FileNotFoundError):
                shutil.copymode(self._final, self._partial)
            self._partial.rename(self._whole)
        except OSError as error:
            raise ActionError(f"cannot write {shown(self._final)}: {error.strerror}") from None
        flush_folder(self._final.parent)

    def publish(self) -> str:
        if self.is_skipped:
            return f"no rows, so {shown(self._final)} was not written"
        try:
            self._whole.replace(self._final)
        except OSError as error:
            raise ActionError(
                f"cannot replace {shown(self._final)}: {error.strerror}; "
                f"the script was committed, and its rows are in {self.kept}"
            ) from None
        flush_folder(self._final.parent)
        return f"{count(self._written, 'row')} written to {shown(self._final)}"

    def _clear_up_after_killed_runs(self) -> None:
        for stale in self._final.parent.glob(f"{self._prefix}*.partial"):
            shutil.rmtree(stale, ignore_errors=True)
        for whole in self._final.parent.glob(f"{self._prefix}*.whole"):
            print(f"{shown(whole)} has the rows of an earlier run, which may have been committed; move or delete it")

    def _typed(self, columns: Sequence[Column], rows: Iterable[Cells]) -> Iterator[Cells]:
        has_readers = any(column.read or column.read_bytes for column in columns)
        for row in rows:
            self._written += 1
            yield list(map(_read, columns, row)) if has_readers else row


def _read(column: Column, cell: Cell) -> Cell:
    if column.read_bytes and isinstance(cell, bytes):
        return column.read_bytes(cell)
    try:
        return column.read(cell) if column.read and isinstance(cell, str) else cell
    except ValueError:  # Such as the dates `infinity` and `0000-00-00`.
        return cell
