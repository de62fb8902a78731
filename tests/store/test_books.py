"""The rules that rest on what the store has pruned, has seen of the clock, or has lost in a restore."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from chaining import DAILY, days, write


def at(project, time, *words, **options):
    return project.duebook(*words, "--now", f"2026-{time}Z", **options)


def test_pruning_does_not_release_an_hour_that_a_guard_skipped_while_its_follower_was_paused(either):
    guard = [{"run": 'test "${DUEBOOK_SCHEDULED_AT:11:2}" != 02', "skip_exit_codes": [1]}]
    bill = {"after": ["load"], "missed": "all", "actions": [{"run": "echo ${DUEBOOK_SCHEDULED_AT:11:2} >> out"}]}
    write(either, {"keep": "1d"}, load={"cron": "0 * * * *", "missed": "all", "actions": guard}, bill=bill)
    days(either, "10-01T00:00")
    at(either, "10-01T00:01", "pause", "bill")
    days(either, "10-01T04:00")
    either.sql("UPDATE job_run SET started_at = '2020-01-01 00:00:00'")
    days(either, "10-01T04:01")
    assert len(either.statuses()) < 6
    at(either, "10-01T04:02", "resume", "bill")
    days(either, "10-01T04:03")
    assert either.read("out") == ["00", "01", "03", "04"]


def test_a_weekend_that_an_edit_moves_onto_a_friday_that_has_run_runs_as_plan_says(either):
    write(either, load=DAILY)
    days(either, "10-09T02:00")
    write(either, {"calendars": {"office": {}}}, load=DAILY | {"calendar": "office", "on_closed": "previous"})
    assert [run["job"] for run in either.json("plan", "--now", "2026-10-09T12:00Z")["due"]] == ["load"]
    days(either, "10-09T12:00")
    assert either.read("out") == ["load 2026-10-09", "load 2026-10-11"]
    assert either.book("2026-10-09T12:01Z", "load") == {"10-09": "OK", "10-10": "OK", "10-11": "OK"}


# A wrong clock.


def test_an_edit_that_is_synced_with_the_clock_behind_makes_no_past_day_due(either):
    write(either, load=DAILY | {"missed": "all"})
    days(either, "10-10T02:00")
    either.edit("0 2 * * *", "0 3 * * *")
    at(either, "09-03T09:00", "sync")
    days(either, "10-10T09:00", "10-11T03:00")
    assert either.read("out") == ["load 2026-10-10", "load 2026-10-11"]
    assert either.findings("2026-10-11T03:01Z") == []


def test_a_job_that_is_first_synced_a_year_ahead_is_a_finding_until_the_clock_is_said_to_be_right(alerted, endpoint):
    write(alerted, {"defaults": {"notify": "${ALERTS}"}}, load=DAILY)
    alerted.duebook("sync", "--now", "2027-10-01T09:00Z", "--force")
    days(alerted, "10-01T09:00", "10-01T09:01", "10-02T09:00")
    assert (alerted.findings("2026-10-02T09:01Z"), alerted.statuses()) == (["clock_jumped"], [])
    assert endpoint.titles == ["the clock has gone back"] * 2
    at(alerted, "10-02T09:02", "sync", "--clock-is-right")
    days(alerted, "10-03T02:00")
    assert (alerted.findings("2026-10-03T02:01Z"), alerted.read("out")) == ([], ["load 2026-10-03"])


def test_only_a_clock_that_is_behind_by_over_an_hour_is_a_finding(project):
    write(project, load=DAILY)
    days(project, "10-01T12:00")
    assert [project.findings(f"2026-10-01T{time}Z") for time in ("10:59", "11:00")] == [["clock_jumped"], []]


def test_a_slot_that_ran_by_a_wrong_clock_counts_as_run_early_and_the_others_are_owed_again(either):
    write(either, load=DAILY, bill={"after": ["load"]})
    days(either, "10-01T02:00", "10-03T02:00")
    at(either, "10-01T09:00", "sync", "--clock-is-right")
    assert either.findings("2026-10-01T09:01Z") == []
    days(either, "10-02T02:00", "10-03T02:00", "10-04T02:00")
    assert either.read("out") == [f"{job} 2026-10-0{day}" for day in (1, 3, 2, 4) for job in ("load", "bill")]


# An older copy of the database.


@pytest.fixture
def restored(project):
    """In the copy, bill waits for 2 October. Since then that day has been done, and the next."""
    write(project, load=DAILY | {"missed": "all"}, bill={"after": ["load"], "missed": "all"})
    days(project, "10-01T02:00")
    at(project, "10-01T03:00", "pause", "load", "--until", "2026-10-02T09:00")
    days(project, "10-02T02:00")
    with closing(project.connect()) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        days(project, "10-03T02:00")
        backup.backup(live)
    assert len(project.read("out")) == 6
    return project


def test_after_a_restore_what_may_have_been_done_since_is_left_to_a_person(restored):
    book = {"10-01": "OK", "10-02": "MISSED", "10-03": "MISSED"}
    assert restored.book("2026-10-03T09:00Z", "load") == book
    assert restored.json("plan", "--now", "2026-10-03T09:00Z")["due"] == []
    assert "an older copy of the database was put back" in restored.run("2026-10-03T09:00Z")
    days(restored, "10-04T02:00")
    assert restored.book("2026-10-04T09:00Z", "bill") == book | {"10-04": "OK"}
    assert restored.json("why", "load", "2026-10-03", "--now", "2026-10-04T09:00Z")["reason"] == "restored"
    assert restored.read("out")[6:] == ["load 2026-10-04", "bill 2026-10-04"]


def test_nor_does_a_restore_forget_that_a_coming_slot_was_run_or_waived(project):
    write(project, close={"cron": "0 18 L * *"}, poll={"cron": "0 6,18 31 * *"})
    days(project, "10-01T02:00")
    with closing(project.connect()) as live, closing(sqlite3.connect(":memory:")) as backup:
        at(project, "10-02T09:00", "waive", "close", "2026-12-31", "--reason", "the copy knows of this one")
        live.backup(backup)
        at(project, "10-29T09:00", "start", "close", "--for", "2026-10-31")
        at(project, "10-29T09:00", "waive", "poll", "2026-10-31T18:00", "--reason", "closed")
        backup.backup(live)
    days(project, "10-31T06:00", "10-31T18:00", "11-30T18:00")
    assert project.read("out") == ["close 2026-10-31", "poll 2026-10-31", "close 2026-11-30"]
    assert project.book("2026-12-31T19:00Z", "close") == {"10-31": "MISSED", "11-30": "OK", "12-31": "WAIVED"}


def test_a_restore_without_the_mark_is_an_outage(restored):
    [mark] = restored.folder.glob(".duebook/**/mark")
    mark.unlink()
    days(restored, "10-03T09:00")
    assert len(restored.read("out")) == 10


def test_the_mark_of_another_database_does_not_count(make_project):
    old, new = make_project("old"), make_project("new")
    for project, time in ((new, "10-01T02:00"), (old, "10-05T02:00")):
        write(project, load=DAILY)
        days(project, time)
    shutil.copy(*(next(each.folder.glob(".duebook/**/mark")) for each in (old, new)))
    days(new, "10-02T02:00")
    assert new.book("2026-10-02T03:00Z", "load") == {"10-01": "OK", "10-02": "OK"}


# What the store had not loaded, could not read, or has pruned.

TWICE_A_DAY = {"cron": "0 6,18 * * *"}


@pytest.mark.parametrize(
    "edit", [{"load": {"cron": "0 6,19 * * *"}}, {"bill": TWICE_A_DAY}, {"bill": {"after": ["other"]}}]
)
def test_an_edit_in_the_minute_of_a_frequent_slot_does_not_run_it_again(desk, edit):
    desk.jobs(**(jobs := {"load": TWICE_A_DAY, "other": TWICE_A_DAY, "bill": {"after": ["load"]}}))
    assert len(desk.run("10-01T06:00")) == 3
    desk.jobs(**jobs | edit)
    assert (desk.run("10-01T06:00:40", "10-01T06:01"), desk.unsettled()) == ([], {})


def test_keep_leaves_the_slots_of_a_frequent_job_that_is_not_cumulative(desk):
    desk.jobs(
        load=TWICE_A_DAY, bill={"after": ["load"], "keep": "1d"}, poll=TWICE_A_DAY | {"cumulative": True, "keep": "1d"}
    )
    desk.run("10-01T06:00", "10-01T18:00", "10-02T06:00")
    desk.project.sql("UPDATE job_run SET started_at = '2020-01-01 00:00:00' WHERE job_name <> 'load'")
    desk.run("10-02T06:01")
    assert [len(desk.slots(job)) for job in ("bill", "poll")] == [3, 1]
    assert "is OK" in desk.refused("start bill --for 2026-10-01T06:00")
    desk("redo load 2026-10-01T06:00 --reason wrong --yes")
    assert desk.unsettled() == {"bill 10-01": "STALE"}


@pytest.mark.parametrize(("ending", "command"), [("true", "done"), ("false", "retry")])
def test_a_run_that_ends_while_its_chain_cannot_be_read_leaves_its_slot_open(desk, ending, command):
    spoil = """UPDATE duebook_job SET definition = '{', version = (SELECT max(version) + 1 FROM duebook_job)
               WHERE name = 'mail';"""
    actions = [{"sql": spoil, "database": "own"}, {"run": ending}]
    top = {"databases": {"own": ".duebook/jobs.db"}}
    desk.jobs(top, bill=DAILY | {"actions": actions}, mail={"cron": "0 23 1 1 *", "after": ["bill"]})
    desk.run("10-01T02:00")
    desk("sync")
    assert desk.unsettled() == {"bill 10-01": "FAILED"}
    assert desk.advice("bill")[0].split()[0] == command
