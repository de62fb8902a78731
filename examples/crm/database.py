"""The app's SQLite database, which is made with sample data on first use."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

DATA_FOLDER = Path(__file__).parents[1] / "data"


@contextmanager
def transaction(today: str) -> Iterator[sqlite3.Connection]:
    """The sample data's dates are counted from `today`, so that there is work to do whenever it is made."""
    DATA_FOLDER.mkdir(exist_ok=True)
    with closing(sqlite3.connect(DATA_FOLDER / "crm.db", timeout=60)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'customer'").fetchone():
            for statement in Path(__file__).with_name("sample.sql").read_text(encoding="utf-8").split(";"):
                db.execute(statement, {"today": today})
        yield db


def prepare(run_date: str) -> str:
    with transaction(run_date) as db:
        return counted(db.execute("SELECT count(*) FROM customer").fetchone()[0], "customer")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
