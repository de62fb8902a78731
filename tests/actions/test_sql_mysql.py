import subprocess
from urllib.parse import quote

import pytest
from duebook.actions.mysql_client import read_url
from duebook.actions.sql import mysql_script
from duebook.errors import ActionError
from postgres_server import PASSWORD
from sql_target import Target
from support import eventually

INSERT = "INSERT INTO note VALUES (1, 'x')"


@pytest.fixture
def target(project, mysql):
    return Target(project, mysql.new_database())


def test_statements_bind_values_and_count_rows(target):
    script = """
        # it's a comment; with :colons
        INSERT INTO note VALUES (1, :body), (2, '100%; \\' :run_date'), (:id, :run_date);  -- more; it's
        UPDATE note SET id = id WHERE body = :body;
        SELECT @a := 5-:less, :rate * 3, :flag, :last_success_at IS NULL, :digits + 1, :job = 'JOB' LIMIT :id;
    """
    params = {"body": "\\'); DROP TABLE note; -- 😀", "id": 3, "less": -2, "rate": 0.1, "flag": True, "digits": "41"}
    assert target.run(script, params=params) == "4 rows changed"
    assert target.rows() == [(1, params["body"]), (2, "100%; ' :run_date"), (3, "2026-03-10")]
    assert target.project.attempts("output") == ["7\t0.3\t1\t1\t42\t1\n"]


@pytest.mark.parametrize("setting", ["SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'", "SET NAMES gbk"])
def test_text_stays_text_whatever_the_session_sets(target, setting):
    text = "丁\\', 'x'); -- "
    target.run(f"{setting}; INSERT INTO note VALUES (1, :text)", params={"text": text})
    assert target.rows() == [(1, text)]


def test_text_meets_a_column_of_any_collation(target):
    target.rows("CREATE TABLE t (a text COLLATE utf8mb4_unicode_ci, b text CHARSET latin1) SELECT 'ü' a, 'ü' b")
    target.run("SELECT * FROM t WHERE a = :text AND b = :text", params={"text": "Ü"}, expect="rows")


def test_a_time_is_in_the_sessions_zone(target):
    target.job_keys = {"timezone": "Pacific/Honolulu"}
    target.run("SET time_zone = '+01:00'; SELECT :scheduled_at, :scheduled_date + INTERVAL 1 DAY")
    assert target.project.attempts("output") == ["2026-03-10 10:00:00\t2026-03-10\n"]


@pytest.mark.parametrize(
    ("script", "outcome", "left"),
    [
        (f"BEGIN; {INSERT}; SELECT nope; COMMIT", "statement 3 of 4; nothing was changed", []),
        (f"{INSERT}; CREATE TABLE t (a int); DELETE FROM note; SELECT nope", "up to an implicit commit", [(1, "x")]),
        (f"{INSERT}; DROP TABLE gone", "up to an implicit commit", [(1, "x")]),
        (f"{INSERT}; COMMIT; SELECT 1", "would break", []),
        (f"DELIMITER //\n{INSERT}; COMMIT; SELECT 1//", "would break", []),
        ("DELIMITER //\nCREATE PROCEDURE p() BEGIN DO 1; END; SELECT nope//", "Unknown column", []),
        (f"{INSERT}; SELECT :jbo", "did you mean ':job'", []),
        ("LOAD DATA LOCAL INFILE 'x' INTO TABLE note", "needs the mysql program", []),
    ],
)
def test_a_failure_says_what_is_left(target, script, outcome, left):
    assert outcome in target.run(script, status=1)
    assert target.rows() == left


def test_a_table_without_transactions_is_not_said_to_be_unchanged(target):
    target.rows("ALTER TABLE note ENGINE = MyISAM")
    assert "except in tables without transactions" in target.run(f"{INSERT}; SELECT 1", 1, expect="no_rows")
    assert target.rows() == [(1, "x")]


def test_a_script_may_set_its_isolation_or_manage_its_own_transactions(target):
    target.run(f"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {INSERT}")
    assert "did not commit" in target.run("BEGIN; DELETE FROM note; SELECT 1", 1, transaction=False)
    target.run(f"{INSERT}; SELECT nope", 1, transaction=False)
    assert target.rows() == [(1, "x"), (1, "x")]


