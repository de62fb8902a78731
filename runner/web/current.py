"""The server's own state, and the visitor and database session of the request being served."""

from collections.abc import Callable
from dataclasses import dataclass, field

from flask import current_app, g

from ..errors import DatabaseError, DatabaseLostError, UsageError
from ..installation import Installation
from ..model import Job
from ..session import Session, nothing_synced, open_existing
from .forms import Forms

_PATIENCE = 5.0  # Seconds to wait for a lock. A page that says so is better than one that hangs.


@dataclass
class Site:
    installation: Installation  # As it was at the start. A request asks `installation()`.
    token: str
    is_read_only: bool
    has_seen_tables: bool = False
    forms: Forms = field(default_factory=Forms)


@dataclass(frozen=True)
class Visitor:
    invited_as: str | None  # None for whoever has the server's own token.
    is_read_only: bool
    is_invited_for: Callable[..., bool] = lambda *_: True

    def may_act_on(self, name: str, job: Job | None) -> bool:
        return not self.is_read_only and self.is_invited_for(name, *([job.group] if job and job.group else []))

    @property
    def may_act_on_all(self) -> bool:
        return not self.is_read_only and self.is_invited_for()

    @property
    def name(self) -> str:
        return self.invited_as or installation().user


def site() -> Site:
    found: Site = current_app.config["SITE"]
    return found


def installation() -> Installation:
    """With .env as it is now, which is how `duebook check` and a button's process find it."""
    found: Installation = g.setdefault("installation", site().installation.acting_as(None))
    return found


def visitor() -> Visitor:
    found: Visitor = g.visitor
    return found


def browser() -> str:
    return str(g.get("browser", ""))


def warnings() -> list[str]:
    found: list[str] = g.setdefault("warnings", [])
    return found


def session_if_synced() -> Session | None:
    if "duebook" not in g:
        g.duebook = _open(site())
    found: Session | None = g.duebook
    return found


def session() -> Session:
    """What it previews or writes has the visitor's name."""
    if (found := session_if_synced()) is None:
        raise UsageError(nothing_synced(installation()))
    if "acting" not in g:
        g.acting = found.installation = installation().acting_as(visitor().invited_as)
        found.db.patience = _PATIENCE
    return found


def _open(site: Site) -> Session | None:
    had_tables = site.has_seen_tables
    try:
        found = open_existing(installation(), None, warnings().append, patience=_PATIENCE)
    except UsageError as error:  # It is not the visitor's request that is wrong.
        raise DatabaseError(str(error)) from None
    if found:
        site.has_seen_tables = True
    elif had_tables:  # Offering a fresh start would do this month's work again.
        raise DatabaseLostError("duebook's tables were there, and are gone. Restore them from a backup")
    return found
