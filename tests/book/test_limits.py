"""Each side of the lines that the rules draw. 1 October 2026 is a Thursday."""

import pytest
from duebook.book import lateness, news
from duebook.book.forecast import play_a_start
from duebook.book.review import next_look_at
from duebook.errors import UsageError
from paper import DAILY, short

FOLLOWS = {"after": ["load"]}
OFFICE = {"calendars": {"office": {}}}
MOVED = {"calendar": "office", "on_closed": "next"}


def edit(paper, old, new, *runs, at, top=None):
    paper.write(top, load=old)
    paper.run(*runs)
    paper.write(top, load=new)
    paper.at(at).sync()


@pytest.mark.parametrize(("now", "next_run"), [("10-02T09:00", "10-02T09:00"), ("10-02T09:01", "10-02T18:00")])
def test_a_new_time_counts_from_its_own_minute(paper, now, next_run):
    edit(paper, {"cron": "0 18 * * *"}, {"cron": "0 9 * * *"}, "10-01T18:00", at=now)
    assert paper.next_run("load") == next_run
    assert ("keeps its old one" in paper.said) == (now != next_run)


@pytest.mark.parametrize(("new", "doubt"), [("0 17 14 * *", {"10-14": "too_soon"}), ("0 18 14 * *", {})])
def test_too_soon_is_less_than_half_of_the_shortest_gap(paper, new, doubt):
    edit(paper, {"cron": "0 18 L * *"}, {"cron": new}, "09-30T18:00", at="10-01T00:00")
    assert paper.in_doubt("load") == doubt


@pytest.mark.parametrize(("new", "doubt"), [("0 5 * * *", {"10-02": "too_soon"}), ("0 6 * * *", {})])
def test_and_for_a_daily_job_twelve_hours(paper, new, doubt):
    edit(paper, {"cron": "0 18 * * thu"}, {"cron": new}, "10-01T18:00", at="10-01T19:00")
    assert paper.in_doubt("load") == doubt


@pytest.mark.parametrize(("decided", "left"), [(False, {}), (True, {"10-15": "WAIVED"})])
def test_a_revert_withdraws_a_doubt_unless_someone_has_decided(paper, decided, left):
    edit(paper, {"cron": "0 2 1 * *"}, {"cron": "0 2 15 * *"}, "10-01T02:00", at="10-05T00:00")
    if decided:
        paper.waive("load", "10-15")
    paper.write(load={"cron": "0 2 1 * *"})
    paper.sync()
    assert paper.book("load") == {"10-01": "OK"} | left
    assert ("2026-10-15 is no longer MISSED" in paper.said) != decided


def test_a_new_time_on_the_same_day_leaves_the_doubt(paper):
    edit(paper, {"cron": "0 2 1 * *"}, {"cron": "0 2 15 * *"}, "10-01T02:00", at="10-05T00:00")
    paper.write(load={"cron": "0 3 15 * *"})
    paper.sync()
    assert (paper.in_doubt("load"), "no longer" in paper.said) == ({"10-15": "too_soon"}, False)


def test_a_day_that_has_run_does_not_come_due_again_and_the_sync_says_so(paper):
    edit(paper, {"cron": "0 9 1 * *"}, {"cron": "0 15 1 * *"}, "10-01T09:00", at="10-01T12:00")
    assert paper.said == "load: 2026-10-01 is OK already, so it does not come due again"


@pytest.mark.parametrize(("added", "doubt"), [("10-01T00:00", {"10-15": "dropped"}), ("10-11T00:00", {})])
def test_a_new_day_from_before_the_job_was_added_drops_nothing(paper, added, doubt):
    edit(paper, {"cron": "0 2 1,15 * *"}, {"cron": "0 2 1,10 * *"}, added, "10-11T02:00", at="10-12T00:00")
    assert paper.in_doubt("load") == doubt


@pytest.mark.parametrize("day", [1, 31])
def test_the_first_and_last_day_of_a_month_can_be_dropped(paper, day):
    old, new = {"cron": f"0 18 {day} * *"}, {"cron": "0 2 1 1,2,3,4,5,6,7,8,9,11,12 *"}
    edit(paper, old, new, "09-30T20:00", at="10-01T09:00")
    assert paper.in_doubt("load") == {f"10-{day:02}": "dropped"}


