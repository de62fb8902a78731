import json

import pytest
from support import HOLD

NOW = ("--now", "2026-04-20T12:00Z")


def why(project, *time, job="job"):
    answer = project.json("why", job, *time, *NOW)
    return answer["reason"], answer["sentence"]


def test_a_week_in_a_jobs_life(either):
    either.job("test ! -e broken", cron="0 9 * * *", timezone="Europe/Berlin")
    either.run("2026-03-02T08:00Z")
    either.touch("broken")
    either.run("2026-03-03T08:00Z", status=1)
    (either.folder / "broken").unlink()
    either.duebook("pause", "job", "--reason", "audit", "--now", "2026-03-03T12:00Z", env={"SUDO_USER": "operator"})
    either.run("2026-03-04T08:00Z")
    either.duebook("resume", "job", "--now", "2026-03-04T12:00Z")
    either.run("2026-03-06T08:00Z")
    for time, reason, words in [
        ("2026-03-01", "not_owed", "the job was added on"),
        ("2026-03-02T09:00", "ran", "ran for 2026-03-02 09:00 CET (run 1"),
        ("2026-03-03", "failed", "exit code 1"),
        ("2026-03-04", "paused", "paused by operator on 2026-03-03 13:00 CET (audit)"),
        ("2026-03-05", "no_runner", "until 2026-03-06 09:00 CET; the slot was missed, and passed over by run 3"),
        ("2026-03-06T10:00", "not_a_slot", "the one before is 2026-03-06 09:00 CET"),
        ("2026-03-07", "no_runner", "no runner has started since; it is still due"),
        ("2026-05-01", "not_yet", "not due until"),
    ]:
        found, sentence = why(either, time)
        assert (found, words in sentence) == (reason, True), sentence
    assert "2026-04-20 09:00 CEST" in why(either)[1]


@pytest.mark.parametrize(("on_closed", "fate"), [("skip", "is skipped"), ("next", "moves to 2026-04-07 09:00")])
def test_a_closed_day_names_its_holiday(project, on_closed, fate):
    project.job(
        "true", cron="0 9 * * *", calendar="c", on_closed=on_closed, top={"calendars": {"c": {"country": "DE"}}}
    )
    project.run()
    reason, sentence = why(project, "2026-04-03")
    assert (reason, "Good Friday" in sentence, fate in sentence) == ("closed", True, True)


def test_held_by_its_own_run_or_a_lock(either):
    jobs = {"job": {"actions": [{"run": HOLD}]}, "other": {"actions": [{"run": "true"}]}}
    either.write(json.dumps({"defaults": {"cron": "* * * * *", "lock": "one"}, "jobs": jobs}))
    either.hold()
    either.run("2026-03-10T09:01Z")
    assert why(either, "2026-03-10T09:00")[0] == "running"
    assert "its own run 1 was still going" in why(either, "2026-03-10T09:01")[1]
    assert "lock 'one' was held by job" in why(either, "2026-03-10T09:01", job="other")[1]


def test_a_run_that_began_after_an_outage_is_not_why_a_slot_was_missed(project):
    jobs = {"job": {"actions": [{"run": HOLD}]}, "other": {"actions": [{"run": "true"}]}}
    project.write(json.dumps({"defaults": {"cron": "0 9 * * *", "lock": "one"}, "jobs": jobs}))
    project.duebook("sync", "--now", "2026-03-08T00:00Z")
    project.hold()
    project.run("2026-03-10T09:01Z")
    assert why(project, "2026-03-09", job="other")[0] == "no_runner"


def test_a_slot_that_ran_before_an_edit_moved_it(project):
    project.job("true", at="09:00")
    project.run()
    project.job("true", at="18:00")
    project.run("2026-03-10T18:00Z")
    reason, sentence = why(project, "2026-03-10T18:00")
    assert (reason, "ran for 2026-03-10 09:00" in sentence, "moved that slot" in sentence) == ("ran", True, True)


def test_a_time_that_the_clock_skipped_and_slots_that_were_skipped(project):
    project.job("true", cron="30 2 * * *", timezone="Europe/Berlin")
    project.run("2026-03-29T01:00Z")
    assert why(project, "2026-03-29T02:30")[0] == "ran"
    assert "3 missed slots skipped" in project.duebook("resume", "job", "--skip-missed", "--now", "2026-04-01T12:00Z")
    assert "--skip-missed" in why(project, "2026-03-31")[1]


def test_a_job_that_was_added_switched_off(project):
    project.job("true", cron="0 9 * * *", enabled=False)
    project.run("2026-03-02T09:00Z")
    project.job("true", cron="0 9 * * *")
    project.run("2026-03-03T10:00Z")
    assert why(project, "2026-03-02")[0] == "disabled"
