import json
import os
import resource
import shutil
import signal
import sys
import time
from contextlib import closing

import psutil
import pytest
from support import HOLD, eventually, is_alive

MINUTELY = "* * * * *"
# Children that leave the session, the environment and their parent behind.
TREE = """
sleep 300 & echo $! >> pids
setsid sleep 300 & echo $! >> pids
(env -i setsid sleep 300 & echo $! >> pids)
"""


def survivors(project):
    return [pid for pid in project.read("pids") if is_alive(pid)]


def kill_runner_and_supervisor(runner):
    [supervisor] = psutil.Process(runner.pid).children()
    runner.send_signal(signal.SIGSTOP)
    supervisor.kill()
    runner.kill()
    runner.wait()
    eventually(lambda: not is_alive(supervisor.pid))


def recover(project, now="2026-03-10T09:00Z"):
    """Starts runners until one has closed the first run."""
    eventually(lambda: project.run(now, status=None) is not None and project.statuses()[0] != "RUNNING")


def test_a_killed_runners_action_goes_on_alone_and_starts_no_other(either):
    either.job(f"echo before; {HOLD}; echo after; touch finished", "touch wrong", cron=MINUTELY)
    either.hold().kill()
    either.run("2026-03-10T09:01Z")
    assert either.statuses() == ["RUNNING"]
    either.duebook("pause", "job")
    either.touch("release")
    recover(either)
    assert either.statuses() == ["CRASHED"]
    assert either.attempts("status, output") == [("OK", "before\nafter\n"), ("SKIPPED", None)]
    assert not (either.folder / "wrong").exists()


def test_with_runner_and_action_killed_the_very_next_start_frees_the_job(project):
    project.job(f"sleep 300 & {HOLD}")
    runner = project.hold()
    runner.kill()
    runner.wait()
    os.kill(int(project.read("pids")[0]), signal.SIGKILL)
    project.run(status=1)
    assert project.statuses() == ["CRASHED"]


def test_with_everything_killed_the_very_next_start_frees_the_job(either):
    either.job("echo done", f"echo so far; {HOLD}", "true")
    runner = either.hold()
    eventually(lambda: "so far\n" in either.attempts("output"))
    kill_runner_and_supervisor(runner)
    os.killpg(int(either.read("pids")[0]), signal.SIGKILL)
    eventually(lambda: not survivors(either))
    assert "half done" in either.run(status=1)
    assert either.attempts("status, output") == [("OK", "done\n"), ("CRASHED", "so far\n"), ("SKIPPED", None)]
    assert list(either.folder.glob(".duebook/*-runs/*.run*")) == []


@pytest.mark.parametrize("options", ["", "env={}", "start_new_session=True"])
def test_a_grandchild_that_closed_the_lock_still_holds_the_job(project, options):
    project.write(f"import subprocess\nsubprocess.run(['/bin/sh', '-c', '{HOLD}'], {options})", "parent.py")
    project.job({"run": [sys.executable, "parent.py"]}, cron=MINUTELY)
    runner = project.hold()
    parent = psutil.Process(int(project.read("pids")[0])).parent()
    kill_runner_and_supervisor(runner)
    parent.kill()
    project.run("2026-03-10T09:01Z")
    assert project.statuses() == ["RUNNING"]
    assert "CANCELLED" in project.duebook("cancel", "job")
    assert survivors(project) == []


@pytest.mark.parametrize("with_supervisor", [False, True])
def test_an_orphan_is_ended_past_its_timeout(project, with_supervisor):
    project.job(HOLD, timeout="2s")
    runner = project.hold()
    kill_runner_and_supervisor(runner) if with_supervisor else runner.kill()
    recover(project)
    assert (project.statuses(), survivors(project)) == (["CRASHED"], [])


