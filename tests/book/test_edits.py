"""What a new schedule does to a job's slots."""

import random
from datetime import timedelta

import pytest
from duebook.errors import UsageError
from paper import BRANCHES, short, when

OFFICE = {"calendars": {"office": {}}}


def edit(paper, now, top=None, **keys):
    """Returns the next run."""
    paper.write(top, job=keys)
    paper.at(now).sync()
    return paper.next_run("job")


def has_run(paper, now, top=None, **keys):
    paper.write(top, job=keys)
    paper.run(now)
    assert len(paper.ran) == 1


@pytest.mark.parametrize(("now", "next_run"), [("03-10T10:00", "03-11T05:00"), ("03-14T10:00", "03-11T02:00")])
def test_a_new_schedule_starts_from_now_and_what_was_due_stays_owed(paper, now, next_run):
    edit(paper, "03-10T09:00", cron="0 2 * * *")
    assert edit(paper, now, cron="0 5 * * *") == next_run


def test_a_longer_step_keeps_its_weekday(paper):
    has_run(paper, "03-09T09:00", every="1w")
    assert edit(paper, "03-11T09:00", every="2w") == "03-23T00:00"


@pytest.mark.parametrize("other", [{"cron": "0 9 1 * *"}, {}, {"every": "1mo", "start": "2026-01-20"}])
def test_an_anchor_outlives_an_edit_that_is_reverted(paper, other):
    has_run(paper, "03-09T09:00", every="1mo")
    edit(paper, "03-11T09:00", **other)
    assert (edit(paper, "03-12T09:00", every="1mo"), paper.in_doubt("job")) == ("04-09T00:00", {})


def test_lifting_end_does_not_repeat_the_last_slot(paper):
    has_run(paper, "03-10T08:00", every="1d", at="08:00", start="2026-03-01", end="2026-03-10")
    assert paper.next_run("job") is None
    assert edit(paper, "03-10T09:00", every="1d", at="20:00", start="2026-03-01") == "03-11T20:00"


@pytest.mark.parametrize(
    ("old", "ran", "now", "new", "next_run", "left"),
    [
        # A date that both schedules have runs once.
        ("0 9 1 * *", "10-01T09", "10-01T10", "0 15 1 * *", "11-01T15", {}),
        ("0 18 1 * *", "09-01T18", "10-01T12", "0 9 1 * *", "10-01T18", {}),
        ("0 9 * * *", "10-05T09", "10-05T10", "0 9 6 * *", "10-06T09", {}),
        ("0 */24 * * *", "10-05T00", "10-05T10", "0 12 * * *", "10-06T12", {}),
        # Too soon.
        ("0 9 1 * *", "10-01T09", "10-05T10", "0 9 15 * *", "11-15T09", {"10-15": "too_soon"}),
        ("0 18 L * *", "10-31T18", "10-31T19", "0 9 1 * *", "12-01T09", {"11-01": "too_soon"}),
        ("0 6 * * mon", "10-05T06", "10-06T10", "0 6 * * thu", "10-15T06", {"10-08": "too_soon"}),
        ("0 6 * * sun", "10-04T06", "10-04T10", "0 6 * * mon", "10-12T06", {"10-05": "too_soon"}),
        ("0 9 1 */3 *", "04-01T09", "05-05T10", "0 9 30 3,6,9,12 *", "09-30T09", {"06-30": "too_soon"}),
        ("0 9 15 1 *", "01-15T09", "03-03T10", "0 9 31 7 *", "2027-07-31T09", {"07-31": "too_soon"}),
        # Dropped.
        ("0 9 15 * *", "09-15T09", "10-05T10", "0 9 1 * *", "11-01T09", {"10-15": "dropped"}),
        ("0 18 L * *", "09-30T18", "10-20T10", "0 9 1 * *", "11-01T09", {"10-31": "dropped"}),
        ("0 9 1 */3 *", "10-01T09", "11-05T10", "0 9 1 * *", "12-01T09", {"11-01": "dropped"}),
        ("0 9 1,15 * *", "10-01T09", "10-12T10", "0 9 1,10 * *", "11-01T09", {"10-15": "dropped"}),
        ("0 9 30 3,6,9,12 *", "06-30T09", "08-05T10", "0 9 1 */3 *", "10-01T09", {"09-30": "dropped"}),
        ("0 9 15 4 *", "2025-04-15T09", "03-03T10", "0 9 31 1 *", "2027-01-31T09", {"04-15": "dropped"}),
        # Neither.
        ("0 9 1,15 * *", "10-01T09", "10-08T10", "0 9 1,10 * *", "10-10T09", {}),
        ("0 9 15 * *", "09-15T09", "10-05T10", "0 9 20 * *", "10-20T09", {}),
        ("0 9 1 * *", "10-01T09", "10-05T10", "0 9 1 */3 *", "2027-01-01T09", {}),
        ("0 9 1 * *", "10-01T09", "10-01T10", "0 * * * *", "10-01T10", {}),
        ("0 9 15 4 *", "2025-04-15T09", "03-03T10", "0 9 31 7 *", "07-31T09", {}),
    ],
)
def test_edits_of_time_and_day(paper, old, ran, now, new, next_run, left):
    has_run(paper, f"{ran}:00", cron=old)
    before = paper.next_run("job")
    assert (edit(paper, f"{now}:00", cron=new), paper.in_doubt("job")) == (f"{next_run}:00", left)
    if all(time > now for time in (next_run, *left)):  # What has come due stays owed.
        assert (edit(paper, f"{now}:00:30", cron=old), paper.in_doubt("job")) == (before, {})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"cron": "0 9 1 * *"}, {"cron": "0 15 1 * *"}),
        ({"cron": "0 18 1 * *"}, {"cron": "0 9 1 * *"}),
        ({"cron": "0 9 1 * *"}, {"cron": "0 9 1 * *", "timezone": "America/New_York"}),
        ({"cron": "0 18 1 * *"}, {"cron": "0 18 1 * *", "timezone": "Asia/Tokyo"}),
        ({"workday": 1, "at": "18:00"}, {"workday": 1, "at": "09:00"}),
    ],
)
def test_a_new_time_or_zone_pays_the_month_once(paper, old, new):
    paper.write(job=old)
    paper.run("10-01T09:00")
    paper.write(job=new)
    paper.at("10-01T12:00").plan()
    assert "2026-10-01" in paper.said
    paper.run("10-01T12:00", "10-01T15:00", "10-01T18:00")
    assert (paper.runs, paper.findings(), paper.next_run("job")[:4]) == (["job 10-01"], [], "11-0")


