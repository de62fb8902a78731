from urllib.parse import quote

import pytest
from duebook.actions.standalone import sql_mysql
from duebook.errors import ActionError
from duebook.mysql_client import read_url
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
    assert [each.text for each in sql_mysql.split(f"{first}; SELECT 2; # end")] == [first, " SELECT 2"]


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


@pytest.mark.parametrize("rest", ["a:hun/ter2@h/d", "a:12/hunter2@h/d", "a:12#hunter2@h", "h/d?hunter2", "h?ssl_ca="])
def test_a_malformed_url_is_refused_and_not_repeated(rest):
    with pytest.raises(ActionError) as caught:
        read_url(f"mysql://{rest}")
    assert "hun" not in str(caught.value)
