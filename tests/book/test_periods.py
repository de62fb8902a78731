"""Which days a slot is for, what it needs by business date, and what edits do to that. 1 October 2026 is a Thursday."""

import pytest
from duebook.errors import UsageError
from paper import DAILY

MONTH_END = {"cron": "0 18 L * *", "period": "month"}
THIRD_WORKDAY = {"workday": 3, "at": "09:00", "period": "previous month"}
QUARTERLY = {"cron": "0 9 5 1,4,7,10 *", "period": "previous quarter"}
EACH_DAY = DAILY | {"period": "day"}
YESTERDAY = DAILY | {"period": "previous day"}
OFFICE = {"calendars": {"office": {"closed": ["2026-10-12"]}}}
ALL = {"missed": "all"}
ZONES = {"timezone": "Europe/Berlin", "calendars": {"de": {"country": "DE"}, "pt": {"country": "PT"}}}


def branches(**lisboa):
    own = {"timezone": "Europe/Lisbon", "calendar": "pt"} | lisboa
    return {"calendar": "de", "for_each": {"branch": ["berlin", {"name": "lisboa", "schedule": own}]}}


def play(paper, first, last):
    paper.at(first).sync()
    paper.run(last)


@pytest.mark.parametrize(
    ("keys", "until", "spans"),
    [
        (EACH_DAY, "10-10", "10-09..10-09 10-10..10-10"),
        ({"cron": "0 2 * * mon-fri", "period": "day"}, "10-12", "10-09..10-09 10-10..10-12"),
        ({"cron": "0 2 * * mon-fri", "period": "previous day"}, "10-12", "10-08..10-08 10-09..10-11"),
        ({"cron": "0 2 * * mon-fri", "period": "previous workday"}, "10-13", "10-08..10-08 10-09..10-09 10-10..10-12"),
        (
            {"cron": "0 2 * * *", "period": "previous workday", "calendar": "office"},
            "10-14",
            "10-08..10-08 10-09..10-09 10-10..10-13",
        ),
        ({"cron": "0 2 * * fri", "period": "week"}, "10-16", "10-05..10-11 10-12..10-18"),
        ({"cron": "0 2 * * sun", "period": "previous week"}, "10-11", "09-28..10-04"),
        ({"every": "2w", "period": "previous week"}, "10-23", "09-21..10-04 10-05..10-18"),
        (THIRD_WORKDAY, "12-03", "10-01..10-31 11-01..11-30"),
        ({"cron": "0 2 1 */2 *", "period": "previous month"}, "11-01", "09-01..10-31"),
        (QUARTERLY, "2027-01-05", "10-01..12-31"),
        ({"cron": "0 9 15 1 *", "period": "previous year"}, "2027-01-15", "01-01..12-31"),
        ({"once": "2026-11-20 09:00", "period": "previous quarter"}, "11-20", "07-01..09-30"),
        (MONTH_END | {"calendar": "office", "on_closed": "next"}, "11-02", "10-01..10-31"),
        (
            {"cron": "0 2 1 * *", "period": "month", "calendar": "office", "on_closed": "previous"},
            "10-30",
            "11-01..11-30",
        ),
        ({"cron": "0 2 * * mon-fri"}, "10-12", "10-09..10-09 10-10..10-12"),
        ({"cron": "0 2 15 * *"}, "10-15", "09-16..10-15"),
        ({"cron": "0 2,14 * * mon"}, "10-12", "10-12..10-12 10-12..10-12"),
    ],
)
def test_the_days_that_a_run_is_told(paper, keys, until, spans):
    paper.write(OFFICE, job=keys | ALL, follower={"after": ["job"]} | ALL)
    play(paper, "10-09T00:00", f"{until}T23:00")
    assert paper.spans == {"job": spans.split(), "follower": spans.split()}


@pytest.mark.parametrize("missed", ["once", "all", "skip"])
def test_slots_on_one_instant_each_run_with_a_period_and_share_a_run_without(paper, missed):
    moved = DAILY | {"calendar": "office", "on_closed": "next", "missed": missed}
    paper.write(OFFICE, each=moved | {"period": "day"}, shared=moved, follower={"after": ["each"], "missed": missed})
    play(paper, "10-09T12:00", "10-13T02:00")
    days = ["10-10..10-10", "10-11..10-11", "10-12..10-12", "10-13..10-13"]
    assert paper.spans == {"each": days, "follower": days, "shared": ["10-10..10-13"]}


