"""`sql` on PostgreSQL."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from decimal import Decimal

import psycopg
from psycopg import errors, pq
from psycopg.types.numeric import Int4

from ... import postgres_client
from ...errors import ActionError
from . import postgres_results
from .dialect import NOTHING_CHANGED, Counts, NeedsNoTransactionError, Session, TakesRows, Value, Values, unknown_value
from .script import QUOTED, Plan, Statement, in_one_transaction, is_code, numbered, refusal

_NEEDS_NO_TRANSACTION = (
    errors.ActiveSqlTransaction,
    errors.InvalidTransactionTermination,
    errors.UnsafeNewEnumValueUsage,
)
_TYPES = psycopg.postgres.types
_TOKEN = re.compile(
    rf"--[^\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*(?:'|\Z)|{QUOTED}|(\$(?:[^\W\d]\w*)?\$).*?(?:\1|\Z)"
    r"|::|:[A-Za-z_]\w*|\w[\w$]*|\s+|.",
    re.DOTALL,
)


def plan(statements: Sequence[Statement], transaction: bool) -> Plan:
    for statement in statements:
        if "\\" in statement.words:
            raise refusal(statement, "a backslash command is for psql, not the server; use `run` to start psql")
        if statement.words[0] == "COPY" and (
            stream := re.search(r" (FROM STDIN|TO STDOUT)\b", " ".join(statement.words))
        ):
            raise refusal(statement, f"COPY … {stream[1]} needs psql to carry its rows; use `run` to start psql")
    return in_one_transaction(statements, lambda _: False) if transaction else Plan(before=statements)


@contextmanager
def connect(target: str) -> Iterator[Session]:
    try:
        connection = postgres_client.connect(target, prepare_threshold=None)
    except psycopg.Error as error:
        cause = postgres_client.explain(error, target)
        raise ActionError(f"cannot connect to {postgres_client.describe(target)}: {cause}") from None
    with closing(connection):
        # Else the statement of a killed action goes on. Servers before 14, and those on Windows, refuse this.
        with suppress(psycopg.Error):
            connection.execute("SET client_connection_check_interval = '100ms'")
        connection.add_notice_handler(lambda notice: print(f"{notice.severity}: {_in_full(notice)}"))
        yield _Session(connection, target)


class _Session:
    def __init__(self, connection: psycopg.Connection[object], url: str) -> None:
        self._connection = connection
        self._url = url

    @property
    def in_transaction(self) -> bool:
        return self._connection.info.transaction_status != pq.TransactionStatus.IDLE

    def split(self, script: str) -> list[Statement]:
        return split(script)

    def begin(self, statements: Sequence[Statement]) -> None:
        with self._explained("BEGIN", {}):
            self._connection.execute("BEGIN")

    def commit(self) -> None:
        with self._explained("COMMIT", {}):
            self._connection.execute("COMMIT")

    def abandon(self) -> str:
        return NOTHING_CHANGED

    def execute(self, statement: Statement, values: Values, take_rows: TakesRows) -> Counts:
        sql, bound = _bind(statement, values)
        if any(isinstance(value, datetime) for value in bound):
            with self._explained(sql, values):
                sql, bound = _bind(statement, values, self._zoneless_times(sql, bound))
        with self._explained(sql, values):
            return postgres_results.run(self._connection, sql, list(map(_as_literal, bound)), take_rows)

    def _zoneless_times(self, sql: str, bound: Sequence[Value]) -> list[int]:
        """The positions of times that the server would read as `timestamp`, which drops their offset unheeded."""
        transformer = psycopg.adapt.Transformer(self._connection)
        transformer.dump_sequence(list(map(_as_literal, bound)), [psycopg.adapt.PyFormat.AUTO] * len(bound))
        link, encoding = self._connection.pgconn, self._connection.info.encoding
        prepared = link.prepare(b"", sql.encode(encoding), transformer.types)
        if prepared.status != pq.ExecStatus.COMMAND_OK:
            raise errors.error_from_result(prepared, encoding)
        described = link.describe_prepared(b"")
        times = [position for position, value in enumerate(bound) if isinstance(value, datetime)]
        return [position for position in times if described.param_type(position) == _TYPES["timestamp"].oid]

    @contextmanager
    def _explained(self, sql: str, values: Values) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if error.diag.context:
                print(f"CONTEXT: {error.diag.context}")
            said = _in_full(error.diag) if error.diag.message_primary else postgres_client.explain(error, self._url)
            kind = NeedsNoTransactionError if isinstance(error, _NEEDS_NO_TRANSACTION) else ActionError
            raise kind("; ".join(filter(None, [said, _advice(error, sql, values)]))) from None


def _bind(statement: Statement, values: Values, zoneless: Collection[int] = ()) -> tuple[str, list[Value]]:
    """The statement with $1, $2, … Each use gets its own number, so that the server types each by its place."""
    tokens = list(statement.tokens)
    bound: list[Value] = []
    for index, token in enumerate(statement.tokens):
        if token.startswith(":") and token[1:] in values:
            value = values[token[1:]]
            cast = ""
            if len(bound) in zoneless:
                cast = "::timestamptz::timestamp"  # In the session's zone, as now() is stored in such a column.
            elif not isinstance(value, int | float) and _is_null_test(tokens[index + 1 : index + 8]):
                cast = "::text"  # `$1 IS NULL` gives the server nothing to infer a type from.
            bound.append(value)
            tokens[index] = f"${len(bound)}{cast}"
    return "".join(tokens), bound


def _is_null_test(following: Sequence[str]) -> bool:
    return " ".join(filter(is_code, following)).upper().startswith("IS N")


def _as_literal(value: Value) -> object:
    """A value gets the type that it would have if it were written in the statement."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float):
        return Decimal(repr(value))
    # psycopg picks the smallest type that fits, which is right only from `integer` up.
    return Int4(value) if type(value) is int and abs(value) < 2**31 else value


