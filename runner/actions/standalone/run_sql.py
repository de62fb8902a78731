"""Runs the statements of a `sql` action. Whatever ends it early, the database rolls back."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ...errors import ActionError
from ...installation import is_postgres
from ...postgres_client import driver
from ...text import count, one_line
from . import sql_sqlite
from .serving import serve
from .sql_dialect import Counts, Dialect, NeedsNoTransactionError, Row, Value
from .sql_script import NO_TRANSACTION, Statement

_ROWS_SHOWN = 100
_TOLD_TIMES = ("scheduled_at", "last_success_at")


def main() -> None:
    serve(run_script)


def dialect_of(database: str) -> Dialect:
    if not is_postgres(database):
        return sql_sqlite
    driver()  # It is an extra, and this says how to install it.
    from . import sql_postgres

    return sql_postgres


def run_script(database: str, script: str, values: Mapping[str, Value], transaction: bool) -> str:
    dialect = dialect_of(database)
    statements = dialect.split(script)
    plan = dialect.plan(statements, transaction)
    if not any(plan):
        raise ActionError("there is no statement to run")
    times = {name: datetime.fromisoformat(str(values[name])) for name in _TOLD_TIMES if values.get(name)}
    bound = {**values, **times}
    counts = []

    def run(part: Sequence[Statement], outcome: str = "") -> None:
        for statement in part:
            try:
                counts.append(session.execute(statement, bound, _show))
            except ActionError as error:
                print(f"statement {statement.number} failed: {one_line(statement.text.strip())}")
                place = f"statement {statement.number} of {len(statements)}{outcome}"
                hint = f"; {NO_TRANSACTION}" if transaction and isinstance(error, NeedsNoTransactionError) else ""
                raise ActionError(f"{error} ({place}){hint}") from None
            if (hidden := (counts[-1].returned or 0) - _ROWS_SHOWN) > 0:
                print(f"… and {count(hidden, 'more row')}")

    with dialect.connect(database) as session:
        run(plan.before)
        if plan.inside:
            session.begin()
            run(plan.inside, "; nothing was changed")
            try:
                session.commit()
            except ActionError as error:
                raise ActionError(f"{error} (at the commit)") from None
        run(plan.after, "; the statements before it were committed")
        if session.in_transaction:
            raise ActionError("the script began a transaction and did not commit it, so it was rolled back")
    return _summary(counts)


def _summary(counts: Sequence[Counts]) -> str:
    changed = [each.changed for each in counts if each.changed is not None]
    returned = [each.returned for each in counts if each.returned is not None]
    if returned and not changed:
        return f"{count(sum(returned), 'row')} returned"
    return f"{count(sum(changed), 'row')} changed"


def _show(number: int, row: Row) -> None:
    if number <= _ROWS_SHOWN:
        print(*map(_spelled, row), sep="\t")


def _spelled(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "NULL" if value is None else str(value)
