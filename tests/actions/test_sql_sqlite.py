import pytest
from sql_target import Target
from support import app_database

SHOP = """
    CREATE TABLE customer (id INTEGER PRIMARY KEY);
    CREATE TABLE invoice (customer REFERENCES customer ON DELETE CASCADE);
    INSERT INTO customer VALUES (1);
    INSERT INTO invoice VALUES (1), (1);
"""
REBUILD = """
    CREATE TABLE wider (id INTEGER PRIMARY KEY, name TEXT);
    INSERT INTO wider (id) SELECT id FROM customer;
    DROP TABLE customer;
    ALTER TABLE wider RENAME TO customer;
"""
UNCHANGED, REBUILT = [(1, 2)], [(1, None, 2)]


@pytest.fixture
def target(project):
    app_database(project.folder / "app.db", SHOP)
    return Target(project)


def shop(target):
    return target.rows("SELECT *, (SELECT count(*) FROM invoice) FROM customer")


@pytest.mark.parametrize(
    ("script", "transaction"),
    [
        (f"PRAGMA foreign_keys=OFF; {REBUILD}", True),
        (f"pragma foreign_keys=0; BEGIN; {REBUILD} PRAGMA foreign_key_check; COMMIT; PRAGMA foreign_keys=ON", True),
        (f"PRAGMA user_version = 2; /* off */ PRAGMA main.\"foreign_keys\"('no'); {REBUILD}", True),
        (f"PRAGMA foreign_keys=OFF; BEGIN; {REBUILD} COMMIT; PRAGMA foreign_keys=ON", False),
    ],
)
def test_rebuilding_a_parent_table_keeps_its_children(target, script, transaction):
    target.run(script, transaction=transaction)
    assert shop(target) == REBUILT


@pytest.mark.parametrize(
    ("script", "transaction", "cause"),
    [
        (f"BEGIN; PRAGMA foreign_keys=OFF; {REBUILD} COMMIT", True, "cannot take effect"),
        (f"DELETE FROM invoice; PRAGMA foreign_keys=OFF; {REBUILD}", True, "cannot take effect"),
        (f"DELETE FROM invoice; BEGIN; PRAGMA foreign_keys=OFF; {REBUILD} COMMIT", False, "before BEGIN"),
        (f"SAVEPOINT a; PRAGMA foreign_keys=OFF; {REBUILD} RELEASE a", False, "cannot take effect"),
        (f"PRAGMA foreign_key=OFF; {REBUILD}", True, "did you mean 'foreign_keys'?"),
        (REBUILD, True, "dropping customer would delete or change the rows of invoice"),
        ('DROP TABLE IF EXISTS main."Customer"', False, "begin with PRAGMA foreign_keys = OFF"),
        ("PRAGMA foreign_keys=OFF", True, "ends with its action"),
        (f"PRAGMA journal_mode=OFF; {REBUILD}", True, "cannot be rolled back"),
        ("DELETE FROM invoice; PRAGMA journal_mode=TRUNCATE; SELECT 1", True, "cannot take effect"),
        ("DELETE FROM invoice; PRAGMA wal_checkpoint; SELECT 1", True, "`transaction: false`"),
        ("DELETE FROM invoice; VACUUM", True, "`transaction: false`"),
        ("DELETE FROM invoice;\n.mode csv\nSELECT 1", False, "for the sqlite3 program"),
    ],
)
def test_what_cannot_take_effect_changes_nothing(target, script, transaction, cause):
    assert cause in target.run(script, status=1, transaction=transaction)
    assert shop(target) == UNCHANGED


@pytest.mark.parametrize(
    "script", ["DROP TABLE customer; DROP TABLE Invoice", "DELETE FROM customer; DROP TABLE customer"]
)
def test_a_parent_may_be_dropped_when_its_children_are_meant_to_go(target, script):
    target.run(script)
    assert target.rows("SELECT name FROM sqlite_master WHERE name = 'customer'") == []


def test_a_pragma_that_asks_for_what_holds_already_may_stand_anywhere(target):
    assert target.run("BEGIN; PRAGMA foreign_keys = ON; DELETE FROM customer; COMMIT") == "1 row changed"
    assert target.rows("SELECT * FROM invoice") == []


def test_pragmas_that_belong_to_the_transaction_stay_in_it(target):
    target.run("PRAGMA user_version = 2; DELETE FROM gone", status=1)
    assert target.rows("PRAGMA user_version") == [(0,)]
    early_child = "INSERT INTO invoice VALUES (2); INSERT INTO customer VALUES (2)"
    target.run(f"PRAGMA defer_foreign_keys = ON; PRAGMA table_info(note); {early_child}; PRAGMA user_version = 3")
    assert target.rows("PRAGMA user_version") == [(3,)]


def test_maintenance_pragmas_need_no_option(target):
    target.run("PRAGMA journal_mode = WAL; DELETE FROM invoice; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA optimize")
    assert target.rows("PRAGMA journal_mode") == [("wal",)]
    assert target.run("PRAGMA wal_checkpoint") == "1 row returned"


def test_another_file_is_attached_around_the_transaction(target):
    app_database(target.project.folder / "old.db", "CREATE TABLE invoice (customer)")
    move = "ATTACH 'old.db' AS old; INSERT INTO old.invoice SELECT * FROM main.invoice; DETACH {}"
    assert target.run(move.format("old")) == "2 rows changed"
    assert "before it were committed" in target.run(move.format("other"), status=1)


def test_times_are_as_sqlite_writes_them_and_dates_stay_in_the_jobs_zone(target):
    target.job_keys = {"timezone": "Pacific/Honolulu"}
    target.run("SELECT :scheduled_at, :scheduled_date, :last_success_at, x'00ff', CAST(x'e9' AS text)")
    assert target.project.attempts("output") == ["2026-03-10 09:00:00\t2026-03-09\tNULL\tx'00ff'\t\ufffd\n"]
