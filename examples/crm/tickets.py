"""Support tickets."""

from .database import counted, transaction


def close_solved(run_date: str, days: int) -> str:
    with transaction(run_date) as db:
        closed = db.execute(
            """UPDATE ticket SET status = 'closed', closed_on = :today
               WHERE status = 'solved' AND julianday(:today) - julianday(solved_on) > :days""",
            {"today": run_date, "days": int(days)},
        ).rowcount
    return f"{counted(closed, 'ticket')} closed"
