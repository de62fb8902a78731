"""Reads a crontab as Debian's cron does, into jobs and notes about its lines."""

import os
import re
import shlex
import shutil
from datetime import date, timedelta
from typing import NamedTuple

from ..config.checks import read_zone
from ..config.load import load
from ..environment import NAME
from ..errors import ConfigError
from ..model import Schedule
from ..schedule.cron_syntax import parse_cron
from ..schedule.period import is_very_frequent
from ..text import one_line
from .crontab_dates import asks_the_clock, pin_to_slot
from .crontab_guards import MAY_EXIT_1, split_guard
from .crontab_secrets import SecretNames, hide_in_comment, holds_secret
from .crontab_yaml import CRON_PATH, CRON_SHELL, ImportedJob, render_jobs
from .programs import user_column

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


class Note(NamedTuple):
    line: int
    text: str
    is_lost: bool = False

    def __str__(self) -> str:
        return f"line {self.line}: {'not carried over: ' if self.is_lost else ''}{self.text}"


def read_crontab(text: str, system_user: str | None) -> tuple[list[ImportedJob], list[Note]]:
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text)]
    settings = {parsed.name for parsed in map(parse_line, lines) if isinstance(parsed, Setting)}
    reader = _Reader(system_user, SecretNames(settings))
    for number, line in enumerate(lines, 1):
        try:
            reader.read(number, line)
        except ValueError as error:
            reader.notes.append(Note(number, one_line(str(error)), is_lost=True))
    return reader.jobs, reader.notes


