"""Notifications that wait to be delivered, and what has been told already."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..clock import from_stored, stored_time
from .database import Database, Row

_IS_HELD = "batch IS NOT NULL AND tries = 0 AND claimed_until IS NULL"


class Message(NamedTuple):
    url: str  # With its ${NAME}s still in it.
    title: str
    body: str
    is_good_news: bool
    created_at: datetime
    output: str = ""
    advice: str = ""

    @property
    def target(self) -> str:
        """The rest of the URL may be secret."""
        return " ".join(re.findall(r"^\w+://|\$\{\w+\}", self.url))


class Waiting(NamedTuple):
    id: int
    message: Message
    tries: int
    next_try_at: datetime | None
    last_error: str | None


class Batch(NamedTuple):
    id: int
    message: Message
    size: int  # The events that it tells of.


def add(db: Database, messages: Sequence[Message]) -> None:
    db.insert("duebook_message", [each._asdict() | {"is_good_news": int(each.is_good_news)} for each in messages])


def add_held(db: Database, message: Message, batch: str, until: datetime) -> None:
    """It waits for others of its batch to join it, until `release` or that time."""
    held = {"is_good_news": int(message.is_good_news), "batch": batch, "next_try_at": until}
    db.insert("duebook_message", [message._asdict() | held])


def held(db: Database, url: str, batch: str, now: datetime) -> Batch | None:
    """Inside a transaction, which may then add to it."""
    query = f"""SELECT * FROM duebook_message WHERE url = :url AND batch = :batch AND {_IS_HELD} AND next_try_at > :now
                ORDER BY id LIMIT 1 {db.skip_locked_sql}"""
    row = db.row(query, {"url": url, "batch": batch, "now": now})
    return Batch(row["id"], _waiting(row).message, row["batch_size"]) if row else None


def rewrite(db: Database, held: Batch) -> None:
    texts = {name: getattr(held.message, name) for name in ("title", "body", "output", "advice")}
    db.update("duebook_message", texts | {"batch_size": held.size}, id=held.id)


def held_batches(db: Database) -> list[str]:
    return db.column(f"SELECT DISTINCT batch FROM duebook_message WHERE {_IS_HELD}")


def release(db: Database, batch: str) -> None:
    query = f"UPDATE duebook_message SET batch = NULL, next_try_at = NULL WHERE batch = :batch AND {_IS_HELD}"
    db.execute(query, {"batch": batch})


def is_news(db: Database, topic: str, state: str) -> bool:
    """True once for each new state of a topic, however many runners ask."""
    query = """
        INSERT INTO duebook_told (topic, state) VALUES (:topic, :state)
        ON CONFLICT (topic) DO UPDATE SET state = :state WHERE duebook_told.state <> :state
    """
    return db.execute(query, {"topic": topic, "state": state}) == 1


def count_waiting(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM duebook_message"))


def refused(db: Database) -> list[Waiting]:
    return [_waiting(row) for row in db.rows("SELECT * FROM duebook_message WHERE tries > 0 ORDER BY id")]


def has_any_to_look_at(db: Database, now: datetime) -> bool:
    query = f"SELECT 1 FROM duebook_message WHERE COALESCE(next_try_at, :now) <= :now OR ({_IS_HELD}) LIMIT 1"
    return db.row(query, {"now": now}) is not None


def urls_to_try(db: Database, now: datetime) -> list[str]:
    return db.column("SELECT DISTINCT url FROM duebook_message WHERE COALESCE(next_try_at, :now) <= :now", {"now": now})


def next_for(db: Database, url: str, after_id: int) -> Waiting | None:
    query = "SELECT * FROM duebook_message WHERE url = :url AND id > :after_id ORDER BY id LIMIT 1"
    return _waiting(row) if (row := db.row(query, {"url": url, "after_id": after_id})) else None


def claim(db: Database, waiting: Waiting, now: datetime, until: datetime) -> bool:
    """False when another runner has tried it, or is sending to its URL: news must arrive in order."""
    params = {"id": waiting.id, "url": waiting.message.url, "tries": waiting.tries, "now": now, "until": until}
    query = """
        UPDATE duebook_message SET claimed_until = :until
        WHERE id = :id AND url = :url AND tries = :tries AND (claimed_until IS NULL OR claimed_until <= :now)
        AND NOT EXISTS (SELECT 1 FROM duebook_message WHERE url = :url AND claimed_until > :now)
    """
    return db.execute(query, params) == 1


def put_off(db: Database, waiting: Waiting, until: datetime, cause: str) -> None:
    values = {"claimed_until": None, "tries": waiting.tries + 1, "next_try_at": until, "last_error": cause}
    db.update("duebook_message", values, id=waiting.id)


def remove(db: Database, message_id: int) -> None:
    db.execute("DELETE FROM duebook_message WHERE id = :id", {"id": message_id})


def clear(db: Database) -> None:
    db.execute("DELETE FROM duebook_message")


def _waiting(row: Row) -> Waiting:
    texts = row["url"], row["title"], row["body"]
    message = Message(*texts, bool(row["is_good_news"]), stored_time(row["created_at"]), row["output"], row["advice"])
    return Waiting(row["id"], message, row["tries"], from_stored(row["next_try_at"]), row["last_error"])