@pytest.mark.parametrize("transaction", [True, False])
def test_a_cancel_ends_the_statement_on_the_server(target, transaction):
    def running():
        return target.rows("SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT%seq_1_to%'")

    target.write("INSERT INTO note SELECT 1, max(md5(seq)) FROM seq_1_to_10000000000", transaction=transaction)
    runner = target.project.spawn("run")
    eventually(running)
    target.project.duebook("cancel", "job")
    runner.wait(60)
    eventually(lambda: not running())
    assert (target.project.attempts("status, output"), target.rows()) == ([("CANCELLED", "")], [])


def test_a_timeout_rolls_back(target):
    target.run(f"{INSERT}; SELECT SLEEP(300)", 1, timeout="2s")
    assert (target.project.statuses(), target.rows("SELECT * FROM note FOR UPDATE")) == (["TIMEOUT"], [])


def test_a_procedure_with_a_delimiter_of_its_own_and_two_results(target):
    script = """
        DELIMITER $$
        CREATE PROCEDURE p(n int) main:BEGIN SELECT 'first' AS a; SELECT n AS b UNION SELECT 1 / 0; END$$
        DELIMITER ;
        /*!40101 SET @n = 7 */;
        CALL p(@n)
    """
    assert target.run(script, to="n.csv", exact=True) == "2 rows written to n.csv"
    assert target.project.read("n.csv") == ["b", "7.0000", '""']
    target.run("SELECT CAST('x' AS signed)")
    assert "statement 1 gave 1 warning" in target.project.attempts("output")[0]


@pytest.mark.parametrize("first", ["SELECT `a;b`, 'it''s;', \"\\\";\"", "SELECT 1--1", "SELECT /* ; */ 1 -- ;\n"])
def test_splitting(first):
    assert [each.text for each in mysql_script.split(f"{first}; SELECT 2; # end")] == [first, " SELECT 2"]


PROCEDURE = "CREATE PROCEDURE p() {} INSERT INTO note VALUES (1, 'a;'); INSERT INTO note VALUES (2, ':b'); END"
NO_ESCAPES = "NO_BACKSLASH_ESCAPES"
TWO_PATHS = r"INSERT INTO note VALUES (1, 'C:\'); INSERT INTO note VALUES (2, ':job;\');"


@pytest.mark.parametrize(
    "script",
    [
        f"use information_schema\nUSE DB -- back again\nuse `DB`\nuse 'DB';{INSERT}; use DB",
        f"use DB\nBEGIN; {INSERT}; COMMIT;",
        f"DELIMITER '$$'\n{PROCEDURE.format('BEGIN')}$$\ndelimiter \";\"\nCALL p();",
        f"DELIMITER //\n{PROCEDURE.format('outer_block :begin')} outer_block//\nCALL p()//",
        f"DELIMITER $$\nDROP PROCEDURE IF EXISTS p; {PROCEDURE.format('BEGIN')}; CALL p(); -- done\n$$\n"
        f"{INSERT}; BEGIN NOT ATOMIC {INSERT}; END$$ IF 1 THEN {INSERT}; END IF; {INSERT};$$",
        f"DELIMITER //\nBEGIN; {INSERT}; {INSERT}; COMMIT//",
        f"--------\n--heading\n{INSERT}\\g {INSERT}\\G\n{INSERT}",
        f"SET sql_mode = '{NO_ESCAPES}'; {TWO_PATHS}",
        rf"SET sql_mode = REPLACE(@@sql_mode, '{NO_ESCAPES}', ''); INSERT INTO note VALUES (3, 'it\'s;');",
        f"SET @old = @@sql_mode, @@session.sql_mode := CONCAT(@@sql_mode, ',{NO_ESCAPES}'); {TWO_PATHS}"
        r"SET sql_mode = @old; INSERT INTO note VALUES (3, 'it\'s;');",
    ],
)
def test_a_script_does_what_it_does_in_the_mysql_program(target, mysql, script):
    twin = Target(target.project, mysql.new_database())
    mysql.load(twin.name, script.replace("DB", twin.name).encode())
    target.run(script.replace("DB", target.name))
    assert target.rows() == twin.rows() != []


def test_a_script_is_read_in_the_mode_that_the_server_begins_with(target, mysql):
    with mysql.setting("sql_mode", NO_ESCAPES):
        target.run(TWO_PATHS)
    assert target.rows() == [(1, "C:\\"), (2, ":job;\\")]


def test_a_limit_that_the_server_sets_cuts_no_result_short(target, mysql):
    with mysql.setting("sql_select_limit", 1):
        assert target.run("SELECT 1 UNION ALL SELECT 2") == "2 rows returned"