def test_an_extra_run_is_told_what_a_slot_of_today_would_be(paper):
    paper.write(close=THIRD_WORKDAY, load={"cron": "0 2 * * mon-fri", "period": "previous day"}, manual={})
    paper.at("10-12T01:00")
    for job in ("close", "load", "manual"):
        paper.start(job)
    assert paper.spans == {"close": ["09-01..09-30"], "load": ["10-09..10-11"], "manual": ["10-12..10-12"]}


@pytest.mark.parametrize(
    ("keys", "days"),
    [
        (THIRD_WORKDAY | {"start": "2026-11-15", "end": "2026-12-10"}, ["11-30", "12-31"]),
        (MONTH_END | {"start": "2026-11-30", "end": "2026-12-01"}, ["11-30", "12-31"]),
        (QUARTERLY | {"start": "2026-12-31", "end": "2026-12-31"}, ["12-31"]),
        ({"every": "1mo", "period": "previous month", "start": "2026-11-05", "end": "2026-12-01"}, ["11-30", "12-31"]),
        ({"cron": "0 2 * * mon-fri", "period": "day", "start": "2026-10-16", "end": "2026-10-17"}, ["10-16", "10-19"]),
        ({"cron": "0 2 * * mon-fri", "period": "previous day", "start": "2026-10-16", "end": "2026-10-16"}, ["10-18"]),
    ],
)
def test_start_and_end_keep_the_periods_that_overlap_them(paper, keys, days):
    paper.write(job=keys | ALL)
    play(paper, "10-09T00:00", "2027-06-01T00:00")
    assert (paper.done("job"), paper.next_run("job")) == (days, None)


def test_commands_name_a_slot_by_the_last_day_of_its_period(paper):
    paper.write(close=THIRD_WORKDAY)
    play(paper, "10-09T00:00", "2027-01-05T09:00")
    assert paper.book("close") == {"10-31": "MISSED", "11-30": "MISSED", "12-31": "OK"}
    with pytest.raises(UsageError, match="no slot for 2026-11-04"):
        paper.start("close", "11-04")
    paper.start("close", "10-31")
    paper.waive("close", "11-30")
    assert (paper.spans["close"], paper.findings()) == (["12-01..12-31", "10-01..10-31"], [])


# Edits.


def test_a_slot_whose_new_time_has_passed_is_due_at_once(paper):
    paper.write(close=THIRD_WORKDAY)
    paper.at("11-02T12:00").sync()
    paper.write(close=MONTH_END)
    paper.run("11-02T12:01")
    assert (paper.spans["close"], paper.next_run("close")) == (["10-01..10-31"], "11-30T18:00")


def test_a_longer_unit_takes_the_rest_and_a_shorter_one_catches_up(paper):
    paper.write(bill=EACH_DAY | ALL)
    paper.run("10-09T02:00")
    paper.write(bill=MONTH_END | ALL)
    paper.run("10-09T12:00", "10-31T18:00", "11-02T12:00")
    paper.write(bill=EACH_DAY | ALL)
    paper.run("11-02T12:01")
    assert paper.spans["bill"] == ["10-09..10-09", "10-10..10-31", "11-01..11-01", "11-02..11-02"]


@pytest.mark.parametrize("waived", ["bill", "post"])
def test_a_day_that_is_waived_ahead_does_not_waive_its_month(paper, waived):
    paper.write(bill=EACH_DAY | ALL, post={"after": ["bill"]} | ALL)
    paper.run("10-29T02:00")
    paper.waive(waived, "10-31")
    paper.write(bill=MONTH_END | ALL, post={"after": ["bill"]} | ALL)
    paper.sync()
    assert "the old schedule holds until then" in paper.said
    paper.run("11-30T18:00")
    assert (paper.spans["post"], paper.findings()) == (["10-29..10-29", "10-30..10-30", "11-01..11-30"], [])


