"""Errors that users are meant to read. Each kind has its exit status."""

from typing import NamedTuple

EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_DATABASE = 3


class DuebookError(Exception):
    """Base of every error that duebook raises on purpose."""

    exit_status = EXIT_DATABASE


class UsageError(DuebookError):
    """The request cannot be carried out as given."""

    exit_status = EXIT_USAGE


class ConfigError(UsageError):
    """The jobs file is missing or wrong. `problems` holds every fault that was found."""

    def __init__(self, problems: "list[Problem]") -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class RetryError(UsageError):
    """A retry cannot go on by itself. `cause` says why, without the advice that only a command line can follow."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}; {advice}")
        self.cause = cause


class BlockedError(DuebookError):
    """A run that was asked for cannot start, because its job or its lock is busy."""

    exit_status = EXIT_FAILED


class DatabaseError(DuebookError):
    """duebook's own database cannot be used."""


class DatabaseBusyError(DatabaseError):
    """Another connection held a lock for longer than duebook waits."""


class DatabaseFullError(DatabaseError):
    """It, or its disk, has no room for what was to be written."""


class DatabaseLostError(DatabaseError):
    """There is none, and this start may not create one."""


class ClaimError(DuebookError):
    """One job cannot be claimed, through no fault of the database. The others go on."""


class ActionError(DuebookError):
    """An action cannot start or has failed. The text becomes its message."""

    exit_status = EXIT_FAILED


class Problem(NamedTuple):
    """One fault in a jobs file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}"
