"""Runners under different host names, on one PostgreSQL database."""

import os
import re
import signal
import time
from contextlib import closing, suppress

import psutil
import psycopg
import pytest
from postgres_server import PASSWORD
from relay import Relay
from support import HOLD, ROOT, eventually, is_alive

MINUTELY = "* * * * *"


@pytest.fixture
def hosts(make_project, postgres):
    url = postgres.new_database()
    pair = make_project("north", url), make_project("south", url)
    for host in pair:
        host.env["DUEBOOK_HOST"] = host.folder.name
    return pair


@pytest.fixture
def relay(hosts, postgres):
    """North reaches the server through it."""
    with closing(Relay(postgres.port)) as link:
        hosts[0].env["DUEBOOK_DB"] = hosts[0].url.replace(f":{postgres.port}/", f":{link.port}/") + "?sslmode=disable"
        yield link


def both(hosts, *actions, **keys):
    for host in hosts:
        host.job(*actions, **keys)
    hosts[1].touch("release")
    return hosts


def kill_host(runner):
    runner.send_signal(signal.SIGSTOP)
    for process in [*psutil.Process(runner.pid).children(recursive=True), runner]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    runner.wait()


def fall_silent(host):
    host.sql("UPDATE job_run SET renewed_at = renewed_at - interval '10 minutes'")


def test_hosts_limits_who_runs_a_job(hosts):
    north, south = hosts
    for host in hosts:
        host.job("true", hosts=["SOUTH"])
    north.run()
    assert "runs only on SOUTH" in north.duebook("start", "job", status=2)
    south.run()
    assert south.sql("SELECT host, status FROM job_run") == [("south", "OK")]


@pytest.mark.parametrize("freed_by", ["its own host", "force"])
def test_a_killed_hosts_run_is_stuck_until_it_is_freed(hosts, freed_by):
    north, south = both(hosts, HOLD, cron=MINUTELY)
    kill_host(north.hold())
    fall_silent(south)
    assert "is stuck" in south.run("2026-03-10T09:01Z")
    assert "north has not renewed" in south.duebook("check", status=1)
    assert "--force" in south.duebook("cancel", "job", status=1)
    assert south.statuses() == ["RUNNING"]
    north.touch("release")
    south.duebook("cancel", "job", "--force") if freed_by == "force" else north.run(status=1)
    south.run("2026-03-10T09:02Z")
    assert south.statuses() == ["CANCELLED" if freed_by == "force" else "CRASHED", "OK"]


def test_a_live_run_is_never_taken_over_and_can_be_cancelled_from_elsewhere(hosts):
    north, south = both(hosts, HOLD, cron=MINUTELY, takeover="6s")
    runner = north.hold()
    time.sleep(7)
    south.run("2026-03-10T09:01Z")
    assert south.statuses() == ["RUNNING"]
    assert "@south" in south.duebook("cancel", "job")
    assert (runner.wait(30), south.statuses()) == (1, ["CANCELLED"])


@pytest.mark.parametrize("fault", ["frozen", "cut off"])
def test_a_silent_runner_ends_its_action_before_the_takeover_and_overwrites_nothing(hosts, relay, fault):
    overlap = f"for pid in $(cat {hosts[0].folder}/pids); do ! kill -0 $pid 2>/dev/null || touch overlap; done"
    clean_up = {"run": "touch cleaned", "always": True}
    north, south = both(hosts, f"trap '' TERM; {overlap}; echo working; {HOLD}", clean_up, cron=MINUTELY, takeover="5s")
    north.touch("pids")
    runner = north.hold()
    runner.send_signal(signal.SIGSTOP) if fault == "frozen" else relay.flowing.clear()
    eventually(lambda: south.run("2026-03-10T09:01Z", status=None) and len(south.statuses()) == 2, 60)
    record = south.dump("job_run", "job_run_action")
    runner.send_signal(signal.SIGCONT) if fault == "frozen" else relay.flowing.set()
    runner.wait(60)
    assert south.statuses() == ["CRASHED", "OK"]
    assert south.dump("job_run", "job_run_action") == record
    assert not (south.folder / "overlap").exists() and not (north.folder / "cleaned").exists()
    [late] = south.column("SELECT new_value FROM job_change WHERE event = 'late result'")
    assert late.startswith("INTERRUPTED") and "working" in late


def test_a_runner_that_wakes_after_a_forced_cancel_ends_its_action(hosts):
    north, south = both(hosts, HOLD)
    runner = north.hold()
    south.sql("UPDATE job_run SET status = 'CANCELLED'")
    runner.wait(30)
    assert not is_alive(north.read("pids")[0])