def _in_full(diagnostic: errors.Diagnostic) -> str:
    extras = {"DETAIL": diagnostic.message_detail, "HINT": diagnostic.message_hint}
    return "; ".join([str(diagnostic.message_primary), *(f"{name}: {text}" for name, text in extras.items() if text)])


def _advice(error: psycopg.Error, sql: str, values: Values) -> str | None:
    """Only the server can tell a wrong :name from the colon in `list[1:n]`, so this goes by where it stopped."""
    if isinstance(error, errors.IndeterminateDatatype):
        return "give it one, as in CAST(:name AS text)"
    if not isinstance(error, errors.SyntaxError | errors.UndefinedParameter) or not error.diag.statement_position:
        return None
    rest = sql[int(error.diag.statement_position) - 1 :]
    if re.match(r"\$[0-9]", rest):
        return "a value cannot stand here, only where a query or a change of rows takes one"
    if re.match(r":['\"]", rest):
        return "write a value as :name, with no quotes"
    if name := re.match(r":([A-Za-z_]\w*)", rest):
        return f"{name[0]} is not bound inside a $$ body" if name[1] in values else unknown_value(name[0], values)
    return None


def split(script: str) -> list[Statement]:
    """At each semicolon outside strings, comments and function bodies."""
    pieces: list[list[str]] = [[]]
    depth, previous = 0, ""
    for token in _tokens(script):
        pieces[-1].append(token)
        word = token.upper()
        # Semicolons inside parentheses, or in a function's BEGIN ATOMIC … END, do not end a statement.
        if word == "(" or (previous, word) == ("BEGIN", "ATOMIC") or (depth and word == "CASE"):
            depth += 1
        elif depth and word in (")", "END"):
            depth -= 1
        elif word == ";" and depth == 0:
            pieces.append([])
        previous = word if is_code(token) else previous
    return numbered(pieces)


def _tokens(script: str) -> Iterator[str]:
    position = 0
    while match := _TOKEN.match(script, position):
        end = _end_of_comment(script, position) if match[0] == "/*" else match.end()
        yield script[position:end]
        position = end


def _end_of_comment(script: str, start: int) -> int:
    """PostgreSQL's comments nest."""
    depth = 0
    for bracket in re.compile(r"/\*|\*/").finditer(script, start):
        depth += 1 if bracket[0] == "/*" else -1
        if depth == 0:
            return bracket.end()
    return len(script)
