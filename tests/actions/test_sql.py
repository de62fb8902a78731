import sqlite3
from contextlib import closing

import psycopg
import pytest
from duebook.actions.standalone.sql_script import split
from postgres_server import PASSWORD
from support import app_database, eventually, query

TABLE = "CREATE TABLE note (id integer, body text)"


class Target:
    """The database that a `sql` action works on."""

    def __init__(self, project, url):
        self.project, self.url = project, url
        self.path = None if url else app_database(project.folder / "app.db", TABLE)
        if url:
            self.rows(TABLE)

    def rows(self, statement="SELECT * FROM note ORDER BY id"):
        if not self.url:
            return query(self.path, statement)
        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    def run(self, sql, status=0, **keys):
        database = self.url.replace(PASSWORD, "${PW}") if self.url else "app.db"
        self.project.job({"sql": sql, "database": "app", **keys}, top={"databases": {"app": database}})
        self.project.duebook("start", "job", "--now", "2026-03-10T09:00Z", status=status, env={"PW": PASSWORD})
        return self.project.message()


@pytest.fixture(params=["sqlite", "postgres"])
def target(request, project):
    return Target(project, request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None)


def test_statements_bind_values_and_count_rows(target):
    script = """
        -- a comment; with :colons
        INSERT INTO note VALUES (1, :body), (2, '100%; :run_date'), (:id, :run_date);  /* more; */
        WITH chosen AS (SELECT 2 AS id) UPDATE note SET id = 20 WHERE id IN (SELECT id FROM chosen);
        SELECT count(*) FROM note WHERE :last_success_at IS NULL AND :job IS NOT NULL;
    """
    assert target.run(script, params={"body": "'); DROP TABLE note; --", "id": 3}) == "4 rows changed"
    assert target.rows() == [(1, "'); DROP TABLE note; --"), (3, "2026-03-10"), (20, "100%; :run_date")]
    assert target.project.attempts("output") == ["3\n"]


def test_a_file_as_an_editor_saves_it_with_its_own_begin_and_commit(target):
    (target.project.folder / "fill.sql").write_bytes(
        "BEGIN;\r\nINSERT INTO note VALUES (1, 'ü');\r\nCOMMIT;\r\n".encode("utf-8-sig")
    )
    assert (target.run("fill.sql"), target.rows()) == ("1 row changed", [(1, "ü")])


@pytest.mark.parametrize(
    ("rest", "cause"), [("INSERT INTO gone VALUES (1)", "statement 2 of 2"), ("COMMIT; SELECT nope", "would break")]
)
def test_a_failure_changes_nothing(target, rest, cause):
    assert cause in target.run(f"INSERT INTO note VALUES (1, 'x'); {rest}", status=1)
    assert target.rows() == []


def test_a_timeout_rolls_back_and_stops_the_statement(target):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    target.run(
        f"INSERT INTO note VALUES (1, 'x'); {'SELECT pg_sleep(300)' if target.url else endless}", 1, timeout="2s"
    )
    assert (target.project.statuses(), target.rows()) == (["TIMEOUT"], [])
    if target.url:
        eventually(lambda: target.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == [], 5)
    else:
        assert not (target.project.folder / "app.db-journal").exists()


def test_vacuum_needs_no_transaction(target):
    target.run("VACUUM", status=1)
    assert target.run("VACUUM", transaction=False) == "0 rows changed"


def test_a_missing_file_is_an_error_and_is_not_created(project):
    project.job({"sql": "SELECT 1", "database": "app"}, top={"databases": {"app": "what?#%20.db"}})
    assert "what?#%20.db does not exist" in project.run(status=1)
    app_database(project.folder / "what?#%20.db", TABLE)
    project.duebook("retry", "job")


def test_it_works_in_duebooks_own_database(either):
    slow = (
        "SELECT pg_sleep(1)"
        if either.url
        else "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000000) SELECT max(i) FROM n"
    )
    action = {"sql": f"{TABLE}; INSERT INTO note SELECT run_id, status FROM job_run; {slow}", "database": "own"}
    either.job(action, top={"databases": {"own": "${DUEBOOK_DB}" if either.url else str(either.file)}})
    either.run()
    assert (either.statuses(), either.sql("SELECT * FROM note")) == (["OK"], [(1, "RUNNING")])


def test_cancel_ends_a_wait_for_the_lock(project):
    app = app_database(project.folder / "app.db", TABLE)
    project.job({"sql": "DELETE FROM note", "database": "app"}, top={"databases": {"app": "app.db"}})
    project.duebook("sync")
    with closing(sqlite3.connect(app)) as other:
        other.execute("BEGIN IMMEDIATE")
        project.spawn("run")
        eventually(project.attempts)
        assert "CANCELLED" in project.duebook("cancel", "job")


@pytest.mark.parametrize(
    ("postgres_syntax", "first"),
    [
        (False, "CREATE TRIGGER t AFTER INSERT ON note BEGIN SELECT 1; SELECT 2; END;"),
        (False, "SELECT [a;b], `c;d`, 'it''s;';"),
        (True, "DO $body$ BEGIN PERFORM 1; RAISE NOTICE $$;$$; END $body$;"),
        (True, "SELECT E'\\';', 1 /* a /* nested; */ comment; */, x::text;"),
        (True, "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END;"),
    ],
)
def test_splitting(postgres_syntax, first):
    assert ["".join(each) for each in split(f"{first} SELECT 2; -- end", postgres_syntax)] == [first, " SELECT 2;"]


def test_only_rows_that_statements_change_are_counted(target):
    script = """
        CREATE TABLE parent (id integer PRIMARY KEY); CREATE TABLE child (id integer REFERENCES parent);
        INSERT INTO parent VALUES (1), (2); DROP TABLE child; DROP TABLE parent
    """
    assert target.run(script) == "2 rows changed"
    assert target.run("SELECT CAST('infinity' AS timestamp), NULL -- as in report.sql") == "0 rows changed"
