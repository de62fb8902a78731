"""Deadlines by day, warnings and reminders. 1 October 2026 is a Thursday."""

import pytest
from duebook.book import lateness, news
from paper import DAILY, short, when

WAITS = {"wait_for": [{"file": "inbox"}]}
VAT = {
    "cron": "0 9 5 1,4,7,10 *",
    "period": "previous quarter",
    "after": ["close"],
    "notify": "${TAX}",
    "deadline": {"day": 10, "at": "17:00"},
    "warn_before": "2d",
}
CLOSE = {"cron": "0 18 L * *", "period": "month"}
TWO_DAYS = {"cron": "0 6 1,2 * *"}


def heard(paper):
    return [(each.url, each.kind, each.title) for each in paper.notices]


@pytest.mark.parametrize(
    ("deadline", "slot", "expected"),
    [
        ({"day": 10}, "10-05T07:00", "10-10T22:00"),
        ({"day": 10}, "10-10T21:59", "10-10T22:00"),
        ({"day": 10}, "10-10T22:00", "11-10T23:00"),
        ({"day": 10, "at": "17:00"}, "10-10T07:00", "10-10T15:00"),
        ({"day": 10, "at": "17:00"}, "12-31T17:00", "2027-01-10T16:00"),
        ({"day": 31}, "2027-02-01T00:00", "2027-02-28T23:00"),
        ({"day": -1, "at": "12:00"}, "2028-02-01T00:00", "2028-02-29T11:00"),
        ({"day": 28, "at": "02:30"}, "2027-03-01T00:00", "2027-03-28T01:00"),
        ({"workday": 5, "at": "9:00"}, "2027-01-01T00:00", "2027-01-08T08:00"),
        ({"workday": -1}, "10-01T00:00", "10-30T23:00"),
    ],
)
def test_a_deadline_is_the_first_such_day_in_the_jobs_zone_and_calendar(paper, deadline, slot, expected):
    top = {"timezone": "Europe/Berlin", "calendars": {"de": {"country": "DE"}}}
    paper.write(top, job=DAILY | {"calendar": "de", "deadline": deadline})
    paper.at("10-01T00:00").sync()
    assert short(lateness.deadline_after(paper.member("job").job, when(slot))) == expected


def test_a_deadline_is_warned_of_and_told_although_its_cause_was_told_long_before(paper):
    paper.write(close=CLOSE, vat=VAT)
    paper.fail("close", "08-31")
    paper.run("08-31T18:00", "09-30T18:00", "10-05T09:00", "10-08T16:59")
    assert [each for each in paper.notices if each.url == "${TAX}"] == []
    paper.run("10-08T17:00", "10-09T09:00", "10-10T16:59", "10-10T17:00", "10-11T09:00")
    warning, late = (each for each in paper.notices if each.url == "${TAX}")
    assert (warning.title, late.title) == ("vat is nearly late", "vat is late")
    assert warning.body.startswith("vat of Q3 2026 is due by 2026-10-10 17:00 UTC\nIt waits for close of August 2026")


def test_a_slot_that_is_settled_in_time_is_not_warned_of(paper):
    paper.write(close=CLOSE, vat=VAT)
    paper.run("09-30T18:00", "10-05T09:00", "10-08T17:00", "10-10T17:00")
    assert (paper.done("vat"), paper.told) == (["09-30"], [])


def test_a_slot_that_has_failed_is_warned_of_and_late_too(paper):
    paper.write(close=CLOSE, vat=VAT)
    paper.fail("vat")
    paper.run("09-30T18:00", "10-05T09:00", "10-08T17:00", "10-10T17:00", "10-11T17:00")
    assert paper.told == ["vat failed", "vat is nearly late", "vat is late"]


def test_after_an_outage_past_the_deadline_there_is_no_warning(paper):
    paper.write(close=CLOSE, vat=VAT)
    paper.fail("close")
    paper.run("09-30T18:00", "10-05T09:00", "10-11T09:00")
    assert [kind for url, kind, _ in heard(paper) if url == "${TAX}"] == ["late"]


def test_a_paused_job_is_warned_of(paper):
    paper.write(close=CLOSE, vat=VAT)
    paper.run("09-30T18:00")
    paper.pause("vat")
    paper.run("10-08T17:00")
    assert paper.told == ["vat is nearly late"] and "PAUSED" in paper.notices[0].body


def test_each_slot_that_passes_its_own_deadline_is_told(paper):
    paper.write(load=DAILY, bill={"after": ["load"], "deadline": "06:00"})
    paper.fail("load")
    paper.run("10-01T02:00", "10-01T06:00", "10-02T02:00", "10-02T06:00", "10-02T07:00")
    assert paper.told.count("bill is late") == 2


def test_slots_that_become_late_in_one_start_share_a_message_for_each_url(paper):
    late = DAILY | WAITS | {"deadline": "06:00"}
    paper.write(a=late, b=late | {"notify": ["${ALERTS}", "${TAX}"]})
    paper.answer("a", "no file")
    paper.answer("b", "no file")
    paper.run("10-01T02:00", "10-01T06:00", "10-01T06:01")
    assert heard(paper) == [("${ALERTS}", "late", "2 jobs are late"), ("${TAX}", "late", "b is late")]


