"""What a slot needs of the jobs in `after`."""

import pytest
from duebook.book import needs
from duebook.errors import UsageError
from paper import BRANCHES, DAILY


def month(paper):
    paper.write(load=DAILY, bill={"after": ["load"]}, close={"cron": "0 18 L * *", "after": ["bill"]})


def test_a_chain_runs_through_in_one_start_and_one_retry_mends_it(paper):
    month(paper)
    paper.fail("load", "10-30")
    paper.run("10-29T02:00", "10-30T02:00", "10-31T02:00", "10-31T18:00", "11-01T02:00")
    assert paper.ran == [f"{job} {day}" for day in ("10-29", "10-31", "11-01") for job in ("load", "bill")]
    assert (paper.at("11-01T03:00").book("close"), paper.findings()) == ({"10-31": "WAITING"}, ["load open"])
    assert paper.why("close", "10-31").startswith("waits for bill of 2026-10-30, which waits for load of 2026-10-30")
    with pytest.raises(UsageError, match="needs load"):
        paper.start("bill", "10-30")
    paper.mend("load", "10-30")
    paper.retry("load")
    assert "bill is released" in paper.said
    paper.run("11-01T03:01")
    assert (paper.ran[6:], paper.findings()) == (["load 10-30", "bill 10-30", "close 10-31"], [])


def test_one_month_does_not_stand_in_for_another(paper):
    paper.write(draft={"cron": "0 9 25 * *"}, close={"cron": "0 18 L * *", "after": ["draft"]})
    paper.fail("draft", "09-25")
    paper.run("09-25T09:00", "09-30T18:00", "10-25T09:00", "10-31T18:00")
    assert paper.book("close") == {"09-30": "WAITING", "10-31": "OK"}


@pytest.mark.parametrize(
    ("synced", "now", "day", "hours"),
    [("03-29T00:20+01:00", "03-30T00:10+02:00", "03-30", 23), ("10-25T00:20+02:00", "10-26T00:10+01:00", "10-26", 25)],
)
def test_a_daily_roll_up_of_a_day_that_has_not_24_hours(paper, synced, now, day, hours):
    hourly = {"cron": "30 * * * *", "missed": "all"}
    paper.write({"timezone": "Europe/Berlin"}, hour=hourly, day={"cron": "10 0 * * *", "after": ["hour"]})
    paper.at(synced).sync()
    paper.run(now)
    assert (len(paper.done("hour")), paper.ran[hours:]) == (hours, [f"day {day}"])
    assert {f"{own.day:%m-%d}" for own in paper.slots("hour")} == {synced[:5]}


def test_a_close_waits_for_its_month_s_slot_that_a_closed_day_put_off(paper):
    moved = {"cron": "0 6 L * *", "calendar": "office", "on_closed": "next"}
    paper.write({"calendars": {"office": {}}}, bill=moved, close={"cron": "0 18 L * *", "after": ["bill"]})
    paper.run("09-30T06:00", "09-30T18:00", "10-31T18:00")
    assert paper.why("close", "10-31") == "waits for bill of 2026-10-31, which is not due yet"
    paper.run("11-02T06:00")
    assert paper.ran[2:] == ["bill 10-31", "close 10-31"]


def test_a_job_is_not_stuck_behind_one_that_was_rescheduled(paper):
    month(paper)
    paper.run("10-30T02:00")
    paper.edit("0 2 * * *", "30 5 * * *")
    paper.run("10-30T03:00", "10-30T05:30", "10-31T02:00", "10-31T05:30", "10-31T18:00")
    assert paper.ran == ["load 10-30", "bill 10-30", "load 10-31", "bill 10-31", "close 10-31"]


def test_a_waiting_close_keeps_its_needs_when_its_day_is_changed(paper):
    paper.write(bill={"cron": "0 6 * * mon"}, close={"cron": "0 18 L * *", "after": ["bill"]})
    paper.fail("bill", "10-05")
    paper.run("10-05T06:00", "10-12T06:00", "10-19T06:00", "10-26T06:00", "10-31T18:00")
    paper.edit("0 18 L", "0 18 25")
    paper.run("11-01T09:00")
    assert paper.book("close") == {"10-31": "WAITING"}
    paper.waive("bill", "10-05")
    paper.run("11-01T09:03")
    assert paper.done("close") == ["10-31"]


def test_putting_off_a_one_off_job_releases_nothing_that_waits_for_it(paper):
    paper.write(move={"once": "2026-10-05 22:00"}, tidy={"once": "2026-10-06 06:00", "after": ["move"]})
    paper.fail("move", "10-05")
    paper.run("10-05T22:00", "10-06T06:00")
    paper.edit("2026-10-05 22:00", "2026-10-09 22:00")
    paper.run("10-06T09:00", "10-09T22:00")
    assert paper.ran == ["move 10-09", "tidy 10-06"]


def test_one_failed_slot_of_a_frequent_backlog_holds_up_only_its_own(paper):
    paper.write(load={"cron": "0 * * * *", "missed": "all"}, bill={"after": ["load"], "cumulative": False})
    paper.fail("load", "10-13T03:00")
    paper.run("10-13T00:00", "10-13T06:00", "10-13T06:01")
    assert [(own.at.hour, own.size) for own in paper.slots("bill") if own.outcome == "WAITING"] == [(3, 1)]


def test_a_backlog_with_a_schedule_of_its_own_waits_only_where_it_needs_the_failed_slot(paper):
    load = {"cron": "0 */2 * * *", "missed": "all"}
    paper.write(load=load, bill={"cron": "30 * * * *", "after": ["load"], "missed": "all"})
    paper.fail("load", "10-13T04:00")
    paper.run("10-13T00:00", "10-13T09:00", "10-13T09:01")
    assert paper.done("bill") == [f"10-13T0{hour}:30" for hour in range(4)]


def test_an_item_of_another_key_needs_every_item(paper):
    paper.write(load={"every": "1d", **BRANCHES}, mail={"after": ["load"], "for_each": {"to": ["north"]}})
    paper.fail("load.south")
    paper.run("03-10T09:00")
    assert paper.ran == ["load.north 03-10"]


def test_a_slot_waits_for_a_new_leader_that_has_its_date_later(paper):
    jobs = {"early": DAILY, "late": {"cron": "0 18 * * *"}}
    paper.write(**jobs, bill={"after": ["early"]})
    paper.fail("early")
    paper.run("10-01T02:00")
    paper.write(**jobs, bill={"after": ["late"]})
    paper.run("10-01T09:00", "10-01T18:00")
    assert paper.ran == ["late 10-01", "bill 10-01"]


def test_a_coming_slot_needs_the_other_jobs_next_at_the_same_time(paper):
    paper.write(load=DAILY, bill=DAILY | {"after": ["load"]})
    paper.at("10-01T00:00").sync()
    with pytest.raises(UsageError, match="needs load of 2026-10-01"):
        paper.start("bill", "10-01")


def test_what_waits_for_a_slot_includes_a_job_that_also_needs_another(paper):
    paper.write(load=DAILY, rates=DAILY, bill={"after": ["load", "rates"]})
    paper.fail("load")
    paper.run("10-01T02:00")
    load = paper.member("load")
    assert [each.name for each in needs.waiting_for(load, list(load.slots.values()))] == ["bill"]