class _Reader:
    def __init__(self, system_user: str | None, secrets: SecretNames) -> None:
        self.jobs: list[ImportedJob] = []
        self.notes: list[Note] = []
        self._system_user = system_user
        self._secrets = secrets
        self._number = 0
        self._comments: list[str] = []
        # What the settings so far mean for a job.
        self._env: dict[str, str] = {}
        self._env_secrets: list[str] = []
        self._shell: tuple[str, ...] = CRON_SHELL
        self._timezone: str | None = None

    def read(self, number: int, line: str) -> None:
        """Raises ValueError for a line that cannot be carried over."""
        self._number = number
        if not line or line.startswith("#"):
            comment = line.lstrip("#").strip()
            # A blank line, the stock column header, or a line that is switched off ends a description.
            is_break = not line or re.match(r"m\s+h\s+dom", comment) or _is_crontab_line(comment)
            self._comments = [] if is_break else [*self._comments[-20:], comment]
        elif isinstance(parsed := parse_line(line), Setting):
            self._set(parsed)
        else:
            comments, self._comments = self._comments, []
            if parsed is None:
                raise ValueError("it is neither a setting nor five time fields and a command")
            self._add(parsed, " ".join(hide_in_comment(comment) for comment in comments if comment))

    def _set(self, setting: Setting) -> None:
        name, value = setting
        if name == "MAILTO" and value:
            raise ValueError("MAILTO: duebook stores output instead of mailing it; to hear of failures, set `notify`")
        if name in ("MAILTO", "MAILFROM"):
            return
        if name == "CRON_TZ":
            self._set_zone(value)
        elif name == "SHELL":
            self._set_shell(value)
        elif name in ("RANDOM_DELAY", "START_HOURS_RANGE") or not re.fullmatch(NAME, name):
            raise ValueError(f"duebook has no setting like {name[:40]!r}")
        elif holds_secret(name, value):
            variable = self._secrets.name_for(name, value, is_setting=True)
            self._env[name] = f"${{{variable}}}"
            self._env_secrets.append(variable)
            self._note_secrets([variable])
        else:
            self._env[name] = value.replace("$", "$$")
            if name == "TZ":
                self._note("TZ is only passed to the commands, as in cron; to move the schedule too, set `timezone`")
            elif re.search(r"\$[{A-Za-z_]|(^|:)~/", value):
                self._note(f"cron expands no $ or ~ in {name}, so it is kept as text; in `env`, ${{NAME}} is expanded")
            elif re.search(r"\s#", value):
                self._note(f"cron takes the comment as part of {name}, and so does this")

    def _set_zone(self, value: str) -> None:
        self._timezone = read_zone(value) if value else None
        if value:
            self._note(
                f"CRON_TZ became `timezone: {value}` for the jobs below. Debian's and Ubuntu's cron ignore it; "
                "if yours did, put the machine's zone there, or the jobs will move"
            )

    def _set_shell(self, value: str) -> None:
        words = [value] if os.path.isfile(value) else shlex.split(value, comments=True)
        if not words:
            raise ValueError("SHELL is empty")
        self._shell = (*words, *([] if len(words) > 1 and re.fullmatch(r"-[a-z]*c", words[-1]) else ["-c"]))
        self._env["SHELL"] = words[0].replace("$", "$$")
        if words != [value]:
            self._note(
                "cron takes all of SHELL as one file's name, so it may never have started the jobs below; "
                f"here they will run, with `{one_line(shlex.join(self._shell), 80)}`"
            )
        elif os.path.basename(value) in ("nologin", "false") or not shutil.which(value):
            self._note(f"SHELL {one_line(value, 80)} is no shell on this machine, so the jobs below cannot start")

    def _add(self, line: CronLine, comment: str) -> None:
        parse_cron(line.times)
        command = self._without_user(line.rest)
        if re.search(r"# duebook-[0-9a-f]{8}$", command):
            self._note("left out, since it starts duebook itself")
            return
        text, has_input = to_shell_text(command)
        text, variables = self._secrets.hide_in_command(text)
        pinned, rest = pin_to_slot(text, has_own_zone=bool(self._timezone) or "TZ" in self._env)
        is_pinned, reads_the_clock = pinned != text, any(map(asks_the_clock, [rest, *self._env.values()]))
        guard, text = split_guard(pinned)
        job = ImportedJob(
            line=self._number,
            times=line.times,
            guard=guard,
            command=text,
            description=comment,
            env=dict(self._env),
            shell=self._shell,
            timezone=self._timezone,
            secrets=[*self._env_secrets, *variables],
            cumulative=_polls(line.times) and not is_pinned and not reads_the_clock,
            reads_the_clock=reads_the_clock,
            names_a_date=is_pinned or reads_the_clock,
        )
        _check(job)
        self.jobs.append(job)
        self._note_secrets(variables)
        if is_pinned:
            self._note("`date` now counts from the slot's time, so a retry or a backfill works on the slot's own day")
        if reads_the_clock:
            self._note(
                "it seems to ask the clock for the date, so its `wait_for` lets a slot run only on its own day. "
                "To catch up later, have the command use $DUEBOOK_BUSINESS_DATE, and remove that `wait_for`"
            )
        if has_input:
            self._note("cron ends a command at a bare % and feeds it the rest as input; so does this")
        if MAY_EXIT_1.search(text):
            advice = "give the test an action of its own with `skip_exit_codes: [1]`, or use `lock`"
            self._note(f"it may exit 1 in normal use, which is recorded as ERROR; {advice}")
        elif guard:
            self._note("its test became an action of its own, whose exit 1 is recorded as SKIPPED")

    def _without_user(self, rest: str) -> str:
        if not self._system_user:
            if user := user_column(rest, self._env.get("PATH", CRON_PATH)):
                raise ValueError(
                    f"it seems to have a user column; import it with --system. If {user[:40]} is a program, "
                    "write its full path"
                )
            return rest
        user, command = [*rest.split(None, 1), ""][:2]
        if not re.fullmatch(r"[\w.@\\-]+\$?", user):
            raise ValueError("it seems to have no user column; import it without --system")
        if user != self._system_user:
            raise ValueError(
                f"it runs as {user[:40]}, and duebook runs jobs as whoever starts it; import it as that user"
            )
        return command

    def _note(self, text: str) -> None:
        self.notes.append(Note(self._number, text))

    def _note_secrets(self, variables: list[str]) -> None:
        for name in dict.fromkeys(variables):
            self._note(f"a secret was left out; put it in .env as {name}='…'")


def _polls(times: str) -> bool:
    cron = parse_cron(times)
    is_daily = all(cron.fires_on(date(2024, 1, 1) + timedelta(days)) for days in range(366))
    return is_daily and is_very_frequent(Schedule(cron=(times,)))


def _is_crontab_line(comment: str) -> bool:
    parsed = parse_line(comment)
    if isinstance(parsed, Setting):
        return parsed.name.isupper()
    try:
        return parsed is not None and (parsed.times == "@reboot" or bool(parse_cron(parsed.times)))
    except ValueError:
        return False


class _OneFile(NamedTuple):
    data: bytes

    def read(self, path: str) -> bytes:
        return self.data

    def glob(self, folder: str, pattern: str) -> list[str]:
        return []


def _check(job: ImportedJob) -> None:
    try:
        load("imported.yaml", _OneFile(render_jobs({"job": job}, "UTC").encode()))
    except ConfigError as error:
        raise ValueError(error.problems[0].message) from None
