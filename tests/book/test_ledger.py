import itertools
import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from duebook.book.by_hand import set_next_run
from duebook.book.edits import change_definition
from duebook.book.ledger import Ledger
from duebook.book.turn import next_turn
from duebook.model import Calendar, Job, Schedule
from duebook.schedule import beats, owed
from duebook.schedule.cursor import after_edit, first_cursor
from duebook.schedule.period import Period, period_of
from duebook.schedule.timetable import Timetable
from duebook.slot import Outcome
from duebook.store.jobs import JobRecord

at = datetime.fromisoformat


def added(schedule, now, **keys):
    record = JobRecord("key", cursor=first_cursor(schedule, at(now)), book_since=at(now))
    return Ledger(None, record, Job("job", schedule, **keys), at(now))


def turn(ledger, now):
    """Its run ends OK."""
    ledger.now = at(now)
    ledger.enter_due()
    taken = next_turn(ledger)
    for outcome, entries in ((Outcome.MISSED, taken.passed_over), (Outcome.OK, taken.entries)) if taken else ():
        for entry in entries:
            ledger.put(replace(entry, outcome=outcome))
    return taken


def edit(ledger, schedule, now):
    ledger.now = at(now)
    change_definition(ledger, Job("job", schedule))
    return ledger.summed_up().next_run_time


def left_to_a_person(ledger):
    return {str(entry.day)[5:]: entry.cause for entry in ledger.having(Outcome.MISSED) if entry.is_left_to_a_person}


def cron(*expressions, **keys):
    return Schedule(cron=expressions, **keys)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (Schedule(cron=("30 9 * * *",)), "2026-03-10T09:30Z"),
        (Schedule(cron=("29 9 * * *",)), "2026-03-11T09:29Z"),
        (Schedule(every="7d"), "2026-03-10T00:00Z"),
        (Schedule(every="7d", at="06:00"), "2026-03-11T06:00Z"),
        (Schedule(every="1mo", start="2020-01-09"), "2026-04-09T00:00Z"),
        (Schedule("Pacific/Auckland", every="1d"), "2026-03-09T11:00Z"),
    ],
)
def test_a_new_job_owes_nothing_from_before(schedule, expected):
    assert first_cursor(schedule, at("2026-03-10T09:30:40Z")).at == at(expected)


@pytest.mark.parametrize(("now", "next_run"), [("10T10:00", "11T05:00"), ("14T10:00", "11T02:00")])
def test_a_new_schedule_starts_from_now_and_what_was_due_stays_owed(now, next_run):
    ledger = added(cron("0 2 * * *"), "2026-03-10T09:00Z")
    assert edit(ledger, cron("0 5 * * *"), f"2026-03-{now}Z") == at(f"2026-03-{next_run}Z")


def test_a_longer_step_keeps_its_weekday():
    turn(ledger := added(Schedule(every="1w"), "2026-03-09T09:00Z"), "2026-03-09T09:00Z")
    assert edit(ledger, Schedule(every="2w"), "2026-03-11T09:00Z") == at("2026-03-23T00:00Z")


@pytest.mark.parametrize("other", [cron("0 9 1 * *"), Schedule(), Schedule(every="1mo", start="2026-01-20")])
def test_an_anchor_outlives_an_edit_that_is_reverted(other):
    turn(ledger := added(Schedule(every="1mo"), "2026-03-09T09:00Z"), "2026-03-09T09:00Z")
    edit(ledger, other, "2026-03-11T09:00Z")
    assert (edit(ledger, Schedule(every="1mo"), "2026-03-12T09:00Z"), left_to_a_person(ledger)) == (
        at("2026-04-09T00:00Z"),
        {},
    )


def test_reopening_a_day_brings_its_slot_back_only_if_it_lies_ahead():
    shut = Schedule(cron=("0 9 25 * *",), calendar=Calendar(closed=("2026-03-25",), weekend=()))
    reopened = replace(shut, calendar=Calendar(weekend=()))
    cursor = first_cursor(shut, at("2026-03-01T00:00Z"))
    assert cursor.at == at("2026-04-25T09:00Z")
    assert after_edit(shut, reopened, cursor, at("2026-03-20T00:00Z")).at == at("2026-03-25T09:00Z")
    assert after_edit(shut, reopened, cursor, at("2026-03-28T00:00Z")).at == at("2026-04-25T09:00Z")


