"""Invoice drafts for subscriptions."""

import calendar
import itertools
from collections.abc import Iterator
from datetime import date

from .database import counted, transaction


def draft_invoices(run_date: str) -> str:
    """One for each period that has begun. A unique key makes it safe to call again."""
    drafted = 0
    with transaction(run_date) as db:
        subscriptions = db.execute(
            """SELECT s.id, s.customer_id, p.cents, s.starts_on,
                      min(coalesce(s.ends_on, :today), :today), s.months_a_period
               FROM subscription s JOIN product p ON p.id = s.product_id""",
            {"today": run_date},
        ).fetchall()
        for subscription, customer, cents, first, last, months in subscriptions:
            for start in period_starts(date.fromisoformat(first), date.fromisoformat(last), months):
                drafted += db.execute(
                    """INSERT INTO invoice (customer_id, cents, status, subscription_id, period_starts_on)
                       VALUES (?, ?, 'draft', ?, ?) ON CONFLICT DO NOTHING""",
                    [customer, cents, subscription, start.isoformat()],
                ).rowcount
    return f"{counted(drafted, 'invoice')} drafted"


def period_starts(first: date, last: date, months: int) -> Iterator[date]:
    for passed in itertools.count(first.month - 1, months):
        year, month = first.year + passed // 12, passed % 12 + 1
        start = date(year, month, min(first.day, calendar.monthrange(year, month)[1]))
        if start > last:
            return
        yield start
