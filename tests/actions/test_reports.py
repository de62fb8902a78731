import csv
import json
import resource
import sqlite3
import stat
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from itertools import repeat

import openpyxl
import psutil
import pytest
from duebook.actions.reports import ReportFile
from duebook.actions.sql.dialect import Column
from duebook.errors import ActionError
from duebook.spreadsheet import as_text
from sql_target import Target
from support import eventually

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250) SELECT i FROM n"
TEXTS = ["=1+1", "-5", "007", "http://a.example", "{=A1}", "<r><t>x</t></r>", 'Größe, "ß";\n😀']


@pytest.fixture
def sqlite(project):
    return Target(project)


def sheet(path):
    return list(openpyxl.load_workbook(path).active.values)


def report_file(path):
    options = {"exact": True, "delimiter": ",", "decimal": "."}
    return ReportFile({"path": str(path), "owner": "job", "csv": options, "skip_empty": False})


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_all_rows_of_the_last_query_go_to_the_file_and_none_to_the_output(each):
    script = f"SELECT 1 AS a, 2 AS a; {NUMBERS}; INSERT INTO note VALUES (1, 'x')"
    message = each.run(script, to="out/${DUEBOOK_SCHEDULED_DATE}/n.jsonl")
    assert message == "250 rows written to out/2026-03-10/n.jsonl; 1 row changed"
    [file] = (each.project.folder / "out/2026-03-10").iterdir()
    assert list(map(json.loads, file.read_text().splitlines())) == [{"i": i} for i in range(1, 251)]
    assert (each.project.attempts("output"), each.rows()) == ([""], [(1, "x")])


def test_a_query_with_no_rows_gives_its_heading(each):
    assert each.run("SELECT * FROM note", to="n.CSV") == "0 rows written to n.CSV"
    assert (each.project.folder / "n.CSV").read_bytes() == b"\xef\xbb\xbfid,body\r\n"


def test_csv_guards_text_and_not_numbers_unless_it_is_exact(each):
    query = """SELECT -1 AS "=a", -2.5 AS b, '-c' AS c, NULL AS d, :text AS e"""
    each.run(query, to="n.csv", params={"text": "@ü;\n"})
    assert (each.project.folder / "n.csv").read_bytes().decode() == "\ufeff'=a,b,c,d,e\r\n-1,-2.5,'-c,,\"'@ü;\n\"\r\n"
    each.run(query, to="n.csv", params={"text": "@ü\t"}, exact=True, delimiter="\t")
    assert (each.project.folder / "n.csv").read_bytes().decode() == '=a\tb\tc\td\te\r\n-1\t-2.5\t-c\t\t"@ü\t"\r\n'


@pytest.mark.parametrize(
    "text",
    [
        *("-1", "-30,25", "-30.25", "-$30.25", "-$1,030.25", "-1.030,25 €", "-1\u202f030,25\xa0€", "-£ 5", "-1'030.25"),
        *("-₹12,34,567.00", "   -30.25", "-   30.25", "  -.50", "-5%", "-3.03e+01", "+30.25", "+1.030,25 €"),
    ],
)
def test_an_amount_that_comes_as_text_gets_no_apostrophe(text):
    assert as_text(text) == text


@pytest.mark.parametrize(
    "text",
    [
        *(
            "=1",
            "@1",
            "-",
            "-$",
            "-.",
            "--1",
            "-1+2",
            "-1-2",
            "-1/2",
            "-1,5*2",
            "-A1",
            "-$A$1",
            "-CHF30",
            "-R$30",
            "-E1",
        ),
        *("-1+cmd|' /C calc'!A0", "-1\n=A1", "-1\n", "-1,=A1", "-1;=A1", "-1:1", "-$1:$2", "\t-1", "\r-1", " =1", "-٣"),
        *("+4915112345678", "+49 151 234 567", "+1.555.123.4567", "+33.1.23.45.67.89", "+1.25+A1"),
    ],
)
def test_a_formula_or_a_phone_number_gets_one(text):
    assert as_text(text) == f"'{text}"


