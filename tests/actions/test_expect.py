import json

from sql_target import Target

INSERT = "INSERT INTO note VALUES (1, 'x')"


def test_rows_where_none_are_expected_roll_back_and_reach_the_alert(each, endpoint):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250) SELECT i, :t AS t FROM n"
    each.job_keys = {"notify": f"json://{endpoint.address}"}
    message = each.run(f"{INSERT}; {numbers}", 1, expect="no_rows", params={"t": "two\nlines"})
    assert message.endswith("expected no rows, but got 250 (nothing was changed)")
    assert each.rows() == []
    [alert] = [json.loads(request.body)["message"] for request in endpoint.requests]
    assert "Last lines:\ni t\n1 two lines\n" in alert and "\n15 two lines\n… and 235 more rows\n" in alert


def test_only_the_last_query_counts(each):
    each.run(f"SELECT 1; {INSERT}; SELECT * FROM note WHERE id < 0", expect="no_rows")
    assert each.run("SELECT * FROM note", expect="rows") == "1 row returned"
    message = each.run("SELECT 1; DELETE FROM note; SELECT * FROM note", 1, expect="rows", to="n.csv")
    assert "expected rows, but got none" in message
    assert (each.rows(), list(each.project.folder.glob("*n.csv"))) == ([(1, "x")], [])


def test_a_script_with_no_query_does_not_pass_for_one_with_no_rows(project):
    target = Target(project)
    assert "`expect` needs a query" in target.run(INSERT, 1, expect="no_rows")
    assert target.rows() == []


def test_without_a_transaction_it_claims_no_rollback(project):
    target = Target(project)
    assert target.run(f"{INSERT}; SELECT 1", 1, expect="no_rows", transaction=False).endswith("but got 1")
    assert target.rows() == [(1, "x")]


def test_a_checking_pragma_at_the_end_can_roll_back(project):
    target = Target(project)
    script = """
        PRAGMA foreign_keys = OFF;
        CREATE TABLE parent (id integer PRIMARY KEY); CREATE TABLE child (id REFERENCES parent);
        INSERT INTO child VALUES (1);
        PRAGMA foreign_key_check; PRAGMA foreign_keys = ON
    """
    assert "but got 1" in target.run(script, 1, expect="no_rows")
    assert target.rows("SELECT name FROM sqlite_master") == [("note",)]
    target.run("PRAGMA foreign_key_check", expect="no_rows")
