"""Turns a crontab into a jobs file that means the same."""

import copy
import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import yaml

from ..config.checks import read_zone
from ..config.load import load
from ..errors import ConfigError
from ..schedule.cron_syntax import parse_cron
from ..text import one_line
from .crontab_lines import CronLine, Setting, parse_line, to_shell_text
from .crontab_secrets import SecretNames, is_secret

# What cron gives a job when the crontab sets nothing. It does not catch up either.
_DEFAULTS: dict[str, Any] = {
    "missed": "skip",
    "shell": ["/bin/sh", "-c"],
    "cwd": "${HOME}",
    "env": {"PATH": "/usr/bin:/bin"},
}
_MOST_WORKERS = 16
_WRAPPERS = {
    "bash",
    "sh",
    "env",
    "exec",
    "flock",
    "ionice",
    "nice",
    "node",
    "nohup",
    "perl",
    "php",
    "python",
    "python3",
}
_WRAPPERS |= {"chronic", "ruby", "sudo", "time", "timeout"}
_GUARD = re.compile(
    r"(^|[;&|]\s*)(\[|test\s|command -v|pgrep\s|grep -q)[^;|]*&&|\bflock\s+(\S+\s+)*?(-\w*n|--nonblock|--nb)\b"
)


@dataclass(frozen=True)
class Note:
    line: int
    text: str
    is_lost: bool = False

    def __str__(self) -> str:
        return f"line {self.line}: {'not carried over: ' if self.is_lost else ''}{self.text}"


@dataclass(frozen=True)
class Imported:
    yaml: str
    notes: list[Note]


def convert(text: str, zone_name: str, system_user: str | None) -> Imported:
    """`system_user` is whose lines to take, where lines have a user column."""
    reader = _Reader(system_user)
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            reader.read(number, line.strip())
        except ValueError as error:
            reader.notes.append(Note(number, one_line(str(error)), is_lost=True))
    defaults = _hoist(reader.jobs)
    jobs = _named(reader.jobs)
    # cron runs jobs side by side.
    document = {
        "timezone": zone_name,
        "workers": max(1, min(len(jobs), _MOST_WORKERS)),
        "defaults": defaults,
        "jobs": jobs,
    }
    remarks = "".join(f"# crontab {note}\n" for note in reader.notes)
    return Imported(f"# Imported from a crontab.\n{remarks}{_dump(document)}", reader.notes)