def test_a_month_end_that_is_owed_outlasts_an_edit_and_a_pause(paper):
    edit(paper, "10-20T00:00", cron="0 18 L * *")
    paper.pause("job")
    paper.write(job={"cron": "0 9 L * *"})
    paper.run("11-03T00:00")
    paper.at("11-04T00:00").resume("job")
    paper.run("11-04T00:00")
    assert paper.ran == ["job 10-31"]


@pytest.mark.parametrize(("old", "new", "cause"), [(1, 15, "too_soon"), (15, 1, "dropped")])
def test_a_new_day_is_left_to_a_person(paper, old, new, cause):
    paper.write(job={"workday": old})
    paper.run("10-01T00:00")
    paper.write(job={"workday": new})
    paper.run("10-05T09:00")
    assert "2026-10-21 is MISSED" in paper.said
    assert (paper.told, paper.findings()) == (["job missed 1 slot"], ["job open"])
    assert paper.in_doubt("job") == {"10-21": cause}
    paper.run("10-22T00:00")
    paper.backfill("job", "10-01", "10-31")
    assert "job 10-21" not in paper.runs
    paper.start("job", "10-21")
    assert (paper.ran[-1], paper.findings()) == ("job 10-21", [])


def test_a_later_edit_that_gives_the_month_a_slot_withdraws_the_dropped_one(paper):
    has_run(paper, "09-15T09:00", cron="0 9 15 * *")
    edit(paper, "10-05T09:00", cron="0 9 1 * *")
    edit(paper, "10-06T09:00", cron="0 9 2 * *")
    assert paper.in_doubt("job") == {"10-15": "dropped"}
    assert (edit(paper, "10-20T09:00", cron="0 9 25 * *"), paper.in_doubt("job")) == ("10-25T09:00", {})


def test_a_month_that_a_calendar_has_moved_into_the_next_is_not_dropped_unseen(paper):
    moved = {"calendar": "office", "on_closed": "next"}
    edit(paper, "01-10T00:00", OFFICE, cron="0 18 L * *", **moved)
    edit(paper, "02-01T09:00", OFFICE, cron="0 18 15 * *", **moved)
    assert paper.in_doubt("job") == {"01-31": "dropped"}


