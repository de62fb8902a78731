"""Reads the lines of a crontab as Debian's cron does."""

import re
import shlex
from typing import NamedTuple

_SETTING = re.compile(r"""(["']?)([^\s="']+)\1\s*=\s*(.*)""")
_TIMES = re.compile(r"(@\w+|[0-9*]\S*(?:[ \t]+\S+){4})[ \t]+(\S.*)")


class Setting(NamedTuple):
    name: str
    value: str


class CronLine(NamedTuple):
    times: str
    rest: str  # The command, after the user in a system crontab.


def parse_line(line: str) -> Setting | CronLine | None:
    if match := _TIMES.fullmatch(line):
        return CronLine(" ".join(match[1].split()), match[2])
    if match := _SETTING.fullmatch(line):
        value = match[3].rstrip()
        is_quoted = len(value) >= 2 and value[0] == value[-1] and value[0] in "\"'"
        return Setting(match[2], value[1:-1] if is_quoted else value)
    return None


def to_shell_text(command: str) -> tuple[str, bool]:
    """The command as the shell gets it, and whether a % gave it standard input."""
    parts = [""]
    for token in re.findall(r"\\.|.", command):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += token[1] if token == "\\%" or (token == "\\\\" and len(parts) == 1) else token
    text, *lines = parts
    if lines and not lines[-1]:
        lines.pop()
    if not lines:
        return text.strip(), False
    return f"printf '%s\\n' {shlex.join(lines)} | (\n{text.strip()}\n)", True
