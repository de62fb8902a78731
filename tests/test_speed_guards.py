"""They count and do not time. benchmarks/ has the times."""

import json
import re
import subprocess
import sys

import psutil
import pytest
from duebook.cli import main
from duebook.installation import Installation
from duebook.store.sqlite import SqliteDatabase
from duebook.web.app import create_app
from duebook.web.current import Site
from support import HOLD

HEAVY = {
    *["yaml", "jsonschema", "croniter", "sqlite_utils", "holidays", "apprise", "requests", "psycopg", "psutil", "rich"],
    *["dotenv", "dateutil", "dataclasses", "subprocess", "zoneinfo", "logging", "shutil", "difflib"],
}
GROWING = "job_run|job_run_action|job_change|duebook_start|duebook_hold|duebook_result|duebook_job_slot"


def test_an_idle_start_imports_little(project):
    top = {"keep": "90d", "include": ["more/*.yaml"], "calendars": {"c": {"country": "DE"}}}
    project.job("true", calendar="c", top=top)
    project.write("API_TOKEN=abcdefgh", ".env")
    project.run()
    printed = project.run("2026-03-10T09:01Z", env={"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "sqlite3" in modules
    # From Python 3.14, argparse itself loads dataclasses.
    floor = "import argparse, sys; argparse.HelpFormatter('', width=100); print(*sys.modules)"
    unavoidable = set(subprocess.check_output([sys.executable, "-c", floor], text=True).split())
    assert {module.partition(".")[0] for module in modules - unavoidable} & HEAVY == set()
    assert len([module for module in modules if module.startswith("duebook")]) <= 33


@pytest.fixture
def statements(monkeypatch):
    seen, original = [], SqliteDatabase.__init__

    def traced(self, *arguments):
        original(self, *arguments)
        self.connection.set_trace_callback(seen.append)

    monkeypatch.setattr(SqliteDatabase, "__init__", traced)
    return seen


def write_jobs(project, number):
    jobs = {f"job-{n}": {"every": "1d", "lock": f"lock-{n}", "actions": [{"run": ["true"]}]} for n in range(number)}
    return str(project.write(json.dumps({"keep": "1d", "jobs": jobs})))


def test_no_query_reads_the_whole_history(project, statements):
    where = ["-c", write_jobs(project, 3)]
    project.run()
    project.sql("UPDATE job_run SET started_at = '2020-01-01'")
    now = ["--now", "2026-03-13T09:00Z"]
    for words in (
        *(
            ["run", *now],
            ["run", *now],
            ["status"],
            ["check", *now],
            ["history"],
            ["history", "job-1"],
            ["logs", "job-1"],
        ),
        *(["why", "job-1", "2026-03-12"], ["backfill", "job-1", "--from", "2026-03-12", "--to", "2026-03-12", "--yes"]),
        *(
            ["audit", *now],
            ["waive", "job-2", "2026-03-12", "--reason", "no", *now],
            ["start", "job-0", "--for", "2026-03-12"],
        ),
    ):
        assert main([*words, *where]) == (words[0] in ("check", "audit"))
    browser = create_app(Site(Installation(where[1]), "token", is_read_only=False), 0).test_client()
    browser.get("/?token=token")
    for page in ("", "month", "timeline", "due", "job?name=job-0", "slot?name=job-0&when=2026-03-11", "runs/5"):
        assert browser.get(f"/{page}").status_code == 200
    queries = {
        each
        for each in statements
        if re.match(r"\s*(SELECT|UPDATE|DELETE)", each) and re.search(GROWING + "|job_status", each)
    }
    assert len(queries) > 30
    queries = {each for each in queries if "event = 'deleted'" not in each}  # `audit` alone, and changes are few.
    for statement in queries:
        for *_, step in project.sql(f"EXPLAIN QUERY PLAN {statement}"):
            # These partial indexes are as small as the number of running jobs, or of slots that are not settled.
            small = "duebook_(run_alone|run_lock|job_slot_live)"
            aliases = "[rlt]" if "job_status" in statement else "[rlst]"  # In that view, s is the table of jobs.
            assert not re.match(rf"SCAN ({GROWING}|{aliases})\b(?!.*{small})", step), (step, statement)
            assert not re.search(r"PRIMARY KEY \(job_key=\?\)", step), (step, statement)


def test_an_idle_start_costs_the_same_statements_for_any_number_of_jobs(make_project, statements):
    counts = []
    for number in (1, 40):
        config = write_jobs(project := make_project(f"with-{number}"), number)
        project.run()
        statements.clear()
        main(["run", "-c", config, "--now", "2026-03-10T09:01Z"])
        counts.append(len(statements))
    assert counts[0] == counts[1] <= 24, statements


def test_a_result_and_the_next_claim_share_a_commit(project, statements):
    where = ["-c", write_jobs(project, 30), "--now", "2026-03-10T09:00Z"]
    main(["sync", *where])
    statements.clear()
    main(["run", *where])
    assert project.statuses() == ["OK"] * 30
    assert statements.count("COMMIT") < 45  # 32, and one more for each run that a busy machine makes slow.


def lines_run_by(function, *arguments):
    """Of duebook's own code, in this thread. A loop counts each time round."""
    total, before = 0, sys.gettrace()

    def count_line(frame, event, _):
        nonlocal total
        total += event == "line"
        return count_line

    sys.settrace(lambda frame, *_: count_line if frame.f_globals.get("__name__", "").startswith("duebook.") else None)
    try:
        function(*arguments)
    finally:
        sys.settrace(before)
    return total


@pytest.mark.parametrize("missed", ["all", "once"])
def test_catching_up_a_chain_is_work_in_proportion_to_its_days(make_project, statements, missed):
    chain = {"load": {"cron": "0 2 * * *"}, "bill": {"after": ["load"]}, "mail": {"after": ["bill"]}}
    jobs = {name: keys | {"missed": missed, "actions": [{"run": ["true"]}]} for name, keys in chain.items()}
    work = []
    for days, now in ((30, "2026-01-30T09:00Z"), (120, "2026-04-30T09:00Z")):
        where = ["-c", str((project := make_project(f"for-{days}")).write(json.dumps({"jobs": jobs})))]
        main(["sync", *where, "--now", "2026-01-01T00:00Z"])
        statements.clear()
        work.append((lines_run_by(main, ["run", *where, "--now", now]), len(statements)))
        assert project.statuses() == ["OK"] * 3 * (days if missed == "all" else 1)
    assert all(more <= 5 * less for less, more in zip(*work, strict=True)), work


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_follow_output(project):
    project.job(f"head -c 400000000 /dev/zero | tr '\\0' x; {HOLD}")
    runner = psutil.Process(project.hold(env={"API_TOKEN": "xxxxxxy"}).pid)
    for process in (runner, *runner.children()):
        with open(f"/proc/{process.pid}/status") as status:
            assert int(re.search(r"VmHWM:\s+(\d+)", status.read())[1]) < 58_000


@pytest.mark.parametrize("period", [{"period": "previous day"}, {}])
def test_deciding_on_a_range_is_work_in_proportion_to_its_days(paper, period):
    branches = {"for_each": {"branch": ["berlin", {"name": "lisboa", "schedule": {"timezone": "Europe/Lisbon"}}]}}
    load = {"cron": "0 4 * * *", "calendar": "office", "on_closed": "next"} | period | branches
    paper.write({"calendars": {"office": {}}}, load=load, total={"after": ["load"]})
    paper.at("01-01T00:00").sync()
    less, more = (lines_run_by(paper.waive, "total", *days) for days in (("01-05", "02-04"), ("03-01", "06-28")))
    assert more <= 5 * less
