"""How values look in the templates."""

from datetime import datetime

from flask import Flask

from ..clock import show, zone
from ..text import count, one_line, printable, show_duration
from . import current

# Each status has a shape as well as a colour.
SIGNS = {
    "OK": ("good", "✓"),
    "ACTIVE": ("good", "●"),
    "RUNNING": ("busy", "▶"),
    "PLANNED": ("quiet", "○"),
    "SKIPPED": ("quiet", "»"),
    "DISABLED": ("quiet", "–"),
    "REMOVED": ("quiet", "–"),
    "WAITING": ("quiet", "…"),
    "PAUSED": ("warn", "II"),
    "CANCELLED": ("warn", "■"),
}
_TROUBLE = ("bad", "✕")


def register(app: Flask) -> None:
    app.jinja_env.filters.update(
        time=show,
        hour=lambda moment, zone_name: moment.astimezone(zone(zone_name)).strftime("%H"),
        weekday=lambda moment, zone_name: moment.astimezone(zone(zone_name)).strftime("%a"),
        relative=_relative,
        duration=lambda seconds: "-" if seconds is None else show_duration(seconds),
        sign=lambda status: SIGNS.get(status, _TROUBLE),
        line=lambda text: one_line(str(text)),
        printable=printable,
        counted=count,
    )


def _relative(moment: datetime) -> str:
    seconds = round((moment - current.session().clock.now()).total_seconds())
    length = show_duration(abs(seconds), most_units=1 if abs(seconds) < 3600 else 2)
    return f"in {length}" if seconds > 0 else f"{length} ago"