def test_a_job_that_gains_period_is_asked_about_each_date_up_to_its_last(paper):
    edit(paper, DAILY, DAILY | {"period": "previous day"}, "10-01T02:00", "10-02T02:00", at="10-02T02:01")
    assert [(short(own.day), str(own.outcome)) for own in paper.slots("load")][1:] == [
        ("10-02", "OK"),
        ("10-02", "MISSED"),
    ]


@pytest.mark.parametrize(("start", "periods"), [("2026-10-04", ["10-03..10-03"]), ("2026-10-05", ["10-03..10-04"])])
def test_the_days_between_two_leaders_periods_are_one_slot_in_doubt(paper, start, periods):
    later = {"cron": "0 2 * * *", "period": "day", "start": start}
    jobs = {"load": DAILY | {"period": "day"}, "later": later}
    paper.write(**jobs, bill=FOLLOWS)
    paper.run("10-02T02:00")
    paper.write(**jobs, bill={"after": ["later"]})
    paper.at("10-02T09:00").sync()
    assert (paper.periods("bill")[1:], list(paper.in_doubt("bill").values())) == (periods, ["dropped"])


def test_a_follower_does_not_run_a_day_again_under_its_new_leader(paper):
    jobs = {"load": DAILY | {"period": "day"}, "later": {"cron": "0 22 * * *", "period": "previous day"}}
    paper.write(**jobs, bill=FOLLOWS)
    paper.run("10-01T02:00", "10-02T02:00")
    paper.write(**jobs, bill={"after": ["later"]})
    paper.run("10-02T09:00", "10-02T22:00", "10-03T22:00", "10-04T22:00")
    assert paper.done("bill") == ["10-01", "10-02", "10-03"]


@pytest.mark.parametrize(("once", "says"), [("2026-09-01 06:00", True), ("2026-10-02 06:00", False)])
def test_only_a_one_off_that_has_passed_is_said_to_run_by_hand(paper, once, says):
    paper.write(load={"once": once}, ended=DAILY | {"end": "2026-01-01"})
    paper.at("10-01T00:00").sync()
    assert paper.said == f"load: {once} has passed, so it runs only by hand" * says


def test_a_month_s_slot_of_another_day_refuses_a_second_one(paper):
    edit(paper, {"cron": "0 2 1 * *"}, {"cron": "0 2 15 * *"}, "09-01T02:00", at="10-01T00:00")
    with pytest.raises(UsageError, match="the slot for that time was the one of 2026-09-01, which is OK"):
        paper.start("load", "09-15")


def test_so_does_a_day_inside_a_period_that_has_run(paper):
    month = {"cron": "0 18 L * *", "period": "month"}
    edit(paper, month, {"cron": "0 18 * * sun", "period": "week"}, "09-30T18:00", at="10-01T00:00")
    for day in ("09-06", "09-27"):
        with pytest.raises(UsageError, match="the one of 2026-09-30"):
            paper.start("load", day)


def test_and_an_hour_of_a_day_that_ran_as_one(paper):
    edit(paper, DAILY, {"cron": "0 6,18 * * *"}, "10-01T02:00", at="10-02T00:00")
    with pytest.raises(UsageError, match="the one of 2026-10-01"):
        paper.start("load", "10-01T18:00")


@pytest.mark.parametrize("named", ["10-03", "10-04", "10-05"])
def test_slots_that_share_an_instant_are_waived_together(paper, named):
    paper.write(OFFICE, load=DAILY | MOVED)
    paper.run("10-02T02:00")
    paper.waive("load", named)
    assert paper.book("load") == {"10-02": "OK", "10-03": "WAIVED", "10-04": "WAIVED", "10-05": "WAIVED"}


def test_a_shared_run_is_told_the_date_of_its_own_day(paper):
    paper.write(OFFICE, load=DAILY | MOVED | {"on_closed": "previous"})
    paper.run("10-01T02:00", "10-02T02:00")
    assert (paper.ran[1], paper.spans["load"][1]) == ("load 10-02", "10-02..10-04")