@dataclass
class _Reader:
    system_user: str | None
    jobs: list[dict[str, Any]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    _env: dict[str, str] = field(default_factory=dict)
    _keys: dict[str, Any] = field(default_factory=dict)  # What settings above mean for a job, besides `env`.
    _comments: list[str] = field(default_factory=list)
    _secrets: SecretNames = field(default_factory=SecretNames)

    def read(self, number: int, line: str) -> None:
        """Raises ValueError for a line that cannot be carried over."""
        if not line or line.startswith("#"):
            comment = line.lstrip("#").strip()
            # A blank line, the stock column header, or a line that is switched off ends a description.
            is_break = not line or re.match(r"m\s+h\s+dom", comment) or _is_crontab_line(comment)
            self._comments = [] if is_break else [*self._comments[-20:], comment]
        elif isinstance(parsed := parse_line(line), Setting):
            self._set(number, parsed)
        else:
            comments, self._comments = self._comments, []
            if parsed is None:
                raise ValueError("it is neither a setting nor five time fields and a command")
            self._add(number, parsed, " ".join(filter(None, comments)))

    def _set(self, number: int, setting: Setting) -> None:
        name, value = setting
        if name in ("MAILTO", "MAILFROM"):
            if value and name == "MAILTO":
                raise ValueError(
                    "MAILTO: duebook stores output instead of mailing it; to hear of failures, set `notify`"
                )
        elif name == "CRON_TZ":
            self._keys["timezone"] = read_zone(value)
        elif name == "SHELL":
            self._keys["shell"] = [value, "-c"]
            self._env[name] = value.replace("$", "$$")
        elif name in ("RANDOM_DELAY", "START_HOURS_RANGE") or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(f"duebook has no setting like {name[:40]!r}")
        elif is_secret(name, value):
            variable = self._secrets.name_for(name, value)
            self._env[name] = f"${{{variable}}}"
            self._note_secrets(number, [variable])
        else:
            self._env[name] = value.replace("$", "$$")

    def _add(self, number: int, line: CronLine, comment: str) -> None:
        parse_cron(line.times)
        command = line.rest
        if self.system_user:
            user, command = [*command.split(None, 1), ""][:2]
            if user != self.system_user:
                raise ValueError(
                    f"it runs as {user[:40]}, and duebook runs jobs as whoever starts it; import it as that user"
                )
        elif re.match(r"root\s", command):
            raise ValueError("it seems to have a user column; import it with --system")
        if re.search(r"# duebook-[0-9a-f]{8}$", command):
            self.notes.append(Note(number, "left out, since it starts duebook itself"))
            return
        text, has_input = to_shell_text(command)
        text, variables = self._secrets.hide_in_command(text)
        job = {"description": one_line(self._secrets.hide_in_command(comment)[0], 200)} if comment else {}
        job |= {"cron": line.times, **self._keys, **({"env": dict(self._env)} if self._env else {})}
        self.jobs.append(_valid({**job, "actions": [{"run": text}]}))
        self._note_secrets(number, variables)
        if has_input:
            self.notes.append(
                Note(number, "cron ends a command at a bare % and feeds it the rest as input; so does this")
            )
        if _GUARD.search(text):
            advice = "give the test an action of its own with `skip_exit_codes: [1]`, or use `lock`"
            self.notes.append(Note(number, f"it may exit 1 in normal use, which is recorded as ERROR; {advice}"))

    def _note_secrets(self, number: int, variables: list[str]) -> None:
        for name in dict.fromkeys(variables):
            self.notes.append(Note(number, f"a secret was left out; put it in .env as {name}=…"))


def _is_crontab_line(comment: str) -> bool:
    parsed = parse_line(comment)
    if isinstance(parsed, Setting):
        return parsed.name.isupper()
    try:
        return parsed is not None and (parsed.times == "@reboot" or bool(parse_cron(parsed.times)))
    except ValueError:
        return False


@dataclass(frozen=True)
class _OneFile:
    data: bytes

    def read(self, path: str) -> bytes:
        return self.data

    def glob(self, folder: str, pattern: str) -> list[str]:
        return []


def _valid(job: dict[str, Any]) -> dict[str, Any]:
    try:
        load("imported.yaml", _OneFile(_dump({"jobs": {"job": job}}).encode()))
    except ConfigError as error:
        raise ValueError(error.problems[0].message) from None
    return job


def _hoist(jobs: list[dict[str, Any]]) -> dict[str, Any]:
    """The defaults. Settings that every job has move there."""
    defaults = copy.deepcopy(_DEFAULTS)
    for target, mappings in ((defaults["env"], [job.get("env", {}) for job in jobs]), (defaults, jobs)):
        for key, value in list(mappings[0].items()) if len(jobs) > 1 else []:
            if (target is not defaults or key in ("shell", "timezone")) and all(
                each.get(key) == value for each in mappings
            ):
                target[key] = value
                for each in mappings:
                    del each[key]
    for job in jobs:
        if job.get("env") == {}:
            del job["env"]
    return defaults


def _named(jobs: list[dict[str, Any]]) -> dict[str, Any]:
    """A job's name is its program's. Where several share one, each gets a mark that other lines do not affect."""
    programs = [_program(job["actions"][0]["run"]) for job in jobs]
    shared, taken = Counter(programs), Counter[str]()
    named = {}
    for name, job in zip(programs, jobs, strict=True):
        if shared[name] > 1:
            name += "-" + hashlib.sha256(f"{job['cron']} {job['actions']}".encode()).hexdigest()[:4]
        taken[name] += 1
        named[f"{name}.{taken[name]}" if taken[name] > 1 else name] = job
    return named


def _program(command: str) -> str:
    command = re.sub(
        r"^printf .* \| \(\n|(?:^|(?<=&&))\s*(?:cd|test|\[|\.|source|sleep)\s[^&;|]*(?:&&|;|\|\|)", " ", command
    )
    for word in re.findall(r"[^\s;&|()<>{}]+", command):
        stem = re.sub(r"[^a-z0-9_]+", "-", os.path.splitext(os.path.basename(word))[0].lower()).strip("-")[:40]
        if re.match(r"[a-z_]", stem) and stem not in _WRAPPERS and not re.search(r"^-|=|\.lock$", word):
            return stem
    return "job"


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML leaves 1e3 and 08 bare, which other tools would read as numbers.
        style = "|" if "\n" in data else '"' if re.match(r"[-+.*@0-9]", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def _dump(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)
