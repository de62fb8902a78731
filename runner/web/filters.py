"""How values look in the templates."""

from datetime import datetime
from urllib.parse import urlencode

from flask import Flask, request, url_for

from ..book.model import JobSlot
from ..clock import from_stored, show, zone
from ..report.slot_detail import day_name
from ..text import count, one_line, printable, show_duration
from . import current

# Each status has a shape as well as a colour.
SIGNS = {
    "OK": ("good", "✓"),
    "COVERED": ("good", "≈"),
    "ACTIVE": ("good", "●"),
    "RUNNING": ("busy", "▶"),
    "RETRYING": ("busy", "↻"),
    "DUE": ("busy", "•"),
    "PLANNED": ("quiet", "○"),
    "TO COME": ("quiet", "○"),
    "SKIPPED": ("quiet", "»"),
    "WAIVED": ("quiet", "W"),
    "DISABLED": ("quiet", "–"),
    "REMOVED": ("quiet", "–"),
    "NOT OWED": ("quiet", "–"),
    "WAITING": ("warn", "…"),
    "PAUSED": ("warn", "II"),
    "CANCELLED": ("warn", "■"),
    "MISSED": ("bad", "M"),
    "STALE": ("bad", "S"),
    "STUCK": ("bad", "!"),
    "OPEN": ("bad", "!"),
    "OVERDUE": ("bad", "!"),
    "LATE": ("bad", "!"),
}
_TROUBLE = ("bad", "✕")
_QUERY = ("name", "q", "state", "group", "month", "status", "from", "to")


def register(app: Flask) -> None:
    app.jinja_env.filters.update(
        time=show,
        local=lambda moment, zone_name, pattern: moment.astimezone(zone(zone_name)).strftime(pattern),
        relative=_relative,
        since=lambda moment: show_duration(max(0, round(-_seconds_until(moment)))),
        duration=lambda seconds: "-" if seconds is None else show_duration(seconds),
        sign=lambda status: SIGNS.get(status, _TROUBLE),
        line=lambda text: one_line(str(text)),
        printable=printable,
        counted=count,
        changed_value=_changed_value,
        day_name=day_name,
        slot_text=_slot_text,
    )
    app.jinja_env.globals.update(
        site=current.site,
        form_token=lambda: current.site().forms.token(current.browser()),
        notices=lambda: current.site().forms.notices_for(current.browser()),
        refused_form=lambda: current.site().forms.refused_form(current.browser()),
        this_page=lambda: request.full_path,
        kept_query=kept_query,
        same_page=_same_page,
    )


def _seconds_until(moment: datetime) -> float:
    return (moment - current.session().clock.now()).total_seconds()


def _relative(moment: datetime) -> str:
    seconds = round(_seconds_until(moment))
    length = show_duration(abs(seconds), most_units=1 if abs(seconds) < 3600 else 2)
    return f"in {length}" if seconds > 0 else f"{length} ago"


def _changed_value(value: str | None, field: str | None, zone_name: str) -> str:
    """`job_change` has times as UTC text with no zone."""
    moment = from_stored(value) if field == "next_run_time" else None
    return show(moment, zone_name) if moment else one_line(value or "(none)")


def kept_query(**changed: object) -> str:
    """The page's filter, with these parts changed. None leaves one out."""
    kept = {name: request.args[name] for name in _QUERY if request.args.get(name)}
    return urlencode({name: value for name, value in (kept | changed).items() if value is not None})


def _same_page(**changed: object) -> str:
    return f"{url_for(request.endpoint or 'pages.overview')}?{kept_query(**changed)}".removesuffix("?")


def _slot_text(own: JobSlot) -> str:
    """As `parse_typed` reads it. A date with several slots leads to the list of those."""
    return own.at.isoformat(timespec="minutes") if own.id.part else own.day.isoformat()
