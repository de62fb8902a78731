import calendar
import itertools
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from duebook.model import Schedule
from duebook.schedule.cron_syntax import parse_cron
from duebook.schedule.timetable import Timetable
from duebook.schedule.words import describe

MINUTE = timedelta(minutes=1)


def slots(cron, after, number=3, zone="UTC"):
    timetable = Timetable(Schedule(zone, cron=tuple(cron.split(";"))))
    found = itertools.islice(timetable.slots(datetime.fromisoformat(after)), number)
    return [slot.at.astimezone(ZoneInfo(zone)).isoformat(" ", "minutes").removesuffix("+00:00") for slot in found]


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("@weekly", ["2026-03-01 00:00", "2026-03-08 00:00", "2026-03-15 00:00"]),
        ("0 0 L * *", ["2026-02-28 00:00", "2026-03-31 00:00", "2026-04-30 00:00"]),
        ("0 9 * * fri#2", ["2026-03-13 09:00", "2026-04-10 09:00", "2026-05-08 09:00"]),
        ("0 9 * * 5L", ["2026-02-27 09:00", "2026-03-27 09:00", "2026-04-24 09:00"]),
        ("0 0 1 * 5#2", ["2026-03-01 00:00", "2026-03-13 00:00", "2026-04-01 00:00"]),
        ("0 0 * * 1,5#2", ["2026-03-02 00:00", "2026-03-09 00:00", "2026-03-13 00:00"]),
        ("0 0 */2 * mon", ["2026-03-09 00:00", "2026-03-23 00:00", "2026-04-13 00:00"]),
        ("0 0 30 feb mon", ["2027-02-01 00:00", "2027-02-08 00:00", "2027-02-15 00:00"]),
        ("0 0 29 2 */7", ["2032-02-29 00:00", "2060-02-29 00:00", "2088-02-29 00:00"]),
        ("5-5 0 * * SAT-SUN", ["2026-02-28 00:05", "2026-03-01 00:05", "2026-03-07 00:05"]),
        ("0 6 * * *;0 6,7 * * *", ["2026-02-25 06:00", "2026-02-25 07:00", "2026-02-26 06:00"]),
    ],
)
def test_expressions(cron, expected):
    assert slots(cron, "2026-02-25T00:00Z") == expected


def test_a_fixed_time_survives_both_clock_changes_exactly_once():
    assert slots("15,45 2 * * *", "2027-03-27T12:00Z", 2, "Europe/Paris") == [
        "2027-03-28 03:00+02:00",
        "2027-03-29 02:15+02:00",
    ]
    assert slots("15 2 * * *", "2027-10-30T12:00Z", 2, "Europe/Paris") == [
        "2027-10-31 02:15+02:00",
        "2027-11-01 02:15+01:00",
    ]


def test_a_wildcard_follows_the_clock_as_it_is():
    assert slots("15 * * * *", "2027-10-31T00:00Z", 2, "Europe/Paris") == [
        "2027-10-31 02:15+02:00",
        "2027-10-31 02:15+01:00",
    ]