def test_a_decimal_comma_is_for_numbers_alone(each):
    query = """SELECT -30.25 AS "a.b", 1.5e0 AS b, 7 AS c, 'v1.5' AS d, '=1.5;' AS e"""
    each.run(query, to="n.csv", decimal=",")
    assert (each.project.folder / "n.csv").read_text("utf-8-sig") == 'a.b;b;c;d;e\n-30,25;1,5;7;v1.5;"\'=1.5;"\n'
    each.run(query, to="n.csv", decimal=",", delimiter=",", exact=True)
    assert (each.project.folder / "n.csv").read_text() == 'a.b,b,c,d,e\n"-30,25","1,5",7,v1.5,=1.5;\n'


def test_an_empty_report_can_end_the_run_as_a_guard_does_and_is_still_committed(each):
    project, script = (
        each.project,
        "SELECT 1; INSERT INTO note VALUES (1, 'x'); SELECT a.id FROM note a, note b WHERE a.id = 2",
    )
    report = {"sql": script, "database": "app", "to": "out/n.csv", "if_empty": "skip", "retries": 1}
    project.job(report, "echo mailed >> log", {"run": "echo tidied >> log", "always": True},
                top={"databases": {"app": "${APP}"}})  # fmt: skip
    project.env["APP"] = each.url or "app.db"
    project.run()
    assert project.message() == "sql-1 skipped the run: no rows, so out/n.csv was not written; 1 row changed"
    assert (names_in(project.folder / "out"), project.read("log"), each.rows()) == ([], ["tidied"], [(1, "x")])
    each.rows("UPDATE note SET id = 2")
    project.duebook("start", "job")
    assert (project.statuses(), project.read("log")) == (["SKIPPED", "OK"], ["tidied", "mailed", "tidied"])
    assert names_in(project.folder / "out") == ["n.csv"]


def test_skipping_leaves_an_older_file_and_hides_no_failure(sqlite):
    old = sqlite.project.write("old", "n.xlsx")
    sqlite.run("SELECT * FROM note", to="n.xlsx", if_empty="skip")
    sqlite.run("SELECT * FROM note; SELECT nope", 1, to="n.xlsx", if_empty="skip")
    sqlite.run("DELETE FROM note", 1, to="n.xlsx", if_empty="skip")
    assert (sqlite.project.statuses(), old.read_text()) == (["SKIPPED", "ERROR", "ERROR"], "old")


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (Decimal("123456789012345.67"), "123456789012345.67"),
        (Decimal("-12345678901234.56"), "-12345678901234.56"),
        (123456789012345.67, "123456789012345.67"),
        (10**15, "1000000000000000"),
        (Decimal("123456789012345.00"), 123456789012345),
        (Decimal("1234567890123.45"), 1234567890123.45),
        (Decimal("33.333333333333333333"), pytest.approx(100 / 3)),
        (6.02e23, 6.02e23),
        (datetime(9999, 12, 31, 23, 59, 59, 999_999), "9999-12-31 23:59:59.999999"),
        (datetime(2026, 3, 31, 23, 59, 59, 997_000), "2026-03-31 23:59:59.997000"),
        (time(23, 59, 59, 999_999), "23:59:59.999999"),
        (datetime(9999, 12, 31, 23, 59, 59), datetime(9999, 12, 31, 23, 59, 59)),
        (datetime(2026, 3, 31, 9, 30, 0, 123_456), datetime(2026, 3, 31, 9, 30, 0, 123_000)),
    ],
)
def test_what_would_lose_its_cents_or_its_day_in_a_workbook_is_text(tmp_path, value, written):
    with report_file(tmp_path / "n.xlsx") as file:
        file.write([Column("a")], [[value]])
        file.set_aside()
        file.publish()
    assert sheet(tmp_path / "n.xlsx")[1] == (written,)


