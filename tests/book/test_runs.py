"""What a due job runs, and what the end of a run does to the book."""

import pytest
from duebook.book import runs, series
from duebook.book.forecast import play_a_start
from duebook.book.model import Result
from duebook.errors import UsageError
from duebook.slot import Outcome
from paper import ANY, DAILY

AT_SIX = {"cron": "0 6 * * *"}
HOURLY = {"cron": "0 * * * *"}
THREE = {"close": DAILY, "report": {"after": ["close"]}, "mail": {"after": ["report"]}}


@pytest.mark.parametrize(
    ("missed", "now", "expected"),
    [
        ("once", "04:11", (4, False, 3, 5)),
        ("skip", "04:10", (4, False, 3, 5)),
        ("skip", "04:11", (4, True, 4, 5)),
        ("all", "04:11", (1, False, 0, 2)),
    ],
)
def test_missed_policies_count_what_they_pass_over(paper, missed, now, expected):
    paper.write(job=HOURLY | {"missed": missed})
    paper.at("03-10T01:00").sync()
    book = paper.at(f"03-10T{now}").view()
    [member] = book.members.values()
    runs.begin(book, member, turn := runs.next_turn(book, member), Result(Outcome.RUNNING, book.now, run_id=1))
    assert (turn.at.hour, turn.is_too_late, turn.missed_slots, series.next_run_time(member).hour) == expected


def test_days_lost_to_an_outage_stay_a_finding_until_they_are_settled(paper):
    paper.write(job=AT_SIX)
    paper.run("03-01T06:00", "03-05T09:00", "03-06T06:00")
    assert paper.outcomes("job") == ["OK", "MISSED", "MISSED", "MISSED", "OK", "OK"]
    assert (paper.told, paper.findings()) == (["job missed 3 slots"], ["job open"])
    paper.waive("job", "03-03")
    paper.backfill("job", "03-02", "03-04")
    assert (paper.done("job")[3:], paper.findings()) == (["03-02", "03-04"], [])


@pytest.mark.parametrize("is_broken", [False, True])
def test_a_slot_that_was_run_early_runs_again_only_if_that_failed(paper, is_broken):
    paper.write(job={"cron": "0 6 25 * *"})
    if is_broken:
        paper.fail("job")
    paper.at("03-20T06:00").start("job", "03-25")
    assert paper.at("03-21T06:00").findings() == ["job failed"] * is_broken
    assert paper.next_run("job") == ("03-25T06:00" if is_broken else "04-25T06:00")
    if is_broken:
        paper.mend("job")
    paper.run("03-25T06:00")
    assert (paper.ran, len(paper.runs), paper.findings()) == (["job 03-25"], 1 + is_broken, [])


def test_slots_moved_onto_one_instant_share_a_run_and_its_outcome(paper):
    paper.write({"calendars": {"c": {}}}, job=AT_SIX | {"calendar": "c", "on_closed": "next"})
    paper.fail("job", "03-09")
    paper.run("03-06T06:00", "03-09T06:00")
    assert paper.outcomes("job") == ["OK", "FAILED", "FAILED", "FAILED"]
    paper.mend("job", "03-09")
    paper.backfill("job", "03-07", "03-07")
    assert (paper.done("job"), paper.outcomes("job")) == (["03-06", "03-09"], ["OK"] * 4)


def test_an_extra_run_neither_hides_nor_repeats_a_failed_day(paper):
    paper.write(job=AT_SIX)
    paper.fail("job", "03-06")
    paper.run("03-06T06:00")
    paper.at("03-06T10:00").start("job")
    assert (paper.told, paper.findings()) == (["job failed"], ["job failed"])
    paper.run("03-07T06:00")
    assert (paper.told[1:], paper.findings()) == (["job recovered"], ["job open"])
    paper.mend("job", "03-06")
    paper.retry("job")
    assert (paper.book("job"), paper.findings()) == ({"03-06": "OK", "03-07": "OK"}, [])
    with pytest.raises(UsageError, match="is OK for 2026-03-06 already"):
        paper.start("job", "03-06")


# Cumulative jobs.


def test_a_plain_start_settles_a_cumulative_job(paper):
    paper.write(job=AT_SIX | {"cumulative": True})
    paper.fail("job", "03-06")
    paper.run("03-06T06:00")
    paper.at("03-06T10:00").start("job")
    assert (paper.book("job"), paper.findings()) == ({"03-06": "COVERED"}, [])


def test_an_extra_run_does_not_cover_a_slot_that_came_due_after_it_began(paper):
    paper.write(load=DAILY, bill={"after": ["load"], "cumulative": True})
    paper.fail("load")
    paper.hold("bill")
    paper.at("10-13T01:55").start("bill")
    paper.run("10-13T02:00")
    paper.finish("bill")
    assert (paper.ran, paper.book("bill")) == (["bill extra"], {"10-13": "WAITING"})


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ({"cron": "0 0-4 * * *"}, "COVERED"),
        ({"every": "1h"}, "COVERED"),
        ({"cron": "0 0-3 * * *"}, "FAILED"),
        ({"every": "6h"}, "FAILED"),
        (HOURLY | {"missed": "all"}, "FAILED"),
        (HOURLY | {"actions": [{"run": "./load $DUEBOOK_SCHEDULED_AT"}]}, "FAILED"),
        (HOURLY | {"actions": [{"run": "./load $DUEBOOK_BUSINESS_DATE"}]}, "FAILED"),
        (HOURLY | {"env": {"DAY": "${DUEBOOK_SCHEDULED_DATE}"}}, "FAILED"),
    ],
)
def test_only_a_job_with_over_four_slots_a_day_that_are_all_alike_is_cumulative_by_default(paper, keys, outcome):
    paper.write(job=keys)
    paper.fail("job", "10-01T00:00")
    paper.run("10-01T00:00")
    paper.run(paper.next_run("job"))
    assert paper.outcomes("job") == [outcome, "OK"]


