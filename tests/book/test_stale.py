"""Which slots rest on a result that is replaced."""

import pytest
from paper import DAILY

FOLLOWS = {"after": ["load"]}
OFFICE = {"calendars": {"office": {}}}


def stale(paper, job):
    return [day for day, outcome in paper.book(job).items() if outcome == "STALE"]


def each_day(paper, first, last, *times):
    paper.run(*(f"10-{day:02}T{time}" for day in range(first, last + 1) for time in times))


@pytest.mark.parametrize(
    ("day", "close"), [("10-01", "10-02"), ("10-02", "10-02"), ("10-03", "10-05"), ("10-05", "10-05"), ("10-06", None)]
)
def test_by_time_it_is_the_first_slot_after_it(paper, day, close):
    paper.write(load=DAILY, close={"cron": "0 2 2,5 * *", "after": ["load"]})
    each_day(paper, 1, 6, "02:00")
    paper.redo("load", day)
    assert stale(paper, "close") == [close] * bool(close)


@pytest.mark.parametrize(("day", "closes"), [("10-01", []), ("10-02", []), ("10-03", ["10-05"])])
def test_a_job_s_first_slot_ran_on_no_more_than_its_schedule_would_have_left_it(paper, day, closes):
    paper.write(load=DAILY)
    each_day(paper, 1, 3, "02:00")
    paper.write(load=DAILY, close={"cron": "0 9 2,5 * *", "after": ["load"]})
    each_day(paper, 4, 5, "02:00", "09:00")
    paper.redo("load", day)
    assert stale(paper, "close") == closes


@pytest.mark.parametrize(("day", "bills"), [("10-01", ["10-01", "10-02"]), ("10-03", ["10-03", "10-04"])])
@pytest.mark.parametrize("keys", [{}, {"period": "day"}])
def test_where_it_has_none_of_its_own_it_is_the_latest(paper, keys, day, bills):
    paper.write(load={"cron": "0 2 1,3 * *"}, bill={"cron": "0 9 * * *", "after": ["load"]} | keys)
    each_day(paper, 1, 4, "02:00", "09:00")
    paper.redo("load", day)
    assert stale(paper, "bill") == bills


def test_by_period_it_is_the_slot_that_overlaps_whatever_the_times(paper):
    paper.write(load=DAILY | {"period": "day"}, week={"cron": "0 9 * * wed", "period": "previous week", **FOLLOWS})
    each_day(paper, 1, 14, "02:00", "09:00")
    paper.redo("load", "10-06")
    assert stale(paper, "week") == ["10-11"]


def test_a_slot_that_a_closed_day_put_off_was_needed_from_its_own_date(paper):
    month = {"cron": "0 2 3 * *", "calendar": "office", "on_closed": "next"}
    paper.write(OFFICE, load=month, close={"cron": "0 9 4 * *", "after": ["load"]})
    paper.run("10-01T00:00", "10-04T09:00", "10-05T02:00")
    paper.redo("load", "10-03")
    assert stale(paper, "close") == ["10-04"]


def test_days_that_were_never_owed_are_not_the_latest_of_anything(paper):
    paper.write(load=DAILY, close={"cron": "0 9 5 * *", "after": ["load"]})
    paper.run("10-05T02:00", "10-05T09:00")
    paper.fail("load", "10-04")
    paper.start("load", "10-04")
    assert stale(paper, "close") == []
    paper.mend("load", "10-04")
    paper.retry("load")
    assert paper.slots("close")[0].reason == "load of 2026-10-04 has since been added"


def test_downstream_owes_each_step_again_and_says_so(paper):
    paper.write(load=DAILY, bill=FOLLOWS, mail={"after": ["bill"]})
    paper.run("10-01T02:00")
    paper.redo("load", "10-01", downstream=True)
    assert (paper.book("bill"), paper.book("mail")) == ({"10-01": "DUE"}, {"10-01": "WAITING"})
    paper.run("10-01T03:00")
    assert (paper.ran[3:], paper.findings()) == (["load 10-01", "bill 10-01", "mail 10-01"], [])


def test_a_stale_slot_is_told_once_and_again_after_a_week(paper):
    paper.write(load={"cron": "0 2 1 * *"}, bill=FOLLOWS)
    paper.run("10-01T02:00")
    paper.at("10-02T09:00").redo("load", "10-01")
    paper.run("10-03T09:00", "10-10T08:59")
    assert paper.told == ["bill ran on old data"]
    paper.run("10-10T09:00")
    assert paper.told[1:] == ["bill still has 1 slot to settle"]