def test_a_month_that_ran_on_another_day_is_neither_offered_nor_started(paper):
    has_run(paper, "10-01T09:00", cron="0 9 1 * *")
    edit(paper, "10-20T09:00", cron="0 9 15 * *")
    assert paper.offered("job", "09-01", "10-31") == ["09-15"]
    with pytest.raises(UsageError, match="2026-10-01, which is OK"):
        paper.start("job", "10-15")


def test_a_workday_that_has_run_is_not_run_again_after_a_new_hour_and_then_a_closed_day(paper):
    def run(now, closed=(), **keys):
        paper.write({"calendars": {"office": {"closed": closed}}}, job={"workday": 1, "calendar": "office", **keys})
        paper.run(now)

    run("02-02T05:00", at="18:00", timezone="Pacific/Auckland")
    run("02-02T06:00", at="18:00")
    run("02-02T07:00", ["2026-02-02"], at="18:00")
    paper.run("02-03T18:00")
    assert paper.book("job") == {"02-02": "OK"}


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_to_a_calendar_or_time_pays_a_month_twice_or_drops_one(paper, seed):
    rng = random.Random(seed)
    move = {"on_closed": rng.choice(["next", "previous"])}
    kinds = [
        {"workday": -1},
        {"workday": 1},
        {"every": "1mo", "start": "2026-01-31", **move},
        {"cron": "0 9 1 * *", **move},
    ]
    keys = {"calendar": "office", "missed": "all", **rng.choice(kinds)}
    edit(paper, "2027-01-10T00:00", OFFICE, **keys)
    while len(paper.ran) < 12:
        step, next_run = timedelta(hours=rng.choice([5, 24, 100])), when(paper.next_run("job"))
        now = min(paper.now + step, max(next_run, paper.now) + timedelta(hours=1))
        if rng.random() < 0.6:
            closed = [str(now.date() + timedelta(days=rng.randint(-5, 5))) for _ in range(4)]
            time = {} if "cron" in keys else {"at": f"{rng.randrange(24):02}:00"}
            paper.write({"calendars": {"office": {"closed": closed}}}, job=keys | time)
        paper.run(short(now))
    paid = [when(day).year * 12 + when(day).month for day in paper.done("job")]
    assert (paid, set(paper.outcomes("job"))) == (list(range(paid[0], paid[0] + 12)), {"OK"})


@pytest.mark.parametrize(
    ("old", "new"),
    [({"every": "1w"}, {"every": "7d"}), ({"cron": ["@daily", "0 6 * * SUN"]}, {"cron": ["0 6 * * 7", "0 0 * * *"]})],
)
def test_another_spelling_is_no_other_schedule(paper, old, new):
    edit(paper, "03-10T09:00", **old)
    paper.set_next_run("job", "03-20T12:00")
    assert edit(paper, "03-10T09:00", **new) == "03-20T12:00"


def one_off(paper, time):
    top = {"timezone": "Europe/Berlin", **OFFICE, "defaults": {"calendar": "office", "every": "1d"}}
    paper.write(top, job={"once": f"2026-{time}"})


def test_a_one_off_that_has_run_is_not_run_again_later_that_day(paper):
    for time, now in (("10-11 22:00", "10-01T09:00"), ("11-15T8:00", "10-02T09:00")):
        one_off(paper, time)
        paper.run(now)
    paper.run("11-15T08:00+01:00")
    one_off(paper, "11-15 20:00")
    paper.run("11-15T09:00+01:00", "11-15T20:00+01:00")
    assert (paper.book("job"), paper.runs) == ({"11-15": "OK"}, ["job 11-15"])


def test_a_one_off_that_is_past_says_so_and_one_moved_into_the_past_is_open(paper):
    one_off(paper, "09-01 22:00")
    paper.run("10-01T09:00")
    assert "has passed" in paper.said
    one_off(paper, "10-20 22:00")
    paper.run("10-02T09:00")
    one_off(paper, "10-05 22:00")
    paper.run("10-10T09:00")
    assert (paper.runs, paper.findings()) == ([], ["job open"])


