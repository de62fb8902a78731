"""What is said of slots, word for word."""

import pytest
from duebook.book import restores, wording
from duebook.book.model import LostTime
from duebook.errors import UsageError
from duebook.slot import OPEN
from paper import DAILY

FOLLOWS = {"after": ["load"]}
SIGNED = {"load": DAILY, "sign": FOLLOWS | {"done_by": ["ops", "ann"]}, "pay": {"after": ["sign"]}}


def miss(paper, days, **jobs):
    paper.write(**{"load": DAILY} | jobs)
    paper.run("10-01T02:00", f"10-{days + 2:02}T02:00")


@pytest.mark.parametrize(
    ("days", "named", "advice"),
    [
        (1, "02", "`duebook start load --for 10-02` runs it, and `duebook waive load 10-02 --reason TEXT` gives it up"),
        (
            6,
            "02, 10-03, 10-04, 10-05, 10-06, 10-07",
            "`duebook backfill load --from 10-02 --to 10-07 --yes` runs them, "
            "and `duebook waive load 10-02 10-03 10-04 10-05 10-06 10-07 --reason TEXT` gives them up",
        ),
        (
            7,
            "02, 10-03, 10-04, 10-05, 10-06, …, 10-08",
            "`duebook backfill load --from 10-02 --to 10-08 --yes` runs them, "
            "and `duebook waive load --from 10-02 --to 10-08 --reason TEXT` gives them up",
        ),
    ],
)
def test_up_to_six_dates_are_named(paper, days, named, advice):
    miss(paper, days)
    assert f"(10-{named})" in paper.notices[0].body.replace("2026-", "")
    assert paper.advice("load").replace("2026-", "") == advice


def test_each_kind_of_open_slot_has_its_own_command(paper):
    miss(paper, 2)
    paper.fail("load")
    paper.run("10-05T02:00", "10-06T02:00", "10-07T02:00")
    assert paper.advice("load").replace("2026-", "").split("; ") == [
        "`duebook retry 3` goes on with 10-05 (and so on for 2 more failed runs)",
        "`duebook backfill load --from 10-02 --to 10-03 --yes` runs 10-02, 10-03, "
        "and `duebook waive load 10-02 10-03 10-05 10-06 10-07 --reason TEXT` gives them up",
    ]


@pytest.mark.parametrize(
    ("days", "begins"),
    [(1, "`duebook retry 1` runs it, and"), (2, "`duebook retry 1` goes on with 2026-10-01 (and so on for 1 more")],
)
def test_failed_runs_are_retried_one_by_one(paper, days, begins):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run(*(f"10-0{day + 1}T02:00" for day in range(days)))
    assert paper.advice("load").startswith(begins)


def test_a_slot_whose_need_is_open_is_not_offered_for_a_run(paper):
    paper.write({"defaults": {"missed": "skip"}}, load=DAILY, bill=FOLLOWS)
    paper.fail("load", "10-01")
    paper.run("10-01T02:00", "10-02T02:00")
    assert paper.advice("bill") == (
        "2026-10-01 can be run once load of 2026-10-01 is settled, "
        "and `duebook waive bill 2026-10-01 --reason TEXT` gives it up"
    )
    with pytest.raises(UsageError, match=r"since it needs load of 2026-10-01\. load failed"):
        paper.start("bill", "10-01")


def test_a_refusal_explains_the_oldest_need(paper):
    miss(paper, 2, close={"cron": "0 2 4 * *", "after": ["load"]})
    with pytest.raises(UsageError, match=r"2026-10-03\. load was missed .*start load --for 2026-10-02"):
        paper.start("close", "10-04")


def test_why_follows_the_need_that_is_open_and_not_the_one_that_runs(paper):
    paper.write(load=DAILY, stock={"cron": "0 3 * * *"}, close={"cron": "0 9 * * *", "after": ["load", "stock"]})
    paper.hold("load")
    paper.fail("stock")
    paper.run("10-01T02:00", "10-01T03:00", "10-01T09:00")
    assert paper.why("close", "10-01").startswith("waits for stock of 2026-10-01, which failed")


@pytest.mark.parametrize(("steps", "shown"), [(10, 10), (11, 10), (12, 10)])
def test_a_long_chain_is_cut_short(paper, steps, shown):
    paper.write(job0=DAILY, **{f"job{step + 1}": {"after": [f"job{step}"]} for step in range(steps)})
    paper.fail("job0")
    paper.run("10-01T02:00")
    why, member = paper.why(f"job{steps}", "10-01"), paper.member("job0")
    assert (why.count("waits for"), "…" in why, "job0 of 2026-10-01, which failed" in why) == (shown, steps > 10, True)
    waiting = wording.waiting_for(member, list(member.slots.values()))
    assert (waiting.count(" of "), waiting.endswith("…")) == (shown, steps > 10)


@pytest.mark.parametrize(
    ("missed", "says"),
    [
        ("all", "and runs at the next start"),
        ("once", "but no runner has taken it; the next start goes by `missed: once`"),
    ],
)
def test_only_a_slot_that_is_sure_to_run_is_promised(paper, missed, says):
    paper.write(load=DAILY | {"missed": missed})
    paper.run("10-01T02:00")
    assert paper.at("10-03T09:00").why("load", "10-02") == f"needs nothing more, {says}"


