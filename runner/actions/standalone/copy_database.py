"""Makes the copy of a `backup` action, checks it, and only then names it and prunes older ones."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ...clock import Clock
from ...errors import ActionError
from ...store.sqlite import patiently
from .serving import LONGEST_LOCK_WAIT, open_existing, serve

_STAMP = "%Y%m%dT%H%M%S.%fZ"
_STAMP_PATTERN = r"[0-9]{8}T[0-9]{6}\.[0-9]{6}Z"
_PAGES_A_STEP = 4096


def main() -> None:
    serve(back_up)


def back_up(source: str, folder: str, prefix: str, keep: int | None) -> str:
    final = Path(folder, f"{prefix}{Clock().real().strftime(_STAMP)}.db")
    partial = final.with_name(f".{final.name}.partial")
    with closing(open_existing(source)) as original:
        final.parent.mkdir(parents=True, exist_ok=True)
        # A job never overlaps itself, so these are from a run that was killed.
        for stale in _matching(final.parent, rf"\.{re.escape(prefix)}{_STAMP_PATTERN}\.db\.partial"):
            stale.unlink()
        try:
            # For the owner alone: the source may be private through its folder, whatever its own mode.
            partial.touch(0o600, exist_ok=False)
            _copy_and_check(original, partial)
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.chmod(os.stat(source).st_mode & 0o600)
            partial.rename(final)
        except sqlite3.Error as error:
            raise ActionError(f"cannot back up {source}: {error}") from None
        finally:
            partial.unlink(missing_ok=True)
    _flush_folder(final.parent)
    if keep:
        copies = _matching(final.parent, rf"{re.escape(prefix)}{_STAMP_PATTERN}\.db")
        for old in [copy for copy in reversed(copies) if copy != final][keep - 1 :]:
            old.unlink()
            print(f"removed {old.name}")
    shown = final.relative_to(Path.cwd()) if final.is_relative_to(Path.cwd()) else final
    return f"{shown}, {_size(final.stat().st_size)}"


def _copy_and_check(original: sqlite3.Connection, path: Path) -> None:
    # While this read transaction is open, every step copies from one snapshot, and no writer restarts the copy.
    original.execute("BEGIN")
    if not patiently(lambda: original.execute("SELECT count(*) FROM sqlite_master").fetchone()[0], LONGEST_LOCK_WAIT):
        raise ActionError("the database has no tables, so it is not worth a copy that would replace older ones")
    with closing(open_existing(str(path))) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        original.backup(copy, pages=_PAGES_A_STEP, progress=lambda *_: None)
        original.rollback()
        copy.execute("SELECT count(*) FROM sqlite_master").fetchall()
        copy.execute("PRAGMA journal_mode = DELETE")  # The copy of a WAL database is then a single file.
        [verdict] = copy.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise ActionError(f"the copy failed its integrity check, so the database is probably damaged: {verdict}")


def _matching(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.iterdir() if re.fullmatch(pattern, path.name))


def _flush_folder(folder: Path) -> None:
    """The new name must survive a power cut before older copies go. Windows cannot open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
