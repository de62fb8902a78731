"""The parts of a notification, and which of them go when a service cannot take them all."""

from collections.abc import Callable
from typing import TypedDict


class Notice(TypedDict):
    title: str
    body: str
    output: str  # The last lines that the failed action printed.
    advice: str  # The command to give.
    is_good_news: bool


def fit(notice: Notice, fits: Callable[[str], bool]) -> str:
    """The oldest output goes first, then the end of the body. The advice goes last."""
    body, lines, advice = notice["body"], notice["output"].splitlines(), notice["advice"]

    def whole() -> str:
        return "\n\n".join(filter(None, [body, "\n".join(["Last lines:", *lines]) if lines else "", advice]))

    while lines and not fits(whole()):
        del lines[0]
    while len(body) > 1 and not fits(whole()):
        body = body[: len(body) * 19 // 20 - 1].rstrip() + "…"
    while advice and not fits(whole()):
        advice = advice[: len(advice) * 19 // 20]
    return whole()