def test_later_slots_of_a_job_that_keeps_its_order_wait_for_the_cause_too(paper):
    paper.write(load=DAILY, bill=FOLLOWS | {"missed": "all"}, other={"cron": "0 2 * * *", "after": ["load"]})
    paper.fail("load", "10-02")
    paper.run("10-01T02:00", "10-02T02:00", "10-03T02:00")
    member = paper.member("load")
    waiting = wording.waiting_for(member, member.on(paper.slots("load")[1].day))
    assert sorted(waiting.split("; ")) == ["bill of 2026-10-02, 2026-10-03", "other of 2026-10-02"]
    assert paper.why("bill", "10-03").startswith("waits for bill of 2026-10-02, which waits for load of 2026-10-02")


def test_a_slot_s_history_has_each_run_and_decision(paper):
    miss(paper, 1)
    paper.at("10-03T09:00").waive("load", "10-02", reason="closed")
    paper.undo("load", "10-02")
    paper.say_done("load", "10-02")
    paper.hold("load")
    paper.redo("load", "10-02")
    assert [line.removeprefix("2026-10-03 ") for line in paper.history("load", "10-02")] == [
        "02:00 UTC: noted, MISSED: it was not started in time; the slot was missed, and passed over by run 2",
        "09:00 UTC: decided by ops, WAIVED: closed",
        "09:00 UTC: taken back by ops, MISSED: a decision was taken back: by hand",
        "09:00 UTC: done by ops, OK: by hand",
        "09:00 UTC: redo asked for by ops, DUE: wrong",
        "now: run 3 (redo) by ops, RUNNING",
    ]
    assert paper.history("load", "10-01") == ["2026-10-01 02:00 UTC: run 1 (schedule), OK"]


def test_a_covered_slot_was_nobody_s_decision(paper):
    paper.write(load=DAILY | {"cumulative": True})
    paper.run("10-01T02:00", "10-03T02:00")
    assert "noted by ops, COVERED" in paper.history("load", "10-02")[-1]


def test_what_follows_from_a_decision_is_said(paper):
    paper.write(**SIGNED)
    paper.fail("load")
    paper.run("10-01T02:00")
    paper.waive("load", "10-01")
    assert paper.said.splitlines() == ["sign is WAIVED too, for 2026-10-01", "pay is WAIVED too, for 2026-10-01"]
    paper.undo("load", "10-01")
    assert paper.said.splitlines() == ["sign is owed again for 2026-10-01", "pay is owed again for 2026-10-01"]
    paper.say_done("load", "10-01")
    assert paper.why("sign", "10-01").startswith("waits for ops or ann: `duebook done sign 2026-10-01 --as ops` signs")
    paper.say_done("sign", "10-01")
    assert paper.said == "pay is released for 2026-10-01, and the next start runs it"
    paper.run("10-01T03:00")
    paper.redo("pay", "10-01")
    assert paper.said.splitlines() == ["sign asks again, for 2026-10-01", "pay is owed again for 2026-10-01"]


def test_a_slot_that_only_begins_to_wait_is_no_news(paper):
    paper.write(load=DAILY, bill=FOLLOWS)
    paper.fail("load")
    paper.run("10-01T02:00")
    assert paper.said == ""


def test_a_signature_that_is_taken_back_is_asked_for_again_and_a_waiver_is_not_told_twice(paper):
    paper.write(**SIGNED, other=DAILY)
    paper.fail("other")
    paper.run("10-01T02:00")
    paper.waive("sign", "10-01")
    paper.waive("other", "10-01")
    paper.undo("sign", "10-01")
    paper.undo("other", "10-01")
    paper.told.clear()
    paper.run("10-01T03:00")
    assert paper.told == ["sign can be signed off"]


@pytest.mark.parametrize(
    ("keys", "text"), [({"period": "day"}, "1 to 2 October 2026"), ({}, "2026-10-01 to 2026-10-02")]
)
def test_a_span(paper, keys, text):
    paper.write(load=DAILY | keys)
    paper.run("10-01T02:00", "10-02T02:00")
    assert wording.span(paper.member("load"), *paper.slots("load")) == text


@pytest.mark.parametrize(("now", "said"), [("10-09T02:00", None), ("10-10T03:00", "for 8d")])
def test_a_pause_is_long_after_a_week(paper, now, said):
    paper.write(load=DAILY)
    paper.run("10-01T02:00")
    paper.pause("load")
    text = wording.long_pause(paper.at(now).member("load"), paper.now)
    assert text == (said and f"its pause has held back the slot of 2026-10-02 02:00 UTC {said}")


