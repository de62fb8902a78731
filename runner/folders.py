"""The folders that duebook makes. Each gets its parent's owner, so that one start under sudo locks nobody out."""

import os
from contextlib import suppress

from .errors import ClaimError, DatabaseError
from .installation import Installation, is_postgres
from .process import native


def make_private_folder(installation: Installation) -> None:
    folder = installation.private_folder
    ignore = os.path.join(folder, ".gitignore")
    try:
        _make(folder, 0o700)
        with suppress(FileExistsError), open(ignore, "x", encoding="utf-8") as file:
            file.write("*\n")
            native.give_to_owner_of(ignore, folder)
    except OSError as error:
        raise DatabaseError(f"cannot create {folder}: {error.strerror}") from None


def prepare_for_a_database(installation: Installation) -> None:
    if os.path.dirname(installation.db) == installation.private_folder:
        make_private_folder(installation)
    with suppress(OSError):  # The next loss is news again.
        os.rmdir(os.path.join(installation.private_folder, installation.loss_stamp))
    if not is_postgres(installation.db):
        with suppress(OSError):  # If that fails, opening it will say why.
            os.close(os.open(installation.db, os.O_CREAT | os.O_EXCL, 0o644))
            native.give_to_owner_of(installation.db, os.path.dirname(installation.db))


def run_folder(installation: Installation) -> str:
    """Looked for at each use, since a deployment or a clean-up may remove it under a runner.

    It is private, except to a group that may write the database file.
    """
    if os.path.isdir(folder := installation.run_folder):
        return folder
    if os.path.dirname(folder) == os.path.realpath(installation.private_folder):
        make_private_folder(installation)
    file = None if is_postgres(installation.db) else installation.db
    try:
        _make(folder, 0o2770 if file and os.stat(file).st_mode & 0o020 else 0o700)
    except OSError as error:
        raise ClaimError(f"cannot create {folder}, for the locks of runs: {error.strerror}") from None
    if file:
        native.give_to_owner_of(folder, file)
    return folder


def _make(folder: str, mode: int) -> None:
    if not os.path.isdir(parent := os.path.dirname(folder)):
        _make(parent, 0o777)
    with suppress(FileExistsError):
        native.make_folder(folder, mode)
        native.give_to_owner_of(folder, parent)
