"""Reads the value of `every`."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..text import parse_duration


class Step(NamedTuple):
    """Exactly one of the three is set."""

    seconds: int = 0
    days: int = 0
    months: int = 0


@lru_cache(maxsize=256)
def parse_step(text: str) -> Step:
    """Raises ValueError with a message for the user."""
    if match := re.fullmatch(r"([0-9]{1,7}) ?(d|w|mo|y)", text):
        number, unit = int(match[1]), match[2]
        step = Step(days=number * {"d": 1, "w": 7}.get(unit, 0), months=number * {"mo": 1, "y": 12}.get(unit, 0))
    elif re.fullmatch(r"(?:[0-9]{1,9} ?[hms] ?)+", text):
        step = Step(seconds=parse_duration(text))
    else:
        raise ValueError("write elapsed time like 15m or 1h30m, or one calendar step like 1d, 2w or 1mo")
    if not (60 <= step.seconds <= 366 * 86400 or 1 <= step.days <= 366 or 1 <= step.months <= 12):
        raise ValueError("it must be from 1m to a year")
    return step
