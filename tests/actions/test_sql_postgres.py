import psutil
import pytest
from sql_target import Target
from support import eventually


@pytest.fixture
def target(project, postgres):
    return Target(project, postgres.new_database())


def test_numbers_have_the_types_that_they_would_have_in_the_text(target):
    uses = [
        ":days * :seconds",
        "round(19.99 * :rate, :places)",
        "DATE '2026-03-31' - :days",
        "make_interval(days => :days) * :rate",
        ":large + 1",
        ":flag AND true",
        "(ARRAY[1, 2, 3])[2:id]",
    ]
    params = {"days": 30, "seconds": 3600, "rate": 0.5, "places": 2, "large": 2**40, "flag": True}
    target.run(f"SELECT {', '.join(uses)} FROM (SELECT 3 AS id) AS one", params=params)
    assert target.project.attempts("output") == [f"108000\t10.00\t2026-03-01\t15 days\t{2**40 + 1}\tt\t{{2,3}}\n"]


def test_a_time_is_the_same_instant_in_every_type(target):
    target.job_keys = {"timezone": "Pacific/Honolulu"}
    casts = ", ".join(f"CAST(:scheduled_at AS {kind})" for kind in ("timestamptz", "timestamp", "date", "text"))
    target.run(f"SET TIME ZONE 'Europe/Berlin'; SELECT {casts}, :scheduled_at IS NULL")
    assert target.project.attempts("output") == [
        "2026-03-10 10:00:00+01\t2026-03-10 10:00:00\t2026-03-09\t2026-03-09T23:00:00-10:00\tf\n"
    ]


def test_a_statement_larger_than_the_sockets_buffer(target):
    target.project.write(f"SELECT length('{'x' * 10_000_000}')", "long.sql")
    target.run("long.sql")
    assert target.project.attempts("output") == ["10000000\n"]


def test_the_statement_of_a_killed_action_ends(target):
    def sleeping():
        return target.rows(
            "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
        )

    target.write("SELECT pg_sleep(300)")
    runner = target.project.spawn("run")
    eventually(sleeping)
    [action] = [each for each in psutil.Process(runner.pid).children(True) if "run_sql" in " ".join(each.cmdline())]
    action.kill()
    eventually(lambda: not sleeping())


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE UNIQUE INDEX ON note (id); INSERT INTO note VALUES (7), (7)", "DETAIL: Key (id)=(7) already exists"),
        (
            "SELECT bodi FROM note WHERE :scheduled_at > now()",
            'HINT: Perhaps you meant to reference the column "note.b',
        ),
        ("CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'; CALL p()", "set `transaction: false`"),
        ("CREATE INDEX CONCURRENTLY ON note (id)", "set `transaction: false`"),
        ("COPY note (id) FROM stdin;\n1\n\\.\n", "COPY … FROM STDIN needs psql"),
        ("COPY (SELECT 1) TO STDOUT", "COPY … TO STDOUT needs psql"),
        ("\\set ON_ERROR_STOP on\nSELECT 1", "a backslash command is for psql"),
        ("SELECT :'job'", "with no quotes"),
        ("DO $$ BEGIN PERFORM :job; END $$", ":job is not bound inside a $$ body"),
        ("SET application_name = :job", "a value cannot stand here"),
        ("SELECT concat(:job)", "CAST(:name AS text)"),
    ],
)
def test_a_failure_names_its_cause(target, script, cause):
    assert cause in target.run(script, status=1)
