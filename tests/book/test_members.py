"""Jobs that join a chain, leave it, or hand their slots on when `for_each` changes."""

import re

import pytest
from duebook.errors import UsageError
from paper import BRANCHES, DAILY

MONTHLY = {"every": "1mo"}
FIRST = {"cron": "0 9 1 * *"}


# A new step.


@pytest.mark.parametrize("schedule", [{}, {"cron": "0 4 * * *"}])
def test_a_step_that_is_put_into_a_chain_releases_nothing(paper, schedule):
    paper.write(load=DAILY, bill={"after": ["load"], **schedule})
    paper.fail("load", "10-01")
    paper.run("10-01T02:00", "10-01T04:00")
    paper.write(load=DAILY, verify={"after": ["load"]}, bill={"after": ["verify"], **schedule})
    paper.run("10-01T09:00")
    assert "waits for load of 2026-10-01, which failed" in paper.why("bill", "10-01")
    paper.mend("load", "10-01")
    paper.at("10-01T10:00").retry("load")
    assert "verify is released" in paper.said
    paper.run("10-01T10:01")
    assert paper.ran == ["load 10-01", "verify 10-01", "bill 10-01"]


def test_an_extra_run_behind_a_new_step_leaves_nothing_waiting_for_ever(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.write(load=DAILY, verify={"after": ["load"]}, bill={"after": ["verify"]})
    paper.at("10-01T09:00").start("bill", extra=True)
    paper.mend("load")
    paper.retry("load")
    paper.run("10-01T09:01")
    assert (paper.ran, paper.findings()) == (["bill extra", "load 10-01", "verify 10-01", "bill 10-01"], [])


def test_a_new_step_owes_what_its_leader_or_a_follower_has_not_settled_and_no_more(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.fail("load", "10-02")
    paper.fail("bill", "10-03")
    paper.run("10-01T02:00", "10-02T02:00", "10-03T02:00", "10-04T02:00")
    paper.write(load=DAILY, verify={"after": ["load"]}, bill={"after": ["verify"]}, mail={"after": ["load"]})
    paper.run("10-04T09:00")
    assert (paper.book("verify"), paper.book("mail")) == ({"10-02": "WAITING", "10-03": "OK"}, {"10-02": "WAITING"})


def test_giving_up_and_running_after_all_reach_past_a_new_step(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.write(load=DAILY, verify={"after": ["load"]}, bill={"after": ["verify"]})
    paper.run("10-01T09:00")
    paper.waive("load", "10-01")
    assert paper.book("bill") == {"10-01": "WAIVED"}
    paper.mend("load")
    paper.start("load", "10-01")
    assert paper.book("bill") == {"10-01": "MISSED"}


def test_a_slot_that_keeps_its_old_time_keeps_its_need_behind_a_new_step(paper):
    paper.write(load={"cron": "0 18 * * *"}, bill={"after": ["load"]})
    paper.run("09-30T18:00")
    paper.write(load=DAILY, verify={"after": ["load"]}, bill={"after": ["verify"]})
    paper.fail("load", "10-01")
    paper.run("10-01T12:00", "10-01T18:00")
    assert paper.book("bill")["10-01"] == "WAITING"


def test_a_new_step_runs_for_the_slot_that_keeps_its_old_time(paper):
    paper.write(load={"cron": "0 18 * * *"}, bill={"after": ["load"]})
    paper.run("09-30T18:00")
    paper.write(load={"cron": "0 9 * * *"}, verify={"after": ["load"]}, bill={"after": ["verify"]})
    paper.run("10-01T12:00", "10-01T18:00")
    assert paper.ran[2:] == ["load 10-01", "verify 10-01", "bill 10-01"]


# Leaving and returning.


@pytest.mark.parametrize("keys", [{"cron": "0 6 15 * *", "after": ["close"]}, {"after": ["books", "close"]}])
def test_a_job_that_leaves_its_leader_does_not_run_a_slot_that_was_too_soon(paper, keys):
    books = {"cron": "0 6 15 * *"}
    paper.write(close={"cron": "0 6 1 * *"}, books=books, report={"after": ["close"]})
    paper.run("10-01T06:00")
    paper.write(close=books, books=books, report={"after": ["close"]})
    paper.run("10-05T09:00")
    paper.waive("close", "10-15")
    paper.write(close=books, books=books, report=keys)
    paper.at("10-06T09:00").plan()
    assert "2026-10-15 is MISSED" in paper.said
    paper.run("10-06T09:00", "10-15T06:00")
    assert paper.book("report") == {"10-01": "OK", "10-15": "MISSED"}


@pytest.mark.parametrize(("old", "new"), [(1, 31), (31, 1)])
def test_a_follower_that_changes_its_leader_is_advised_only_what_works(paper, old, new):
    leaders = {"old": {"cron": f"0 6 {old} * *"}, "new": {"cron": f"0 6 {new} * *"}}
    paper.write(**leaders, report={"after": ["old"]})
    paper.run("08-31T06:00", "09-01T06:00", "10-01T06:00")
    paper.write(**leaders, report={"after": ["new"]})
    paper.run("10-05T09:00")
    assert (list(paper.in_doubt("report")), paper.findings()) == (["10-31"], ["report open"])
    advice = paper.advice("report")
    assert "duebook waive report 2026-10-31" in advice
    if advised := re.search(r"duebook start report --for ([\d-]+)", advice):
        paper.start("report", advised[1])
    else:
        with pytest.raises(UsageError, match="needs new"):
            paper.start("report", "10-31")
        paper.waive("report", "10-31")
    assert paper.findings() == []


@pytest.mark.parametrize("step", [{}, {"verify": {"after": ["close"]}}])
def test_a_follower_that_returns_owes_the_slots_that_its_leader_had(paper, step):
    report = {"after": ["close"], "missed": "all"}
    paper.write(close={"cron": "0 6 * * mon-fri"}, report=report)
    paper.run("10-01T06:00")
    paper.write(close={"cron": "0 6 * * sat,sun"})
    paper.run("10-01T09:00", "10-03T06:00", "10-04T06:00")
    paper.write(close={"cron": "0 6 * * sat,sun"}, **step, report=report | {"after": list(step) or ["close"]})
    paper.run("10-05T09:00", "10-10T06:00")
    assert paper.done("report") == paper.done("close") == ["10-01", "10-03", "10-04", "10-10"]


def test_an_hourly_follower_that_returns_runs_no_slot_that_its_leader_never_had(paper):
    bill = {"after": ["load"], "missed": "all"}
    paper.write(load={"cron": "0 * * * *"}, bill=bill)
    paper.run("10-01T01:00")
    paper.write(load={"cron": "0 * * * *"})
    paper.run("10-01T01:10", "10-01T02:00")
    paper.write(load={"cron": "30 */3 * * *"})
    paper.run("10-01T02:10", "10-01T03:30", "10-01T06:30")
    paper.write(load={"cron": "30 */3 * * *"}, bill=bill)
    paper.run("10-01T07:00")
    assert paper.done("bill") == paper.done("load") == ["10-01T01:00", "10-01T02:00", "10-01T03:30", "10-01T06:30"]


@pytest.mark.parametrize("keys", [{"cron": "0 18 L * *"}, {"after": ["books"]}])
def test_a_job_that_gets_back_what_it_had_lost_has_missed_the_slots_in_between(paper, keys):
    for now, close in (("2025-12-31T18:00", keys), ("01-30T09:00", {}), ("01-31T18:00", {}), ("02-01T09:00", keys)):
        paper.write(books={"cron": "0 18 L * *"}, close=close)
        paper.run(now)
    assert paper.book("close") == {"2025-12-31": "OK", "01-31": "MISSED"}
    assert (paper.findings(), paper.told) == (["close open"], ["close missed 1 slot"])


def test_dropping_a_need_releases_what_waited_for_it(paper):
    paper.write(load=DAILY, bill=DAILY | {"after": ["load"]})
    paper.fail("load")
    paper.run("10-30T02:00")
    paper.write(bill=DAILY)
    assert paper.at("10-30T09:00").plan() == ["bill 10-30"]
    assert "it leaves 1 unsettled slot (2026-10-30)" in paper.said
    paper.run("10-30T09:00")
    assert paper.ran == ["bill 10-30"]


def test_removing_an_item_releases_the_total_that_waited_for_it_as_plan_says(paper):
    paper.write(bill=DAILY | BRANCHES, total={"after": ["bill"]})
    paper.fail("bill.south")
    paper.run("10-01T02:00")
    paper.edit(', "south"', "")
    assert paper.at("10-01T09:00").plan() == ["total 10-01"]
    paper.run("10-01T09:00")
    assert paper.ran == ["bill.north 10-01", "total 10-01"]


def test_waiving_a_removed_item_gives_up_its_namesake_too(paper):
    paper.write(load=DAILY | BRANCHES, bill={"after": ["load"], **BRANCHES})
    paper.fail("load.south")
    paper.run("10-01T02:00")
    paper.edit(', "south"', "")
    paper.run("10-01T09:00")
    assert paper.book("bill.south") == {"10-01": "WAITING"}
    paper.waive("load.south", "10-01")
    assert paper.book("bill.south") == {"10-01": "WAIVED"}


# for_each.


def test_gaining_and_losing_for_each_repeats_no_period_and_drops_none(paper):
    paper.write(bill=MONTHLY)
    paper.fail("bill", "02-10")
    paper.run("01-10T09:00", "02-10T09:00")
    paper.write(bill=MONTHLY | BRANCHES)
    paper.run("02-20T09:00")
    assert "it goes on from bill" in paper.said
    assert paper.book("bill.south") == {"01-10": "OK", "02-10": "MISSED"}
    assert paper.findings() == ["bill.north open", "bill.south open"]
    with pytest.raises(UsageError, match="is OK for 2026-01-10 already"):
        paper.start("bill.north", "01-10")
    paper.start("bill.north", "02-10")
    paper.run("03-10T09:00")
    paper.write(bill=MONTHLY)
    paper.run("03-20T09:00", "04-10T09:00")
    assert paper.ran == ["bill 01-10", "bill.north 02-10", "bill.north 03-10", "bill.south 03-10", "bill 04-10"]
    assert (paper.findings(), paper.book("bill")["02-10"]) == (["bill open"], "MISSED")


@pytest.mark.parametrize(("cron", "slot"), [("0 8 * * *", "03-10"), ("0 0,8 * * *", "03-10T08:00")])
def test_items_inherit_a_pause_and_what_was_due(paper, cron, slot):
    paper.write(bill={"cron": cron})
    paper.at("03-10T07:00").pause("bill")
    paper.write(bill={"cron": cron, **BRANCHES})
    paper.run("03-10T09:00")
    assert paper.runs == []
    paper.resume("bill")
    paper.run("03-10T09:00")
    assert (paper.ran, paper.findings()) == ([f"bill.north {slot}", f"bill.south {slot}"], [])


def test_items_inherit_a_next_run_that_was_put_off(paper):
    paper.write(bill=DAILY)
    paper.run("10-01T02:00")
    paper.set_next_run("bill", "10-02T12:00")
    paper.write(bill=DAILY | BRANCHES)
    paper.run("10-01T09:00", "10-02T02:00", "10-02T11:59")
    assert paper.runs == ["bill 10-01"]
    paper.run("10-02T12:00")
    assert paper.ran[1:] == ["bill.north 10-02", "bill.south 10-02"]


def test_a_waiting_follower_that_gains_for_each_runs_the_item_that_is_free_at_once(paper):
    paper.write(load=DAILY | BRANCHES, bill={"after": ["load"]})
    paper.fail("load.north")
    paper.run("10-01T02:00")
    paper.write(load=DAILY | BRANCHES, bill={"after": ["load"], **BRANCHES})
    assert paper.at("10-01T09:00").plan() == ["bill.south 10-01"]
    paper.run("10-01T09:00")
    assert (paper.book("bill.north"), paper.book("bill.south")) == ({"10-01": "WAITING"}, {"10-01": "OK"})


def test_one_item_s_pause_goes_to_the_whole_job(paper):
    paper.write(bill=MONTHLY | BRANCHES)
    paper.run("10-01T09:00")
    paper.pause("bill.south")
    paper.write(bill=MONTHLY)
    paper.at("10-03T09:00").plan()
    assert "it is paused, as bill.south was" in paper.said
    paper.run("11-01T09:00")
    assert paper.book("bill") == {"10-01": "OK", "11-01": "DUE"}


def test_an_item_that_returns_keeps_what_it_had_done(paper):
    paper.fail("bill.south")
    for keys in (BRANCHES, {}, BRANCHES):
        paper.write(bill=MONTHLY | keys)
        paper.run("01-10T09:00")
    assert [paper.book(f"bill.{item}")["01-10"] for item in ("north", "south")] == ["OK", "MISSED"]


def test_an_item_that_returns_does_not_owe_what_was_done_without_for_each(paper):
    for day, items in [("09-01", ["a", "b"]), ("09-10", []), ("10-01", []), ("10-10", ["a"]), ("10-11", ["a", "b"])]:
        paper.write(bill=FIRST | ({"for_each": {"branch": items}} if items else {}))
        paper.run(f"{day}T09:00")
    paper.run("11-01T09:00")
    assert paper.ran[2:] == ["bill 10-01", "bill.a 11-01", "bill.b 11-01"]


# Renames.


def test_a_new_item_keeps_step_with_its_group_and_a_group_can_be_renamed(paper):
    paper.write(bill=MONTHLY | BRANCHES)
    paper.run("01-10T09:00")
    paper.write(invoice=MONTHLY | {"for_each": {"branch": ["east", "north", "south"]}})
    paper.run("01-20T09:00")
    assert len(paper.runs) == 2
    assert {paper.next_run(f"invoice.{item}") for item in ("east", "north", "south")} == {"02-10T00:00"}


def test_a_job_or_another_group_s_item_moves_into_a_group_with_its_book(paper):
    paper.write(solo=FIRST, early=FIRST | {"for_each": {"branch": ["east", "west"]}})
    paper.run("10-01T09:00")
    moved = [{"name": "isle", "renamed_from": "solo"}, {"name": "east", "renamed_from": "early.east"}]
    paper.write(bill={"cron": "0 9 15 * *", "for_each": {"branch": moved}})
    paper.run("10-05T09:00", "10-15T09:00")
    assert paper.book("bill.isle") == paper.book("bill.east") == {"10-01": "OK", "10-15": "MISSED"}


@pytest.mark.parametrize(("is_broken", "bill", "close"), [(False, "OK", "OK"), (True, "MISSED", "WAITING")])
def test_reverting_a_rename_that_came_with_for_each_brings_the_book_back(paper, is_broken, bill, close):
    before = {"bill": {"cron": "0 18 1 * *"}, "close": {"cron": "0 20 1 * *", "after": ["bill"]}}
    paper.write(**before)
    paper.run("09-01T18:00", "09-01T20:00")
    paper.write(billing=FIRST | BRANCHES | {"renamed_from": "bill"}, close=before["close"] | {"after": ["billing"]})
    if is_broken:
        paper.fail("billing.north")
        paper.fail("billing.south")
    paper.run("09-20T09:00", "10-01T09:00")
    paper.write(**before)
    paper.run("10-01T12:00", "10-01T18:00", "10-01T20:00")
    assert "bill 10-01" not in paper.runs
    assert (paper.book("bill"), paper.book("close")["10-01"]) == ({"09-01": "OK", "10-01": bill}, close)


def test_a_day_that_one_item_has_failed_and_another_has_not_begun_is_left_to_a_person(paper):
    paper.write(bill=DAILY | BRANCHES)
    paper.at("10-01T00:00").sync()
    paper.pause("bill.north")
    paper.fail("bill.south")
    paper.run("10-01T02:00")
    paper.write(bill=DAILY)
    paper.sync()
    assert paper.book("bill") == {"10-01": "MISSED"}


def test_a_redo_does_not_give_its_day_to_a_step_that_is_newer(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.run("09-30T00:00", "09-30T02:00")
    paper.write(load=DAILY, check={"after": ["load"]}, bill={"after": ["check"]})
    paper.run("09-30T09:00")
    paper.redo("load", "09-30")
    assert (paper.book("check"), paper.book("bill")) == ({}, {"09-30": "STALE"})


def test_a_date_that_a_follower_has_had_is_not_its_next_under_a_new_leader(paper):
    paper.write(load={"cron": "0 18 * * *"}, bill=DAILY)
    paper.run("10-01T02:00")
    paper.write(load={"cron": "0 18 * * *"}, bill={"after": ["load"]})
    paper.run("10-01T09:00")
    assert paper.next_run("bill") == "10-02T18:00"


def test_items_take_over_days_that_were_settled_long_ago(desk):
    desk.jobs(bill=DAILY)
    desk.run("10-01T02:00", "10-02T02:00", "10-03T02:00")
    desk.jobs(bill=DAILY | BRANCHES)
    desk.run("10-03T09:00")
    assert [each["outcome"] for each in desk.slots("bill.north")] == ["OK"] * 3


def test_a_follower_that_returns_owes_what_its_leader_had_from_a_schedule_of_its_own(paper):
    weekly, follows = {"load": {"cron": "0 2 * * mon"}}, {"after": ["load"]}
    paper.write(**weekly, bill=follows, mail={"after": ["bill"], "missed": "all"})
    paper.run("10-01T00:00")
    paper.write(**weekly, bill=DAILY)
    paper.run("10-01T01:00", "10-01T02:00", "10-02T02:00")
    paper.write(**weekly, bill=follows, mail={"after": ["bill"], "missed": "all"})
    paper.run("10-02T09:00")
    assert paper.done("mail") == ["10-01", "10-02"]