@pytest.mark.parametrize("between", [{}, {"at": "10:00"}])
def test_a_job_that_is_corrected_before_its_first_slot_begins_as_a_new_one_would(paper, between):
    for keys in (THIRD_WORKDAY | {"period": "month"}, THIRD_WORKDAY | {"period": "month"} | between, THIRD_WORKDAY):
        paper.write(close=keys)
        paper.run("10-10T12:00")
    paper.run("11-04T09:00")
    assert paper.spans["close"] == ["10-01..10-31"]


def test_a_later_end_owes_the_periods_since_the_old_one(paper):
    paper.write(close=MONTH_END | {"end": "2026-09-30"})
    paper.run("09-30T18:00", "12-10T00:00")
    paper.write(close=MONTH_END)
    paper.run("12-10T01:00")
    assert paper.book("close") == {"09-30": "OK", "10-31": "MISSED", "11-30": "OK"}


def test_a_later_start_leaves_a_gap(paper):
    paper.write(close=MONTH_END)
    paper.run("09-30T18:00")
    paper.write(close=MONTH_END | {"start": "2026-12-01"})
    paper.run("10-01T00:00", "12-31T18:00")
    assert (paper.spans["close"], paper.findings()) == (["09-01..09-30", "12-01..12-31"], [])


def edits(paper, *steps):
    """Each is a job's keys, and the times of starts under them. Returns the days that its runs were told."""
    for keys, *times in steps:
        paper.write(job=keys)
        paper.run(*times)
    return paper.spans["job"]


FIFTH, TWICE_A_DAY = {"cron": "0 9 5 * *"}, {"cron": "0 6,18 * * *"}
WEEKLY = {"every": "1w", "at": "06:00", "period": "day"}
MONTHLY = {"every": "1mo", "period": "previous month"}


@pytest.mark.parametrize(
    ("steps", "spans"),
    [
        pytest.param(
            [
                (WEEKLY | {"start": "2026-10-05"}, "10-05T06:00", "10-12T06:00"),
                (WEEKLY | {"start": "2026-10-15"}, "10-13T09:00", "10-15T06:00"),
            ],
            ["09-29..10-05", "10-06..10-12", "10-13..10-15"],
            id="another weekday",
        ),
        pytest.param(
            [(YESTERDAY, "10-04T02:00"), (MONTHLY | {"start": "2026-10-05"}, "10-04T09:00", "11-05T00:00")],
            ["10-03..10-03", "10-04..10-31"],
            id="a start in the middle of a longer period",
        ),
        pytest.param(
            [
                (MONTHLY | {"start": "2026-09-05"}, "09-10T00:00"),
                (MONTHLY | {"start": "2026-09-01"}, "10-03T09:00", "11-01T00:00"),
            ],
            ["09-01..09-30", "10-01..10-31"],
            id="an earlier start before the first run",
        ),
        pytest.param(
            [
                (THIRD_WORKDAY, "10-05T09:00"),
                (THIRD_WORKDAY | {"start": "2027-10-01"}, "10-20T09:00"),
                (THIRD_WORKDAY, "11-10T09:00"),
            ],
            ["09-01..09-30", "10-01..10-31"],
            id="a mistyped start is taken back",
        ),
        pytest.param(
            [
                ({"cron": "0 18 * * *"}, "10-02T18:00"),
                ({"cron": "0 9 * * *"}, "10-03T12:00", "10-03T18:00", "10-04T09:00"),
            ],
            ["10-02..10-02", "10-03..10-03", "10-04..10-04"],
            id="a slot keeps its old time",
        ),
        pytest.param(
            [(MONTH_END, "09-30T18:00"), ({"cron": "0 18 * * *"}, "10-20T09:00", "10-20T18:00")],
            ["09-01..09-30", "10-01..10-20"],
            id="a month becomes days without period",
        ),
        pytest.param(
            [
                (DAILY | {"end": "2026-03-03"}, "03-03T02:00"),
                (DAILY | {"start": "2026-09-01"}, "08-01T09:00", "09-01T02:00"),
            ],
            ["03-03..03-03", "09-01..09-01"],
            id="but a season leaves out the days before its start",
        ),
        pytest.param(
            [
                (FIFTH, "10-05T09:00"),
                (FIFTH | {"period": "previous month"}, "10-06T09:00"),
                ({"cron": "0 10 5 * *", "period": "previous month"}, "10-20T09:00", "11-05T10:00"),
            ],
            ["09-06..10-05", "10-01..10-31"],
            id="a new hour before the first period",
        ),
        pytest.param(
            [
                (FIFTH, "10-05T09:00"),
                (FIFTH | {"period": "month"}, "10-06T09:00"),
                (FIFTH | {"period": "previous month"}, "10-06T09:05", "11-05T09:00"),
            ],
            ["09-06..10-05", "10-01..10-31"],
            id="a period that was just gained is corrected",
        ),
    ],
)
def test_after_an_edit_no_day_is_told_twice_or_left_out(paper, steps, spans):
    assert (edits(paper, *steps), paper.findings()) == (spans, [])


