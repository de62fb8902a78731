"""`sql`: statements on SQLite or PostgreSQL."""

import json
import re

from .. import installation
from ..environment import expand_url
from ..errors import ActionError, UsageError
from ..model import Action
from ..text import decode
from .base import Context, Launch, own_program

DEFAULT_TIMEOUT: int | None = None


def prepare(action: Action, context: Context) -> Launch:
    values = {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
        for name, value in {**context.told, **context.params}.items()
    }
    request = {
        "database": database_target(action, context),
        "script": script_of(action.spec, context),
        "values": values,
        "transaction": action.transaction,
    }
    return own_program("run_sql", request, context)


def database_target(action: Action, context: Context) -> str:
    assert action.database
    target = expand_url(action.database, context.env)
    try:
        installation.database_target(target, context.folder)
    except UsageError as error:
        scheme = re.match(r"[\w+:]+://", target)
        raise ActionError(f"{error}, not {scheme[0]}…" if scheme else str(error)) from None
    return target if installation.is_postgres(target) else context.path(action.database)


def script_of(text: str, context: Context) -> str:
    if " --" in text or not re.fullmatch(r"[^\n;'\"]+\.sql", text.strip(), re.IGNORECASE):
        return text
    path = context.path(text.strip())
    try:
        with open(path, "rb") as file:
            return decode(file.read()).replace("\r\n", "\n")
    except OSError as error:
        raise ActionError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise ActionError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