def test_with_period_each_slot_of_one_instant_runs_however_long_the_first_takes(paper):
    paper.write(OFFICE, load=DAILY | MOVED | {"period": "previous day", "missed": "skip"})
    paper.run("10-02T02:00")
    paper.hold("load", "10-02")
    paper.run("10-05T02:00")
    paper.at("10-05T09:00").finish("load")
    paper.run("10-05T09:00")
    assert paper.done("load") == ["10-01", "10-02", "10-03", "10-04"]


def test_a_cumulative_follower_runs_only_the_latest_of_what_is_released(paper):
    paper.write(load=DAILY, bill=FOLLOWS | {"cumulative": True}, mail=FOLLOWS)
    paper.fail("load")
    paper.run("10-01T02:00", "10-02T02:00")
    paper.say_done("load", "10-01", "10-02")
    paper.run("10-02T09:00")
    assert (paper.done("bill"), paper.done("mail")) == (["10-02"], ["10-01", "10-02"])


@pytest.mark.parametrize(
    ("cron", "again", "messages"),
    [
        ("0 2 * * *", "10-01T13:59", 1),
        ("0 2 * * *", "10-02T02:00", 2),
        ("0 2,14 * * *", "10-01T14:00", 1),
        ("0 2,14 * * *", "10-02T02:00", 2),
    ],
)
def test_a_job_that_keeps_failing_is_told_of_once_a_day(paper, cron, again, messages):
    paper.write(load={"cron": cron, "cumulative": True})
    paper.fail("load")
    paper.run("10-01T02:00", again)
    assert paper.told.count("load failed") == messages


@pytest.mark.parametrize(("first", "messages"), [("10-01T14:00", 2), ("10-01T14:01", 1)])
def test_the_next_night_is_told_even_if_the_last_one_ran_late(paper, first, messages):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T00:00", first, "10-02T02:00")
    assert paper.told.count("load failed") == messages


def test_a_retry_that_fails_the_same_day_is_no_news(paper):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.at("10-01T20:00").retry("load")
    assert paper.told == ["load failed"]


def test_mending_an_older_day_does_not_end_the_streak_of_a_later_one(paper):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00", "10-02T02:00")
    paper.mend("load")
    paper.retry("load", "10-01")
    assert (paper.findings(), "load recovered" in paper.told) == (["load failed"], False)


def test_a_slot_that_waits_with_missed_skip_is_passed_over_at_its_next_even_while_paused(paper):
    paper.write(load={"cron": "0 2 1 * *"}, bill={"cron": "0 9 * * *", "missed": "skip", **FOLLOWS})
    paper.fail("load")
    paper.run("10-01T02:00", "10-01T09:00")
    assert short(paper.member("bill").alarms[paper.slots("bill")[0].id]) == "10-02T09:00"
    paper.pause("bill")
    paper.run("10-02T09:00")
    assert paper.told[1:] == ["bill missed 1 slot"]


def test_a_backlog_waits_for_a_paused_need_in_full_and_for_one_that_is_caught_up_by_missed(paper):
    paper.write(
        load=DAILY | {"missed": "all"}, bill=FOLLOWS, stock=DAILY | {"missed": "all"}, mail={"after": ["stock"]}
    )
    paper.run("10-01T02:00")
    paper.pause("stock")
    paper.run("10-04T09:00")
    paper.resume("stock")
    paper.run("10-04T09:01")
    assert (paper.done("bill")[1:], paper.done("mail")[1:]) == (["10-04"], ["10-02", "10-03", "10-04"])


def test_a_day_from_before_the_book_that_fails_is_open_but_not_late(paper):
    paper.write(load=DAILY | {"deadline": "1h"})
    paper.run("10-05T02:00")
    paper.fail("load")
    paper.start("load", "10-01")
    paper.run("10-05T09:00")
    assert paper.told == ["load failed"]


def test_a_run_before_its_time_needs_the_slots_that_are_yet_to_come(paper):
    paper.write(load=DAILY, close={"cron": "0 18 3 * *", **FOLLOWS})
    paper.run("10-01T02:00")
    with pytest.raises(UsageError, match="needs load of 2026-10-02, 2026-10-03"):
        paper.start("close", "10-03")


