import itertools
import random
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import holidays
import pytest
from duebook.model import Calendar, Schedule
from duebook.schedule.timetable import Timetable
from duebook.schedule.working_days import WorkingDays

DAY = timedelta(days=1)


def local(schedule, after, number):
    found = itertools.islice(Timetable(schedule).slots(datetime.fromisoformat(after)), number)
    return [slot.at.astimezone(ZoneInfo(schedule.timezone)).strftime("%Y-%m-%d %H:%M") for slot in found]


def test_months_keep_their_day_for_ever():
    schedule = Schedule(every="1mo", start="2027-01-31")
    assert local(schedule, "2027-01-01T00:00Z", 3) == ["2027-01-31 00:00", "2027-02-28 00:00", "2027-03-31 00:00"]
    assert local(schedule, "2127-03-01T00:00Z", 1) == ["2127-03-31 00:00"]


def test_a_day_keeps_the_time_on_the_clock_and_24h_does_not():
    common = {"timezone": "Europe/Berlin", "start": "2027-03-28"}
    assert local(Schedule(every="1d", at="02:30", **common), "2027-03-01T00:00Z", 2) == [
        "2027-03-28 03:00",
        "2027-03-29 02:30",
    ]
    assert local(Schedule(every="24h", **common), "2027-03-01T00:00Z", 2) == ["2027-03-28 00:00", "2027-03-29 01:00"]


def test_elapsed_steps_count_from_the_epoch_and_end_is_inclusive():
    assert local(Schedule(every="7h", end="1970-01-02"), "1970-01-01T20:00Z", 9) == [
        *["1970-01-01 21:00", "1970-01-02 04:00", "1970-01-02 11:00", "1970-01-02 18:00"]
    ]


def test_slots_end_before_dates_do():
    assert local(Schedule(every="1y", start="2027-01-01"), "2027-01-01T00:00Z", 100_000)[-1] == "3000-01-01 00:00"


def test_a_short_month_uses_its_last_working_day():
    assert local(Schedule(workday=22), "2027-02-01T00:00Z", 2) == ["2027-02-26 00:00", "2027-03-30 00:00"]


def test_start_and_end_bound_the_unmoved_date():
    schedule = Schedule(every="1mo", start="2027-01-31", end="2027-02-28", calendar=Calendar(), on_closed="previous")
    assert local(schedule, "2027-01-01T00:00Z", 5) == ["2027-01-29 00:00", "2027-02-26 00:00"]


def test_slots_end_with_the_holiday_data():
    schedule = Schedule(workday=1, calendar=Calendar(country="DE"))
    assert local(schedule, "2100-11-15T00:00Z", 5) == ["2100-12-01 00:00"]


@pytest.mark.parametrize(
    ("calendar", "day", "cause"),
    [
        (Calendar(country="IL"), "2026-07-10", "Friday"),
        (Calendar(country="IL"), "2026-07-12", None),
        (Calendar(country="CN"), "2024-02-04", None),
        (Calendar(country="DE", subdivision="BY"), "2027-01-06", "Epiphany"),
        (Calendar(country="DE"), "2027-01-06", None),
        (Calendar(market="NYSE"), "2027-03-26", "Good Friday"),
        (Calendar(country="DE", weekend=()), "2027-01-09", None),
        (Calendar(country="DE", open=("2027-01-01",)), "2027-01-01", None),
        (Calendar(closed=("12-24",), open=("2027-12-24",)), "2027-12-24", None),
        (Calendar(closed=("12-24",), open=("2027-12-24",)), "2026-12-24", "closed"),
    ],
)
def test_working_days(calendar, day, cause):
    found = WorkingDays(calendar).why_closed(date.fromisoformat(day))
    assert found is None if cause is None else cause in found


def random_schedule(rng):
    closed = {date(2027, 1, 1) + rng.randrange(365) * DAY for _ in range(40)}
    calendar = Calendar(country=rng.choice(["DE", "US", "IL"]), closed=tuple(map(str, closed)))
    kinds = [
        {"cron": (f"0 {rng.choice(['9', '8,17'])} {rng.choice(['*', '25', '1,2,3'])} * *",)},
        {"cron": ("0 9 * * sat", "0 8 * * mon")},
        {"every": rng.choice(["1d", "3d", "2w", "1mo"]), "at": "18:00", "start": "2026-10-31"},
        {"every": "10h"},
        {"workday": rng.choice([1, 3, -1, -2]), "at": "07:30"},
    ]
    moves = rng.choice(["skip", "next", "previous"])
    return Schedule(rng.choice(["UTC", "Asia/Tokyo"]), calendar=calendar, on_closed=moves, **rng.choice(kinds))


def walk(schedule):
    """The slots of 2027, from looking at each day in turn."""
    zone, public = ZoneInfo(schedule.timezone), holidays.country_holidays(schedule.calendar.country)

    def is_open(day):
        return day.weekday() not in public.weekend and day not in public and str(day) not in schedule.calendar.closed

    found = set()
    if schedule.workday:
        for _, days in itertools.groupby(
            (date(2027, 1, 1) + number * DAY for number in range(365)), lambda day: day.month
        ):
            chosen = list(filter(is_open, days))[schedule.workday - (schedule.workday > 0)]
            found.add(datetime.combine(chosen, time(7, 30), zone))
    else:
        plain = Timetable(Schedule(**{**vars(schedule), "calendar": None})).slots(datetime(2026, 12, 1, tzinfo=UTC))
        for slot in itertools.takewhile(lambda slot: slot.at < datetime(2028, 2, 1, tzinfo=UTC), plain):
            moment = slot.at.astimezone(zone)
            while not is_open(moment.date()) and schedule.on_closed != "skip":
                moment += DAY if schedule.on_closed == "next" else -DAY
            if is_open(moment.date()):
                found.add(moment)
    return sorted(moment for moment in found if moment.year == 2027)


@pytest.mark.parametrize("seed", range(40))
def test_calendars_equal_a_walk_through_each_day(seed):
    rng = random.Random(seed)
    schedule = random_schedule(rng)
    expected, timetable = walk(schedule), Timetable(schedule)
    found = timetable.slots(datetime(2027, 1, 1, tzinfo=ZoneInfo(schedule.timezone)) - timedelta(seconds=1))
    assert [slot.at for slot in itertools.islice(found, len(expected))] == expected
    for before, after in rng.sample(list(itertools.pairwise(expected)), min(5, len(expected[1:]))):
        between = (before + (after - before) * rng.random()).astimezone(UTC)
        assert (timetable.latest(between).at, timetable.first_after(between).at) == (before, after)
