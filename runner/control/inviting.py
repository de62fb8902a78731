"""Gives people personal links to the web page, and takes them back."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import UsageError
from ..report.lookup import find_jobs, hash_of
from ..session import Session
from ..store import files, invites
from ..store.invites import Invite
from ..text import unknown

_LONGEST_NAME = 64


class Invited(NamedTuple):
    token: str  # It is not stored, so this is the only time that it is known.
    replaces_a_link: bool
    page: str | None  # Its address, if the file says.


def invite(session: Session, name: str, is_read_only: bool, only_jobs: Sequence[str] = ()) -> Invited:
    """A person has one link, so an earlier one ends."""
    if not name or name != name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise UsageError(f"a name has 1 to {_LONGEST_NAME} printable characters, with no space at either end")
    find_jobs(session, only_jobs)  # A misspelt name would give a link that can do nothing.
    db, token = session.db, secrets.token_urlsafe(32)
    with db.transaction(exclusive=True):
        if earlier := _named(session, name):
            invites.remove(db, earlier.name)
        invites.add(
            db, Invite(name, is_read_only, session.clock.real(), session.installation.user, only_jobs), hash_of(token)
        )
    return Invited(token, earlier is not None, files.settings(db).page)


def revoke(session: Session, name: str) -> Invite:
    with session.db.transaction(exclusive=True):
        if not (found := _named(session, name)):
            known = [each.name for each in invites.every(session.db)]
            raise UsageError(unknown("name", name, known) if known else "nobody is invited")
        invites.remove(session.db, found.name)
    return found


def _named(session: Session, name: str) -> Invite | None:
    return next((each for each in invites.every(session.db) if each.name.casefold() == name.casefold()), None)
