"""Notifications that wait to be delivered."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..clock import stored_time
from .database import Database


class Message(NamedTuple):
    url: str  # With its ${NAME}s still in it.
    title: str
    body: str
    is_good_news: bool
    created_at: datetime


def add(db: Database, messages: Sequence[Message]) -> None:
    db.insert("duebook_message", [each._asdict() | {"is_good_news": int(each.is_good_news)} for each in messages])


def count_waiting(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM duebook_message"))


def urls(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT url FROM duebook_message")


def claim_next(db: Database, url: str, after_id: int, now: datetime, until: datetime) -> tuple[int, Message] | None:
    """The oldest message for the URL, unless another runner is sending to it: news must arrive in order."""
    params = {"url": url, "after_id": after_id, "now": now, "until": until}
    with db.transaction():
        if db.row("SELECT 1 FROM duebook_message WHERE url = :url AND claimed_until > :now", params):
            return None
        row = db.row("SELECT * FROM duebook_message WHERE url = :url AND id > :after_id ORDER BY id LIMIT 1", params)
        claim = """
            UPDATE duebook_message SET claimed_until = :until
            WHERE id = :id AND (claimed_until IS NULL OR claimed_until <= :now)
        """
        if not (row and db.execute(claim, {"id": row["id"], **params})):
            return None
    return row["id"], Message(url, row["title"], row["body"], bool(row["is_good_news"]), stored_time(row["created_at"]))


def release(db: Database, message_id: int) -> None:
    db.update("duebook_message", {"claimed_until": None}, id=message_id)


def remove(db: Database, message_id: int) -> None:
    db.execute("DELETE FROM duebook_message WHERE id = :id", {"id": message_id})


def clear(db: Database) -> None:
    db.execute("DELETE FROM duebook_message")