def test_a_statement_that_the_server_would_read_otherwise_is_not_sent(target):
    script = rf"SET @mode = '{NO_ESCAPES}'; SET sql_mode = @mode; INSERT INTO note VALUES (1, 'a\'), (2, '\'); -- ')"
    assert "set sql_mode to a plain list" in target.run(script, 1)
    assert target.rows() == []


def test_a_dump_runs_and_one_with_raw_bytes_is_not_to_be_converted(target, mysql):
    source = Target(target.project, mysql.new_database())
    objects = rf"""
        INSERT INTO note VALUES (1, 'it''s \\ :job;\r\n😀');
        CREATE TABLE raw AS SELECT X'00ff27' AS data;
        SET sql_mode = '{NO_ESCAPES}';
        CREATE TRIGGER slash BEFORE INSERT ON note FOR EACH ROW SET NEW.body = CONCAT(NEW.body, '\');
        SET sql_mode = 'ORACLE';
        DELIMITER //
        CREATE TRIGGER twice BEFORE INSERT ON note FOR EACH ROW BEGIN :NEW.id := :NEW.id * 2; END//
    """
    source.run(objects)
    dump = ["mariadb-dump", *mysql.as_root, source.name, f"--result-file={target.project.folder}/dump.sql"]
    subprocess.run(dump, check=True)
    assert "would spoil its binary data: make it again with --hex-blob" in target.run("dump.sql", 1)
    subprocess.run([*dump, "--hex-blob"], check=True)
    target.run("dump.sql", transaction=False)
    target.rows("INSERT INTO note VALUES (2, 'C:')")
    assert target.rows() == [(1, "it's \\ :job;\r\n😀"), (4, "C:\\")]
    assert target.rows("SELECT data FROM raw") == [(b"\0\xff'",)]


def run_on(project, url, status=0):
    project.job({"sql": "SHOW STATUS LIKE 'Ssl_version'", "database": "app"}, top={"databases": {"app": "${APP}"}})
    return project.duebook("start", "job", env={"APP": url}, status=status)


def test_logins(project, mysql):
    password = "pä ß@/:#?'\"%"
    mysql.administer(f"CREATE USER odd IDENTIFIED BY '{password.replace(chr(39), chr(39) * 2)}'")
    run_on(project, f"mysql://odd:{quote(password, safe='')}@/?unix_socket={mysql.socket}")
    printed = run_on(project, mysql.url("").replace(PASSWORD, "hunter2"), 1)
    assert f"cannot connect to mysql://duebook@127.0.0.1:{mysql.port}/: Access denied" in printed
    assert "hunter2" not in printed


def test_with_ssl_ca_the_server_is_verified(project, mysql):
    assert "TLSv1" in run_on(project, f"{mysql.url('')}?ssl_ca={mysql.certificate}")
    other = mysql.make_certificate(project.folder)
    assert "CERTIFICATE_VERIFY_FAILED" in run_on(project, f"{mysql.url('')}?ssl_ca={other}", 1)


def test_a_certificate_without_the_hosts_name_can_still_be_verified(project, mysql):
    url = f"{mysql.url('').replace('127.0.0.1', 'localhost')}?ssl_ca="
    assert "add ssl_verify_identity=false" in run_on(project, f"{url}{mysql.certificate}", 1)
    assert "TLSv1" in run_on(project, f"{url}{mysql.certificate}&ssl_verify_identity=false")
    other = mysql.make_certificate(project.folder)
    assert "CERTIFICATE_VERIFY_FAILED" in run_on(project, f"{url}{other}&ssl_verify_identity=false", 1)


@pytest.mark.parametrize(
    ("options", "error"), [("ssl_verify_identity=true", "needs ssl_ca"), ("ssl_ca=x&ssl_verify_identity=0", "or false")]
)
def test_an_unclear_wish_for_verification_is_refused(options, error):
    with pytest.raises(ActionError, match=error):
        read_url(f"mysql://h/d?{options}")


@pytest.mark.parametrize("rest", ["a:hun/ter2@h/d", "a:12/hunter2@h/d", "a:12#hunter2@h", "h/d?hunter2", "h?ssl_ca="])
def test_a_malformed_url_is_refused_and_not_repeated(rest):
    with pytest.raises(ActionError) as caught:
        read_url(f"mysql://{rest}")
    assert "hun" not in str(caught.value)
