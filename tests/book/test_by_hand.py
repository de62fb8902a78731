"""What people ask of the book."""

import pytest
from duebook.book import by_hand, finding
from duebook.errors import BlockedError, UsageError
from paper import ANY, BRANCHES, DAILY, short, when

AT_SIX = {"cron": "0 6 * * *"}


def test_a_plain_start_is_refused_while_a_slot_waits_and_an_extra_one_ignores_needs(paper):
    paper.write(load=DAILY, bill={"after": ["load"]})
    paper.at("10-13T01:00").pause("load")
    paper.run("10-13T02:00")
    with pytest.raises(UsageError, match="--extra"):
        paper.at("10-13T03:00").start("bill")
    paper.start("bill", extra=True)
    paper.at("10-13T09:00").resume("load")
    paper.run("10-13T09:01")
    assert paper.ran == ["bill extra", "load 10-13", "bill 10-13"]


def test_a_plain_start_of_a_cumulative_job_covers_the_slot_that_waits(paper):
    paper.write(load=DAILY, backup={"after": ["load"], "cumulative": True})
    paper.fail("load")
    paper.run("10-13T02:00")
    paper.at("10-13T03:00").start("backup")
    assert paper.book("backup") == {"10-13": "COVERED"}


@pytest.mark.parametrize("cumulative", [False, True])
def test_a_run_for_a_slot_with_a_param_settles_nothing(paper, cumulative):
    paper.write(load=DAILY | {"cumulative": cumulative}, bill={"after": ["load"]})
    paper.fail("load")
    paper.run("10-13T02:00")
    paper.mend("load")
    paper.start("load", "10-13", params={"customer": "7"})
    paper.run("10-13T02:01")
    assert (paper.ran, paper.findings()) == (["load 10-13"], ["load failed"])
    assert (paper.book("load"), paper.book("bill")) == ({"10-13": "FAILED"}, {"10-13": "WAITING"})


def test_a_coming_slot_that_is_run_with_a_param_still_runs_at_its_time(paper):
    paper.write(load=DAILY)
    paper.at("10-13T01:00").start("load", "10-13", params={"customer": "7"})
    paper.run("10-13T02:00")
    assert paper.ran == ["load 10-13"] * 2


def test_waiving_the_last_open_slot_ends_the_streak_and_a_failed_run_opens_it_again(paper):
    paper.write(job=AT_SIX)
    paper.fail("job")
    paper.run("03-06T06:00")
    paper.waive("job", "03-06")
    assert paper.findings() == []
    paper.start("job", "03-06")
    assert paper.book("job") == {"03-06": "FAILED"}


def test_a_slot_that_is_running_cannot_be_waived(paper):
    paper.write(job=AT_SIX)
    paper.hold("job")
    paper.run("03-01T06:00")
    with pytest.raises(BlockedError, match="is running"):
        paper.waive("job", "03-01")


def test_coming_slots_can_be_waived_for_every_job(paper):
    paper.write(job=AT_SIX, often={"cron": "0 */6 * * *", "missed": "all"})
    paper.at("03-01T19:00").waive(ANY, "03-02", "03-03")
    assert [sum(own.size for own in paper.slots(job)) for job in ("job", "often")] == [2, 8]
    assert (paper.next_run("job"), paper.next_run("often")) == ("03-04T06:00", "03-04T00:00")
    paper.run("03-04T06:00")
    assert (paper.runs, paper.findings()) == (["often 03-04T00:00", "job 03-04", "often 03-04T06:00"], [])


def test_a_group_is_waived_although_a_newer_item_owes_nothing(paper):
    paper.write(bill={"cron": "0 9 1 * *", **BRANCHES})
    paper.fail("bill.north")
    paper.run("10-01T09:00")
    paper.edit('"south"', '"south", "isle"')
    paper.run("10-02T09:00")
    paper.waive("bill", "10-01")
    assert [paper.outcomes(f"bill.{item}") for item in ("north", "south", "isle")] == [["WAIVED"], ["OK"], []]


def test_a_paused_job_s_slots_are_due_and_not_overdue(paper):
    paper.write(job=AT_SIX)
    paper.run("03-01T06:00")
    paper.pause("job")
    paper.run("03-03T06:00")
    assert (paper.outcomes("job"), paper.at("03-04T06:00").findings()) == (["OK", "DUE", "DUE"], [])
    paper.resume("job")
    assert paper.findings() == ["job overdue"]
    paper.resume("job", skip_missed=True)
    assert paper.outcomes("job") == ["OK", "SKIPPED", "SKIPPED", "SKIPPED"]


