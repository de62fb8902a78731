"""Reads the supplier's file of one day."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path


def import_day(business_date: str) -> str:
    """It replaces that day's rows, so it is safe to call again."""
    with open(f"inbox/{business_date}.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(business_date, row["customer"], int(row["cents"])) for row in csv.DictReader(file)]
    Path("data").mkdir(exist_ok=True)
    with closing(sqlite3.connect("data/books.db", timeout=60)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS delivery (day TEXT, customer TEXT, cents INTEGER)")
        db.execute("DELETE FROM delivery WHERE day = ?", [business_date])
        db.executemany("INSERT INTO delivery VALUES (?, ?, ?)", rows)
    return f"{len(rows)} deliveries imported"