@pytest.mark.parametrize(
    ("state", "done", "findings"),
    [("not started", "10-10", []), ("failed", "10-10", []), ("OK", "10-05", ["job open"])],
)
def test_a_one_off_that_is_moved_after_its_time_does_its_work_once(paper, state, done, findings):
    one_off(paper, "10-05 22:00")
    paper.run("10-01T09:00")
    if state == "failed":
        paper.fail("job", "10-05")
    if state != "not started":
        paper.run("10-05T22:00+02:00")
    paper.edit("10-05", "10-10")
    paper.run("10-06T09:00", "10-10T22:00+02:00")
    assert (paper.done("job"), paper.findings()) == ([done], findings)


def test_moving_a_one_off_chain_that_has_begun_gives_up_none_of_it(paper):
    paper.write(dump={"once": "2026-10-10 06:00"}, load={"after": ["dump"]}, mail={"after": ["load"]})
    paper.fail("load", "10-10")
    paper.run("10-10T06:00")
    paper.edit("2026-10-10 06:00", "2026-10-12 06:00")
    paper.run("10-10T09:00")
    assert [paper.book(job)["10-10"] for job in ("load", "mail")] == ["FAILED", "WAITING"]


# With followers.


def three(paper, cron):
    paper.write(close={"cron": cron}, report={"after": ["close"]}, mail={"after": ["report"]})


def test_a_slot_that_ran_early_is_still_billed_after_an_edit_and_no_other_is(paper):
    paper.write(load={"cron": "0 2 1 * *"}, bill={"after": ["load"]})
    paper.at("10-28T09:00").start("load", "11-01")
    paper.edit('"cron": "0 2 1 * *"', '"workday": 15')
    paper.run("10-29T09:00", "11-01T02:00", "11-20T09:00")
    assert paper.ran == ["load 11-01", "bill 11-01"]


def test_a_slot_that_ran_early_reaches_the_end_of_the_chain_after_an_edit(paper):
    three(paper, "0 18 L * *")
    paper.run("09-30T18:00")
    paper.at("10-20T09:00").start("close", "10-31")
    three(paper, "0 18 25 * *")
    paper.run("10-21T09:00")
    paper.waive("close", "10-25")
    paper.run("10-25T18:00", "10-31T18:00")
    assert paper.done("mail") == ["09-30", "10-31"]


def test_a_slot_that_failed_early_is_still_the_followers_after_an_edit(paper):
    three(paper, "0 18 L * *")
    paper.fail("close", "10-31")
    paper.at("10-20T09:00").start("close", "10-31")
    three(paper, "0 18 25 * *")
    paper.run("10-21T09:00")
    paper.waive("close", "10-25")
    paper.mend("close", "10-31")
    paper.at("11-01T09:00").retry("close", "10-31")
    paper.run("11-01T09:01")
    assert paper.done("mail") == ["10-31"]


def test_a_close_that_was_waived_ahead_and_is_run_after_an_edit_reaches_its_followers(paper):
    three(paper, "0 18 L * *")
    paper.run("09-30T18:00")
    paper.at("10-10T09:00").waive("close", "10-31")
    three(paper, "0 18 25 * *")
    paper.run("10-11T09:00")
    paper.at("10-12T09:00").start("close", "10-31")
    paper.run("10-25T18:00", "10-31T18:00")
    assert paper.done("mail") == paper.done("report") == paper.done("close") == ["09-30", "10-31"]


@pytest.mark.parametrize(("first", "second", "third"), [(15, 1, 20), (1, 15, 1)])
def test_no_later_edit_withdraws_a_slot_that_the_leader_has_run(paper, first, second, third):
    three(paper, f"0 6 {first} * *")
    paper.run("09-15T06:00", "10-01T06:00")
    three(paper, f"0 6 {second} * *")
    paper.run("10-05T09:00")
    paper.start("close", "10-15")
    three(paper, f"0 6 {third} * *")
    paper.run("10-06T09:00", "10-15T06:00", "10-20T06:00")
    assert paper.done("close")[-1] == "10-15"
    assert paper.done("mail") == paper.done("report") == paper.done("close")


def test_a_follower_whose_month_has_run_does_not_repeat_it_when_its_leader_is_moved(paper):
    paper.write(close={"cron": "0 6 15 * *"}, report={"cron": "0 6 1 * *"})
    paper.run("10-01T06:00")
    paper.write(close={"cron": "0 6 15 * *"}, report={"after": ["close"]})
    paper.run("10-02T06:00")
    paper.write(close={"cron": "0 6 20 * *"}, report={"after": ["close"]})
    paper.run("10-03T06:00", "10-20T06:00")
    assert paper.book("report") == {"10-01": "OK", "10-20": "MISSED"}


