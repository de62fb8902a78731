import os
import pty
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import HOLD


def kinds(project, now):
    report = project.json("check", "--now", now, status=None)
    assert report["ok"] == (not report["problems"])
    return [problem["kind"] for problem in report["problems"]]


def test_check_follows_a_job_through_trouble(either):
    either.job(f"{HOLD}; test -e fixed", cron="0 9 * * *", grace="30m")
    assert kinds(either, "2026-03-10T08:00Z") == ["not_synced"]
    either.run("2026-03-10T08:00Z")
    assert (kinds(either, "2026-03-10T09:30Z"), kinds(either, "2026-03-10T09:31Z")) == ([], ["overdue"])
    runner = either.hold()
    assert (kinds(either, "2026-03-11T08:00Z"), kinds(either, "2026-03-11T09:40Z")) == ([], ["stuck"])
    either.touch("release")
    runner.wait(30)
    either.write("jobs: [")
    assert kinds(either, "2026-03-10T10:00Z") == ["broken_file", "failed"]
    either.touch("fixed")
    either.duebook("retry", "job", status=2)
    either.duebook("pause", "job")
    assert kinds(either, "2026-03-20T10:00Z") == ["broken_file"]


def test_prometheus_text_parses_whatever_jobs_are_called(project):
    project.job("false")
    project.run(status=1)
    project.sql("INSERT INTO job_schedule (name) VALUES ('a\"b\\c'), ('job')")
    project.run()
    text = project.duebook("check", "--format", "prometheus", "--now", "2026-03-10T09:00Z", status=1)
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert len(values) == len(samples)
    assert (values["duebook_ok",], values["duebook_job_failures_in_a_row", "job"]) == (0, 1)
    assert values["duebook_problem", 'a"b\\c', "invalid"] == 1
    assert values["duebook_last_start_timestamp_seconds",] == 1773133200


def test_times_are_shown_in_the_jobs_zone(either):
    either.job("echo 3 done", timezone="America/New_York")
    either.run()
    assert "2026-03-11 00:00 EDT" in either.duebook("status")
    assert "A runner last started at 2026-03-10 09:00 UTC" in either.duebook("status")
    [job] = either.json("status")["jobs"]
    assert (job["next_run_time"], job["last_run"]["message"]) == ("2026-03-11T00:00:00-04:00", "3 done")
    assert either.json("history")[0]["scheduled_at"] == "2026-03-10T00:00:00-04:00"
    assert either.json("logs", 1)["actions"][0]["output"] == "3 done\n"


@pytest.mark.parametrize(("env", "is_coloured"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_in_a_terminal(project, env, is_coloured):
    project.job("true")
    project.run()
    screen, terminal = pty.openpty()
    project.duebook("history", stdout=terminal, env={"TERM": "xterm", **env})
    assert (b"\x1b[32mOK" in os.read(screen, 9999)) == is_coloured
    project.run(stdout=terminal)
    assert b"Nothing to run" in os.read(screen, 9999)


@pytest.mark.parametrize("words", [["schema"], ["--help"], ["next", "--count", "9999"], ["status"]])
def test_a_closed_pipe_is_no_error(project, words):
    project.job("true")
    project.run()
    reader, writer = os.pipe()
    os.close(reader)
    assert project.spawn(*words, stdout=writer, stderr=subprocess.PIPE).communicate()[1] == ""