def test_a_server_restart_loses_no_result(hosts, postgres):
    north, south = both(hosts, f"{HOLD}; echo all sent")
    runner = north.hold()
    postgres.stop()
    try:
        north.touch("release")
        eventually(lambda: "trying again" in runner.stdout.readline())
    finally:
        postgres.start()
    assert (runner.wait(60), south.statuses(), south.message()) == (0, ["OK"], "all sent")


@pytest.mark.parametrize("lost_after", [b"INSERT INTO job_run ", b"INSERT INTO job_run_action"])
def test_a_commit_whose_reply_is_lost_runs_the_slot_exactly_once(hosts, relay, lost_after):
    north, _ = both(hosts, "echo ran >> out")
    north.duebook("sync", "--now", "2026-03-10T09:00Z")
    relay.lose_reply_to = [lost_after, b"COMMIT"]
    north.run()
    assert relay.lose_reply_to == []
    assert (north.statuses(), north.read("out")) == (["OK"], ["ran"])
    assert north.column("SELECT event FROM job_change") == ["added"]


@pytest.mark.parametrize("minutes", [-7, 7])
def test_a_host_with_a_wrong_clock_follows_the_databases(hosts, minutes):
    north, south = both(hosts, HOLD, every="1d", takeover="30s")
    south.write(f"import time\nreal = time.time\ntime.time = lambda: real() + {minutes * 60}", "clock/sitecustomize.py")
    south.env["PYTHONPATH"] = str(south.folder / "clock")
    runner = north.spawn("run")
    eventually(lambda: north.read("pids"))
    south.duebook("run")
    north.touch("release")
    assert runner.wait(30) == 0
    south.sql("UPDATE job_schedule SET next_run_time = now() + interval '3 minutes'")
    south.duebook("run")
    south.duebook("start", "job")
    assert south.statuses() == ["OK", "OK"]
    assert south.column("SELECT bool_and(now() - finished_at BETWEEN '0s' AND '1 minute') FROM job_run") == [True]


def test_an_older_file_does_not_undo_a_newer_one(hosts):
    north, south = both(hosts, "echo old")

    def command():
        return north.column("SELECT command FROM job_schedule_action")[0]

    north.run(), south.run()
    north.job("echo new")
    north.run()
    assert "north has replaced" in south.run("2026-03-11T09:00Z")
    assert (command(), south.message()) == ("echo new", "new")
    assert "north has replaced" in south.run("2026-03-11T09:00Z", env={"DUEBOOK_HOST": "fresh-pod"})
    south.job("echo new")
    assert south.run("2026-03-11T09:01Z") == ""
    south.job("echo old")  # A roll-back.
    south.run("2026-03-11T09:02Z")
    assert "south has replaced" in north.run("2026-03-11T09:03Z")
    assert command() == "echo old"
    north.duebook("sync")
    assert command() == "echo new"


