"""A job that is renamed and changed at once counts as another. What it did under its other name is in doubt."""

import pytest
from paper import DAILY


def chain(name, **keys):
    """Each name has its own timeout, so that no rename is recognised."""
    return {"load": DAILY, name: {"after": ["load"], "timeout": f"{len(name)}h"} | keys, "total": {"after": [name]}}


def test_a_follower_does_not_repeat_a_slot_that_a_later_job_has_yet_to_settle(paper):
    paper.write(**chain("bill"))
    paper.fail("total")
    paper.run("10-01T02:00")
    paper.write(**chain("billing"))
    paper.run("10-01T03:00")
    assert (paper.done("billing"), paper.in_doubt("billing")) == ([], {"10-01": "stood_in"})
    assert paper.advice("billing").startswith("`duebook done billing 2026-10-01 --reason TEXT` settles it with no run")


def test_a_step_that_replaces_no_job_runs_that_slot(paper):
    paper.write(**chain("bill"))
    paper.fail("total")
    paper.run("10-01T02:00")
    paper.write(**chain("bill") | {"check": {"after": ["bill"]}, "total": {"after": ["check"]}})
    paper.run("10-01T03:00")
    assert paper.done("check") == ["10-01"]


@pytest.mark.parametrize("names", [["billing"], ["billing", "invoice-all"]])
def test_done_settles_what_was_run_under_other_names_and_makes_nothing_stale(paper, names):
    for day, name in enumerate(["bill", *names], 1):
        paper.write(**chain(name))
        paper.run(f"10-0{day}T01:00", f"10-0{day}T02:00")
    paper.write(**chain("bill"))
    paper.run(f"10-0{day}T03:00")
    assert list(paper.in_doubt("bill")) == ["10-02", "10-03"][: len(names)]
    paper.say_done("bill", "10-02", f"10-0{day}")
    assert (paper.done("bill"), paper.findings()) == (["10-01"], [])


def test_a_slot_that_was_waiting_when_the_job_left(paper):
    paper.write(**chain("bill"))
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.mend("load")
    paper.write(**chain("billing"))
    paper.at("10-01T03:00").retry("load")
    paper.run("10-01T03:01")
    paper.write(**chain("bill"))
    paper.run("10-01T04:00")
    assert (paper.done("billing"), paper.done("bill"), list(paper.in_doubt("bill"))) == (["10-01"], [], ["10-01"])


@pytest.mark.parametrize("settle", ["start", "waive"])
def test_a_coming_month_that_the_other_name_has_settled(paper, settle):
    paper.write(bill=(monthly := {"cron": "0 9 5 * *"}))
    paper.run("09-05T09:00")
    paper.write(billing=monthly | {"timeout": "1h"})
    paper.run("09-06T09:00")
    getattr(paper.at("10-01T09:00"), settle)("billing", "10-05")
    paper.write(bill=monthly)
    paper.run("10-02T09:00", "10-05T09:00")
    assert (paper.done("bill"), paper.in_doubt("bill")) == (["09-05"], {"10-05": "stood_in"})


@pytest.mark.parametrize(("keys", "is_older"), [({"cumulative": True}, False), ({}, True)])
def test_nothing_is_in_doubt_for_a_cumulative_job_or_beside_one_that_was_there_before(paper, keys, is_older):
    other = {"other": DAILY | {"timeout": "1h"}}
    paper.write(bill=DAILY | keys, **other if is_older else {})
    paper.run("10-01T02:00")
    paper.write(**other)
    paper.run("10-01T03:00", "10-02T02:00")
    paper.write(bill=DAILY | keys)
    paper.run("10-02T03:00")
    assert (paper.done("bill"), paper.findings()) == (["10-01", "10-02"], [])


@pytest.mark.parametrize(("period", "day"), [({"period": "previous month"}, "09-30"), ({}, "10-05")])
def test_a_coming_slot_whose_month_the_other_name_has_run_on_an_earlier_day(paper, period, day):
    paper.write(bill=(fifth := {"cron": "0 9 5 * *"} | period))
    paper.run("09-05T09:00")
    paper.write(billing={"cron": "0 9 2 * *"} | period)
    paper.run("09-06T09:00", "10-02T09:00")
    paper.write(bill=fifth)
    paper.run("10-03T09:00", "10-05T09:00")
    assert (len(paper.done("bill")), paper.in_doubt("bill")) == (1, {day: "stood_in"})


def test_a_job_with_other_times_and_other_work_is_not_the_same(paper):
    paper.write(bill=DAILY)
    paper.run("10-01T02:00")
    paper.write(tidy={"cron": "0 23 * * *", "actions": [{"run": "./tidy"}]})
    paper.run("10-01T09:00", "10-02T23:00")
    paper.write(bill=DAILY)
    paper.run("10-02T23:30")
    assert (paper.done("bill"), paper.findings()) == (["10-01", "10-02"], [])


def test_the_store_finds_one_that_left_in_an_earlier_sync(desk):
    other = {"other": {"cron": "0 0 1 1 *"}}
    for now, jobs in (
        ("10-01T02:00", {"bill": DAILY}),
        ("10-02T02:00", {"billing": DAILY | {"timeout": "1h"}}),
        ("10-02T09:00", {}),
    ):
        desk.jobs(**other, **jobs)
        desk.run(now)
    desk.jobs(**other, bill=DAILY)
    assert (desk.run("10-02T10:00"), desk.unsettled()) == ([], {"bill 10-02": "MISSED"})


def test_of_a_frequent_job_only_the_times_that_the_other_name_has_run(paper):
    twice = {"cron": "0 6,18 * * *"}
    paper.write(bill=twice)
    paper.run("09-30T18:00")
    paper.write(billing=twice | {"timeout": "1h"})
    paper.run("09-30T19:00", "10-01T06:00")
    paper.write(bill=twice)
    paper.run("10-01T09:00", "10-01T18:00")
    assert paper.book("bill") == {"09-30T18:00": "OK", "10-01T06:00": "MISSED", "10-01T18:00": "OK"}