def test_lifting_end_does_not_repeat_the_last_slot():
    ending = Schedule(every="1d", at="08:00", start="2026-03-01", end="2026-03-10")
    turn(ledger := added(ending, "2026-03-10T08:00Z"), "2026-03-10T08:00Z")
    assert ledger.summed_up().next_run_time is None
    assert edit(ledger, replace(ending, end=None, at="20:00"), "2026-03-10T09:00Z") == at("2026-03-11T20:00Z")


@pytest.mark.parametrize(
    ("missed", "now", "expected"),
    [
        ("once", "04:11", (4, False, 3, 5)),
        ("skip", "04:10", (4, False, 3, 5)),
        ("skip", "04:11", (4, True, 4, 5)),
        ("all", "04:11", (1, False, 0, 2)),
    ],
)
def test_missed_policies_count_what_they_pass_over(missed, now, expected):
    taken = turn(ledger := added(cron("0 * * * *"), "2026-03-10T01:00Z", missed=missed), f"2026-03-10T{now}Z")
    assert (taken.at.hour, taken.is_too_late, taken.missed_slots, ledger.summed_up().next_run_time.hour) == expected


def test_ten_years_off_list_no_more_slots_than_ten_days(monkeypatch):
    made, beat = Counter(), beats.Beat
    for now in ("2026-03-20T12:34:56Z", "2036-03-20T12:34:56Z"):
        ledger = added(cron("* * * * *", timezone="Europe/Berlin"), "2026-03-10T00:00Z")
        monkeypatch.setattr(beats, "Beat", lambda *values, now=now: made.update([now]) or beat(*values))
        taken = turn(ledger, now)
        monkeypatch.undo()
        assert (taken.at, taken.missed_slots) == (at(now).replace(second=0), 1000)
        assert sum(entry.count for entry in taken.passed_over) == (taken.at - at("2026-03-10T00:00Z")) // timedelta(
            minutes=1
        )
        assert max(Counter(entry.day for entry in taken.passed_over).values()) == 1
    assert len(set(made.values())) == 1


