"""Lost or foreign state is not taken for a fresh start."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import psycopg
import pytest
from postgres_server import PASSWORD
from support import HOLD, OTHER_USER, eventually

MONTHLY = "defaults: {notify: '${ALERTS}'}\njobs: {bill: {every: 1mo, actions: [{run: echo billed >> out}]}}"


def lose_the_database(project):
    if project.url:
        project.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    shutil.rmtree(project.folder / ".duebook")


def test_a_start_that_may_not_create_the_database_says_how_to_go_on_and_tells_daily(alerted, endpoint):
    alerted.write(MONTHLY)
    alerted.run()
    lose_the_database(alerted)
    for now, told in (("10T09:01", 1), ("10T09:02", 1), ("11T09:00", 1), ("11T09:02", 2)):
        assert "restore them from a backup" in alerted.run(f"2026-03-{now}Z", "--no-create", status=3)
        assert endpoint.titles == ["its database is gone, and no job runs"] * told
    assert (alerted.read("out"), alerted.file.exists()) == (["billed"], False)
    alerted.duebook("sync", "--now", "2026-03-11T09:03Z")
    alerted.run("2026-03-11T09:03Z", "--no-create")


def test_the_installed_entry_is_such_a_start(project):
    project.write(MONTHLY)
    assert "run `duebook sync` before" in project.duebook("install", "cron")
    entry = project.duebook("install", "cron", stderr=subprocess.DEVNULL).split(None, 5)[5]
    assert subprocess.run(["sh", "-c", entry], env=project.env, capture_output=True, check=False).returncode == 3


def test_watch_creates_the_database_only_once(project):
    project.write(MONTHLY)
    faster = (
        "import sys, time\nreal = time.time\nif '--watch' in sys.orig_argv:\n    time.time = lambda: real() * 20 % 2e9"
    )
    project.write(faster, "clock/sitecustomize.py")
    with (project.folder / "log").open("w") as log:
        project.spawn("run", "--watch", env={"PYTHONPATH": str(project.folder / "clock")}, stdout=log)
        eventually(lambda: "1 run, 0 errors" in project.read("log"))
        shutil.rmtree(project.folder / ".duebook", ignore_errors=True)
        eventually(lambda: "restore them from a backup" in "".join(project.read("log")))
    assert project.read("out") == ["billed"]


@pytest.mark.parametrize("staging", [MONTHLY, "jobs: ["])
def test_a_file_of_another_name_is_refused_until_replace(either, staging):
    either.env["DUEBOOK_DB"] = either.url or str(either.folder / "shared.db")
    either.write(MONTHLY)
    either.write(staging, "staging.yaml")
    either.duebook("sync", "--now", "2026-03-10T09:00Z")
    assert "sync --replace" in either.run("2026-03-10T09:00Z", "-c", "staging.yaml", status=2)
    assert either.read("out") == []
    either.write(MONTHLY, "staging.yaml")
    either.duebook("sync", "--replace", "-c", "staging.yaml", "--now", "2026-03-10T09:00Z")
    either.run("2026-03-10T09:00Z", "-c", "staging.yaml")
    assert either.read("out") == ["billed"]


@pytest.mark.parametrize(
    ("pattern", "mode"), [("more/*/*.yaml", 0o700), ("more/**/*.yaml", 0o711), ("*/a/b.yaml", 0o744)]
)
def test_a_folder_that_cannot_be_read_is_a_broken_file(other_users, pattern, mode):
    other_users.write(f"include: ['{pattern}']\njobs: {{}}")
    other_users.write(MONTHLY.partition("\n")[2], "more/a/b.yaml")
    other_users.duebook("sync")
    (other_users.folder / "more/a").chmod(mode)
    status, printed = other_users.as_other_user("sync")
    assert (status, "cannot read this folder" in printed) == (2, True), printed
    assert other_users.column("SELECT status FROM job_schedule") == ["ACTIVE"]


def test_what_root_creates_belongs_to_the_folders_owner(other_users, postgres):
    other_users.write(MONTHLY)
    other_users.run()
    other_users.run("2026-03-10T09:00Z", "--db", postgres.new_database(), env={"DUEBOOK_RUN_DIR": "var/locks"})
    made = [path for name in (".duebook", "var") for path in other_users.folder.glob(f"{name}/**/*")]
    assert len(made) >= 5 and {path.owner() for path in made} == {OTHER_USER}
    assert other_users.as_other_user("pause", "bill") == (0, "bill is paused.\n")
    shutil.chown(other_users.folder / ".duebook", "root")
    status, printed = other_users.as_other_user("status")
    assert (status, "Permission denied" in printed) == (3, True), printed


def test_after_a_restore_a_result_reaches_only_its_own_run(project):
    wait = "echo $$ >> pids; until [ -e go-$DUEBOOK_JOB ]; do echo waiting; sleep 0.05; done"
    project.write(json.dumps({"jobs": dict.fromkeys("ab", {"actions": [{"run": wait}]})}))
    project.duebook("sync")
    with closing(project.connect()) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        first = project.spawn("start", "a", "--quiet")
        eventually(lambda: project.read("pids"))
        backup.backup(live)
    project.spawn("start", "b", "--quiet")
    eventually(lambda: len(project.read("pids")) == 2)
    project.touch("go-a")
    assert "the database no longer has it" in first.communicate(timeout=30)[0]
    assert project.sql("SELECT run_id, job_name, status FROM job_run") == [(1, "b", "RUNNING")]
    assert eventually(project.attempts) == ["RUNNING"]


def test_only_the_current_schema_counts(make_project, postgres):
    project = make_project(url=postgres.new_database())
    project.write(MONTHLY)
    project.duebook("sync", "--now", "2026-03-10T09:00Z")
    project.sql("CREATE SCHEMA staging")
    project.run("2026-03-10T09:00Z", "--db", f"{project.url}?options=-csearch_path%3Dstaging,public")
    assert (project.statuses(), project.column("SELECT status FROM staging.job_run")) == ([], ["OK"])


def test_the_password_of_its_own_database_may_be_in_dotenv(project, postgres):
    url = postgres.new_database()
    project.job("echo $PGPASSWORD")
    project.write(f"DUEBOOK_DB={url.replace(f':{PASSWORD}', '')}\nPGPASSWORD={PASSWORD}", ".env")
    project.run()
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT message FROM job_run").fetchall() == [("***",)]


def test_each_run_reads_dotenv_afresh(project):
    jobs = {"a": {"actions": [{"run": HOLD}]}, "b": {"actions": [{"run": "echo $API_TOKEN | tee out; echo old-token"}]}}
    project.write(json.dumps({"defaults": {"every": "1d"}, "jobs": jobs}))
    project.write("API_TOKEN=old-token", ".env")
    runner = project.hold()
    project.write("API_TOKEN=new-token", ".env")
    project.touch("release")
    assert runner.wait(30) == 0
    assert (project.read("out"), project.attempts("output")) == (["new-token"], ["***\n***\n"])
