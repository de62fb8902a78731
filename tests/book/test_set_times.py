"""A `next_run_time` that is set in SQL, and a clock that was ahead."""

import pytest
from duebook.book import runs
from paper import DAILY

FOLLOWS = {"after": ["load"]}
TWICE = {"cron": "0 6,18 * * *"}


def test_a_time_that_is_set_again_takes_the_slot_that_was_put_off_along(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.run("10-01T02:00")
    paper.set_next_run("load", "10-02T09:00")
    paper.run("10-02T02:00")
    paper.set_next_run("load", "10-02T15:00")
    paper.run("10-02T09:00")
    assert (paper.next_run("load"), paper.ran[2:]) == ("10-02T15:00", [])
    paper.run("10-02T15:00")
    assert (paper.ran[2:], paper.findings()) == (["load 10-02", "bill 10-02"], [])


def test_a_slot_that_was_put_off_goes_back_to_its_time(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.set_next_run("load", "10-02T09:00")
    paper.run("10-02T02:00")
    paper.at("10-02T03:00").set_next_run("load", "10-02T02:00")
    paper.run("10-02T03:00", "10-02T09:00")
    assert (paper.done("load"), paper.said) == (["10-01", "10-02"], "")


def test_a_time_that_is_set_back_to_a_slot_makes_what_was_missed_due_again(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00", "10-05T02:00")
    paper.edit('"cron"', '"missed": "all", "cron"')
    paper.sync()
    paper.waive("load", "10-04")
    paper.set_next_run("load", "10-03T02:00")
    assert "has run already" not in paper.said
    paper.run("10-05T03:00")
    assert paper.book("load") == {"10-01": "OK", "10-02": "MISSED", "10-03": "OK", "10-04": "WAIVED", "10-05": "OK"}


def test_it_reaches_back_before_the_book_but_not_for_followers(paper):
    paper.write(load=DAILY | {"missed": "all"}, bill=FOLLOWS)
    paper.run("10-05T02:00")
    paper.at("10-05T03:00").set_next_run("load", "10-03T02:00")
    paper.run("10-05T03:00")
    assert (paper.done("load"), paper.done("bill")) == (["10-05", "10-03", "10-04"], ["10-05"])


def test_it_says_so_where_that_slot_has_run(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00", "10-03T02:00")
    paper.set_next_run("load", "10-01T02:00")
    assert "2026-10-01 02:00 UTC, has run already" in paper.said
    assert paper.book("load") == {"10-01": "OK", "10-02": "DUE", "10-03": "OK"}


def test_a_time_that_is_no_slot_winds_nothing_back_and_gives_one_extra_run(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00", "10-04T02:00")
    paper.set_next_run("load", "10-01T12:00")
    paper.start("load")
    paper.run("10-04T03:00", "10-04T04:00")
    assert paper.done("load")[2:] == ["extra", "extra"]
    assert paper.outcomes("load") == ["OK", "MISSED", "MISSED", "OK"]


def test_a_job_with_no_schedule_runs_once_at_a_time_that_is_set(paper):
    paper.write(load={})
    paper.at("10-01T00:00").sync()
    paper.set_next_run("load", "10-01T12:00")
    paper.run("10-01T11:00", "10-01T12:00", "10-01T13:00")
    assert paper.ran == ["load extra"]


def test_a_one_off_that_was_missed_can_be_set_back(paper):
    paper.write(load={"once": "2026-10-02 06:00", "missed": "skip"})
    paper.run("10-01T00:00", "10-03T00:00")
    paper.set_next_run("load", "10-02T06:00")
    assert paper.book("load") == {"10-02": "DUE"}


def test_a_sign_off_allows_no_extra_run_at_a_time_that_is_set(paper):
    paper.write(load=DAILY, sign=FOLLOWS | {"done_by": ["ops"]})
    paper.run("10-01T02:00")
    paper.at("10-01T09:00").set_next_run("load", "10-01T08:00")
    paper.run("10-01T09:00")
    assert (paper.ran, paper.next_run("load")) == (["load 10-01"], "10-02T02:00")


def test_setting_a_slot_s_time_brings_a_job_back_from_a_clock_that_was_ahead(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00", "10-20T02:00")
    paper.at("10-01T09:00").set_next_run("load", "10-02T02:00")
    paper.run("10-02T02:00")
    assert (paper.book("load"), paper.findings()) == ({"10-01": "OK", "10-02": "OK", "10-20": "OK"}, [])


def test_the_right_clock_keeps_what_was_run_or_decided_and_owes_the_rest_again(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.run("10-01T02:00", "10-05T02:00")
    paper.waive("load", "10-03")
    paper.at("10-01T09:00").clock_is_right()
    assert "it ran too early for 2026-10-05" in paper.said
    assert paper.book("load") == {"10-01": "OK", "10-03": "WAIVED", "10-05": "OK"}
    assert paper.book("bill") == {"10-01": "OK", "10-05": "OK"}
    paper.run(*(f"10-0{day}T02:00" for day in range(2, 7)))
    assert paper.done("bill")[2:] == ["10-02", "10-04", "10-06"]
    assert paper.book("bill")["10-03"] == "WAIVED"


@pytest.mark.parametrize(("now", "left"), [("10-02T06:00", 1), ("10-02T05:59", 0), ("10-02T18:00", 2)])
def test_a_slot_of_this_very_minute_has_come(paper, now, left):
    paper.write(load=TWICE)
    paper.run("10-01T18:00", "10-04T06:00")
    paper.at(now).clock_is_right()
    assert sum(own.size for own in paper.slots("load") if own.outcome == "MISSED") == left
    assert paper.next_run("load") == ["10-02T06:00", "10-02T18:00", "10-03T06:00"][left]


def test_a_job_that_was_added_while_the_clock_was_ahead_begins_now(paper):
    paper.write(load={"every": "1w", "at": "06:00"}, poll={"cron": "0 * * * *"}, bill=FOLLOWS)
    paper.at("2027-10-05T00:00").sync()
    paper.at("10-01T00:00").clock_is_right()
    paper.run("10-01T06:00")
    assert paper.done("load") == paper.done("bill") == ["10-01"]
    assert (paper.next_run("load"), paper.outcomes("poll")) == ("10-08T06:00", ["COVERED", "OK"])


def test_an_older_job_keeps_its_steps(paper):
    paper.write(load={"every": "1w", "at": "06:00"})
    paper.run("10-01T00:00", "10-01T06:00", "12-31T00:00")
    paper.at("10-03T00:00").clock_is_right()
    assert paper.next_run("load") == "10-08T06:00"


def test_periods_go_on_with_no_gap_after_the_clock_is_mended(paper):
    paper.write(load={"cron": "0 2 * * mon-fri", "period": "previous day"})
    paper.run("10-02T02:00", "10-07T02:00")
    paper.at("10-02T09:00").clock_is_right()
    paper.run("10-05T02:00", "10-06T02:00")
    assert paper.periods("load") == ["10-01..10-01", "10-02..10-04", "10-05..10-05", "10-06..10-06"]


def test_a_slot_that_was_put_off_is_missed_once_the_time_is_set_to_a_later_slot(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.set_next_run("load", "10-02T09:00")
    paper.run("10-02T02:00")
    paper.set_next_run("load", "10-03T02:00")
    paper.run("10-03T02:00")
    assert paper.outcomes("load") == ["OK", "MISSED", "OK"]


def test_the_slot_of_this_minute_has_run_already_too(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.set_next_run("load", "10-01T02:00")
    assert "has run already" in paper.said


def test_only_a_time_that_is_no_slot_is_said_to_be_refused_by_a_sign_off(paper):
    paper.write(load=DAILY, sign=FOLLOWS | {"done_by": ["ops"]})
    paper.run("10-01T02:00")
    paper.at("10-01T09:00").set_next_run("load", "10-01T08:00")
    assert "a sign-off allows it no extra run" in paper.said


def test_an_extra_run_that_the_tables_refuse_is_not_tried_again(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.at("10-01T09:00").set_next_run("load", "10-01T08:00")
    [member] = (book := paper.view()).members.values()
    runs.refuse(book, member, runs.next_turn(book, member), "it had been started")
    assert runs.next_turn(book, member) is None


def test_a_run_that_failed_under_the_wrong_clock_runs_again_at_its_time(paper):
    paper.write(load=DAILY, other=DAILY)
    paper.fail("load", "10-05")
    paper.run("10-01T02:00")
    paper.write(load=DAILY, other=DAILY, bill=FOLLOWS)
    paper.run("10-01T09:00", "10-02T02:00", "10-05T02:00")
    paper.at("10-02T02:00").clock_is_right()
    assert "other: it ran too early for 2026-10-05;" in paper.said
    paper.mend("load", "10-05")
    paper.run("10-03T02:00", "10-04T02:00", "10-05T02:00")
    assert paper.done("bill") == ["10-02", "10-03", "10-04", "10-05"]


@pytest.mark.parametrize(("first", "then"), [("09:30", "11:00"), ("11:00", "09:30")])
def test_a_slot_that_was_put_off_goes_along_when_the_time_is_set_again(paper, first, then):
    paper.write(load=DAILY)
    paper.at("10-01T02:00").sync()
    paper.set_next_run("load", f"10-01T{first}")
    paper.set_next_run("load", f"10-01T{then}")
    paper.run("10-01T09:30")
    assert paper.ran == ["load 10-01"] * (then == "09:30")
    paper.run("10-01T11:00")
    assert paper.ran == ["load 10-01"]


def test_a_time_that_is_set_stands_only_for_the_first_slot_that_it_jumps(paper):
    paper.write(load=DAILY | {"missed": "all"})
    paper.at("10-01T00:00").sync()
    paper.at("10-03T03:00").set_next_run("load", "10-03T09:30")
    paper.run("10-03T09:30")
    assert paper.book("load") == {"10-01": "OK", "10-02": "MISSED", "10-03": "MISSED"}


def test_a_time_that_jumps_no_slot_is_an_extra_run_from_that_very_minute(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.set_next_run("load", "10-01T09:30")
    paper.run("10-01T09:29", "10-01T09:30")
    assert paper.ran == ["load 10-01", "load extra"]


def test_the_right_clock_keeps_a_run_that_failed(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.fail("load")
    paper.run("10-02T02:00")
    paper.at("10-01T09:00").clock_is_right()
    assert paper.book("load") == {"10-01": "OK", "10-02": "FAILED"}