def test_a_day_s_total_waits_for_the_failed_hour_of_a_job_that_names_its_time(paper):
    hourly = HOURLY | {"actions": [{"run": "./load $DUEBOOK_SCHEDULED_AT"}]}
    paper.write(hour=hourly, total={"cron": "30 23 * * *", "after": ["hour"]})
    paper.fail("hour", "10-01T22:00")
    paper.run("10-01T21:00", "10-01T22:00", "10-01T23:00", "10-01T23:30")
    assert (paper.book("total"), paper.findings()) == ({"10-01": "WAITING"}, ["hour open"])


@pytest.mark.parametrize("cron", ["0 6,12 * * *", "0 * * * *"])
def test_making_a_daily_job_frequent_writes_off_none_of_its_open_days(paper, cron):
    paper.write(load=AT_SIX, close={"cron": "30 12 L * *", "after": ["load"]})
    paper.fail("load", "10-29")
    paper.run("10-29T06:00", "10-31T06:00")
    paper.edit("0 6 * * *", cron)
    paper.run("10-31T11:30", "10-31T12:00", "10-31T12:30")
    assert paper.book("load") == {"10-29": "FAILED", "10-30": "MISSED", "10-31": "OK", "10-31T12:00": "OK"}
    assert paper.book("close") == {"10-31": "WAITING"}


# Conditions.


def test_a_slot_waits_for_its_conditions_until_the_next_slot(paper):
    paper.write(load=DAILY | {"wait_for": [{"file": "in"}]})
    paper.answer("load", "there is no file")
    paper.run("10-13T02:00")
    assert paper.why("load", "10-13") == "waits, since there is no file"
    paper.answer("load", None, "10-13")
    paper.run("10-13T23:00", "10-14T02:00", "10-15T02:00")
    assert paper.book("load") == {"10-13": "OK", "10-14": "MISSED", "10-15": "WAITING"}


# A slot that was given up is run after all.


def test_a_waived_day_that_is_run_after_all_holds_up_the_close_again(paper):
    paper.write(load=DAILY, bill={"after": ["load"]}, close={"cron": "0 18 L * *", "after": ["bill"]})
    paper.fail("load")
    paper.run("10-30T02:00")
    paper.at("10-30T09:00").waive("load", "10-30")
    paper.mend("load")
    paper.start("load", "10-30")
    assert "start bill --for 2026-10-30" in paper.said
    paper.run("10-31T02:00", "10-31T18:00")
    assert (paper.book("bill")["10-30"], paper.book("close")) == ("MISSED", {"10-31": "WAITING"})


@pytest.mark.parametrize("which", ["close", ANY])
def test_a_day_that_is_run_after_all_reopens_the_whole_chain(paper, which):
    paper.write(**THREE)
    paper.fail("close")
    paper.run("10-01T02:00")
    paper.at("10-01T09:00").waive(which, "10-01")
    paper.mend("close")
    paper.at("10-01T10:00").start("close", "10-01")
    assert paper.book("report") == paper.book("mail") == {"10-01": "MISSED"}


def test_a_follower_that_was_waived_for_a_reason_of_its_own_stays_so(paper):
    paper.write(**THREE)
    paper.at("10-01T01:10").waive("mail", "10-01", reason="the customer wants none")
    paper.at("10-01T01:20").waive("close", "10-01", reason="no file")
    paper.run("10-01T02:00")
    paper.at("10-01T10:00").start("close", "10-01")
    assert paper.book("mail") == {"10-01": "WAIVED"}


def test_a_job_that_has_paused_itself_owes_its_next_slot_and_does_not_run_it(paper):
    paper.write(load={"cron": "0 2 * * *", "pause_after": 1})
    paper.fail("load", "10-01")
    paper.run("10-01T02:00", "10-02T02:00")
    assert paper.book("load") == {"10-01": "FAILED", "10-02": "DUE"}


def test_a_job_that_is_switched_off_is_never_late(paper):
    paper.write(load={"cron": "0 2 * * *", "deadline": "1h", "enabled": False})
    paper.run("10-01T02:00", "10-01T09:00")
    assert (paper.book("load"), paper.findings(), paper.told) == ({"10-01": "DUE"}, [], [])


def test_a_preview_in_the_very_minute_of_a_slot_has_its_followers(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.at("10-01T00:00").sync()
    assert set(paper.at("10-01T02:00").plan()) == {"load 10-01", "bill 10-01"}


def test_a_slot_is_no_longer_live_once_its_chain_has_settled_it(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.at("10-01T00:00").sync()
    book = paper.at("10-01T02:00").view()
    assert len(book.live) == 1
    play_a_start(book, dict.fromkeys(book.members.values()))
    assert book.live == {}


def test_a_slot_that_has_waited_for_its_condition_runs_however_late(paper):
    paper.write(load=DAILY | {"missed": "skip", "wait_for": [{"file": "inbox"}]})
    paper.answer("load", "there is no file")
    paper.run("10-01T02:00")
    assert paper.slots("load")[0].keeps_turn
    paper.answer("load", None)
    paper.run("10-01T20:00")
    assert paper.ran == ["load 10-01"]
