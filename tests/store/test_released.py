"""Databases that a released duebook wrote open whole, and go on rightly.

The dumps in released/ were written by version 0.1.0, from the jobs file beside them, between 28 January and
10 March 2026:

- close ran for January and February, each moved to the Monday after, and once by hand.
- fortnight has no `start`, so its anchor is stored.
- invoice failed on 5 March and was retried; failed on the 6th; missed the 7th and 8th; and is failing since the 10th.
  That message could not be delivered.
- ledger ran the weekend of 7 March together with the Monday.
- payroll has been paused since 20 February, and is owed 2 March.
- postponed had its next_run_time moved from the 12th to the 13th with SQL.
- stock has an action that was disabled with SQL.
- gone has left the file, and inserted was inserted with SQL.
"""

import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from duebook.store.database import VERSIONS
from duebook.store.migrations import migrate
from duebook.store.migrations.builders import builder_for
from duebook.store.postgres import PostgresDatabase
from duebook.store.sqlite import SqliteDatabase
from duebook.store.tables import INDEXES, TABLES
from support import minute

RELEASED = Path(__file__).with_name("released")
NOW = "2026-03-10T07:00+01:00"


def restore(project, version="001_tables"):
    shutil.copy(RELEASED / "jobs.yaml", project.folder)
    project.file.parent.mkdir()
    script = (RELEASED / f"{version}.{'postgres' if project.url else 'sqlite'}.sql").read_text()
    with closing(project.connect()) as connection:
        connection.execute(script) if project.url else connection.executescript(script)
        connection.commit()
    return project


@pytest.fixture
def released(either, endpoint):
    either.env["ALERT_URL"] = f"json://{endpoint.address}/"
    return restore(either)


def connect(project):
    project.file.parent.mkdir(exist_ok=True)
    return PostgresDatabase(project.url) if project.url else SqliteDatabase(str(project.file))


@pytest.fixture
def twin(either, make_project, request):
    """A second, empty database of the same kind."""
    return make_project("twin", either.url and request.getfixturevalue("postgres").new_database())


def shape_of(project, tables=None):
    """Columns, keys and indexes; and unless `tables` are named, views and triggers too."""
    if project.url:
        queries = [
            """SELECT table_name, ordinal_position, column_name, data_type, is_nullable, column_default, is_identity
               FROM information_schema.columns WHERE table_schema = 'public'""",
            "SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'public'",
            """SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
               WHERE connamespace = 'public'::regnamespace""",
            "SELECT viewname, definition FROM pg_views WHERE schemaname = 'public'",
            "SELECT tgname, pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
            "SELECT proname, prosrc FROM pg_proc WHERE pronamespace = 'public'::regnamespace",
        ]
    else:
        queries = [
            "SELECT m.name, c.* FROM sqlite_master m, pragma_table_info(m.name) c",
            "SELECT m.name, f.* FROM sqlite_master m, pragma_foreign_key_list(m.name) f",
            "SELECT CASE type WHEN 'index' THEN tbl_name ELSE name END, sql FROM sqlite_master WHERE type <> 'table'",
        ]
    rows = [row for query in queries for row in project.sql(query) if tables is None or row[0] in tables]
    return sorted(re.sub(r"\s+", " ", " ".join(map(str, row))).strip() for row in rows)


def test_a_released_migration_still_makes_what_it_made(either, twin):
    with connect(twin) as db:
        migrate(db, VERSIONS[:1])
    assert shape_of(twin) == shape_of(restore(either))