def test_text_stays_text_in_a_workbook(each):
    params = {f"t{number}": text for number, text in enumerate(TEXTS)}
    columns = ", ".join(f":{name} AS {name}" for name in params)
    each.run(f"SELECT {columns}, -7 AS n, 1234567890123456789 AS id, NULL AS z", to="n.xlsx", params=params)
    _, row = openpyxl.load_workbook(each.project.folder / "n.xlsx").active.rows
    assert [cell.value for cell in row] == [*TEXTS, -7, "1234567890123456789", None]
    assert {(cell.data_type, cell.hyperlink) for cell in row[: len(TEXTS)]} == {("s", None)}


def write_all_formats(target, script):
    actions = [{"sql": script, "database": "app", "to": f"n.{ending}"} for ending in ("csv", "jsonl", "xlsx")]
    target.project.job(*actions, top={"databases": {"app": "${APP}"}})
    target.project.run(env={"APP": target.url})
    folder = target.project.folder
    with open(folder / "n.csv", encoding="utf-8-sig", newline="") as file:
        _, text = csv.reader(file)
    data = json.loads((folder / "n.jsonl").read_text(), parse_float=Decimal, parse_constant=pytest.fail)
    return list(zip(text, data.values(), sheet(folder / "n.xlsx")[1], strict=True))


def check_types(target, setting, expected):
    columns = ", ".join(f"{value} AS c{number}" for number, value in enumerate(expected))
    assert write_all_formats(target, f"{setting}; SELECT {columns}") == list(expected.values())


IN_BOTH = {
    "-19.90": ("-19.90", Decimal("-19.90"), -19.9),
    "0.000000012345678901234567891": (
        "0.000000012345678901234567891",
        Decimal("0.000000012345678901234567891"),
        pytest.approx(1.2345678901234e-8),
    ),
    "DATE '2026-03-10'": ("2026-03-10", "2026-03-10", datetime(2026, 3, 10)),
    "DATE '1850-01-01'": ("1850-01-01",) * 3,
    "TIMESTAMP '2026-03-10 09:30:00'": ("2026-03-10 09:30:00", "2026-03-10T09:30:00", datetime(2026, 3, 10, 9, 30)),
}


def test_the_types_of_postgresql(project, postgres):
    own = {
        "TIMESTAMPTZ '2026-03-10 09:00Z'": (
            "2026-03-10 10:00:00+01:00",
            "2026-03-10T10:00:00+01:00",
            datetime(2026, 3, 10, 10),
        ),
        "TIME '09:30'": ("09:30:00", "09:30:00", time(9, 30)),
        "TIME '24:00'": ("24:00:00",) * 3,
        "TIMESTAMP '0044-03-15 10:00:00.123456 BC'": ("0044-03-15 10:00:00.123456 BC",) * 3,
        "to_char(-30.25, '9990.00')": ("  -30.25",) * 3,
        "(-30.25)::money": ("-$30.25",) * 3,
        "false": ("false", False, False),
        "DATE 'infinity'": ("infinity",) * 3,
        "'NaN'::numeric": ("NaN",) * 3,
        "'-infinity'::float8": ("'-inf", "-inf", "-inf"),
        "'\\x00ff'::bytea": ("00ff",) * 3,
        "INTERVAL '-1 day'": ("'-1 days", "-1 days", "-1 days"),
    }
    check_types(Target(project, postgres.new_database()), "SET TIME ZONE 'Europe/Berlin'", IN_BOTH | own)


def test_the_types_of_mysql(project, mysql):
    own = {
        "CAST('0000-00-00' AS date)": ("0000-00-00",) * 3,
        "TIME '30:00:00'": ("30:00:00",) * 3,
        "X'00ff'": ("00ff",) * 3,
        "-1.5e0": ("-1.5", Decimal("-1.5"), -1.5),
    }
    check_types(Target(project, mysql.new_database()), "SET sql_mode = ''", IN_BOTH | own)


