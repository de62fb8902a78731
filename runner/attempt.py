"""An attempt of an action as far as it is known, in the JSON that a supervisor reports."""

from collections.abc import Mapping
from typing import TypedDict

StoredValues = Mapping[str, str | None]  # None stands for a secret, which is never stored.


class Attempt(TypedDict):
    order: int
    attempt: int
    name: str
    command: str
    started_at: str | None
    finished_at: str | None
    status: str
    exit_code: int | None
    message: str | None
    output: str | None
    passed_on: str | None  # As JSON.


def new_attempt(order: int, name: str, command: str, status: str, number: int = 1) -> Attempt:
    return {
        "order": order,
        "attempt": number,
        "name": name,
        "command": command,
        "started_at": None,
        "finished_at": None,
        "status": status,
        "exit_code": None,
        "message": None,
        "output": None,
        "passed_on": None,
    }


class PassedOn(TypedDict):
    """By one action, for those after it."""

    order: int
    name: str
    values: StoredValues