@pytest.mark.parametrize("began", ["empty", "released"])
def test_the_migrations_add_up_to_todays_tables(either, twin, began):
    with connect(restore(either) if began == "released" else either) as db:
        migrate(db)
    with connect(twin) as db, db.transaction(lock="SELECT 1"):
        for name, table in TABLES.items():
            builder_for(db).create_table(name, table)
        for index in INDEXES:
            db.define(index)
    listed = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    names = either.column(listed if either.url else "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert set(names) == {*TABLES, "duebook_migration"}
    assert shape_of(either, TABLES) == shape_of(twin, TABLES)


def test_nothing_is_lost_by_opening_it(released):
    with closing(released.connect()) as connection:
        columns = {
            table: ", ".join(f'"{each[0]}"' for each in connection.execute(f"SELECT * FROM {table}").description)
            for table in ("job_schedule", "job_schedule_action", "job_run", "job_run_action", "job_change")
        }

    def contents():
        return {
            table: sorted(released.sql(f"SELECT {names} FROM {table}"), key=str) for table, names in columns.items()
        }

    before = contents()
    status = released.json("status", "--now", NOW)
    assert contents() == before and len(before["job_run"]) == 21
    assert status["undelivered"] == 1
    assert {job["name"]: (job["state"], job["next_run_time"][5:16]) for job in status["jobs"]} == {
        "close": ("ACTIVE", "03-31T18:00"),
        "fortnight": ("ACTIVE", "03-11T07:00"),
        "gone": ("REMOVED", "03-01T01:00"),
        "inserted": ("ACTIVE", "03-16T06:00"),
        "invoice": ("ACTIVE", "03-11T06:00"),
        "ledger": ("ACTIVE", "03-11T05:00"),
        "payroll": ("PAUSED", "03-02T09:00"),
        "postponed": ("ACTIVE", "03-13T12:00"),
        "stock": ("ACTIVE", "03-10T12:00"),
    }


def test_it_goes_on_where_it_was(released, endpoint):
    assert released.duebook("sync", "--now", NOW) == "No job changed.\n"
    released.run(NOW)
    assert [json.loads(request.body)["title"] for request in endpoint.requests] == ["duebook: invoice failed"]
    released.duebook("retry", "invoice", "--now", NOW)
    released.duebook("resume", "payroll", "--now", NOW)
    for day in range(11, 17):
        released.run(f"2026-03-{day}T12:00+01:00")
    dates = {}
    for job, day in map(str.split, released.read("out")):
        dates.setdefault(job, []).append(int(day[-2:]))
    assert dates == {
        "fortnight": [11],
        "inserted": [16],
        "invoice": [10, 11, 12, 13, 14, 15, 16],
        "ledger": [11, 12, 13, 16],
        "payroll": [2],
        "postponed": [13],
        "stock": [11, 12, 13, 14, 15, 16],
    }
    assert len(released.read("drafts")) == 6  # The retry went on from the action that had failed.
    assert (released.cursor("fortnight"), released.cursor("postponed")) == ("2026-03-25 06:00", "2026-04-12 06:00")


def test_its_moved_slots_stay_done(released):
    released.edit("calendar: office, on_closed: next, actions", "actions")

    def offered(job, first):
        slots = released.json("backfill", job, "--from", first, "--to", "2026-03-10", "--now", NOW)["slots"]
        return [slot[5:10] for slot in slots]

    assert offered("close", "2026-01-01") == []
    assert offered("invoice", "2026-03-01") == ["03-06", "03-07", "03-08", "03-10"]
    assert minute(released.column("SELECT scheduled_at FROM job_run WHERE run_id = 4")[0]) == "2026-02-02 17:00"


def test_its_runs_are_in_the_book_and_only_the_latest_failure_is_open(released):
    def book(job):
        return released.book(NOW, job)

    assert book("close") == {"01-31": "OK", "02-28": "OK"}
    assert book("invoice") == {"03-04": "OK", "03-05": "OK", "03-09": "OK", "03-10": "FAILED"}
    assert book("ledger") == dict.fromkeys(("03-06", "03-07", "03-08", "03-09", "03-10"), "OK")
    assert book("payroll") == {"02-02": "OK", "03-02": "DUE"}
    assert book("gone") == {"02-01": "OK"}
    assert "before the book began" in released.duebook("why", "invoice", "2026-03-07", "--now", NOW)
    assert "--from" in released.duebook("retry", 10, "--now", NOW, status=2)  # Run 11 has done that day.
    released.duebook("retry", 13, "--now", NOW)
    released.duebook("retry", 4, "--from", 1, "--now", NOW)
    assert (book("invoice")["03-06"], book("close")) == ("OK", {"01-31": "OK", "02-28": "OK"})


def test_its_earlier_runs_count_for_their_periods(released):
    released.edit('"0 6 * * *"', '"0 8 * * *"')
    released.edit("every: 2w", "every: 2w, start: 2026-02-26")
    released.run("2026-03-10T08:00+01:00")
    assert released.read("out") == []


def test_many_runners_upgrade_it_together(released):
    runners = [released.spawn("run", "--now", "2026-03-11T07:00+01:00") for _ in range(6)]
    printed = [runner.communicate(timeout=100)[0] for runner in runners]
    assert [runner.returncode for runner in runners] == [0] * 6, printed
    assert sorted(released.read("out")) == [f"{job} 2026-03-11" for job in ("fortnight", "invoice", "ledger", "stock")]


def test_a_runner_of_that_release_may_record_its_run_and_claim_no_more(released):
    released.sql("UPDATE job_run SET status = 'RUNNING', finished_at = NULL WHERE run_id = 20")
    assert released.book(NOW, "ledger")["03-10"] == "RUNNING"
    released.sql("UPDATE job_run SET status = 'ERROR', finished_at = started_at WHERE run_id = 20")
    claim = """INSERT INTO job_run (job_schedule_key, job_name, "trigger", status, claimed_at)
               VALUES ('K-1', 'inserted', ?, 'RUNNING', '2026-03-10 06:00:00')"""
    released.sql(claim, "schedule")
    with pytest.raises(Exception, match="upgraded"):
        released.sql(claim, "backfill")
    released.run(NOW)
    assert (released.book(NOW, "ledger")["03-10"], len(released.statuses())) == ("FAILED", 21)


def test_a_url_that_it_logged_is_masked(either):
    restore(either).sql(
        "INSERT INTO job_change (event, field, new_value) VALUES ('changed', 'notify', '${A}; json://host/token')"
    )
    either.duebook("status")
    assert either.column("SELECT new_value FROM job_change WHERE field = 'notify'") == ["${A}; ***"]


def test_copy_db_carries_it_with_its_book(project, make_project, postgres):
    target = make_project("target", postgres.new_database())
    restore(project).duebook("waive", "payroll", "2026-03-02", "--reason", "paid by hand", "--now", NOW)
    audit = ("audit", "--from", "2026-01-01", "--now", NOW)
    before = project.json(*audit, status=1)
    project.duebook("copy-db", "--to", target.url)
    assert project.json(*audit, "--db", target.url, status=1) == before and len(before["slots"]) > 20