def test_a_url_is_reminded_each_week_until_all_is_settled(paper):
    paper.write(pay=TWO_DAYS)
    paper.run("09-30T06:00", "10-02T06:00", "10-09T05:59")
    assert paper.told == ["pay missed 1 slot"]
    paper.run("10-09T06:00", "10-09T06:01", "10-16T05:59", "10-16T06:00")
    assert paper.told[1:] == ["pay still has 1 slot to settle"] * 2
    assert "`duebook start pay --for 2026-10-01`" in paper.notices[-1].body
    paper.waive("pay", "10-01")
    paper.run("10-23T06:00", "10-30T06:00")
    assert len(paper.told) == 3


def test_a_reminder_has_only_the_jobs_of_its_url_and_their_long_pauses(paper):
    paper.write(pay=TWO_DAYS, fees=TWO_DAYS, tax=TWO_DAYS | {"notify": "${TAX}"}, idle=DAILY)
    paper.at("09-30T06:00").sync()
    paper.pause("idle")
    paper.run("10-02T06:00", "10-09T06:00")
    bodies = {each.url: each.body for each in paper.notices if each.kind == "reminder"}
    named = {url: [job for job in ("pay", "fees", "tax", "idle") if f"{job}: " in body] for url, body in bodies.items()}
    assert named == {"${ALERTS}": ["pay", "fees", "idle"], "${TAX}": ["tax"]}


def test_a_late_slot_is_reminded_of(paper):
    paper.write(close=CLOSE | WAITS | {"deadline": "1h"})
    paper.answer("close", "no file")
    paper.run("09-30T18:00", "09-30T19:00", "10-07T18:59", "10-07T19:00")
    assert paper.told == ["close is late", "close still has 1 slot to settle"]
    assert "September 2026" in paper.notices[-1].body


def test_a_failure_is_reminded_of_after_later_days_went_well(paper):
    paper.write(load=DAILY)
    paper.fail("load", "10-01")
    paper.run(*(f"10-{day:02}T02:00" for day in range(1, 11)))
    assert paper.told == ["load failed", "load recovered", "load still has 1 slot to settle"]


def test_nobody_is_reminded_of_a_job_that_has_left_the_file(paper):
    paper.write(pay=TWO_DAYS)
    paper.run("09-30T06:00", "10-02T06:00")
    paper.write(other={})
    paper.run("10-03T06:00", "10-20T06:00")
    assert paper.told == ["pay missed 1 slot"]


def test_a_message_names_only_the_slots_that_really_wait(paper):
    paper.write(bill=DAILY | WAITS, close=CLOSE | {"after": ["bill"]})
    paper.answer("bill", "no file", "09-30")
    paper.answer("bill", "no file", "10-01")
    paper.run("09-30T02:00", "09-30T18:00", "10-01T02:00", "10-01T02:01", "10-02T02:00")
    missed = [each.body for each in paper.notices if each.kind == "missed"]
    assert ["Waiting for it: close of September 2026" in body for body in missed] == [True, False]


def test_mondays_message_begins_with_one_command_for_all_that_its_url_has_open(paper):
    paper.write({"defaults": {"missed": "skip"}}, load=DAILY, stock=DAILY | {"wait_for": [{"file": "inbox"}]})
    paper.fail("load", "10-02")
    paper.run("10-02T02:00", "10-05T08:00")
    lead, *sections = paper.notices[-1].body.split("\n\n")
    assert lead == (
        "`duebook backfill --all --from 2026-10-02 --to 2026-10-05 --yes` runs what was missed, in order, and goes on "
        "with what failed (load of 2026-10-02); stock only where `wait_for` holds. "
        "`duebook check` says how to give one up."
    )
    assert [each for each in sections if "`duebook" in each] == []


@pytest.mark.parametrize(("others_first", "is_given"), [("10-01", True), ("10-03", False), ("10-05", False)])
def test_but_not_with_one_that_would_run_another_urls_slots(paper, others_first, is_given):
    other = {"once": f"2026-{others_first} 03:00", "notify": "${OTHERS}"}
    paper.write({"defaults": {"missed": "skip"}}, load=DAILY, stock=DAILY, other=other)
    paper.run("10-01T02:00", "10-02T02:00", "10-05T08:00")
    [body] = [each.body for each in paper.notices if each.url == "${ALERTS}"]
    assert ("backfill --all" in body) == is_given


def test_once_all_is_settled_there_is_nothing_to_remind_of(paper):
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00")
    assert news.tell_at(paper.member("load")) == when("10-08T02:00")
    paper.waive("load", "10-01")
    assert news.tell_at(paper.member("load")) is None


def test_a_sign_off_that_still_waits_for_its_leader_is_no_news(paper):
    paper.write(load=DAILY, sign={"after": ["load"], "done_by": ["ops"]})
    paper.hold("load")
    paper.run("10-01T02:00")
    assert news.tell_at(paper.member("sign")) is None