def test_the_one_command_takes_in_what_it_releases_but_nothing_behind_a_person_or_a_pause(paper):
    close = {"cron": "0 9 * * *", "missed": "skip"}
    paper.write(**SIGNED, bill=FOLLOWS, sums=close | {"after": ["bill"]}, post=close | {"after": ["pay"]})
    paper.run("10-01T02:00", "10-03T10:00")
    members = list(paper.view().members.values())
    runs = wording.how_to_settle_all(members, members, "").runs
    assert sorted(f"{member.name} {slot.day.day}" for member, slot in runs) == ["load 2", "sums 1", "sums 2", "sums 3"]
    paper.pause("bill")
    members = list(paper.view().members.values())
    assert len(wording.how_to_settle_all(members, members, "").runs) == 3


def test_there_is_no_one_command_where_one_job_s_own_is_enough(paper):
    miss(paper, 2)
    assert paper.one_command() is None
    paper.fail("load")
    paper.run("10-05T02:00")
    assert paper.one_command() == "duebook backfill --all --from 2026-10-02 --to 2026-10-05 --yes"
    paper.mend("load")
    paper.backfill("load", "10-02", "10-03")
    assert paper.one_command() is None


def test_nor_does_it_take_a_stale_slot(paper):
    paper.write(load=DAILY, bill=FOLLOWS, mail=FOLLOWS)
    paper.run("10-01T02:00")
    paper.redo("load", "10-01")
    assert (paper.one_command(), paper.advice("bill")) == (
        None,
        "`duebook redo bill 2026-10-01 --reason TEXT --yes` runs it again, "
        "and `duebook waive bill 2026-10-01 --reason TEXT` keeps the earlier result",
    )


@pytest.mark.parametrize("ran_until", ["09-30T09:00", "11-04T09:00"])
def test_a_date_that_has_no_slot_leads_to_that_of_its_period(paper, ran_until):
    paper.write(close={"workday": 3, "at": "09:00", "period": "previous month"}, load={"cron": "0 2 1 * *"})
    paper.run("09-30T09:00", ran_until)
    for day in ("10-01", "10-30"):
        with pytest.raises(UsageError, match="the period that ends on 2026-10-31"):
            paper.start("close", day)
    with pytest.raises(UsageError, match="`duebook why load 2026-10-15` says why"):
        paper.start("load", "10-15")


def test_after_a_restore_done_is_offered_wherever_it_would_work(paper):
    paper.write(**SIGNED, bill=FOLLOWS)
    paper.at("10-01T00:00").sync()
    restores.restored(book := paper.at("10-01T09:00").view(), LostTime(paper.now, paper.now), [])
    advice = {each.name: wording.how_to_settle(each, each.having(*OPEN)) for each in book.members.values()}
    assert advice["bill"].startswith("`duebook done bill 2026-10-01 --reason TEXT` settles it with no run")
    assert "duebook done" not in advice["pay"]


@pytest.mark.parametrize(("failures", "command"), [(1, "`duebook retry 1` runs it"), (2, "`duebook backfill load")])
def test_many_failures_of_a_frequent_job_are_backfilled(paper, failures, command):
    paper.write(load={"cron": "0 6,18 * * *"})
    paper.fail("load")
    paper.run(*["10-01T06:00", "10-01T18:00"][:failures])
    assert paper.advice("load").startswith(command)


def test_of_runs_that_were_cut_off_the_first_is_named_both_ways(paper):
    paper.write(load=DAILY)
    paper.hold("load")
    for day in (1, 2):
        paper.run(f"10-0{day}T02:00")
        paper.finish("load", "CRASHED")
    assert "`duebook done load 2026-10-01 --reason TEXT` settles 2026-10-01 if" in paper.advice("load")


@pytest.mark.parametrize(("second", "command"), [("10-02", "backfill step --from"), ("10-03", "start step --for")])
def test_a_new_step_is_advised_no_range_with_a_day_that_it_never_owed(paper, second, command):
    paper.write(load=DAILY, bill=FOLLOWS)
    for day in ("10-01", second):
        paper.fail("bill", day)
    paper.run("10-01T02:00", "10-02T02:00", "10-03T02:00")
    paper.write(load=DAILY, step=FOLLOWS, bill={"after": ["step"]})
    paper.at("10-03T09:00").sync()
    paper.waive("step", "10-01", "10-03")
    paper.undo("step", "10-01", "10-03")
    assert paper.advice("step").startswith(f"`duebook {command} 2026-10-01") and paper.advice("step").count("`") == 4


def test_of_several_slots_in_doubt_one_is_offered_at_a_time(paper):
    paper.write(load=DAILY)
    paper.at("10-01T00:00").sync()
    restores.restored(book := paper.at("10-02T09:00").view(), LostTime(paper.now, paper.now), [])
    [member] = book.members.values()
    assert wording.how_to_settle(member, member.having(*OPEN)).count("duebook start") == 1


def test_a_time_has_its_offset_only_where_the_clock_shows_it_twice(paper):
    paper.write(load={"cron": "30 * * * *", "timezone": "Europe/Berlin", "missed": "all"})
    paper.run("10-24T23:30", "10-25T01:30")
    names = [wording.name_of(paper.member("load"), own) for own in paper.slots("load")]
    assert names == ["2026-10-25T01:30", "2026-10-25T02:30+02:00", "2026-10-25T02:30+01:00"]