def test_zerofill_keeps_its_zeros_and_bits_are_a_number(project, mysql):
    target = Target(project, mysql.new_database())
    target.rows(
        "CREATE TABLE t (zip INT(5) ZEROFILL, far INT(5) ZEROFILL, code DECIMAL(5) ZEROFILL,"
        " price DECIMAL(7, 2) ZEROFILL, year YEAR, paid BIT(1), bits BIT(16), unset BIT(1))"
    )
    target.rows("INSERT INTO t VALUES (1067, 80331, 42, 12.5, 2026, 1, 0x3132, NULL)")
    expected = {
        "zip": ("01067",) * 3,
        "far": ("80331",) * 3,
        "code": ("00042",) * 3,
        "price": ("12.50", Decimal("12.50"), 12.5),
        "year": ("2026", 2026, 2026),
        "unset": ("", None, None),
        **dict.fromkeys(("paid", "COALESCE(paid, paid)", "(SELECT MAX(paid) FROM t)"), ("1", 1, 1)),
        **dict.fromkeys(("bits", "COALESCE(bits, bits)"), ("12594", 12594, 12594)),
    }
    assert write_all_formats(target, f"SELECT {', '.join(expected)} FROM t") == list(expected.values())


def test_dates_are_wide_enough_to_read_and_a_full_sheet_is_an_error(tmp_path):
    with report_file(tmp_path / "n.xlsx") as file:
        file.write([Column("a")], repeat([None], 1_048_576))
        with pytest.raises(ActionError, match="a sheet holds 1,048,575 rows"):
            file.set_aside()
        file.write([Column("a")], [*repeat([None], 1_048_574), [date(2026, 3, 10)]])
        file.set_aside()
        file.publish()
    written = openpyxl.load_workbook(tmp_path / "n.xlsx").active
    assert (written["A1048576"].value, written.column_dimensions["A"].width > 10) == (datetime(2026, 3, 10), True)


@pytest.mark.parametrize(
    ("rest", "name", "cause"),
    [
        ("SELECT 1; SELECT nope", "n.csv", "statement 4 of 4"),
        ("SELECT 1 AS a, 2 AS a", "n.jsonl", "two columns are named 'a'"),
        ("SELECT hex(zeroblob(20000)) AS long", "n.xlsx", "'long' has more in row 1"),
        ("", "n.csv", "`to` needs a query"),
    ],
)
def test_a_failure_leaves_the_old_file_and_the_database_as_they_were(sqlite, rest, name, cause):
    old = sqlite.project.write("old", f"out/{name}")
    assert cause in sqlite.run(f"PRAGMA busy_timeout; INSERT INTO note VALUES (1, 'x'); {rest}", 1, to=f"out/{name}")
    assert (names_in(old.parent), old.read_text(), sqlite.rows()) == ([name], "old", [])


