"""A quick, real use of every dependency. `.ci/lowest` runs these with each one at its lower bound."""

import zipfile

import pytest
import requests
from sql_target import Target
from support import HOLD, is_alive


@pytest.mark.parametrize("shell", ["bash", "zsh", "tcsh", "fish", "powershell"])
def test_shtab(project, shell):
    assert "import-crontab" in project.duebook("completion", shell)


def test_tzlocal_and_tzdata(project):
    without_system_zones = {"TZ": "America/Ciudad_Juarez", "PYTHONTZPATH": ""}
    project.duebook("init", env=without_system_zones)
    project.duebook("run", env=without_system_zones)
    assert project.column("SELECT timezone FROM job_schedule") == ["America/Ciudad_Juarez"]


def test_pyyaml_and_jsonschema(project):
    project.write("jobs:\n  a: {evry: 1d, workday: x, actions: []}")
    printed = project.duebook("validate", status=2)
    assert "jobs.yaml:2:7" in printed and "did you mean 'every'" in printed and "`workday`" in printed
    project.write("jobs: [")
    assert "jobs.yaml:" in project.duebook("validate", status=2)
    project.write("@daily cat%one%two", "crontab")
    assert "- run: |" in project.duebook("import-crontab", "crontab")


def test_croniter_dateutil_holidays_and_rich(project):
    project.write("""
        calendars: {office: {country: SE}}
        jobs:
          friday: {cron: "0 9 * * 5L", actions: [{run: "true"}]}
          monthly: {every: 1mo, start: 2026-01-31, actions: [{run: "true"}]}
          last: {workday: -1, calendar: office, actions: [{run: "true"}]}
    """)
    project.duebook("sync", "--now", "2026-12-01T00:00Z")
    assert [project.cursor(name)[:10] for name in ("friday", "monthly", "last")] == [
        "2026-12-25",
        "2026-12-31",
        "2026-12-30",
    ]
    assert "monthly" in project.duebook("status", "--now", "2026-12-01T00:00Z")
    days = ["--from", "2026-10-01", "--to", "2026-11-01", "--now", "2026-12-01T00:00Z"]
    project.duebook("backfill", "friday", *days, "--yes", env={"FORCE_COLOR": "1"})
    assert project.statuses() == ["OK"]


def test_sqlite_utils_psycopg_dotenv_requests_and_apprise(either, endpoint):
    either.write(f"export HOOK='json://{endpoint.address}/told'  # a comment", ".env")
    either.job({"http": {"url": f"{endpoint.url}/asked"}}, "exit 7", notify=["${HOOK}"])
    either.run(status=1)
    assert either.attempts() == ["OK", "ERROR"]
    assert endpoint.paths == ["/asked", "/told"]


def test_pymysql_and_xlsxwriter(project, mysql):
    target = Target(project, mysql.new_database())
    target.run("SHOW STATUS LIKE 'Ssl_version'")
    assert "TLSv1" in project.attempts("output")[0]
    target.run("SELECT '<r>text</r>' AS a, CURRENT_DATE", to="n.xlsx")
    with zipfile.ZipFile(project.folder / "n.xlsx") as book:
        assert b"&lt;r&gt;text" in book.read("xl/worksheets/sheet1.xml")


def test_psycopg_streams_a_report(project, postgres):
    Target(project, postgres.new_database()).run("SELECT generate_series(1, :n) AS i", to="n.jsonl", params={"n": 2})
    assert project.read("n.jsonl") == ['{"i": 1}', '{"i": 2}']


def test_psutil(project):
    project.job(f"setsid sh -c '{HOLD}' & wait")
    runner = project.hold()
    runner.terminate()
    runner.wait(60)
    assert (project.statuses(), is_alive(project.read("pids")[0])) == (["INTERRUPTED"], False)


def test_flask_and_waitress(project):
    project.job("true", description="Sends the invoices")
    project.run()
    url = project.spawn("web", "--port", 0).stdout.readline().strip()
    with requests.Session() as visitor:
        visitor.trust_env = False
        assert "Sends the invoices" in visitor.get(visitor.get(url).url + "job?name=job").text