def test_skip_missed_also_skips_the_slots_that_wait(paper):
    paper.write(load=DAILY | {"missed": "all"}, bill={"after": ["load"]})
    paper.run("10-01T02:00")
    paper.pause(ANY)
    paper.run("10-02T02:00", "10-03T02:00")
    paper.at("10-03T09:00").resume("bill", skip_missed=True)
    paper.resume("load")
    paper.run("10-03T09:01", "10-04T02:00")
    assert (paper.outcomes("load"), paper.outcomes("bill")) == (["OK"] * 4, ["OK", "SKIPPED", "SKIPPED", "OK"])


def test_single_slots_can_be_taken_from_a_frequent_job_s_outage(paper):
    def entries():
        return [(short(own.at), own.size, own.outcome) for own in paper.slots("job")]

    paper.write(job={"cron": "* * * * *", "cumulative": False})
    paper.run("03-01T23:00", "03-03T01:00")
    assert entries()[1:4] == [
        ("03-01T23:01", 59, "MISSED"),
        ("03-02T00:00", 1440, "MISSED"),
        ("03-03T00:00", 60, "MISSED"),
    ]
    with pytest.raises(UsageError, match="give the time"):
        paper.start("job", "03-02")
    paper.start("job", "03-02T12:00")
    paper.backfill("job", "03-02T11:59", "03-02T12:01")
    assert paper.done("job")[2:] == ["03-02T12:00", "03-02T11:59", "03-02T12:01"]
    assert entries()[2:4] == [("03-02T00:00", 719, "MISSED"), ("03-02T11:59", 1, "OK")]


@pytest.mark.parametrize(
    ("typed", "ran", "book"),
    [
        ("03-04T06:00", ["03-04", "03-05"], ["OK", "MISSED", "MISSED", "OK", "OK"]),
        ("03-03T12:00", ["03-02", "03-04", "03-05"], ["OK", "OK", "MISSED", "OK", "OK"]),
        ("03-01T12:00", ["extra", "03-02", "03-03", "03-04", "03-05"], ["OK"] * 5),
    ],
)
def test_a_next_run_time_set_by_hand_accounts_for_what_it_jumps(paper, typed, ran, book):
    paper.write(job=AT_SIX)
    paper.run("03-01T06:00")
    paper.set_next_run("job", typed)
    paper.run(*(f"03-0{day}T{time}" for day in range(1, 6) for time in ("06:00", "12:00")))
    assert (paper.done("job")[1:], paper.outcomes("job")) == (ran, book)


@pytest.mark.parametrize(("keys", "time"), [({"every": "1d", "at": "18:00"}, "18:00"), ({"every": "1w"}, "00:00")])
def test_a_bare_date_means_that_day_s_own_slot_where_it_has_a_time(paper, keys, time):
    paper.write(job={"timezone": "Asia/Tokyo", **keys})
    paper.at("03-10T00:00").set_next_run("job", "03-15")
    assert when(paper.next_run("job")) == when(f"03-15T{time}+09:00")


def test_a_minutely_job_s_slots_that_have_run_are_not_run_again(paper):
    paper.write(job={"cron": "* * * * *", "missed": "all"})
    paper.at("03-10T09:25").sync()
    paper.fail("job", "03-10T09:40")
    paper.run("03-10T10:01", "03-10T10:01")
    slots = paper.slots("job")
    assert [(own.run_id, own.size) for own in slots] == [(number, 1) for number in range(1, 38)]
    with pytest.raises(UsageError, match=r"\(run 6\)"):
        paper.start("job", "03-10T09:30")
    paper.set_next_run("job", "03-10T09:45")
    paper.run("03-10T10:01")
    assert (paper.slots("job"), len(paper.runs)) == (slots, 37)


def test_backfill_tells_pruned_slots_from_those_before_the_book(paper):
    paper.write(load=DAILY)
    paper.at("10-05T00:00").sync()
    book = paper.view()
    [member] = book.members.values()
    member.pruned_through = when("10-02T02:00")
    found = finding.find(book, member, when("10-01"), when("10-04"))
    assert [str(own.cause) for own in found] == ["pruned", "pruned", "before_the_book", "before_the_book"]
    with pytest.raises(UsageError, match="choose a later --from"):
        by_hand.to_backfill(book, member, when("10-01"), when("10-04"))


def test_a_coming_slot_is_found_by_its_time_though_its_date_is_weeks_away(paper):
    paper.write(close={"cron": "0 9 20 * *", "period": "previous month"})
    paper.at("10-01T00:00").start("close", "10-20T09:00")
    assert paper.ran == ["close 09-30"]


@pytest.mark.parametrize("way", ["done", "guard"])
def test_settling_the_last_open_slot_without_a_success_ends_the_streak(paper, way):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00")
    assert paper.advice("load").startswith("`duebook retry 1` runs it")
    paper.skip("load")
    (paper.say_done if way == "done" else paper.retry)("load", "10-01")
    assert (paper.findings(), paper.member("load").state.streak.failures) == ([], 0)
