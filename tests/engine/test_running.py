import json
import os
import subprocess

import pytest
from support import HOLD, eventually, minute


def test_an_action_is_told_its_run_in_the_jobs_zone(either):
    names = ["JOB", "RUN_ID", "ATTEMPT", "SCHEDULED_AT", "SCHEDULED_DATE", "RUN_DATE"]
    told = " ".join(f"$DUEBOOK_{name}" for name in names)
    action = {
        "run": f"echo {told} $PARAM_RATE $PARAM_ON [${{DUEBOOK_LAST_SUCCESS_AT:19}}]",
        "params": {"rate": 1.5, "on": True},
    }
    either.job(action, cron="30 23 * * *", timezone="Asia/Tokyo")
    either.run("2026-03-10T14:30Z")
    assert either.message() == "job 1 1 2026-03-10T23:30:00+09:00 2026-03-10 2026-03-10 1.5 true []"
    either.run("2026-03-11T16:00Z")
    assert either.message() == "job 2 1 2026-03-11T23:30:00+09:00 2026-03-11 2026-03-12 1.5 true [+09:00]"


def test_the_first_failure_ends_the_run_and_clean_up_still_runs(either):
    either.job("true", {"name": "charge", "run": "echo declined; exit 3"}, "true", {"run": "exit 9", "always": True})
    assert "1 run, 1 error" in either.run(status=1)
    assert either.attempts("status, exit_code") == [("OK", 0), ("ERROR", 3), ("SKIPPED", None), ("ERROR", 9)]
    assert either.message() == "charge failed (exit code 3): declined"


def test_exit_codes_can_mean_success_or_skip(project):
    guard = {"run": "echo no file today; exit 4", "skip_exit_codes": [4], "retries": 3}
    project.job({"run": "exit 24", "ok_exit_codes": [24]}, guard, "touch wrong")
    project.run()
    assert (project.statuses(), project.attempts()) == (["SKIPPED"], ["OK", "SKIPPED", "SKIPPED"])
    assert "no file today" in project.message()


def test_retries_back_off_and_each_attempt_has_a_row(either):
    either.job({"run": 'date +%s.%N >> times; [ "$DUEBOOK_ATTEMPT" = 3 ]', "retries": 5, "retry_delay": "1s"})
    either.run()
    assert either.attempts("attempt, status") == [(1, "ERROR"), (2, "ERROR"), (3, "OK")]
    first, second, third = map(float, either.read("times"))
    assert (second - first >= 1, third - second >= 2) == (True, True)


def test_catching_up_takes_turns_and_ends_at_a_failure(either):
    action = {"run": 'echo $DUEBOOK_JOB ${DUEBOOK_SCHEDULED_DATE:8} >> out; [ "$(tail -1 out)" != "b 12" ]'}
    either.write(
        json.dumps(
            {"defaults": {"cron": "0 2 * * *", "missed": "all"}, "jobs": dict.fromkeys("ab", {"actions": [action]})}
        )
    )
    either.run("2026-03-10T09:00Z")
    either.run("2026-03-14T09:00Z", status=1)
    assert either.read("out") == ["a 11", "b 11", "a 12", "b 12", "a 13", "a 14"]
    assert either.cursor("b") == "2026-03-13 02:00"


def test_a_slot_too_late_leaves_one_skipped_row(either):
    either.job("touch wrong", cron="0 2 * * *", missed="skip")
    either.run("2026-03-10T09:00Z")
    assert "3 slots passed over" in either.run("2026-03-13T09:00Z")
    [(status, slot, missed)] = either.sql("SELECT status, scheduled_at, missed_slots FROM job_run")
    assert (status, minute(slot), missed) == ("SKIPPED", "2026-03-13 02:00", 3)


def test_workers_run_side_by_side_and_a_lock_keeps_jobs_apart(either):
    jobs = {name: {"every": "1d", "actions": [{"run": HOLD}]} for name in "abc"}
    jobs["a"]["lock"] = jobs["b"]["lock"] = "ledger"
    either.write(json.dumps({"workers": 3, "jobs": jobs}))
    runner = either.hold()
    eventually(lambda: len(either.read("pids")) == 2)
    either.run("2026-03-10T09:01Z")
    assert either.column("SELECT job_name FROM job_run ORDER BY run_id") == ["a", "c"]
    assert "lock 'ledger'" in either.duebook("start", "b", "--now", "2026-03-10T09:01Z", status=1)
    either.touch("release")
    assert runner.wait(30) == 0
    assert either.statuses() == ["OK"] * 3


def test_ten_runners_create_the_database_together_and_share_the_work(either):
    action = {"run": "mkdir held; echo $DUEBOOK_JOB >> out; rmdir held"}
    jobs = {f"free-{n}": {"every": "1d", "actions": [{"run": "echo $DUEBOOK_JOB >> out"}]} for n in range(30)}
    jobs |= {f"locked-{n}": {"every": "1d", "lock": "one", "actions": [action]} for n in range(10)}
    either.write(json.dumps({"jobs": jobs}))
    runners = [either.spawn("run", "--now", "2026-03-10T09:00Z", "--workers", 2) for _ in range(10)]
    printed = [runner.communicate(timeout=100)[0] for runner in runners]
    assert [runner.returncode for runner in runners] == [0] * 10, printed
    assert sorted(either.read("out")) == sorted(jobs)
    assert "".join(printed).count("created its tables") == 1


def test_a_run_keeps_the_definition_it_was_claimed_with(either):
    either.job(HOLD, "echo old")
    runner = either.hold()
    either.job(HOLD, "echo new")
    either.duebook("sync")
    either.touch("release")
    runner.wait(30)
    assert either.message() == "old"


