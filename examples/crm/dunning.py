"""Reminders for overdue invoices."""

from .database import counted, transaction

LAST_LEVEL = 3


def raise_reminders(run_date: str, min_gap_days: int) -> str:
    with transaction(run_date) as db:
        raised = db.execute(
            """UPDATE invoice SET reminder_level = reminder_level + 1, reminded_on = :today
               WHERE status = 'sent' AND due_on < :today AND reminder_level < :last_level
                 AND (reminded_on IS NULL OR julianday(:today) - julianday(reminded_on) >= :gap)""",
            {"today": run_date, "gap": int(min_gap_days), "last_level": LAST_LEVEL},
        ).rowcount
    return f"{counted(raised, 'reminder')} raised"