def test_a_slot_that_was_waived_ahead_and_is_run_after_all_reopens_its_follower(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.at("10-01T00:00").waive("load", "10-01")
    paper.run("10-01T02:00")
    paper.start("load", "10-01")
    assert paper.book("bill") == {"10-01": "MISSED"}


def test_a_sign_off_that_is_newer_than_a_slot_is_asked_for_it_all_the_same(paper):
    paper.write(load=DAILY, pay=FOLLOWS)
    paper.run("10-01T02:00")
    paper.write(load=DAILY, sign=FOLLOWS | {"done_by": ["ops"]}, pay={"after": ["sign"]})
    paper.at("10-01T09:00").sync()
    paper.redo("pay", "10-01")
    paper.run("10-01T10:00")
    assert (paper.book("sign"), paper.book("pay")) == ({"10-01": "WAITING"}, {"10-01": "WAITING"})
    paper.say_done("sign", "10-01")
    paper.run("10-01T11:00")
    assert paper.done("pay") == ["10-01", "10-01"]


def test_a_refusal_gives_up_a_job_that_names_the_sign_off_second(paper):
    paper.write(load=DAILY, sign=FOLLOWS | {"done_by": ["ops"]}, pay={"after": ["load", "sign"]})
    paper.run("10-01T02:00")
    paper.waive("sign", "10-01")
    assert paper.book("pay") == {"10-01": "WAIVED"}


def test_a_day_that_had_failed_first_is_still_done_again(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.mend("load")
    paper.retry("load")
    paper.run("10-01T03:00")
    paper.redo("load", "10-01")
    assert paper.slots("bill")[0].reason == "load of 2026-10-01 has since been done again"


@pytest.mark.parametrize("downstream", [False, True])
@pytest.mark.parametrize("day", ["10-01", "10-02"])
def test_a_correction_goes_through_a_cumulative_job(paper, day, downstream):
    paper.write(load=DAILY, sums=FOLLOWS | {"cumulative": True}, total={"after": ["sums"]})
    each_day(paper, 1, 2, "02:00")
    paper.redo("load", day, downstream=downstream)
    paper.run("10-02T03:00", "10-03T02:00")
    is_redone = downstream and day == "10-02"  # That is the latest slot of sums, so it can be done again.
    assert (stale(paper, "total"), paper.done("total").count(day)) == ([] if is_redone else [day], 1 + is_redone)


def test_a_slot_that_was_done_by_hand_is_stale_though_a_later_one_waits(paper):
    paper.write(rates={"cron": "0 1 * * thu"}, bill=DAILY | {"after": ["rates"]})
    paper.fail("rates")
    paper.run("10-01T01:00", "10-01T02:00")
    paper.say_done("bill", "10-01")
    paper.run("10-02T02:00")
    paper.mend("rates")
    paper.retry("rates")
    assert paper.book("bill") == {"10-01": "STALE", "10-02": "DUE"}


def test_a_signature_covers_a_step_that_is_put_before_it(paper):
    jobs = {"load": DAILY, "sign": FOLLOWS | {"done_by": ["ops"]}, "pay": {"after": ["sign"]}}
    paper.write(**jobs)
    paper.run("10-01T02:00")
    paper.say_done("sign", "10-01")
    paper.write(**jobs | {"fees": FOLLOWS, "sign": {"after": ["fees"], "done_by": ["ops"]}})
    paper.run("10-01T03:00", "10-01T03:01")
    assert (paper.ran, stale(paper, "sign")) == (["load 10-01", "fees 10-01"], ["10-01"])


def test_a_close_that_has_lost_its_period_still_rests_on_the_days_of_its_month(paper):
    load, close = DAILY | {"missed": "all"}, {"cron": "0 9 3 * *", "after": ["load"]}
    paper.write(load=load, close=close | {"period": "previous month"})
    paper.run("09-30T02:00", "10-03T09:00", "11-03T09:00")
    paper.write(load=load, close=close)
    paper.redo("load", "10-02")
    assert "10-31" in stale(paper, "close")


def test_a_correction_goes_through_the_past_of_a_frequent_job_that_has_gained_for_each(desk):
    jobs = {"load": {"cron": "0 6,18 * * *"}, "bill": FOLLOWS, "total": {"cron": "0 23 * * *", "after": ["bill"]}}
    desk.jobs(**jobs)
    desk.run("10-01T06:00", "10-01T18:00", "10-01T23:00", "10-02T06:00")
    desk.jobs(**jobs | {"bill": FOLLOWS | {"for_each": {"branch": ["north"]}}})
    desk.run("10-02T07:00")
    desk("redo load 2026-10-01T06:00 --reason wrong --yes")
    assert desk.unsettled()["total 10-01"] == "STALE"


def test_a_branch_that_has_left_does_not_hide_what_a_total_needs_by_time(paper):
    def write(*items):
        branch = DAILY | {"for_each": {"branch": items}}
        paper.write(rates={"cron": "0 1 * * thu"}, branch=branch, total={"after": ["branch", "rates"]})

    write("north", "south")
    paper.run("10-01T01:00")
    each_day(paper, 1, 3, "02:00")
    write("north")
    paper.redo("rates", "10-01")
    assert stale(paper, "total") == ["10-01", "10-02", "10-03"]


def test_a_run_that_is_owed_again_counts_as_a_redo_and_its_retry_as_a_retry(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.run("10-01T02:00")
    paper.redo("load", "10-01", downstream=True)
    paper.fail("bill")
    paper.run("10-01T03:00")
    paper.mend("bill")
    paper.retry("bill")
    [own] = paper.slots("bill")
    assert [each.trigger for each in own.results if each.is_of_a_run] == ["schedule", "redo", "retry"]


def test_a_run_that_fails_after_its_need_was_redone_must_begin_again(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.hold("bill")
    paper.run("10-01T02:00")
    paper.redo("load", "10-01")
    paper.finish("bill", "ERROR")
    assert paper.advice("bill").startswith("`duebook retry 2 --from 1`")


def test_downstream_runs_a_cumulative_jobs_latest_slot_again(paper):
    paper.write(load=DAILY, sums=FOLLOWS | {"cumulative": True})
    each_day(paper, 1, 2, "02:00")
    paper.redo("load", "10-01", downstream=True)
    paper.run("10-02T03:00")
    assert (paper.done("sums"), paper.findings()) == (["10-01", "10-02", "10-02"], [])


def test_waiving_a_day_that_failed_changes_nothing_that_was_done_by_hand(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.say_done("bill", "10-01")
    paper.waive("load", "10-01")
    assert paper.book("bill") == {"10-01": "OK"}


def test_only_a_sign_off_is_said_to_stay_refused(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.fail("bill")
    paper.run("10-01T02:00")
    paper.waive("bill", "10-01")
    paper.redo("load", "10-01")
    assert "refused" not in paper.said