def test_a_daemon_from_an_earlier_action_does_not_keep_a_crashed_job_stuck(project):
    project.job("sleep 300 & echo $! > daemon", HOLD)
    kill_runner_and_supervisor(project.hold())
    project.touch("release")
    recover(project)
    [daemon] = project.read("daemon")
    assert is_alive(daemon)
    os.kill(int(daemon), signal.SIGKILL)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, "CRASHED"), (signal.SIGTERM, "INTERRUPTED")])
def test_a_killed_supervisor_costs_its_own_run_only(either, number, status):
    either.write(
        json.dumps(
            {
                "defaults": {"every": "1d"},
                "jobs": {"a": {"actions": [{"run": HOLD}]}, "b": {"actions": [{"run": "true"}]}},
            }
        )
    )
    runner = either.hold()
    psutil.Process(runner.pid).children()[0].send_signal(number)
    assert runner.wait(30) == 1
    assert (either.statuses(), survivors(either)) == ([status, "OK"], [])


def test_a_frozen_runner_is_not_taken_for_dead(either):
    either.job(HOLD, cron=MINUTELY)
    runner = either.hold()
    eventually(either.attempts)
    time.sleep(0.2)  # Not in the middle of that commit.
    runner.send_signal(signal.SIGSTOP)
    either.touch("release")
    eventually(lambda: not survivors(either))
    either.run("2026-03-10T09:01Z")
    assert either.statuses() == ["RUNNING"]
    runner.send_signal(signal.SIGCONT)
    assert (runner.wait(30), either.statuses()) == (0, ["OK"])


def test_a_removed_lock_folder_causes_no_overlap(project):
    project.job(HOLD, "echo second", cron=MINUTELY)
    runner = project.hold()
    shutil.rmtree(project.folder / ".duebook" / "jobs.db-runs")
    project.run("2026-03-10T09:01Z")
    project.touch("release")
    assert (runner.wait(30), project.statuses()) == (0, ["OK"])


@pytest.mark.parametrize(
    ("way", "status"),
    [("timeout", "TIMEOUT"), ("cancel", "CANCELLED"), (signal.SIGINT, "CANCELLED"), (signal.SIGTERM, "INTERRUPTED")],
)
def test_every_way_of_stopping_ends_the_whole_tree_and_cleans_up(either, way, status):
    limit = {"timeout": "2s"} if way == "timeout" else {}
    either.job(
        {"run": TREE + HOLD, "retries": 2}, "touch wrong", {"run": "sleep 0.3; echo tidy", "always": True}, **limit
    )
    runner = either.hold()
    eventually(lambda: len(either.read("pids")) == 4)
    if way == "cancel":
        assert "CANCELLED" in either.duebook("cancel", "job")
    elif way != "timeout":
        runner.send_signal(way)
    assert runner.wait(30) == 1
    assert (either.statuses(), either.attempts(), survivors(either)) == ([status], [status, "SKIPPED", "OK"], [])


def test_after_sigterm_the_other_jobs_stay_due(project):
    project.write(json.dumps({"jobs": dict.fromkeys("ab", {"every": "1d", "actions": [{"run": HOLD}]})}))
    runner = project.hold()
    for process in [*psutil.Process(runner.pid).children(recursive=True)[:2], runner]:  # As a service manager does.
        process.terminate()
    runner.wait(30)
    assert (project.statuses(), project.cursor("b")) == (["INTERRUPTED"], "2026-03-10 00:00")


def test_term_comes_first_and_kill_follows(project):
    project.job({"run": f"trap 'echo asked' TERM; set +e; {HOLD}", "timeout": "1s"})
    project.run(status=1)
    assert "asked" in project.attempts("output")[0]
    assert survivors(project) == []


def test_an_actions_timeout_is_retried_after_its_leftovers_are_gone(project):
    leftovers = "for pid in $(cat pids 2>/dev/null); do kill -0 $pid 2>/dev/null && echo $pid >> alive; done\n"
    action = {"run": leftovers + TREE + "[ $DUEBOOK_ATTEMPT = 1 ] && wait; exit 1", "timeout": "1s"}
    project.job(action | {"retries": 2, "retry_delay": "0s"})
    project.run(status=1)
    assert (project.attempts(), project.read("alive"), survivors(project)) == (["TIMEOUT", "ERROR", "ERROR"], [], [])


