"""Notifications that wait to be delivered."""

from collections.abc import Sequence
from datetime import datetime

from .database import Database, Params, Row


def add(db: Database, rows: Sequence[Params]) -> None:
    db.insert("duebook_message", rows)


def count_waiting(db: Database) -> int:
    return int(db.column("SELECT count(*) FROM duebook_message")[0])


def urls(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT url FROM duebook_message")


def claim_next(db: Database, url: str, after_id: int, now: datetime, until: datetime) -> Row | None:
    """The oldest message for the URL, unless another runner is sending to it: news must arrive in order."""
    params = {"url": url, "after_id": after_id, "now": now, "until": until}
    with db.transaction():
        if db.row("SELECT 1 FROM duebook_message WHERE url = :url AND claimed_until > :now", params):
            return None
        message = db.row(
            "SELECT * FROM duebook_message WHERE url = :url AND id > :after_id ORDER BY id LIMIT 1", params
        )
        claim = """
            UPDATE duebook_message SET claimed_until = :until
            WHERE id = :id AND (claimed_until IS NULL OR claimed_until <= :now)
        """
        return message if message and db.execute(claim, {"id": message["id"], **params}) else None


def release(db: Database, message_id: int) -> None:
    db.update("duebook_message", {"claimed_until": None}, id=message_id)


def remove(db: Database, message_id: int) -> None:
    db.execute("DELETE FROM duebook_message WHERE id = :id", {"id": message_id})


def clear(db: Database) -> None:
    db.execute("DELETE FROM duebook_message")
