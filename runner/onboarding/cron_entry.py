"""The user's own crontab: the entry of `install cron`, and imported lines that are still in it."""

import os
import shlex

from ..config.load import load
from ..errors import UsageError
from ..model import Job
from .crontab_names import work_of
from .crontab_reader import read_crontab
from .entry import Entry, call

_LONGEST_COMMAND = 998  # Debian's cron refuses more.
_STAYS = "not in duebook"


def render(entry: Entry) -> str:
    hours = entry.minutes // 60
    times = {1: "* *", 60: "0 *", 1440: "0 0"}.get(entry.minutes, f"0 */{hours}" if hours else f"*/{entry.minutes} *")
    existing = os.pathsep.join(filter(os.path.isdir, dict.fromkeys(entry.path.split(os.pathsep))))
    for path in (entry.path, existing):
        # cron reads % as a line break, even inside quotes.
        command = f"PATH={_quote(path)} {' '.join(map(_quote, entry.command))} # {entry.name}".replace("%", "\\%")
        if len(os.fsencode(command)) <= _LONGEST_COMMAND:
            return f"{times} * * * {command}"
    raise UsageError(f"the entry is longer than the {_LONGEST_COMMAND} characters that cron takes; shorten PATH")


def write(entry: Entry) -> str:
    before, line, mark = read_own_crontab(), os.fsencode(render(entry)), f" # {entry.name}".encode()
    refuse_leftovers(entry.config, before)
    lines = before.removesuffix(b"\n").split(b"\n") if before else []
    own = [
        index for index, each in enumerate(lines) if each.rstrip().endswith(mark) and not each.lstrip().startswith(b"#")
    ]
    after = [line if index in own else each for index, each in enumerate(lines) if index not in own[1:]]
    content = b"\n".join([*after, *([] if own else [line]), b""])
    if content == before:
        return "Your crontab has this entry already."
    call("crontab", "-", stdin=content)
    return f"Your crontab now has:\n{render(entry)}"


def read_own_crontab() -> bytes:
    """Any other failure must not pass for an empty crontab, which would then be overwritten."""
    return call("crontab", "-l", tolerated=b"no crontab")


def refuse_leftovers(config: str, crontab: bytes) -> None:
    """With an entry beside them, their jobs would run twice. Times and options may have been edited on either side."""
    names = {
        work: job.name
        for job in load(config).jobs.values()
        if job.enabled and (job.schedule.exists or job.after)
        for work in (*work_of(_shell_text(job)), job.name)
    }
    twice = [
        f"line {line.line} looks like {names[same[0]]}"
        for line in read_crontab(os.fsdecode(crontab), None)[0]
        if _STAYS not in line.description and (same := [work for work in work_of(line.command) if work in names])
    ]
    if twice:
        raise UsageError(
            f"your crontab seems to have jobs of this file, which would run twice: {', '.join(twice)}. "
            "Remove those lines with `crontab -e`, or give the jobs `enabled: false`. "
            f"Above a line that is other work, put `# {_STAYS}`"
        )


def _shell_text(job: Job) -> str:
    specs = [action.spec for action in job.actions if action.kind == "run"]
    return "\n".join(spec if isinstance(spec, str) else shlex.join(spec) for spec in specs)


def _quote(word: str) -> str:
    """Debian's cron halves two backslashes in a row and others do not, so quotes keep each one apart."""
    return shlex.quote(word).replace("\\", "\\''")