@pytest.mark.parametrize(
    "steps",
    [
        [(YESTERDAY, "10-03T02:00"), (TWICE_A_DAY, "10-03T19:00")],
        [(TWICE_A_DAY, "10-02T18:00"), (EACH_DAY, "10-03T05:30")],
    ],
)
def test_a_day_between_a_period_and_a_frequent_schedule_is_left_to_a_person(paper, steps):
    edits(paper, *steps)
    assert paper.in_doubt("job") == {"10-03": "dropped"}


def test_gaining_a_period_asks_about_a_slot_that_was_run_early(paper):
    edits(paper, (FIFTH, "09-05T09:00"))
    paper.at("10-02T09:00").start("job", "10-05")
    edits(paper, (FIFTH | {"period": "previous month"}, "10-02T10:00", "10-05T09:00"))
    assert (paper.done("job"), paper.in_doubt("job")) == (["09-05", "10-05"], {"09-30": "too_soon"})


def test_an_edit_leaves_a_branch_the_days_on_which_only_others_gave_the_total_a_slot(paper):
    paper.write(ZONES, bill=EACH_DAY | branches(), total={"after": ["bill"]})
    paper.run("04-02T00:00", "04-02T02:00", "04-06T02:00")  # Easter Monday is a working day in Portugal alone.
    paper.edit("0 2 * * *", "0 3 * * *")
    paper.run("04-06T09:00", "04-07T03:00")
    assert paper.spans["bill.berlin"] == ["04-02..04-02", "04-03..04-07"]


@pytest.mark.parametrize(
    ("lisboa", "edited_at", "day"),
    [({"timezone": "America/New_York"}, "05-13T03:00", "05-13"), ({}, "05-14T09:00", "05-14")],
)
def test_when_branches_merge_a_day_that_only_some_have_done_is_left_to_a_person(paper, lisboa, edited_at, day):
    paper.write(ZONES, bill=EACH_DAY | ALL | branches(**lisboa))
    paper.run("05-11T22:00", edited_at)
    paper.write(ZONES, bill=EACH_DAY | ALL | {"calendar": "de"})
    paper.run(edited_at, "05-15T02:00")
    assert paper.book("bill")[day] == "MISSED"
    assert paper.spans["bill"] == ["05-14..05-15" if lisboa else "05-15..05-15"]


def test_an_edit_does_not_give_a_new_branch_a_month_that_the_others_have_done(paper):
    def write(day, *items):
        bill = {"cron": f"0 9 {day} * *", "period": "previous month", "for_each": {"branch": items}}
        paper.write(bill=bill, total={"after": ["bill"]})

    for now, day, items in (("10-05", 5, "a"), ("10-06", 5, "ab"), ("10-07", 10, "ab")):
        write(day, *items)
        paper.run(f"{now}T09:00")
    paper.run("10-10T09:00", "11-10T09:00")
    assert (paper.done("bill.b"), paper.findings()) == (["10-31"], [])


def test_a_dropped_slot_has_days_of_its_own(paper):
    edits(paper, ({"cron": "0 18 15 * *"}, "09-15T18:00"), ({"cron": "0 18 1 * *"}, "10-05T09:00"))
    paper.start("job", "10-15")
    paper.run("11-01T18:00")
    assert paper.spans["job"] == ["08-16..09-15", "09-16..10-15", "10-16..11-01"]