def test_a_frequent_follower_s_coming_slot_needs_just_its_leader_s(paper):
    paper.write(load={"cron": "0 6,12,18 * * *"}, bill=FOLLOWS)
    paper.run("10-01T06:00")
    with pytest.raises(UsageError, match="bill was not started for 2026-10-01 18:00"):
        paper.start("bill", "10-01T18:00")
    paper.start("load", "10-01T18:00")
    paper.start("bill", "10-01T18:00")
    assert paper.ran[2:] == ["load 10-01T18:00", "bill 10-01T18:00"]


def test_a_first_slot_covers_the_days_since_its_schedule_s_previous_one(paper):
    paper.write(week={"every": "1w", "at": "06:00"}, days={"cron": "0 6 * * tue,thu"}, hours={"cron": "0 6,18 * * thu"})
    paper.run("10-01T00:00", "10-01T06:00")
    assert paper.spans == {"days": ["09-30..10-01"], "hours": ["10-01..10-01"], "week": ["09-25..10-01"]}


def test_a_total_s_next_run_is_that_of_its_earliest_date(paper):
    branches = ["north", {"name": "south", "schedule": {"start": "2026-10-05"}}]
    paper.write(load=DAILY | {"for_each": {"branch": branches}}, total=FOLLOWS)
    paper.run("10-01T02:00")
    with pytest.raises(UsageError, match=r"needs load.north of 2026-10-02\."):
        paper.start("total", "10-02")


@pytest.mark.parametrize(("is_told", "again"), [(True, []), (False, ["2 jobs missed 2 slots"])])
def test_what_was_missed_is_told_once_through_a_change_of_for_each(paper, is_told, again):
    paper.write(load=DAILY | ({} if is_told else {"missed": "all"}), other=DAILY)
    paper.run("10-01T02:00")
    if is_told:
        paper.run("10-03T02:00")
    else:
        paper.set_next_run("load", "10-03T02:00")
    paper.told.clear()
    paper.write(load=DAILY | {"for_each": {"branch": ["north", "south"]}})
    paper.run("10-03T02:01")
    assert paper.told == again


def test_items_that_differ_hand_back_an_open_slot_that_has_been_told(paper):
    paper.write(load=DAILY | {"for_each": {"branch": ["north", "south"]}})
    paper.fail("load.south")
    paper.run("10-01T02:00")
    paper.write(load=DAILY)
    paper.run("10-01T09:00")
    assert (paper.book("load"), paper.told) == ({"10-01": "MISSED"}, ["load.south failed"])


def test_a_follower_that_is_away_comes_back_to_the_items_of_its_leader(paper):
    group = DAILY | {"for_each": {"branch": ["north", "south"]}}
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.run("10-01T02:00")
    for load in (DAILY, group):
        paper.write(load=load)
        paper.at("10-01T09:00").sync()
    paper.run("10-02T02:00")
    paper.write(load=group, bill=FOLLOWS)
    paper.run("10-02T09:00")
    assert paper.done("bill") == ["10-01", "10-02"]