@pytest.mark.parametrize(
    ("cron", "advice"),
    [
        ("0 0 0 * * *", "6 fields"),
        ("@reboot", "duebook start"),
        ("@dayly", "@daily"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 */31 * 1#2", "never fires"),
        ("60 * * * *", "0 to 59"),
        ("0 22-2 * * *", "22-23,0-2"),
        ("5/10 * * * *", "5-59/10"),
        ("*/0 * * * *", "at least 1"),
        ("R * * * *", "minute"),
        ("0 0 ? * *", "day of month"),
        ("0 0 * * fri#6", "1 to 5"),
        ("1,,2 * * * *", "minute"),
    ],
)
def test_refusals_say_what_to_do(cron, advice):
    with pytest.raises(ValueError, match=advice):
        parse_cron(cron)


def random_field(rng, low, high, specials=()):
    def part():
        first = rng.randint(low, high)
        ranged = f"{first}-{rng.randint(first, high)}"
        return rng.choice(
            ["*", f"*/{rng.randint(1, 9)}", str(first), ranged, f"{ranged}/{rng.randint(1, 4)}", *specials]
        )

    return ",".join(part() for _ in range(rng.randint(1, 2)))


def matches_day(expression, day):
    length = calendar.monthrange(day.year, day.month)[1]
    weekday = day.isoweekday() % 7
    by_date = day.day in expression.days or (-1 in expression.days and day.day == length)
    places = [(weekday, (day.day + 6) // 7)] + [(weekday, -1)] * (day.day + 7 > length)
    by_weekday = weekday in expression.weekdays or any(place in expression.nth_weekdays for place in places)
    return day.month in expression.months and (
        (by_date or by_weekday) if expression.either_day else (by_date and by_weekday)
    )


def walk(expression, zone, first, minutes):
    """What a daemon that wakes each minute would start."""

    def matches(wall):
        return wall.minute in expression.minutes and wall.hour in expression.hours and matches_day(expression, wall)

    furthest = first.astimezone(zone).replace(tzinfo=None)
    for step in range(1, minutes + 1):
        moment = first + step * MINUTE
        wall = moment.astimezone(zone).replace(tzinfo=None)
        newly_passed = [furthest + each * MINUTE for each in range(1, (wall - furthest) // MINUTE + 1)]
        furthest = max(furthest, wall)
        if any(map(matches, newly_passed if expression.fixed_time else [wall])):
            yield moment


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        *[("Europe/Berlin", day) for day in ("2027-03-27", "2027-10-30")],
        *[("America/Santiago", day) for day in ("2026-04-04", "2026-09-05")],
        *[("Australia/Lord_Howe", day) for day in ("2027-04-03", "2027-10-02")],
    ],
)
def test_slots_equal_a_walk_through_each_minute_across_a_clock_change(zone, day):
    rng = random.Random(f"{zone} {day}")
    first = datetime.fromisoformat(day).replace(tzinfo=UTC)
    for _ in range(25):
        text = f"{random_field(rng, 0, 59)} {random_field(rng, 0, 3, ['23'])} * * *"
        expected = list(walk(parse_cron(text), ZoneInfo(zone), first, 2880))
        timetable = Timetable(Schedule(zone, cron=(text,)))
        assert [slot.at for slot in itertools.islice(timetable.slots(first), len(expected))] == expected, text
        for before, after in rng.sample(list(itertools.pairwise(expected)), min(20, len(expected) - 1)):
            assert timetable.first_after(before).at == after, text
            assert timetable.latest(after - MINUTE / 2).at == before, text


def test_day_fields_equal_a_walk_through_each_day():
    rng = random.Random(7)
    first = datetime(2027, 1, 1, tzinfo=UTC)
    days = [first + timedelta(days=number) for number in range(1, 800)]
    compared = 0
    for _ in range(200):
        weekdays = random_field(rng, 0, 7, [f"{rng.randint(0, 7)}#{rng.randint(1, 5)}", f"{rng.randint(0, 7)}L"] * 2)
        text = f"0 0 {random_field(rng, 1, 31, ['L'])} {random_field(rng, 1, 12)} {weekdays}"
        try:
            expected = [day for day in days if matches_day(parse_cron(text), day)][:40]
        except ValueError:
            continue
        compared += 1
        found = itertools.islice(Timetable(Schedule(cron=(text,))).slots(first), len(expected))
        assert [slot.at for slot in found] == expected, text
    assert compared > 180


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        (Schedule(cron=("30 2 * * *",)), "every day at 02:30"),
        (Schedule(cron=("*/15 9-17 * * 1-5",)), "every 15 minutes in hours 9 to 17, Monday to Friday"),
        (Schedule(cron=("0 0 1,L * *",)), "day 1 and the last day of the month at 00:00"),
        (Schedule(cron=("0 8 13 * fri#2",)), "day 13 or the 2nd Friday at 08:00"),
        (Schedule(cron=("@hourly",)), "every hour at :00"),
        (Schedule(cron=("15 */3 * * *",)), "every 3 hours at :15"),
        (Schedule(every="14d", at="06:00"), "every 2 weeks at 06:00"),
        (Schedule(every="90m"), "every 90m"),
        (Schedule(workday=-2), "the 2nd-last working day of the month at 00:00"),
        (Schedule(), "by hand only"),
    ],
)
def test_plain_words(schedule, words):
    assert describe(schedule) == words
