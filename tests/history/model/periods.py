"""With `period`, each date lies in exactly one slot's period."""

from datetime import timedelta
from itertools import pairwise

from history.model.schedules import DAY, MONTH, ONE_DAY, QUARTER, WEEK, period_of

UNITS = {"day": (DAY, 1), "week": (WEEK, 7), "month": (MONTH, 31), "quarter": (QUARTER, 92)}


def business_date(period, day):
    """The last day of the period that a slot of that date is for."""
    unit, longest = UNITS[period.removeprefix("previous ")]
    first = period_of(unit, day)
    return (first if period.startswith("previous") else period_of(unit, first + timedelta(days=longest))) - ONE_DAY


def check(name, spans, come_due, starts=(), in_doubt=()):
    """`spans` has the first and last day of each slot. `come_due` is the latest date that a schedule has reached."""
    for (_, end), (first, last) in pairwise(spans := sorted(spans)):
        assert first > end, f"{name} has {first} in two periods"
        is_before_a_start = any(first <= start <= last for start in starts)
        gap = (end + ONE_DAY * number for number in range(1, (first - end).days))
        is_in_doubt = all(any(since <= day <= until for since, until in in_doubt) for day in gap)
        assert is_in_doubt or is_before_a_start, f"{name} has {end + ONE_DAY} in no period"
        assert first <= last, f"{name} has a period from {first} back to {last}"
    assert not come_due or (spans and spans[-1][1] >= come_due), f"{name} has {come_due} in no period"