def test_pause_after_and_resume(either):
    either.job("false", pause_after=2)
    for day, status in ((10, 1), (11, 1), (12, 0)):
        either.run(f"2026-03-{day}T09:00Z", status=status)
    assert either.sql("SELECT state, failures_in_a_row FROM job_status") == [("PAUSED", 2)]
    assert "paused itself after 2 failures" in either.duebook("check", status=1)
    either.duebook("resume", "job", "--skip-missed", "--now", "2026-03-14T09:00Z")
    either.run("2026-03-14T09:01Z")
    assert (len(either.statuses()), either.cursor()) == (2, "2026-03-15 00:00")


def test_the_environment_is_layered_and_never_stored(project):
    (project.folder / ".env").write_bytes("A=dotenv\r\nB='pa${x}ss'\r\nexport C=dotenv\r\n".encode("utf-16"))
    project.job({"run": 'echo "$A $B $C $D" > out', "env": {"D": "${C}+action"}}, env={"C": "job-${A}"})
    project.run(env={"A": "runner"})
    assert project.read("out") == ["runner pa${x}ss job-runner job-runner+action"]
    assert b"job-runner" not in project.file.read_bytes()


def test_secrets_are_masked_in_output_messages_and_on_the_terminal(either):
    either.write('PIN=4711\nSIGNING_KEY="line-one\\nline-two"\n', ".env")
    either.write("def tell():\n    import os\n    raise ValueError(os.environ['PIN'])", "app.py")
    text = 'echo $PIN $OWN_TOKEN; echo "$SIGNING_KEY" | tail -1'
    either.job({"run": text, "env": {"OWN_TOKEN": "${PIN}-derived"}}, {"python": "app:tell"}, top={"secrets": ["PIN"]})
    shown = either.duebook("start", "job", status=1) + either.duebook("logs", "job")
    stored = str(either.sql("SELECT message, output FROM job_run_action")) + either.message()
    assert "*** ***\n***\n" in shown
    assert [
        secret for secret in ("4711", "derived", "line-two") if secret in shown.replace(str(either.url), "") + stored
    ] == []


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"run": ["no-such-program"]}, "not found on PATH="),
        ({"run": "no-such-program"}, "PATH="),
        ({"run": ["./jobs.yaml"]}, "not executable"),
        ({"run": ["echo", "${NOT_SET}"]}, "${NOT_SET} is not set"),
        ({"run": "true", "cwd": "gone"}, "gone does not exist"),
        ({"run": "false | true"}, "exit code 1"),
        ({"run": "kill -KILL $$"}, "signal 9"),
        ({"python": "gone:main"}, "interpreter /"),
    ],
)
def test_a_failure_names_its_cause(project, action, cause):
    project.job(action)
    project.run(status=1)
    assert cause in project.message()


def test_list_form_and_another_shell_and_no_stdin(project):
    listed = {"run": ["printf", "%s|", "a b", "$HOME", "${DUEBOOK_JOB}", "$$"]}
    project.job(listed, {"run": "false; echo $0", "shell": ["/bin/sh", "-c"]}, "cat; yes | head -1 || echo $?")
    reader, writer = os.pipe()  # It never closes, so an action that inherited it would hang.
    project.run(stdin=reader)
    os.close(writer)
    assert project.attempts("message") == ["a b|$HOME|job|$|", "/bin/sh", "141"]


def test_what_run_prints(project):
    project.write("jobs: {good: {every: 1d, actions: [{run: echo fine}]}, bad: {every: 1d, actions: [{run: 'false'}]}}")
    printed = project.run("2026-03-10T09:00Z", "--quiet", status=1, stderr=subprocess.DEVNULL)
    assert ("bad" in printed, "good" in printed) == (True, False)
    assert project.run("2026-03-10T09:01Z") == ""
    assert [run["message"] for run in project.json("run", "--now", "2026-03-11T09:00Z", status=1)][1] == "fine"


def test_jobs_go_on_when_nobody_reads_the_output(project):
    project.write(json.dumps({"jobs": {name: {"every": "1d", "actions": [{"run": "true"}]} for name in "abc"}}))
    runner = project.spawn("run")
    runner.stdout.close()
    assert runner.wait(30) == 0
    assert project.statuses() == ["OK"] * 3


def test_odd_lines_in_dotenv_stop_nothing(project):
    (project.folder / ".env").write_bytes(b"# caf\xe9\nA=\xe9\nnot a setting\nB=fine\n")
    project.job("printf %s $A | od -An -tx1; echo $B")
    assert ".env:3: this line was ignored" in project.run()
    assert project.attempts("output") == [" e9\nfine\n"]


def test_a_line_that_python_itself_prints_at_start_up_disturbs_nothing(project):
    project.job("true")
    project.write("print('welcome')", "site/sitecustomize.py")
    project.run(env={"PYTHONPATH": str(project.folder / "site"), "PYTHONUNBUFFERED": "1"})
    assert project.statuses() == ["OK"]


@pytest.mark.parametrize("workers", [1, 4])
def test_a_late_slot_waits_for_the_earlier_days_of_a_job_that_has_several_to_catch_up(either, workers):
    def job(cron, pause):
        return {"cron": cron, "actions": [{"run": f"sleep {pause}; echo $DUEBOOK_JOB $DUEBOOK_BUSINESS_DATE >> out"}]}

    jobs = {"export": job("0 2 * * *", 0.2), "report": job("0 7 * * sun", 0)}
    either.write(json.dumps({"workers": workers, "defaults": {"missed": "all"}, "jobs": jobs}))
    either.duebook("sync", "--now", "2026-10-02T18:00Z")
    either.run("2026-10-05T08:00Z")
    assert either.read("out")[:3] == ["export 2026-10-03", "export 2026-10-04", "report 2026-10-04"]
