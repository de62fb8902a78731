"""The geometry of the chart of durations."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..run import Run

_FEWEST_COLUMNS = 20  # So that a job with two runs does not get two slabs.


@dataclass(frozen=True)
class Bar:
    """In percent of the chart."""

    run: Run
    left: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: Sequence[Bar]
    longest: float
    median: float


def duration_chart(newest_first: Sequence[Run]) -> Chart | None:
    timed = [(run, run.seconds) for run in reversed(newest_first) if run.seconds is not None]
    if not timed:
        return None
    lengths = sorted(seconds for _, seconds in timed)
    column = 100 / max(len(timed), _FEWEST_COLUMNS)
    bars = [
        Bar(run, round(index * column, 2), round(column * 0.72, 2), round(max(2, 86 * seconds / (lengths[-1] or 1)), 2))
        for index, (run, seconds) in enumerate(timed)
    ]
    return Chart(bars, lengths[-1], lengths[len(lengths) // 2])
