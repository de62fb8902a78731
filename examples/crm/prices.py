"""The history of prices."""

from .database import counted, transaction


def capture(run_date: str) -> str:
    with transaction(run_date) as db:
        captured = db.execute(
            """INSERT INTO price_snapshot (product_id, cents, captured_on)
               SELECT id, cents, ? FROM product p
               WHERE cents IS NOT (SELECT cents FROM price_snapshot
                                   WHERE product_id = p.id ORDER BY id DESC LIMIT 1)""",
            [run_date],
        ).rowcount
    return f"{counted(captured, 'price')} captured"