def test_a_stop_ends_the_wait_for_a_retry(project):
    project.job({"run": "echo $$ >> pids; false", "retries": 1, "retry_delay": "10m"})
    runner = project.hold()
    eventually(lambda: project.attempts() == ["ERROR"])
    project.duebook("cancel", "job")
    assert (runner.wait(30), project.statuses()) == (1, ["CANCELLED"])


def test_what_a_successful_action_leaves_may_print_and_outlives_later_failures(project):
    daemon = "(while sleep 0.05; do echo still here; echo beat >> beats; done) & echo $! >> pids"
    jobs = {"a": {"actions": [{"run": daemon}, {"run": "sleep 300 & false"}]}, "b": {"actions": [{"run": "false"}]}}
    project.write(json.dumps({"defaults": {"every": "1d"}, "jobs": jobs}))
    project.run(status=1)
    beats = len(project.read("beats"))
    eventually(lambda: len(project.read("beats")) > beats + 3)


def test_output_is_bounded_binary_safe_and_cannot_garble_a_table(either):
    flood = r"echo first; head -c 100000000 /dev/urandom; printf '\n\033[2J\033]0;title\007\033[31mlast\0\377\n'"
    either.job(flood)
    either.run()
    [output] = either.attempts("output")
    assert output.startswith("first\n") and "bytes left out" in output and len(output.encode()) < 1_000_100
    assert either.message() == "last??"
    for command in (["status"], ["history"], ["logs", "job"]):
        assert not {"\x1b", "\x07", "\x9b"} & set(either.duebook(*command))


def test_output_is_visible_while_it_runs(either):
    either.job(f"echo early; {HOLD}; echo late")
    starter = either.spawn("start", "job")
    eventually(lambda: starter.stdout.readline() == "early\n")
    follower = either.spawn("logs", "job", "--follow")
    eventually(lambda: follower.stdout.readline() == "early\n")
    either.touch("release")
    assert follower.stdout.read().startswith("late\n--- OK")


def test_a_locked_database_delays_the_record_and_neither_timeout_nor_cancel(project):
    project.write(
        json.dumps(
            {
                "workers": 2,
                "defaults": {"every": "1d"},
                "jobs": {"a": {"timeout": "3s", "actions": [{"run": HOLD}]}, "b": {"actions": [{"run": HOLD}]}},
            }
        )
    )
    runner = project.hold()
    eventually(lambda: len(project.read("pids")) == 2)
    with closing(project.connect()) as other:
        other.execute("BEGIN EXCLUSIVE")
        project.spawn("cancel", "b")
        eventually(lambda: not survivors(project))
    runner.wait(30)
    assert project.statuses() == ["TIMEOUT", "CANCELLED"]


