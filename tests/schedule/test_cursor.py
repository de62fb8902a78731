import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from duebook.model import Calendar, Job, Schedule
from duebook.schedule import beats
from duebook.schedule.cursor import after_edit, first_cursor, set_by_hand, take_turn

at = datetime.fromisoformat


def turn(schedule, cursor, now, **keys):
    return take_turn(Job("job", schedule, **keys), cursor, at(now), lambda slot: False)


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


def test_a_new_schedule_starts_from_now_or_from_the_cursor_if_that_was_due():
    old, new = Schedule(cron=("0 2 * * *",)), Schedule(cron=("0 5 * * *",))
    cursor = first_cursor(old, at("2026-03-10T09:00Z"))
    assert after_edit(old, new, cursor, at("2026-03-10T10:00Z")).at == at("2026-03-11T05:00Z")
    assert after_edit(old, new, cursor, at("2026-03-14T10:00Z")).at == at("2026-03-11T05:00Z")


def test_a_longer_step_keeps_its_weekday():
    weekly = Schedule(every="1w")
    cursor = turn(weekly, first_cursor(weekly, at("2026-03-09T09:00Z")), "2026-03-09T09:00Z").cursor
    assert after_edit(weekly, Schedule(every="2w"), cursor, at("2026-03-11T09:00Z")).at == at("2026-03-23T00:00Z")


def test_reopening_a_day_brings_its_slot_back_only_if_it_lies_ahead():
    shut = Schedule(cron=("0 9 25 * *",), calendar=Calendar(closed=("2026-03-25",), weekend=()))
    reopened = replace(shut, calendar=Calendar(weekend=()))
    cursor = first_cursor(shut, at("2026-03-01T00:00Z"))
    assert cursor.at == at("2026-04-25T09:00Z")
    assert after_edit(shut, reopened, cursor, at("2026-03-20T00:00Z")).at == at("2026-03-25T09:00Z")
    assert after_edit(shut, reopened, cursor, at("2026-03-28T00:00Z")).at == at("2026-04-25T09:00Z")


def test_lifting_end_does_not_repeat_the_last_slot():
    ending = Schedule(every="1d", at="08:00", start="2026-03-01", end="2026-03-10")
    cursor = turn(ending, first_cursor(ending, at("2026-03-10T08:00Z")), "2026-03-10T08:00Z").cursor
    assert cursor.at is None
    lifted = replace(ending, end=None, at="20:00")
    assert after_edit(ending, lifted, cursor, at("2026-03-10T09:00Z")).at == at("2026-03-11T20:00Z")


def test_missed_policies_count_what_they_pass_over():
    hourly = Schedule(cron=("0 * * * *",))
    cursor = first_cursor(hourly, at("2026-03-10T01:00Z"))
    outcomes = {
        (missed, now[-6:]): turn(hourly, cursor, now, missed=missed)
        for missed in ("once", "all", "skip")
        for now in ("2026-03-10T04:10Z", "2026-03-10T04:11Z")
    }
    summary = {
        key: (each.slot.at.hour, each.runs, each.passed_over, each.cursor.at.hour) for key, each in outcomes.items()
    }
    assert summary["once", "04:11Z"] == summary["skip", "04:10Z"] == (4, True, 3, 5)
    assert summary["skip", "04:11Z"] == (4, False, 4, 5)
    assert summary["all", "04:11Z"] == (1, True, 0, 2)


def test_ten_years_off_cost_no_more_than_ten_days(monkeypatch):
    made, beat = Counter(), beats.Beat
    minutely = Schedule(cron=("* * * * *",))
    cursor = first_cursor(minutely, at("2026-03-10T00:00Z"))
    for now in ("2026-03-20T12:34:56Z", "2036-03-20T12:34:56Z"):
        monkeypatch.setattr(beats, "Beat", lambda *values, now=now: made.update([now]) or beat(*values))
        result = turn(minutely, cursor, now)
        assert (result.slot.at, result.passed_over) == (at(now).replace(second=0), 1000)
    assert len(set(made.values())) == 1


def test_a_bare_date_means_that_days_own_slot_where_it_has_a_time():
    evening = Schedule("Asia/Tokyo", every="1d", at="18:00")
    cursor = first_cursor(evening, at("2026-03-10T00:00Z"))
    assert set_by_hand(evening, cursor, date(2026, 3, 15)).at == at("2026-03-15T18:00+09:00")
    assert set_by_hand(Schedule("Asia/Tokyo", every="1w"), cursor, date(2026, 3, 15)).at == at("2026-03-15T00:00+09:00")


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
    cursor, paid = first_cursor(schedule, now), []
    while len(paid) < 12:
        now = min(now + timedelta(hours=rng.choice([5, 24, 100])), max(cursor.at, now) + timedelta(hours=1))
        if rng.random() < 0.6:
            closed = tuple(str(now.date() + timedelta(days=rng.randint(-5, 5))) for _ in range(4))
            time = f"{rng.randrange(24):02}:00" if schedule.is_by_date else None
            edited = replace(schedule, calendar=Calendar(closed=closed), at=time)
            schedule, cursor = edited, after_edit(schedule, edited, cursor, now)
        if cursor.at <= now:
            result = turn(schedule, cursor, now.isoformat())
            paid += [origin.year * 12 + origin.month for origin in result.slot.origins]
            cursor = result.cursor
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
    now = at("2026-03-10T09:00Z")
    cursor = set_by_hand(Schedule(**old), first_cursor(Schedule(**old), now), at("2026-03-20T12:00Z"))
    assert after_edit(Schedule(**old), Schedule(**new), cursor, now) == cursor


def test_a_daily_job_first_seen_on_a_closed_day_gets_that_day_when_it_is_opened():
    shut, now = Schedule(every="1d", at="18:00", calendar=Calendar()), at("2026-10-10T08:00Z")
    assert after_edit(shut, replace(shut, calendar=None), first_cursor(shut, now), now).at == at("2026-10-10T18:00Z")