def test_the_documented_grants_let_an_app_add_jobs_and_nothing_more(hosts, postgres):
    north, _ = hosts
    north.job("echo declared", top={"tasks": {"conversations": {"run": "echo synced"}}})
    north.run()
    role = f"app_{os.getpid()}"
    north.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    [grants] = re.findall(r"```sql\n(GRANT .*?)```", (ROOT / "docs/how-to/several-hosts.md").read_text(), re.DOTALL)
    north.sql(grants.replace("TO app", f"TO {role}"))
    [inserts] = re.findall(
        r"```sql\n(INSERT INTO job_schedule .*?)```", (ROOT / "docs/tables.md").read_text(), re.DOTALL
    )
    with psycopg.connect(north.url.replace("//duebook:", f"//{role}:"), autocommit=True) as app:
        app.execute(inserts)
        north.run("2026-03-10T23:59Z")
        app.execute("UPDATE job_schedule_action SET command = 'touch wrong', action_type = 'run' WHERE name = 'run-1'")
        app.execute("UPDATE job_schedule SET source = 'db' WHERE name = 'job'")
        for table in ("duebook_job", "duebook_file", "duebook_edit", "job_run", "job_change"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                app.execute(f"DELETE FROM {table}")
        north.run("2026-03-11T00:00Z")
        assert sorted(app.execute("SELECT last_message FROM job_status")) == [("declared",), ("synced",)]
    assert not (north.folder / "wrong").exists()


def test_an_apps_open_transaction_holds_back_only_the_job_it_touches(hosts):
    north, _ = hosts
    north.write("defaults: {every: 1d}\njobs: {a: {actions: [{run: 'true'}]}, b: {actions: [{run: 'true'}]}}")
    north.duebook("sync", "--now", "2026-03-10T09:00Z")
    with closing(north.connect()) as app:
        app.execute("UPDATE job_schedule SET status = 'PAUSED' WHERE name = 'a'")
        north.run()
    assert north.column("SELECT job_name FROM job_run") == ["b"]


def test_the_password_is_neither_stored_nor_printed(hosts):
    north, _ = both(hosts, "echo $DUEBOOK_DB; false", notify=["${UNSET}"])
    printed = north.run(status=1) + north.duebook("logs", "job") + north.duebook("status")
    tables = north.column("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    assert "duebook:***@" in printed
    assert PASSWORD not in printed + str(north.dump(*tables))


def test_copy_db_moves_cursors_pauses_and_history(project, postgres):
    project.write("""
        tasks: {say: {run: echo said}}
        jobs:
          weekly: {every: 1w, actions: [{run: seq 3}, {run: "false"}]}
          paused: {every: 1d, actions: [{run: "true"}]}
    """)
    project.run(status=1)
    project.duebook("pause", "paused", "--reason", "audit")
    project.sql("""INSERT INTO job_schedule ("key", every) VALUES ('Mixed-Case', '1d')""")
    project.sql("INSERT INTO job_schedule_action (job_schedule_key, command) VALUES ('Mixed-Case', 'say')")
    project.run()
    reports = [["status"], ["history"], ["logs", "weekly"], ["next", "--now", "2026-03-11T00:00Z"]]
    before, url = [project.json(*words) for words in reports], postgres.new_database()
    assert PASSWORD not in project.duebook("copy-db", "--to", url)
    assert [project.json(*words, "--db", url) for words in reports] == before
    assert project.run("2026-03-11T09:00Z") == ""
    assert [(run["run_id"], run["job"]) for run in project.json("run", "--now", "2026-03-11T09:00Z", "--db", url)] == [
        (4, "Mixed-Case")
    ]
    assert "nothing was copied" in project.duebook("copy-db", "--to", url, status=2)


@pytest.mark.parametrize("pause", [("job", "--until", "1h"), ("--all",)])
def test_copy_db_leaves_no_pause_that_would_end_in_both_databases(project, pause):
    project.job("echo $DUEBOOK_BUSINESS_DATE >> out")
    project.run()
    project.duebook("pause", *pause, "--now", "2026-03-10T10:00Z")
    project.duebook("copy-db", "--to", "new.db")
    for db in (project.file, "new.db"):
        project.duebook("resume", "--all", "--now", "2026-03-10T10:30Z", "--db", db)
        project.run("2026-03-11T09:00Z", "--db", db)
    assert project.read("out") == ["2026-03-10", "2026-03-11"]


def test_copy_db_waits_for_running_jobs(project):
    project.job(HOLD)
    project.hold()
    assert "these are running: job" in project.duebook("copy-db", "--to", "new.db", status=1)
    assert project.column("SELECT status FROM job_schedule") == ["ACTIVE"]


def test_a_broken_file_on_a_new_host_leaves_the_jobs_running_and_is_told_once(hosts, endpoint):
    north, south = both(hosts, "true", top={"defaults": {"notify": f"json://{endpoint.address}"}})
    north.run()
    south.write("jobs: [")
    south.run("2026-03-11T09:00Z", status=2)  # At another path, it may be another file altogether.
    assert south.statuses() == ["OK"]
    north.write("jobs: [")
    for day in (11, 12):
        north.run(f"2026-03-{day}T09:00Z", status=2, env={"DUEBOOK_HOST": f"pod-{day}"})
    assert (south.statuses(), len(endpoint.requests)) == (["OK"] * 3, 1)


def test_a_release_link_that_moves_under_a_runner_loses_nothing(hosts, tmp_path):
    jobs = f"defaults: {{every: 1d}}\njobs: {{a: {{actions: [{{run: '{HOLD}'}}]}}, b: {{actions: [{{run: 'true'}}]}}}}"
    old, new = hosts
    old.write(jobs), new.write(jobs)
    (link := tmp_path / "current").symlink_to(old.folder)
    runner = old.hold("2026-03-10T09:00Z", "-c", link / "jobs.yaml")
    link.unlink()
    link.symlink_to(new.folder)
    old.touch("release")
    assert (runner.wait(30), old.statuses()) == (0, ["OK", "OK"])


def test_a_sync_that_waits_for_an_app_starves_no_lease(hosts):
    north, south = both(hosts, HOLD, takeover="6s")
    runner = north.hold()
    south.job("echo changed")
    with closing(south.connect()) as app:
        app.execute("INSERT INTO job_schedule (name) VALUES ('uncommitted')")
        syncing = south.spawn("sync")
        time.sleep(7)
    north.touch("release")
    assert (runner.wait(30), syncing.wait(30)) == (0, 0)