def test_backfill_offers_what_is_open_or_from_before_the_book_and_nothing_that_waits(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.run("10-01T02:00", "10-03T02:00")
    assert (paper.offered("load", "09-30", "10-09"), paper.offered("bill", "10-01", "10-09")) == (
        ["09-30", "10-02"],
        [],
    )


def test_an_undo_leaves_a_follower_s_own_waiver(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.at("10-01T00:00").waive("bill", "10-01", reason="no customer")
    paper.waive("load", "10-01", reason="no file")
    paper.undo("load", "10-01")
    assert paper.book("bill") == {"10-01": "WAIVED"}


def test_an_undo_brings_a_doubt_back(paper):
    edit(paper, {"cron": "0 2 1 * *"}, {"cron": "0 2 15 * *"}, "10-01T02:00", at="10-05T00:00")
    paper.waive("load", "10-15")
    paper.undo("load", "10-15")
    assert paper.in_doubt("load") == {"10-15": "too_soon"}


@pytest.mark.parametrize(
    ("old", "new", "first_doubts"),
    [
        ({"cron": "0 2 * * mon", "period": "week"}, {"cron": "0 22 * * *", "period": "day"}, ["10-05"]),
        (DAILY | {"period": "day"}, {"cron": "0 22 * * *", "period": "previous day"}, []),
    ],
)
def test_under_a_new_leader_only_periods_that_overlap_are_in_doubt(paper, old, new, first_doubts):
    paper.write(load=old, later=new, bill=FOLLOWS)
    paper.run("10-05T02:00")
    paper.write(load=old, later=new, bill={"after": ["later"]})
    paper.at("10-05T09:00").sync()
    doubts = [own for own in paper.member("bill").slots.values() if own.slot.cause == "too_soon"]
    assert sorted(short(own.day) for own in doubts)[:1] == first_doubts


def test_a_dropped_slot_says_what_is_left_without_one(paper):
    edit(paper, {"cron": "0 2 15 * *"}, {"cron": "0 2 1 * *"}, "09-15T02:00", at="10-05T00:00")
    assert "dropped by an edit, which left no slot for its month" in paper.said


def test_a_slot_that_is_still_due_makes_the_next_too_soon_as_well(paper):
    edit(paper, {"cron": "0 18 L * *"}, {"cron": "0 2 1 * *"}, "09-30T00:00", at="09-30T19:00")
    assert paper.in_doubt("load") == {"10-01": "too_soon"}


def test_a_new_day_that_is_yet_to_come_drops_nothing_whatever_earlier_months_lacked(paper):
    runs = "10-01T02:00", "10-15T02:00", "11-01T02:00"
    edit(paper, {"cron": "0 2 1,15 * *"}, {"cron": "0 2 1,10 * *"}, *runs, at="11-05T00:00")
    assert paper.in_doubt("load") == {}


def test_a_daily_job_that_becomes_monthly_goes_by_the_day(paper):
    edit(paper, DAILY, {"cron": "0 2 25 * *"}, "10-01T02:00", at="10-01T09:00")
    assert (paper.in_doubt("load"), paper.next_run("load")) == ({}, "10-25T02:00")


@pytest.mark.parametrize(
    ("old", "new", "runs", "spans"),
    [
        ({}, {"cron": "0 18 L * *", "period": "month"}, ["10-15T09:00"], ["10-01..10-31"]),
        ({"start": "2026-11-10"}, {"start": "2026-10-31"}, ["10-15T09:00"], ["10-31..10-31"]),
        ({}, {"start": "2026-10-31"}, ["10-15T02:00"], ["10-15..10-15", "10-31..10-31"]),
    ],
)
def test_where_the_first_period_after_an_edit_begins(paper, old, new, runs, spans):
    daily = DAILY | {"period": "day"}
    edit(paper, daily | old, daily | new, *runs, at="10-15T10:00")
    paper.run("10-31T18:00")
    assert (paper.spans["load"], paper.findings()) == (spans, [])


def test_a_retry_takes_along_the_slots_that_a_new_calendar_has_moved_onto_its_instant(paper):
    paper.fail("load")
    edit(paper, DAILY, DAILY | MOVED | {"on_closed": "previous"}, "10-02T02:00", at="10-02T09:00", top=OFFICE)
    paper.mend("load")
    paper.retry("load")
    assert paper.outcomes("load") == ["OK"] * 3


def test_a_preview_plays_a_long_backlog_from_its_first_slot_and_counts_an_extra_run(paper):
    paper.write({"defaults": {"missed": "all"}}, load=DAILY, bill=FOLLOWS, other={})
    paper.at("05-01T00:00").sync()
    paper.set_next_run("other", "05-02T00:00")
    book = paper.at("08-31T09:00").view()
    found = {each.name: seen for each, seen in play_a_start(book, dict.fromkeys(book.members.values())).items()}
    assert {name: each.runs for name, each in found.items()} == {"load": 123, "bill": 123, "other": 1}
    assert short(found["load"].first_turn.at) == "05-01T02:00"


def test_a_day_that_was_never_owed_has_no_deadline_and_holds_up_nothing(paper):
    paper.write(load=DAILY | {"deadline": "1h"}, close={"cron": "0 9 5 * *", **FOLLOWS})
    paper.run("10-05T02:00")
    paper.fail("load")
    paper.start("load", "10-01")
    paper.run("10-05T09:00")
    assert (paper.done("close"), lateness.deadline_of(paper.member("load"), paper.slots("load")[0])) == (
        ["10-05"],
        None,
    )


def test_a_slot_that_still_waits_for_something_else_is_told_of_once_its_cause_is_mended(paper):
    monthly = {"cron": "0 2 1 * *"}
    paper.write(load=monthly, stock=monthly, bill={"after": ["load", "stock"]})
    paper.at("10-01T00:00").sync()
    paper.pause("stock")
    paper.fail("load")
    paper.run("10-01T02:00", "10-02T03:00", "10-02T04:00")
    assert paper.told == ["load failed"]
    assert lateness.news_at(paper.member("bill"), paper.slots("bill")[0], paper.now) is None
    paper.say_done("load", "10-01")
    paper.run("10-02T05:00")
    assert paper.told[1:] == ["bill is late"]


def test_with_no_deadline_there_is_one_message_until_nothing_is_late(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.at("10-01T00:00").sync()
    paper.pause("load")
    paper.run("10-01T02:00", "10-02T02:00", "10-03T02:00", "10-04T02:00")
    assert paper.told == ["bill is late"]


def test_news_is_not_put_off_by_a_reminder_or_a_warning_that_is_yet_to_come(paper):
    paper.write(load=DAILY | {"deadline": "30d", "warn_before": "1d"})
    paper.run("10-01T02:00", "10-03T02:00")
    paper.fail("load")
    paper.run("10-05T02:00")
    assert paper.told.count("load missed 1 slot") == 2


def test_a_job_that_tells_nobody_has_no_reminder(paper):
    paper.write(load=DAILY | {"notify": []})
    paper.run("10-01T02:00", "10-03T02:00")
    assert news.remind_at(paper.member("load")) is None


def test_a_sign_off_is_asked_for_as_soon_as_its_second_need_has_run(paper):
    paper.write(load=DAILY, stock=DAILY, sign={"after": ["load", "stock"], "done_by": ["ops"]})
    paper.run("10-01T02:00")
    assert paper.told == ["sign can be signed off"]


def test_a_new_follower_owes_a_slot_that_its_leader_has_run_early(paper):
    paper.write(load=DAILY)
    paper.at("10-01T00:00").start("load", "10-01")
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.run("10-01T01:00", "10-01T02:00")
    assert paper.done("bill") == ["10-01"]


def test_a_slot_that_is_settled_ahead_is_looked_at_when_its_time_comes(paper):
    paper.write(load=DAILY)
    paper.at("10-01T00:00").waive("load", "10-01")
    assert short(next_look_at(paper.member("load"))) == "10-01T02:00"


def test_a_slot_that_was_due_when_its_job_lost_its_schedule_stays_due(paper):
    edit(paper, DAILY, {}, "10-01T02:00", at="10-02T09:00")
    paper.write(load=DAILY)
    paper.at("10-02T10:00").sync()
    assert paper.book("load")["10-02"] == "DUE"


def test_a_job_that_becomes_a_follower_has_no_cursor(paper):
    for bill in ({"cron": "0 9 * * *"}, FOLLOWS):
        paper.write(load=DAILY, bill=bill)
        paper.at("10-01T00:00").sync()
    assert paper.member("bill").state.series.cursor.at is None


def test_a_hand_over_says_where_each_slot_came_from_and_went(paper):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.write(load=DAILY | {"for_each": {"branch": ["north"]}})
    paper.sync()
    assert "load: its book is handed on to the items of load" in paper.said
    assert paper.slots("load.north")[0].reason == "it was FAILED as load (run 1) when `for_each` changed"


def test_a_note_is_given_once(paper):
    paper.write(load=DAILY)
    paper.at("10-01T00:00").sync()
    [key] = (book := paper.view()).members
    book.notes[key].append("a note")
    assert (book.take_notes(), book.take_notes()) == (["load: a note"], [])


@pytest.mark.parametrize(("cron", "outcome"), [("0 2 3 * *", "WAITING"), ("0 2 * * *", "OK")])
def test_a_sunday_s_close_waits_for_a_month_that_saturday_put_off_but_not_for_a_day(paper, cron, outcome):
    paper.write(OFFICE, load={"cron": cron} | MOVED, close={"cron": "0 9 4 * *", **FOLLOWS})
    paper.run("10-02T02:00", "10-04T09:00")
    assert paper.book("close") == {"10-04": outcome}


def test_a_total_has_coming_slots_while_one_branch_has(paper):
    branches = ["north", {"name": "south", "schedule": {"end": "2026-10-01"}}]
    paper.write(
        load=DAILY | {"for_each": {"branch": branches}}, total=FOLLOWS, close={"cron": "0 18 2 * *", "after": ["total"]}
    )
    paper.run("10-01T02:00")
    with pytest.raises(UsageError, match="needs total of 2026-10-02"):
        paper.start("close", "10-02")


def test_a_total_is_next_due_with_its_latest_branch(paper):
    branches = ["london", {"name": "toronto", "schedule": {"timezone": "America/Toronto"}}]
    paper.write(load=DAILY | {"for_each": {"branch": branches}}, total=FOLLOWS)
    paper.at("10-01T00:00").sync()
    assert paper.next_run("total") == "10-01T06:00"


def test_behind_a_new_step_with_its_own_schedule_a_slot_is_given_up_with_that_step_s_first_need(paper):
    paper.write(load=DAILY, stock=DAILY, bill=FOLLOWS)
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.write(
        load=DAILY, stock=DAILY, week={"cron": "0 9 * * mon", "after": ["load", "stock"]}, bill={"after": ["week"]}
    )
    paper.at("10-01T09:00").sync()
    paper.waive("load", "10-01")
    assert paper.book("bill")["10-01"] == "WAIVED"


def test_waiving_one_of_two_failures_leaves_the_streak(paper):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00", "10-02T02:00")
    paper.waive("load", "10-02")
    assert paper.findings() == ["load failed"]


def test_only_a_run_for_the_present_counts_as_the_last_success(paper):
    paper.write(load=DAILY)
    paper.run("10-01T02:00", "10-04T02:00")
    paper.at("10-04T08:00").start("load", "10-02")
    paper.backfill("load", "10-03", "10-03")
    assert short(paper.member("load").state.last_success_at) == "10-04T02:00"
    paper.at("10-04T09:00").start("load")
    assert short(paper.member("load").state.last_success_at) == "10-04T09:00"


def test_the_first_slot_after_an_edit_needs_all_since_the_last_that_there_was(paper):
    paper.write(load=DAILY, close={"cron": "0 9 * * thu", **FOLLOWS})
    paper.fail("load", "10-02")
    paper.run("10-01T02:00", "10-01T09:00", *(f"10-0{day}T02:00" for day in (2, 3, 4)))
    paper.edit("0 9 * * thu", "0 9 * * *")
    paper.run("10-04T03:00", "10-04T09:00")
    assert paper.book("close")["10-04"] == "WAITING"


def test_a_month_that_failed_is_no_longer_the_latest_once_its_job_has_become_daily(paper):
    paper.write(load={"cron": "0 2 1 * *"}, report={"cron": "0 9 * * *", **FOLLOWS})
    paper.fail("load", "10-01")
    paper.run("10-01T02:00", "10-01T09:00")
    paper.edit("0 2 1 * *", "0 2 * * *")
    paper.run("10-01T10:00", "10-02T02:00", "10-02T09:00")
    assert paper.book("report") == {"10-01": "WAITING", "10-02": "OK"}


def test_a_start_does_not_cut_the_first_period_and_a_frequent_slot_is_for_its_date_alone(paper):
    load = {"cron": "0 2 * * mon-fri", "period": "previous day", "start": "2026-10-03"}
    paper.write(load=load, poll={"cron": "0 1,2 * * mon", "missed": "all"})
    paper.run("10-01T00:00", "10-05T02:00", "10-12T01:00")
    assert (paper.spans["load"][0], paper.spans["poll"][-1]) == ("10-02..10-04", "10-12..10-12")
