"""Reports, as JSON files in the data folder."""

import json

from .database import DATA_FOLDER, counted, transaction


def write_open_invoices(scheduled_date: str, run_date: str) -> str:
    """Named after its slot, so that a retry replaces the same file."""
    with transaction(run_date) as db:
        cursor = db.execute(
            """SELECT i.id, c.name AS customer, i.cents, i.status, i.due_on, i.reminder_level
               FROM invoice i JOIN customer c ON c.id = i.customer_id WHERE i.status <> 'paid' ORDER BY i.id"""
        )
        invoices = [dict(zip([column[0] for column in cursor.description], row, strict=True)) for row in cursor]
    path = DATA_FOLDER / f"open-invoices-{scheduled_date}.json"
    path.write_text(json.dumps(invoices, indent=2), encoding="utf-8")
    return f"{counted(len(invoices), 'open invoice')} listed in {path.name}"
