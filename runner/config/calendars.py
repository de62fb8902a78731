"""Builds calendars, checking their codes against the `holidays` package."""

from ..model import Calendar
from ..schedule.cron_syntax import DAY_NAMES
from ..schedule.working_days import holidays_of
from ..text import nearest, unknown
from .checks import checked, read_date
from .raw import Path, Raw, Report, placed

_FROM_MONDAY = (*DAY_NAMES[1:], DAY_NAMES[0])
# In most subdivisions of these, two or more working days a year are holidays that the country's own list lacks.
REGIONAL_COUNTRIES = frozenset({"AU", "BA", "CA", "CH", "ES", "FM", "GB", "IN", "MY"})


def build_calendar(name: str, raw: Raw, report: Report, warn: Report) -> Calendar:
    path: Path = ("calendars", name)
    country = checked(_read_country, raw.get("country"), (*path, "country"), report)
    market = checked(_read_market, raw.get("market"), (*path, "market"), report)
    subdivision = None
    if country:
        typed = raw.get("subdivision")
        subdivision = checked(lambda text: _read_subdivision(country, text), typed, (*path, "subdivision"), report)
    if "country" in raw and "market" in raw:
        report((*path, "market"), "a calendar has a `country` or a `market`, not both")
    if "subdivision" in raw and "country" not in raw:
        report((*path, "subdivision"), "`subdivision` needs a `country`")
    if country in REGIONAL_COUNTRIES and "subdivision" not in raw:
        codes = ", ".join(holidays_of(Calendar(country=country)).subdivisions)
        cause = f"many holidays of {country} are regional, and count as working days without a `subdivision`"
        warn((*path, "country"), f"{cause}; add one of {codes}")
    if "categories" in raw and "country" not in raw and "market" not in raw:
        report((*path, "categories"), "`categories` needs a `country` or a `market`")
    categories = None
    if (country or market) and raw.get("categories") is not None:
        known = holidays_of(Calendar(country=country, market=market)).supported_categories
        named = placed(raw["categories"], (*path, "categories"))
        read = {checked(lambda text: _read_category(known, text), text, place, report) for place, text in named}
        categories = tuple(sorted(read - {None, "public"}))

    closed, opened = (
        {checked(_read_day, text, place, report) for place, text in placed(raw.get(key), (*path, key))} - {None}
        for key in ("closed", "open")
    )
    if both := sorted(closed & opened):
        report((*path, "open"), f"{both[0]} is both `closed` and `open`; remove one")
    days = placed(raw.get("weekend"), (*path, "weekend"))
    weekend = sorted({checked(_read_weekday, text, place, report) for place, text in days} - {None})
    return Calendar(
        name=name,
        country=country,
        subdivision=subdivision,
        market=market,
        weekend=None if raw.get("weekend") is None else tuple(weekend),
        closed=tuple(sorted(closed)),
        open=tuple(sorted(opened)),
        categories=categories,
    )


def _read_day(text: str) -> str:
    return read_date(text) if text.count("-") == 2 else read_date(f"2000-{text}")[5:]  # 2000 has a 29 February.


def _read_weekday(text: str) -> int:
    for number, name in enumerate(_FROM_MONDAY):
        if name.lower().startswith(text.lower()):
            return number
    raise ValueError(unknown("day", text, [name[:3].lower() for name in _FROM_MONDAY]))


def _read_country(text: str) -> str:
    from holidays.registry import COUNTRIES  # Slow to import, and most files name no country.

    codes = {spelling: entry[1] for entry in COUNTRIES.values() for spelling in entry}
    if text.isalpha() and len(text) <= 3 and text.upper() in codes:
        return codes[text.upper()]
    guess = nearest(text.replace(" ", ""), codes, cutoff=0.5)
    name = next((entry[0] for entry in COUNTRIES.values() if guess in entry), None)
    advice = f"did you mean {codes[guess]!r} ({name})?" if guess else "write a code such as DE or US"
    raise ValueError(f"unknown country code; {advice}")


def _read_market(text: str) -> str:
    from holidays.registry import FINANCIAL

    codes = {code for entry in FINANCIAL.values() for code in entry[1:]}
    if text.upper() not in codes:
        raise ValueError(unknown("market", text, codes, most=200))
    return text.upper()


def _read_category(known: tuple[str, ...], text: str) -> str:
    if text.lower() not in known:
        raise ValueError(unknown("category", text, known))
    return text.lower()


def _read_subdivision(country: str, text: str) -> str:
    from holidays import country_holidays

    data = country_holidays(country)
    codes = {code: code for code in data.subdivisions} | data.subdivisions_aliases
    for spelling, code in codes.items():
        if spelling.lower() == text.lower():
            return code
    if not codes:
        raise ValueError(f"the holiday data of {country} has no subdivisions; remove it")
    guess = nearest(text, codes, cutoff=0.4)
    advice = f"did you mean {codes[guess]!r}? " if guess else ""
    raise ValueError(f"unknown subdivision; {advice}{country} has {', '.join(data.subdivisions)}")