@pytest.mark.parametrize("seed", range(40))
def test_whole_days_have_the_slots_that_listing_them_gives(seed):
    rng = random.Random(seed)
    times = [{"cron": (text,)} for text in ("*/20 * * * *", "7,30 1-3 * * *", "0 9,17 * * fri#2,5L", "0 */5 1,L * mon")]
    times += [{"every": "7h"}, {"every": "50m", "start": "2026-03-25"}, {"cron": ("0 6 * * *", "30 2 * * sun")}]
    closed = rng.choice([{}, *({"calendar": Calendar(), "on_closed": rule} for rule in ("skip", "next", "previous"))])
    zone = rng.choice(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
    schedule = Schedule(zone, **rng.choice(times), **closed, end=rng.choice([None, "2026-04-12"]))
    since = at(rng.choice(["2026-03-20T00:00Z", "2026-04-01T00:00Z"])) + timedelta(minutes=rng.randrange(9000))
    cursor, timetable, until = first_cursor(schedule, since), Timetable(schedule), since + timedelta(days=40)
    listed = itertools.takewhile(lambda slot: slot.at <= until, owed.slots_from(timetable, cursor))
    expected = {(entry.day, entry.at) for slot in listed for entry in owed.entries_of(timetable, slot)}
    entered = owed.came_due(timetable, cursor, until)
    assert {(single.day, single.at) for entry in entered for single in entry.singles()} == expected != set()


@pytest.mark.parametrize(
    ("period", "schedules"),
    [
        (Period.MONTH, [cron("0 18 L * *"), Schedule(workday=3), Schedule(every="31d"), cron("0 9 * * fri#2")]),
        (Period.MONTH, [cron("@yearly"), Schedule(every="3mo"), cron("0 9 1 jan *", "0 18 15 feb *")]),
        (Period.WEEK, [cron("0 6 * * mon"), Schedule(every="30d"), Schedule(every="168h"), cron("0 9 * * 1#1,1#3")]),
        (Period.DAY, [cron("0 9 1,15 * *"), Schedule(every="24h"), cron("0 9 * * mon-fri", "0 12 * * sat")]),
        (None, [Schedule(), Schedule(every="23h"), cron("0 9,17 * * *"), cron("0 9 1 * *", "0 12 * * sat")]),
    ],
)
def test_periods(period, schedules):
    assert [period_of(schedule) for schedule in schedules] == [period] * len(schedules)


def test_a_day_of_25_hours_keeps_both_of_its_steps():
    ledger = added(Schedule("Europe/Berlin", every="24h", start="2026-10-01"), "2026-10-24T12:00Z", missed="all")
    assert [turn(ledger, "2026-10-27T00:00Z").entries[0].day.day for _ in range(3)] == [25, 25, 26]


@pytest.mark.parametrize(
    ("old", "ran", "now", "new", "next_run", "left"),
    [
        # A date that both schedules have runs once.
        ("0 9 1 * *", "10-01T09", "10-01T10", "0 15 1 * *", "11-01T15", {}),
        ("0 18 1 * *", "09-01T18", "10-01T12", "0 9 1 * *", "10-01T18", {}),
        ("0 9 * * *", "10-05T09", "10-05T10", "0 9 6 * *", "10-06T09", {}),
        # Too soon.
        ("0 9 1 * *", "10-01T09", "10-05T10", "0 9 15 * *", "11-15T09", {"10-15": "too_soon"}),
        ("0 18 L * *", "10-31T18", "10-31T19", "0 9 1 * *", "12-01T09", {"11-01": "too_soon"}),
        ("0 6 * * mon", "10-05T06", "10-06T10", "0 6 * * thu", "10-15T06", {"10-08": "too_soon"}),
        ("0 6 * * sun", "10-04T06", "10-04T10", "0 6 * * mon", "10-12T06", {"10-05": "too_soon"}),
        # Dropped.
        ("0 9 15 * *", "09-15T09", "10-05T10", "0 9 1 * *", "11-01T09", {"10-15": "dropped"}),
        ("0 18 L * *", "09-30T18", "10-20T10", "0 9 1 * *", "11-01T09", {"10-31": "dropped"}),
        ("0 9 1 */3 *", "10-01T09", "11-05T10", "0 9 1 * *", "12-01T09", {"11-01": "dropped"}),
        ("0 9 1,15 * *", "10-01T09", "10-12T10", "0 9 1,10 * *", "11-01T09", {"10-15": "dropped"}),
        # Neither.
        ("0 9 1,15 * *", "10-01T09", "10-08T10", "0 9 1,10 * *", "10-10T09", {}),
        ("0 9 15 * *", "09-15T09", "10-05T10", "0 9 20 * *", "10-20T09", {}),
        ("0 9 1 * *", "10-01T09", "10-05T10", "0 9 1 */3 *", "01-01T09", {}),
        ("0 9 1 * *", "10-01T09", "10-01T10", "0 * * * *", "10-01T10", {}),
    ],
)
def test_edits_of_time_and_day(old, ran, now, new, next_run, left):
    turn(ledger := added(cron(old), f"2026-{ran}:00Z"), f"2026-{ran}:00Z")
    before = ledger.copy()
    assert (edit(ledger, cron(new), f"2026-{now}:00Z").strftime("%m-%dT%H"), left_to_a_person(ledger)) == (
        next_run,
        left,
    )
    if all(f"2026-{day}" > f"2026-{now}" for day in left):
        reverted = edit(ledger, cron(old), f"2026-{now}:00:30Z")
        assert (reverted, left_to_a_person(ledger)) == (before.summed_up().next_run_time, {})


def test_a_later_edit_that_gives_the_month_a_slot_withdraws_the_dropped_one():
    turn(ledger := added(cron("0 9 15 * *"), "2026-09-15T09:00Z"), "2026-09-15T09:00Z")
    edit(ledger, cron("0 9 1 * *"), "2026-10-05T09:00Z")
    edit(ledger, cron("0 9 2 * *"), "2026-10-06T09:00Z")
    assert left_to_a_person(ledger) == {"10-15": "dropped"}
    assert (edit(ledger, cron("0 9 25 * *"), "2026-10-20T09:00Z").day, left_to_a_person(ledger)) == (25, {})


def test_a_month_that_a_calendar_has_moved_into_the_next_is_not_dropped_unseen():
    moved = {"calendar": Calendar(), "on_closed": "next"}
    ledger = added(cron("0 18 L * *", **moved), "2026-01-10T00:00Z")
    edit(ledger, cron("0 18 15 * *", **moved), "2026-02-01T09:00Z")
    assert left_to_a_person(ledger) == {"01-31": "dropped"}


def test_a_bare_date_means_that_days_own_slot_where_it_has_a_time():
    for keys, expected in (({"every": "1d", "at": "18:00"}, "18:00"), ({"every": "1w"}, "00:00")):
        set_next_run(ledger := added(Schedule("Asia/Tokyo", **keys), "2026-03-10T00:00Z"), date(2026, 3, 15))
        assert ledger.summed_up().next_run_time == at(f"2026-03-15T{expected}+09:00")


@pytest.mark.parametrize("seed", range(30))
def test_no_edit_to_a_calendar_or_time_pays_a_month_twice_or_drops_one(seed):
    rng = random.Random(seed)
    move = {"on_closed": rng.choice(["next", "previous"])}
    kinds = [
        {"workday": -1},
        {"workday": 1},
        {"every": "1mo", "start": "2026-01-31", **move},
        {"cron": ("0 9 1 * *",), **move},
    ]
    schedule = Schedule(calendar=Calendar(), **rng.choice(kinds))
    now = datetime(2027, 1, 10, tzinfo=UTC)
    ledger, paid = added(schedule, now.isoformat(), missed="all"), []
    while len(paid) < 12:
        next_run = ledger.summed_up().next_run_time
        now = min(now + timedelta(hours=rng.choice([5, 24, 100])), max(next_run, now) + timedelta(hours=1))
        if rng.random() < 0.6:
            closed = tuple(str(now.date() + timedelta(days=rng.randint(-5, 5))) for _ in range(4))
            time = f"{rng.randrange(24):02}:00" if schedule.is_by_date else None
            edit(ledger, replace(schedule, calendar=Calendar(closed=closed), at=time), now.isoformat())
        if taken := turn(ledger, now.isoformat()):
            paid += [entry.day.year * 12 + entry.day.month for entry in taken.entries]
    assert ledger.having(Outcome.MISSED) == []
    assert paid == list(range(paid[0], paid[0] + 12))


def test_removing_a_future_start_wakes_the_job():
    waiting = Schedule(every="1d", start="2027-06-01")
    cursor = first_cursor(waiting, at("2026-03-10T09:00Z"))
    assert after_edit(waiting, Schedule(every="1d"), cursor, at("2026-03-10T10:00Z")).at == at("2026-03-11T00:00Z")


def test_a_weekly_job_first_seen_on_a_closed_day_begins_on_an_open_one():
    assert first_cursor(Schedule(every="1w", calendar=Calendar()), at("2026-10-10T10:00Z")).at == at(
        "2026-10-12T00:00Z"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [({"every": "1w"}, {"every": "7d"}), ({"cron": ("@daily", "0 6 * * SUN")}, {"cron": ("0 6 * * 7", "0 0 * * *")})],
)
def test_another_spelling_is_no_other_schedule(old, new):
    now = "2026-03-10T09:00Z"
    set_next_run(ledger := added(Schedule(**old), now), at("2026-03-20T12:00Z"))
    assert edit(ledger, Schedule(**new), now) == at("2026-03-20T12:00Z")


def test_a_daily_job_first_seen_on_a_closed_day_gets_that_day_when_it_is_opened():
    shut, now = Schedule(every="1d", at="18:00", calendar=Calendar()), at("2026-10-10T08:00Z")
    assert after_edit(shut, replace(shut, calendar=None), first_cursor(shut, now), now).at == at("2026-10-10T18:00Z")
