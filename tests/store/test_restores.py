"""An older copy of the database is put back, and the file or a decision has changed since it was taken."""

from contextlib import contextmanager

import pytest
from chaining import DAILY

OTHER = {"other": {"cron": "0 0 1 1 *"}}
FOLLOWS = {"after": ["load"]}


@contextmanager
def lost(desk):
    """The database forgets all that happens in here."""
    copy = (database := desk.project.folder / ".duebook/jobs.db").read_bytes()
    yield
    database.write_bytes(copy)


@pytest.mark.parametrize(
    ("old", "new", "in_doubt"),
    [
        pytest.param(
            {"load": {"cron": "0 18 3 * *"}}, {"load": {"cron": "0 2 3 * *"}}, ["load 10-03"], id="a new time"
        ),
        pytest.param(OTHER, OTHER | {"load": DAILY}, ["load 10-02", "load 10-03"], id="a new job"),
        pytest.param(OTHER, OTHER | {"load": {"every": "1mo"}}, ["load 10-03"], id="steps from a day that is lost"),
        pytest.param(
            {"load": DAILY},
            {"load": DAILY, "bill": FOLLOWS},
            ["bill 10-02", "bill 10-03", "load 10-02", "load 10-03"],
            id="a new follower",
        ),
        pytest.param(
            {"load": {"cron": "0 2 2 * *"}, "bill": FOLLOWS},
            {"load": DAILY, "bill": FOLLOWS},
            ["bill 10-02", "bill 10-03", "load 10-02", "load 10-03"],
            id="the leader has more days",
        ),
    ],
)
@pytest.mark.parametrize("is_noticed_first", [False, True])
def test_what_todays_file_may_have_run_is_left_to_a_person(desk, old, new, in_doubt, is_noticed_first):
    desk.jobs(**old)
    desk.run("10-01T12:00")
    with lost(desk):
        desk.jobs(**new)
        assert desk.run("10-01T13:00", "10-02T02:00", "10-03T02:00")
    if is_noticed_first:  # By a command that does not sync.
        desk("resume --all")
    assert "Nothing would run at once" in desk("plan")
    assert desk.run("10-03T12:00", "10-03T18:00") == []
    assert desk.unsettled() == dict.fromkeys(in_doubt, "MISSED")
    desk("done --all --from 2026-10 --to 2026-10 --reason restored")
    assert (desk.run(), desk.unsettled()) == ([], {})


def test_a_job_that_had_returned_does_not_run_its_days_again(desk):
    desk.jobs(**OTHER, load=DAILY | {"missed": "all"})
    desk.run("10-01T02:00")
    desk.jobs(**OTHER)
    desk.run("10-01T12:00")
    with lost(desk):
        desk.jobs(**OTHER, load=DAILY | {"missed": "all"})
        desk.run("10-02T02:00")
    assert desk.run("10-03T02:00") == ["load 10-03"]
    assert desk.unsettled() == {"load 10-02": "MISSED"}


@pytest.mark.parametrize("command", ["start load --for 2026-10-05", "waive load 2026-10-05 --reason closed"])
def test_a_job_that_the_copy_lacks_is_known_by_its_name_for_what_it_settled_early(desk, command):
    desk.jobs(**OTHER)
    desk.run("10-01T02:00")
    with lost(desk):
        desk.jobs(**OTHER, load={"cron": "0 2 5 * *"})
        desk.run("10-01T03:00")
        desk(command)
        desk.run()
    assert (desk.run("10-02T02:00", "10-05T02:00"), desk.unsettled()) == ([], {"load 10-05": "MISSED"})


def test_only_the_first_sync_afterwards_counts_as_lost(desk):
    desk.jobs(**OTHER, load=DAILY)
    desk.run("10-01T02:00")
    with lost(desk):
        desk.run("10-02T02:00")
    desk.run("10-02T09:00")
    desk.jobs(**OTHER, load=DAILY, new=DAILY)
    desk.run("10-02T10:00")
    assert desk.unsettled() == {"load 10-02": "MISSED"}


def test_a_decision_that_was_taken_back_does_not_stand_again(desk):
    desk.jobs(load=DAILY)
    with desk.broken("load", "10-01"):
        desk.run("10-01T02:00")
    desk("done load 2026-10-01 --reason slip")
    with lost(desk):
        desk("waive load 2026-10-01 --undo --reason slip")
    assert (desk.run("10-01T09:00"), desk.unsettled()) == ([], {"load 10-01": "MISSED"})


def test_a_slow_clock_does_not_take_the_mark_back(desk):
    desk.jobs(load=DAILY)
    desk.run("10-01T02:00")
    with lost(desk):
        desk.run("10-02T02:00")
        desk.jobs(load=DAILY | {"timeout": "1h"})
        desk.run("09-01T00:00")
    assert (desk.run("10-02T09:00"), desk.unsettled()) == ([], {"load 10-02": "MISSED"})


def test_the_time_of_a_wrong_clock_leaves_the_mark_with_clock_is_right(desk):
    desk.jobs(**OTHER, load=DAILY)
    desk.run("10-01T02:00")
    desk("pause load")
    desk.run("10-20T02:00")
    desk.now = "2026-10-01T09:00Z"
    desk("sync --clock-is-right")
    with lost(desk):
        desk("resume load")
    desk("resume load")
    assert (desk.run("10-02T02:00"), desk.unsettled()) == (["load 10-02"], {})


def test_clock_is_right_takes_back_a_trial_in_the_future_that_a_restore_has_undone(desk):
    desk.jobs(load=DAILY)
    desk.run("10-01T02:00")
    with lost(desk):
        desk.run("10-20T02:00")
    assert desk.run("10-01T09:00", "10-02T02:00") == []
    assert "clock-is-right" in desk("check", status=1)
    desk("sync --clock-is-right")
    assert (desk.run("10-03T02:00"), desk.unsettled()) == (["load 10-03"], {"load 10-02": "MISSED"})


def test_more_lost_slots_than_a_command_may_name_do_not_stop_the_sync(desk):
    desk.jobs(load=DAILY, poll=(poll := {"cron": "* * * * *"}))
    desk.run("10-01T02:00")
    with lost(desk):
        desk.jobs(load=DAILY, poll=poll | {"timeout": "1m"})
        desk.run("12-20T02:00")
    assert sorted(desk.run("12-21T02:00")) == ["load 12-21", "poll 12-21"]


def test_a_second_restore_does_not_reopen_what_was_settled_after_the_first(desk):
    desk.jobs(**OTHER)
    desk.run("10-01T01:00")
    with lost(desk):
        desk.jobs(**OTHER, load=DAILY)
        desk.run("10-01T02:00")
        desk("redo load 2026-10-01 --reason wrong --yes")
    desk.run("10-01T09:00")
    desk("done load 2026-10-01 --reason restored")
    with lost(desk):
        desk("pause other")
    desk.jobs(**OTHER, load=DAILY | {"timeout": "1h"})
    assert (desk.run("10-01T10:00"), desk.unsettled()) == ([], {})
