"""Commands that ask the clock for the date. Run on a later day, they would do that day's work for an earlier slot."""

import re
import shlex
from contextlib import suppress
from functools import cache

from ..errors import UsageError
from .entry import call
from .shell_words import Command, Word, split_commands

# `date`, and its like in SQL and in one-liners. To find one too many only keeps a job from running on a later day.
_A_DATE = re.compile(r"(?i)(?<![a-z])((g|cur|get|sys)?date(time)?|today|yesterday|now|strftime)(?![a-z])|%\(.*\)T")
# Only steps keep their meaning after a time. With `monday` or `12:00`, `date` would pass over a part, or fail.
_STEPS = re.compile(
    r"(?i)(\s*(now|today|yesterday|tomorrow|(([-+] ?)?\d+ ?|last |next )(minute|hour|day|week|month|year)s?( ago)?))*"
)
# Nothing finer than a minute: a call that wants seconds is a stopwatch or a stamp, and no slot can stand for it.
_OUTPUT = re.compile(r"-I(date)?|--iso(-8601)?(=date)?|\+([^%]|%[-_0^]?[aAbBCdDeFgGhHIjklmMpPqRuUVwWxyYzZ%])+")
_FINER_THAN_A_DAY = re.compile(r"(?i:hour|minute)|%[-_0^]?[HIklMpPRzZ]|\0-u|\0--utc")
_DATED_LOG = re.compile(r"""(>>|2>|tee -a )\s*[^\s;|&`]*?(\$\(date [^()]*\)|`date [^`]*`)[\w.-]*\.log\b""")
_STEP_OPTION = re.compile(r"\0(?:-d\0?|--date[\0=])([^\0]+)")


def pin_to_slot(text: str, has_own_zone: bool) -> tuple[str, str]:
    """The text with calls of `date` counting from the slot's time, and the text without those calls.

    `has_own_zone` says that `date` may see another zone than the job's.
    """
    pinned, rest = text, text
    logs = [each.span() for each in _DATED_LOG.finditer(text)]
    calls = filter(None, (_pinned(each, text, has_own_zone or "TZ=" in text) for each in split_commands(Word.of(text))))
    for start, end, new in sorted(calls, reverse=True):
        is_for_a_log = any(first <= start < last for first, last in logs)  # It says when, and not which day's work.
        pinned, rest = pinned if is_for_a_log else pinned[:start] + new + pinned[end:], rest[:start] + rest[end:]
    return pinned, rest


def asks_the_clock(text: str) -> bool:
    """A variable that the text sets, or an option such as --date, only carries a date from elsewhere in it."""
    for name in re.findall(r"(?<![\w-])(\w+)=", text):
        text = re.sub(rf"\$\{{?{name}\b|\b{name}=", " ", text)
    return bool(_A_DATE.search(re.sub(r"--[\w-]*date\b", " ", text)))


def _pinned(command: Command, text: str, has_own_zone: bool) -> tuple[int, int, str] | None:
    """Where the call stands, and what replaces it. It stays a call, so that zone and language are as they were."""
    program, *arguments = command.texts or [""]
    if program not in ("date", "/bin/date", "/usr/bin/date") or not arguments or not command.words[-1].text:
        return None
    first, last = command.words[0].origins[0], command.words[-1].origins[-1]
    start, end = first.start - len(first.quote), last.end + len(last.quote)
    joined = "\0".join(["", *arguments])
    steps, others = " ".join(_STEP_OPTION.findall(joined)), _STEP_OPTION.sub("", joined, count=1).split("\0")[1:]
    outputs = [each for each in others if each not in ("-u", "--utc")]
    if len(outputs) != 1 or not _OUTPUT.fullmatch(outputs[0]) or not _STEPS.fullmatch(steps):
        return None
    with suppress(ValueError):  # With a variable or a redirection in it, the call is more than its words.
        if shlex.split(text[start:end]) == command.texts and _date_takes_a_time():
            # From a time, `yesterday` is 24 hours back, which is another day near midnight when the clock changes.
            needs_the_time = has_own_zone or _FINER_THAN_A_DAY.search(joined)
            moment = f"$DUEBOOK_SCHEDULED_{'AT' if needs_the_time else 'DATE'} {steps}".strip()
            return start, end, f'{program} -d "{moment}" {shlex.join(others)}'
    return None


@cache
def _date_takes_a_time() -> bool:
    """GNU's does. Any other would print nothing, and the command would go on without a date."""
    with suppress(UsageError):
        return call("date", "-u", "-d", "2026-03-01T00:30:00+01:00 yesterday", "+%F").strip() == b"2026-02-27"
    return False
