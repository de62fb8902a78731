"""Short hashes of what actions do, by which `retry` tells whether those that a run got through are still the same."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import ActionError
from ..model import Action, Job, canonical
from . import sql
from .base import make_scope


def action_digests(
    job: Job, folder: str, variables: Mapping[str, str], context: Mapping[str, str | int | None]
) -> list[str]:
    """Each is the hash of the action as declared, then a + and that of its script, where that is in a file."""

    def of_script(action: Action) -> str:
        with suppress(ActionError):  # The action will fail for it, and say why.
            if (
                script := sql.script_of(action.spec, make_scope(job, action, folder, context, variables))
            ) != action.spec:
                return f"+{_hash(script)}"
        return ""

    return [_declared(job, action) + (of_script(action) if action.kind == "sql" else "") for action in job.actions]


def are_same(stored: Sequence[str], current: Sequence[str]) -> bool:
    """Where a run did not note its script, only the declaration can be compared."""
    pairs = zip(stored, current, strict=False)
    return len(stored) == len(current) and all(old in (new, new.partition("+")[0]) for old, new in pairs)


def declares_same(job: Job, stored: Sequence[str]) -> bool:
    return [digest.partition("+")[0] for digest in stored] == [_declared(job, action) for action in job.actions]


def _declared(job: Job, action: Action) -> str:
    # Runs store it, so what later releases add counts only where it is used.
    report = [action.to, action.exact, action.delimiter, action.expect] if action.to or action.expect else []
    report += [action.decimal, action.if_empty] if (action.decimal, action.if_empty) != (".", "write") else []
    params = {**job.params, **action.params}
    return _hash(canonical([action.kind, action.spec, params, action.database, action.env, action.cwd, *report]))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