def test_no_claim_no_run(project):
    project.job("touch ran")
    project.duebook("sync", "--now", "2026-03-10T09:00Z")
    with closing(project.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        assert f"{project.file} is locked" in project.run(status=3)
    assert not (project.folder / "ran").exists()
    assert project.cursor() == "2026-03-10 00:00"


@pytest.mark.slow
def test_a_result_that_cannot_be_written_for_a_minute_is_left_for_the_next_start(project):
    project.job(f"{HOLD}; echo 12 invoices sent")
    runner = project.hold()
    with closing(project.connect()) as other:
        other.execute("BEGIN EXCLUSIVE")
        project.touch("release")
        assert "job ended OK, which the next start will record" in runner.communicate(timeout=100)[0]
    assert runner.returncode == 3
    project.run()
    assert (project.statuses(), project.message()) == (["OK"], "12 invoices sent")


def test_a_database_that_cannot_grow_loses_no_result(project):
    project.job(f"{HOLD}; seq 100000")
    runner = project.hold()
    # Only the runner's files are limited, as if its disk alone were full.
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(runner.pid, resource.RLIMIT_FSIZE, (1000, unlimited))
    project.touch("release")
    eventually(lambda: "trying again" in runner.stdout.readline())
    resource.prlimit(runner.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert (runner.wait(30), project.statuses(), project.message()) == (0, ["OK"], "100000")


def test_the_database_itself_refuses_a_second_start(either):
    either.job(HOLD)
    either.hold()
    copy = 'INSERT INTO job_run (job_schedule_key, job_name, business_date, scheduled_at, "trigger", status) '
    for values in ("scheduled_at, 'schedule', 'OK'", "NULL, 'manual', 'RUNNING'"):
        with pytest.raises(Exception, match=r"(?i)unique"):
            either.sql(f"{copy} SELECT job_schedule_key, job_name, business_date, {values} FROM job_run")


def test_a_removed_lock_folder_loses_no_result_and_frees_no_job_between_attempts(project):
    first = {"run": "echo $$ >> pids; [ $DUEBOOK_ATTEMPT = 2 ]", "retries": 1, "retry_delay": "4s"}
    project.write(
        json.dumps(
            {"defaults": {"every": "1d"}, "jobs": {"a": {"actions": [first]}, "b": {"actions": [{"run": "true"}]}}}
        )
    )
    runner = project.hold()
    eventually(lambda: project.attempts() == ["ERROR"])
    shutil.rmtree(project.folder / ".duebook" / "jobs.db-runs")
    project.run("2026-03-09T09:00Z")  # Nothing is due for it; it only looks for crashed runs.
    assert (runner.wait(30), project.statuses()) == (0, ["OK", "OK"])


def test_a_lock_that_cannot_be_created_leaves_the_job_due_and_the_last_result_recorded(project):
    folder = ".duebook/jobs.db-runs"
    jobs = {"a": {"actions": [{"run": f"rm -r {folder}; touch {folder}"}]}, "b": {"actions": [{"run": "true"}]}}
    project.write(json.dumps({"defaults": {"every": "1d"}, "jobs": jobs}))
    assert "cannot create" in project.run(status=3)
    assert (project.statuses(), project.cursor("b")) == (["OK"], "2026-03-10 00:00")


def test_a_runner_that_starts_during_the_grace_period_sends_no_second_term(project):
    project.job(f"trap 'echo term >> terms' TERM; set +e; {HOLD}", timeout="1s")
    runner = project.hold()
    eventually(lambda: project.read("terms"))
    project.run()
    project.touch("release")
    assert (runner.wait(30), project.read("terms")) == (1, ["term"])


def test_a_process_that_cannot_be_killed_keeps_the_job_busy(project):
    # Root may kill anything, so the refusal that a process under sudo would bring is put in by hand.
    refuse = "import os\ndef kill(pid, number):\n    if number: raise PermissionError\nos.kill = kill"
    project.write(refuse, "refusing/sitecustomize.py")
    project.job(HOLD, timeout="1s", cron=MINUTELY)
    runner = project.hold(env={"PYTHONPATH": str(project.folder / "refusing")})
    eventually(lambda: "cannot end process" in str(project.attempts("output")), 60)
    project.run("2026-03-10T09:01Z")
    assert project.statuses() == ["RUNNING"]
    project.touch("release")
    assert (runner.wait(30), project.statuses()) == (1, ["TIMEOUT"])


def test_a_process_known_only_by_the_lock_outlasts_its_killed_supervisor_unoverlapped(project):
    project.write(HOLD, "hold.sh")
    project.job("(env -i setsid /bin/sh hold.sh &); sleep 300", cron=MINUTELY)
    runner = project.hold()
    psutil.Process(runner.pid).children()[0].kill()
    time.sleep(1)
    project.run("2026-03-10T09:01Z")
    assert project.statuses() == ["RUNNING"]
    project.touch("release")
    assert (runner.wait(30), project.statuses()) == (1, ["CRASHED"])