def test_a_report_streams_and_one_that_is_cancelled_leaves_nothing(each):
    each.rows(f"CREATE TABLE n AS {NUMBERS}")
    each.write("SELECT a.i FROM n a, n b, n c, n d, n e", to="out/n.csv")
    runner, out = each.project.spawn("run"), each.project.folder / "out"
    eventually(lambda: any(file.stat().st_size for file in out.glob(".*/*")))
    assert not (out / "n.csv").exists()
    if not each.url:
        with closing(sqlite3.connect(each.path, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")  # The report holds no write lock.
    each.project.duebook("cancel", "job")
    runner.wait(60)
    assert (each.project.attempts("status, output"), names_in(out)) == ([("CANCELLED", "")], [])


def test_a_report_that_was_killed_is_cleared_up_by_the_next_and_another_jobs_is_not(sqlite):
    project, out = sqlite.project, sqlite.project.folder / "out"
    sqlite.rows(f"CREATE TABLE n AS {NUMBERS}")
    sqlite.write("SELECT a.i FROM n a, n b, n c, n d, n e", to="out/${DUEBOOK_RUN_ID}.csv")
    runner = project.spawn("run")
    eventually(lambda: any(file.stat().st_size for file in out.glob(".*/*")))
    [writer] = [each for each in psutil.Process(runner.pid).children(True) if "run_sql" in str(each.cmdline())]
    writer.kill()
    assert (runner.wait(60), [path.suffix for path in out.iterdir()]) == (1, [".partial"])
    sqlite.rows("DELETE FROM n WHERE i > 1")
    with report_file(out / "other.csv") as other:
        other.write([Column("a")], [[1]])
        project.duebook("retry", "job")
        other.set_aside()
        other.publish()
    assert names_in(out) == ["2.csv", "other.csv"]


def test_rows_that_may_have_been_committed_are_never_cleared_up(sqlite):
    sqlite.rows("CREATE TABLE sale (id integer PRIMARY KEY, refund_of REFERENCES sale DEFERRABLE INITIALLY DEFERRED)")
    message = sqlite.run("INSERT INTO sale VALUES (1, 7) RETURNING id", 1, to="out/n.csv", exact=True)
    kept = message.partition("(at the commit); the report's rows are in ")[2]
    sqlite.run("SELECT 2", to="out/n.csv")
    assert (sqlite.project.folder / kept).read_text() == "id\n1\n"
    assert f"{kept} has the rows of an earlier run" in sqlite.project.attempts("output")[-1]


@pytest.mark.parametrize(
    ("kind", "query"),
    [
        ("postgres", "SELECT 1 / (50000 - i) FROM generate_series(1, 60000) AS i"),
        ("postgres", "SELECT i < 50000 OR pg_terminate_backend(pg_backend_pid()) FROM generate_series(1, 60000) AS i"),
        ("mysql", "SELECT IF(seq < 50000, 1, 18446744073709551615 + seq) FROM seq_1_to_60000"),
    ],
)
def test_a_query_that_fails_after_its_first_rows_leaves_no_file(project, request, kind, query):
    message = Target(project, request.getfixturevalue(kind).new_database()).run(query, 1, to="out/n.xlsx")
    assert "(statement 1 of 1; nothing was changed)" in message
    assert (names_in(project.folder / "out"), "Traceback" in project.attempts("output")[0]) == ([], False)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_file_that_cannot_grow_rolls_the_script_back(sqlite, ending):
    script = f"INSERT INTO note VALUES (1, 'x'); SELECT hex(randomblob(16000)) FROM ({NUMBERS})"
    sqlite.write(script, to=f"out/n.{ending}")
    sqlite.project.run(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21)))
    assert "File too large (nothing was changed)" in sqlite.project.message()
    assert (names_in(sqlite.project.folder / "out"), sqlite.rows()) == ([], [])
    assert sqlite.project.attempts("output") == [""]


def test_a_file_keeps_its_mode_when_it_is_replaced(sqlite):
    (old := sqlite.project.write("old", "n.csv")).chmod(0o600)
    sqlite.run("SELECT 1", to="n.csv")
    assert (stat.S_IMODE(old.stat().st_mode), old.read_text("utf-8-sig")) == (0o600, "1\n1\n")


def test_committed_rows_are_kept_when_the_file_cannot_take_its_name(tmp_path):
    with pytest.raises(ActionError, match="the script was committed, and its rows are in") as caught:  # noqa: SIM117
        with report_file(tmp_path / "n.csv") as file:
            file.write([Column("a")], [[1]])
            file.set_aside()
            (tmp_path / "n.csv").mkdir()
            file.publish()
    assert (tmp_path / str(caught.value).rpartition(" in ")[2]).read_text() == "a\n1\n"


@pytest.mark.parametrize(
    ("value", "cause"), [("n.txt", "must end in .csv"), ("../n.csv", "lead out of the folder"), ("d.csv", "a folder")]
)
def test_a_path_from_a_param_is_checked_before_anything_runs(sqlite, value, cause):
    (sqlite.project.folder / "out/d.csv").mkdir(parents=True)
    script = "INSERT INTO note VALUES (1, 'x') RETURNING id"
    assert cause in sqlite.run(script, 1, to="out/${PARAM_NAME}", params={"name": value})
    assert sqlite.rows() == []
