"""The database session of the request being served."""

from flask import current_app, g

from ..errors import UsageError
from ..installation import Installation
from ..session import Session, nothing_synced, open_existing


def installation() -> Installation:
    found: Installation = current_app.config["INSTALLATION"]
    return found


def session_if_synced() -> Session | None:
    if g.get("duebook") is None:
        g.duebook = open_existing(installation(), None, current_app.logger.warning)
    found: Session | None = g.duebook
    return found


def session() -> Session:
    if (found := session_if_synced()) is None:
        raise UsageError(nothing_synced(installation()))
    return found