@pytest.mark.parametrize("new", [{"workday": 1}, {"cron": "0 6 5 * *"}])
def test_gaining_a_period_after_its_new_time_leaves_that_period_to_a_person(paper, new):
    steps = ({"cron": "0 9 5 * *"}, "09-05T09:00"), (new | {"period": "previous month"}, "10-05T07:00", "11-05T06:00")
    assert edits(paper, *steps) == ["08-06..09-05", "10-01..10-31"]
    assert paper.in_doubt("job") == {"09-30": "dropped"}
    paper.start("job", "09-30")
    assert (paper.spans["job"][-1], paper.findings()) == ("09-01..09-30", [])


def test_gaining_the_period_of_yesterday_after_its_new_time_asks_about_yesterday(paper):
    edits(paper, ({"cron": "0 18 * * *"}, "10-02T18:00"), (YESTERDAY, "10-03T12:00"))
    assert (paper.in_doubt("job"), paper.done("job")) == ({"10-02": "dropped"}, ["10-02"])


@pytest.mark.parametrize("bound", [{"end": "2026-05-12"}, {"start": "2026-09-01"}])
def test_a_branch_that_has_no_slots_takes_no_day_from_the_total(paper, bound):
    paper.write(ZONES, bill=EACH_DAY | branches(**bound), total={"after": ["bill"]})
    paper.run("05-13T00:00", "05-13T02:00", "05-15T02:00")  # The 14th is a holiday in Germany alone.
    assert paper.spans["total"] == paper.spans["bill.berlin"] == ["05-13..05-13", "05-14..05-15"]


