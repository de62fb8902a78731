"""Reads single values, with the checks that a JSON Schema cannot express."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from typing import Any, TypedDict
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from ..clock import FIRST_YEAR, LAST_YEAR
from ..environment import REFERENCE
from ..masking import url_passwords
from ..model import CONTEXT_NAMES, HasParams
from ..settings import FOREVER
from ..text import nearest, one_line, parse_duration, unknown
from .raw import Path, Raw, Report, Spelled, texts

_LONGEST_DURATION = 36500 * 86400


def checked(read: Callable[[Any], Any], value: Any, path: Path, report: Report) -> Any:
    """What `read` makes of a value. When it raises ValueError, that is reported and the result is None."""
    try:
        return None if value is None else read(value)
    except ValueError as error:
        key = next(part for part in reversed(path) if isinstance(part, str))
        report(path, f"`{key}` cannot be {one_line(str(value), 80)!r}: {error}")
        return None


def read_delay(text: str) -> int:
    seconds = parse_duration(text)
    if seconds > _LONGEST_DURATION:
        raise ValueError("the longest duration is 36500d")
    return seconds


def read_duration(text: str) -> int:
    if not (seconds := read_delay(text)):
        raise ValueError("it must be at least 1s; leave the key out for the default")
    return seconds


def read_keep(text: str) -> int:
    return FOREVER if text == "forever" else read_duration(text)


def read_delimiter(text: str) -> str:
    if len(text) != 1 or text in '"\r\n\0' or text.isalnum():
        raise ValueError('write one character other than a letter, digit, quote or line break; a tab is "\\t"')
    return text


def read_date(text: str) -> str:
    try:
        day = date(*map(int, text.split("-")))
    except ValueError:
        raise ValueError("there is no such date; the month comes before the day") from None
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise ValueError(f"the year must be {FIRST_YEAR} to {LAST_YEAR}")
    return day.isoformat()


@lru_cache(maxsize=1024)
def read_zone(name: str) -> str:
    try:
        # These load, but are the host's own setting or count leap seconds.
        if not name.startswith(("localtime", "posix", "right/")):
            return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        pass
    raise ValueError(f"unknown time zone; {_zone_advice(name)}")


@lru_cache(maxsize=1024)
def _zone_advice(name: str) -> str:
    # Never an abbreviation: CEST is one letter from EST, and seven hours.
    places = [zone for zone in _zones() if "/" in zone and not zone.startswith("Etc/")]
    by_city = {zone.rpartition("/")[2]: zone for zone in places} | {"UTC": "UTC"}
    city = nearest(name.replace(" ", "_"), by_city, cutoff=0.8)
    guess = by_city[city] if city else nearest(name, places, cutoff=0.7)
    return f"did you mean {guess!r}?" if guess else "write one like Europe/Berlin"


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


class Suggester:
    """Words errors about unknown names. Only so many get a suggestion, since each looks through every name."""

    def __init__(self) -> None:
        self._comparisons_left = 50_000

    def unknown(self, noun: str, word: str, choices: Collection[str]) -> str:
        if self._comparisons_left < 0:
            return f"unknown {noun} {one_line(word, 80)!r}"
        self._comparisons_left -= len(choices)
        return unknown(noun, word, choices)


def check_no_password(value: Any, path: Path, report: Report, reference: str = "${") -> None:
    for place, text in texts(value, path):
        if any(reference not in password for password in url_passwords(text)):
            report(place, "this URL holds a password; put it in .env or the environment, and write ${NAME} here")


def check_expanded(value: Any, path: Path, report: Report) -> None:
    """For text in which duebook expands ${NAME}."""
    check_references(value, path, report)
    check_no_password(value, path, report)


def check_references(value: Any, path: Path, report: Report) -> None:
    for place, text in texts(value, path):
        if "${" in text and (match := re.search(r"\$\{[^}]{0,40}\}?", REFERENCE.sub("", text))):
            formats = "; only a date that actions are told takes a format, of codes such as %Y, %m, %d, %H and %M"
            has_format = "%" in match[0] or re.match(r"..DUEBOOK_\w+:", match[0])
            advice = formats + ": ${DUEBOOK_PERIOD_END:%Y%m}" if has_format else "; write $${ for a literal ${"
            report(place, f"{match[0]!r} is not of the form ${{NAME}}{advice}")


def check_shell(words: Any, path: Path, report: Report) -> None:
    if len(words) == 1 and re.search(r"(^|/)(ba|da|k|z)?sh$", words[0] or ""):
        report(path, f"{words[0]} would take the text for a file's name; write [{words[0]}, -c]")


def check_http_url(url: str | None, path: Path, report: Report) -> None:
    try:
        is_valid = not url or "$" in url or (bool(urlsplit(url).hostname) and urlsplit(url).port != 0)
    except ValueError:
        is_valid = False
    if not is_valid:
        report(path, "this URL has no valid host and port")


def check_notify_url(url: str, path: Path, report: Report) -> None:
    if "${" not in url and not _apprise_accepts(url):
        forms = "for mail, mailto://SERVER?from=…&to=…; for a plain webhook, jsons://HOST/PATH, or json:// without TLS"
        report(path, f"Apprise does not know this URL; write, {forms}")
    check_expanded(url, path, report)


@lru_cache(maxsize=1024)
def _apprise_accepts(url: str) -> bool:
    from ..outbound import notifier_for  # Apprise takes longer to import than all the rest.

    return notifier_for(url) is not None


class ParamFields(TypedDict):
    """As the model holds them."""

    params: Mapping[str, Any]
    params_as_typed: Mapping[str, str]
    expanded_params: Sequence[str]


def read_params(raw: Raw, path: Path, report: Report, below: HasParams | None, are_data: bool = False) -> ParamFields:
    """`raw` on top of those `below`. Params from outside the file `are_data`: expanded, they could read any secret."""
    values = dict(below.params) if below else {}
    as_typed = {name: text for name, text in below.params_as_typed.items() if name not in raw} if below else {}
    expanded = {name for name in below.expanded_params if name not in raw} if below else set()
    spellings = {name.upper(): name for name in values}
    for name, value in raw.items():
        if name in CONTEXT_NAMES:
            report((*path, name), f"every action is told `{name}` already; give the param another name")
        elif (twin := spellings.setdefault(name.upper(), name)) != name:
            report((*path, name), f"`{name}` and `{twin}` would both be PARAM_{name.upper()}; rename one")
        values[name] = value.value if isinstance(value, Spelled) else value
        if isinstance(value, Spelled) and value.text != ("" if value.value is None else json.dumps(value.value)):
            as_typed[name] = value.text
    check_no_password(dict(raw), path, report)
    if not are_data:
        check_references(dict(raw), path, report)
        expanded |= {name for name in raw if any(REFERENCE.search(text) for _, text in texts(raw[name], ()))}
    return {"params": values, "params_as_typed": as_typed, "expanded_params": tuple(sorted(expanded))}