def test_a_workday_that_ran_early_and_was_then_moved_is_one_slot_for_each_follower(paper):
    pay = {"workday": 3, "at": "06:00", "calendar": "office"}
    top = {"calendars": {"office": {"closed": ["2026-12-24"]}}}
    paper.write(top, pay=pay, slip={"after": ["pay"]}, mail={"after": ["slip"]})
    paper.at("10-01T09:00").start("pay", "10-05")
    paper.edit("2026-12-24", "2026-10-02")
    paper.run("10-01T10:00", "10-05T06:00", "10-06T06:00")
    assert [paper.book(job) for job in ("pay", "slip", "mail")] == [{"10-05": "OK"}] * 3


def test_a_one_off_that_is_moved_into_the_past_is_dropped(paper):
    paper.write(pay={"once": "2026-10-09 09:00"})
    paper.run("10-01T09:00")
    paper.edit("2026-10-09", "2025-10-09")
    paper.run("10-02T09:00", "10-09T09:00")
    assert (paper.ran, paper.in_doubt("pay")) == ([], {"10-09": "dropped"})


def test_a_workday_that_follows_close_on_the_last_slot_is_too_soon(paper):
    paper.write(close={"cron": "0 18 L * *"})
    paper.run("09-30T18:00")
    paper.write(close={"workday": 1, "at": "09:00"})
    paper.run("09-30T19:00", "10-01T09:00")
    assert (paper.done("close"), paper.in_doubt("close")) == (["09-30"], {"10-01": "too_soon"})


def test_nothing_is_in_doubt_when_a_frequent_job_becomes_daily(paper):
    paper.write(load={"cron": "0 6,18 * * *"})
    paper.run("10-01T18:00")
    paper.write(load={"cron": "0 5 * * *"})
    paper.run("10-02T05:30")
    assert paper.in_doubt("load") == {}


def test_a_doubt_is_told_of_by_the_sync_that_raises_it_and_by_no_later_one(paper):
    paper.write(close={"cron": "0 9 15 * *"})
    paper.run("09-15T09:00")
    paper.write(close={"cron": "0 9 1 * *"})
    paper.at("10-05T09:00").sync()
    assert "2026-10-15 is MISSED" in paper.said
    paper.write(close={"cron": "0 9 1 * *", "timeout": "1h"})
    paper.sync()
    assert paper.said == ""


def test_a_later_edit_withdraws_a_dropped_slot_that_items_have_taken_over(paper):
    for now, day, keys in (("09-15", 15, {}), ("10-05", 1, {}), ("10-06", 1, BRANCHES), ("10-07", 20, BRANCHES)):
        paper.write(close={"cron": f"0 9 {day} * *"} | keys)
        paper.run(f"{now}T09:00")
    assert paper.book("close.north") == {"09-15": "OK"}


@pytest.mark.parametrize(
    ("own_day", "joins_at", "book"),
    [(28, "10-30T12:00", {"10-28": "OK", "11-01": "MISSED"}), (2, "10-03T12:00", {"10-02": "OK"})],
)
def test_of_its_new_leaders_open_slots_a_job_is_asked_only_about_one_dated_ahead(paper, own_day, joins_at, book):
    load = {"cron": "0 2 1 * *", "calendar": "office", "on_closed": "previous"}  # 1 November is a Sunday.
    paper.write(OFFICE, load=load, bill={"cron": f"0 9 {own_day} * *"})
    paper.fail("load")
    paper.run("09-30T00:00", f"10-{own_day:02}T09:00", joins_at)
    paper.write(OFFICE, load=load, bill={"after": ["load"]})
    paper.run(joins_at)
    assert paper.book("bill") == book


@pytest.mark.parametrize(("typed", "book"), [("2026-10-09 06:00", "OK"), ("2025-10-09 23:00", "MISSED")])
def test_a_one_off_that_has_run_before_does_not_vanish_when_it_is_moved_into_the_past(paper, typed, book):
    paper.write(pay={"once": "2026-09-01 09:00"})
    paper.run("09-01T09:00")
    paper.edit("2026-09-01 09:00", "2026-10-09 23:00")
    paper.run("10-01T09:00")
    paper.edit("2026-10-09 23:00", typed)
    paper.run("10-09T12:00", "10-09T23:00")
    assert paper.book("pay") == {"09-01": "OK", "10-09": book}