def test_gaining_a_period_opens_a_second_slot_on_a_date_that_was_used(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.run("10-01T02:00")
    paper.write(load=YESTERDAY, bill={"after": ["load"]})
    paper.run("10-01T12:00", "10-02T02:00")
    assert (paper.in_doubt("load"), paper.done("load")) == ({"10-01": "too_soon"}, ["10-01"])
    paper.start("load", "10-01")
    paper.run("10-02T03:00", "10-03T02:00")
    assert paper.done("load") == paper.done("bill") == ["10-01", "10-01", "10-02"]
    assert paper.findings() == []


def test_gaining_a_period_and_reverting_that_leaves_nothing_open(paper):
    for time, keys in (("10-01T02:00", DAILY), ("10-01T12:00", YESTERDAY), ("10-01T13:00", DAILY)):
        paper.write(load=keys)
        paper.run(time)
    paper.run("10-02T02:00", "10-03T02:00")
    assert (paper.done("load"), paper.findings()) == (["10-01", "10-02", "10-03"], [])


def test_gaining_a_period_asks_nothing_if_its_next_slot_is_dated_later(paper):
    paper.write(close={"workday": 3, "at": "09:00"})
    paper.run("10-05T09:00")
    paper.write(close=THIRD_WORKDAY)
    paper.run("10-06T09:00", "11-04T09:00")
    assert (paper.spans["close"], paper.findings()) == (["09-04..10-05", "10-01..10-31"], [])


def test_losing_a_period_drops_the_slot_that_was_next(paper):
    paper.write(load=YESTERDAY)
    paper.run("10-02T02:00")
    paper.write(load=DAILY)
    paper.run("10-02T12:00", "10-03T02:00")
    assert (paper.done("load"), paper.in_doubt("load")) == (["10-01", "10-03"], {"10-02": "dropped"})


def test_losing_a_period_drops_nothing_while_that_period_has_a_slot_left(paper):
    paper.write(close=MONTH_END)
    paper.run("09-30T18:00")
    paper.write(close={"cron": "0 18 L * *"})
    paper.run("10-02T12:00", "10-31T18:00")
    assert paper.book("close") == {"09-30": "OK", "10-31": "OK"}


def test_a_follower_that_gets_a_schedule_of_its_own_goes_on_from_its_last_day(paper):
    paper.write(load=EACH_DAY, bill={"after": ["load"]})
    paper.run("10-09T02:00")
    paper.write(load=EACH_DAY, bill=THIRD_WORKDAY)
    paper.run("10-09T12:00", "11-04T09:00")
    assert paper.spans["bill"] == ["10-09..10-09", "10-10..10-31"]


def test_a_follower_that_moves_to_a_longer_period_is_asked_about_the_overlap(paper):
    paper.write(load=EACH_DAY, close=MONTH_END, bill={"after": ["load"]})
    paper.run("10-09T02:00")
    paper.write(load=EACH_DAY, close=MONTH_END, bill={"after": ["close"]})
    paper.run("10-09T12:00", "10-31T18:00", "11-30T18:00")
    assert (paper.spans["bill"], paper.in_doubt("bill")) == (["10-09..10-09", "11-01..11-30"], {"10-31": "too_soon"})


def test_a_follower_that_moves_to_a_shorter_period_is_asked_about_the_gap(paper):
    paper.write(load=EACH_DAY, close=MONTH_END, bill={"after": ["close"]})
    paper.run("09-30T02:00", "09-30T18:00", "10-01T02:00", "10-02T02:00", "10-03T02:00")
    paper.write(load=EACH_DAY, close=MONTH_END, bill={"after": ["load"]})
    paper.run("10-03T12:00", "10-04T02:00")
    assert paper.in_doubt("bill") == {"10-03": "dropped"}
    paper.start("bill", "10-03")
    assert paper.spans["bill"] == ["09-01..09-30", "10-04..10-04", "10-01..10-03"]


# Needs.


@pytest.mark.parametrize(
    ("failed", "outcome"), [("09-30", "OK"), ("10-01", "WAITING"), ("10-31", "WAITING"), ("11-01", "OK")]
)
@pytest.mark.parametrize("bill", [DAILY, YESTERDAY, DAILY | {"timezone": "Pacific/Kiritimati"}])
def test_a_close_needs_the_days_of_its_month_and_no_others(paper, bill, failed, outcome):
    paper.write(bill=bill | ALL, close=THIRD_WORKDAY | {"after": ["bill"], "start": "2026-10-01"})
    paper.fail("bill", failed)
    paper.at("09-29T00:00").sync()
    paper.run("11-04T09:00", "11-04T09:01")
    assert paper.book("close") == {"10-31": outcome}


def test_a_weekend_that_spans_two_months_is_needed_by_both(paper):
    load = {"cron": "0 2 * * mon-fri", "period": "previous day"}
    paper.write(load=load | ALL, close=MONTH_END | {"after": ["load"]} | ALL)
    paper.fail("load", "11-01")
    paper.run("10-30T02:00", "10-31T18:00")
    assert paper.why("close", "10-31") == "waits for load of 30 October to 1 November 2026, which is not due yet"
    paper.run("11-02T02:00", "12-01T02:00")
    assert paper.book("close") == {"10-31": "WAITING", "11-30": "WAITING"}
    paper.waive("load", "11-01")
    paper.run("12-01T02:01")
    assert paper.done("close") == ["10-31", "11-30"]


def test_a_quarter_waits_for_a_close_that_is_scheduled_after_it(paper):
    paper.write(close=THIRD_WORKDAY | ALL, vat=QUARTERLY | {"cron": "0 9 2 1,4,7,10 *", "after": ["close"]})
    play(paper, "10-09T00:00", "2027-01-02T09:00")
    assert paper.why("vat", "12-31") == "waits for close of December 2026, which is not due yet"
    paper.run("2027-01-05T09:00")
    assert paper.ran == ["close 10-31", "close 11-30", "close 12-31", "vat 12-31"]


def test_a_follower_goes_by_date_too(paper):
    paper.write(close=THIRD_WORKDAY, bill=DAILY | ALL, report={"after": ["close", "bill"]})
    paper.fail("bill", "11-02")
    paper.at("10-30T00:00").sync()
    paper.run("11-04T09:00", "11-04T09:01")
    assert paper.book("report") == {"10-31": "OK"}


def test_a_day_needs_the_latest_slot_of_a_longer_unit(paper):
    paper.write(rates=THIRD_WORKDAY, bill=EACH_DAY | {"after": ["rates"]})
    paper.fail("rates", "10-31")
    paper.run("11-03T02:00", "11-04T02:00", "11-04T09:00", "11-05T02:00")
    assert paper.book("bill") == {"11-03": "OK", "11-04": "OK", "11-05": "WAITING"}


def test_where_nothing_overlaps_the_latest_is_needed(paper):
    paper.write(rates={"cron": "0 1 * * mon-fri"}, bill=EACH_DAY | {"after": ["rates"]})
    paper.fail("rates", "10-09")
    paper.run("10-09T01:00", "10-09T02:00", "10-10T02:00", "10-11T02:00", "10-12T02:00")
    assert paper.outcomes("bill") == ["WAITING", "WAITING", "WAITING", "OK"]


def test_a_day_needs_each_slot_that_a_frequent_job_has_on_it(paper):
    paper.write(scan={"cron": "0 */6 * * *"} | ALL, report=YESTERDAY | {"after": ["scan"]})
    paper.fail("scan", "10-10T00:00")
    paper.at("10-09T03:00").sync()
    paper.run("10-10T02:00", "10-11T02:00", "10-11T02:01")
    assert paper.book("report") == {"10-09": "OK", "10-10": "WAITING"}


def test_a_close_waits_for_the_slots_that_a_frequent_job_has_later_that_day(paper):
    paper.write(scan={"cron": "0 */4 * * *"}, close=MONTH_END | {"after": ["scan"]})
    paper.run("10-31T16:00", "10-31T18:00", "10-31T20:00")
    assert paper.ran == ["scan 10-31T16:00", "scan 10-31T20:00", "close 10-31"]


def test_without_a_period_a_morning_report_needs_last_nights_load(paper):
    paper.write(load={"cron": "0 22 * * *"}, report={"cron": "0 6 * * *", "after": ["load"]})
    paper.run("10-09T22:00", "10-10T06:00")
    assert paper.ran == ["load 10-09", "report 10-10"]


def test_a_slot_that_waits_keeps_its_period_through_an_edit(paper):
    paper.write(bill=DAILY | ALL, close=MONTH_END | {"after": ["bill"]})
    paper.fail("bill", "10-29")
    paper.run("10-29T02:00", "10-31T18:00")
    paper.write(bill=DAILY | ALL, close=EACH_DAY | {"after": ["bill"]})
    paper.run("11-01T02:00")
    assert paper.book("close") == {"10-31": "WAITING", "11-01": "OK"}


def test_a_month_still_needs_the_other_month_when_its_job_becomes_daily(paper):
    for time, keys in (("10-31T18:00", MONTH_END), ("10-31T19:00", EACH_DAY)):
        paper.write(fees=THIRD_WORKDAY, close=keys | {"after": ["fees"]})
        paper.run(time)
    assert paper.why("close", "10-31") == "waits for fees of October 2026, which is not due yet"


def test_a_month_still_needs_a_failed_day_when_the_other_job_becomes_quarterly(paper):
    paper.write(bill=EACH_DAY | ALL, close=THIRD_WORKDAY | {"after": ["bill"]})
    paper.fail("bill", "10-30")
    paper.run("10-30T02:00", "11-01T02:00")
    paper.write(bill=QUARTERLY, close=THIRD_WORKDAY | {"after": ["bill"]})
    paper.run("11-01T19:00", "11-04T09:00")
    assert paper.book("close") == {"10-31": "WAITING"}


# Branches. Lisbon is an hour behind Berlin. Monday 5 October is a holiday in Portugal.


def test_a_total_has_each_date_of_any_branch_at_the_latest_of_their_times(paper):
    post = {"after": ["bill"], "for_each": {"branch": ["berlin", "lisboa"]}}
    paper.write(ZONES, bill={"cron": "0 6 * * *", "period": "day"} | branches(), post=post, total={"after": ["post"]})
    paper.run("10-05T04:00", "10-06T04:00")
    assert paper.next_run("total") == "10-06T05:00"
    paper.run("10-06T05:00")
    assert paper.spans["post.lisboa"] == ["10-03..10-06"]
    assert paper.spans["total"] == paper.spans["post.berlin"] == ["10-03..10-05", "10-06..10-06"]
    assert paper.ran[-2:] == ["post.lisboa 10-06", "total 10-06"]


def test_a_total_of_the_month_waits_for_the_branch_with_the_later_workday(paper):
    paper.write(ZONES, close=THIRD_WORKDAY | branches(end="2026-09-15"), total={"after": ["close"]})
    paper.at("10-01T00:00").sync()
    paper.run("10-05T07:00", "10-06T07:59")
    assert paper.ran == ["close.berlin 09-30"]
    paper.run("10-06T08:00", "11-04T08:00")
    assert paper.ran[1:] == ["close.lisboa 09-30", "total 09-30", "close.berlin 10-31", "total 10-31"]
    assert paper.spans["total"] == ["09-01..09-30", "10-01..10-31"]


def test_a_branch_that_moves_to_its_own_zone_does_each_day_once(paper):
    bill = {"cron": "0 6 * * *", "period": "previous day"}
    paper.write(
        ZONES, bill=bill | {"calendar": "de", "for_each": {"branch": ["berlin", "lisboa"]}}, total={"after": ["bill"]}
    )
    paper.run("10-06T04:00")
    paper.write(ZONES, bill=bill | branches(), total={"after": ["bill"]})
    paper.run("10-06T04:30", "10-06T05:00", "10-07T04:00", "10-07T05:00")
    assert paper.spans["bill.lisboa"] == paper.spans["total"] == ["10-05..10-05", "10-06..10-06"]
    assert (paper.ran[-1], paper.findings()) == ("total 10-06", [])


def test_a_total_goes_on_from_its_last_day_when_the_branches_become_monthly(paper):
    paper.write(ZONES, bill={"cron": "0 6 * * *", "period": "day"} | branches(), total={"after": ["bill"]})
    paper.run("10-06T04:00")
    paper.write(ZONES, bill={"workday": -1, "period": "month"} | branches(), total={"after": ["bill"]})
    paper.run("10-06T04:30", "10-06T06:00", "10-30T18:00")
    assert (paper.spans["total"], paper.findings()) == (["10-06..10-06", "10-07..10-31"], [])


def test_a_total_of_a_quarter_needs_every_branch(paper):
    paper.write(ZONES, close=THIRD_WORKDAY | branches(), vat=QUARTERLY | {"after": ["close"]})
    paper.at("10-01T00:00").sync()
    paper.run("10-05T07:00")
    assert paper.why("vat", "09-30") == "waits for close.lisboa of September 2026, which is not due yet"
    paper.run("10-06T08:00")
    assert paper.done("vat") == ["09-30"]


def test_a_waiting_close_keeps_the_first_days_of_its_month_when_it_loses_period(paper):
    paper.write(load=DAILY | ALL, close=THIRD_WORKDAY | {"after": ["load"]})
    paper.fail("load", "10-02")
    paper.at("10-01T00:00").sync()
    paper.run("10-02T02:00", "10-05T09:00", "11-04T09:00")
    paper.write(load=DAILY | ALL, close={"workday": 3, "at": "09:00", "after": ["load"]})
    paper.run("11-04T10:00")
    assert paper.book("close")["10-31"] == "WAITING"


def test_a_new_job_says_that_an_earlier_start_owes_nothing(paper):
    paper.write(load=EACH_DAY | {"start": "2026-09-01"}, later=EACH_DAY | {"start": "2026-10-01"})
    paper.at("10-01T00:00").sync()
    assert paper.said == "load: it owes no slot from before now, whatever `start` says; `backfill` runs those"


def test_a_slot_that_has_failed_this_very_minute_counts_when_its_job_gains_a_period(paper):
    paper.fail("job")
    edits(paper, (DAILY, "10-01T02:00"), (YESTERDAY, "10-01T02:00"))
    assert [own.outcome for own in paper.slots("job")] == ["FAILED", "MISSED"]


def test_a_new_leaders_period_that_begins_on_the_followers_last_day_is_in_doubt(paper):
    jobs = {"days": EACH_DAY, "weeks": {"cron": "0 9 * * sun", "period": "week"}}
    paper.write(**jobs, bill={"after": ["days"]})
    paper.run("10-05T02:00")
    paper.write(**jobs, bill={"after": ["weeks"]})
    paper.run("10-05T09:00")
    assert paper.in_doubt("bill") == {"10-11": "too_soon"}
