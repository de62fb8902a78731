"""Lines that were imported from a crontab and are still in it."""

import os
import re
from collections.abc import Iterable

from ..config.load import load
from ..errors import UsageError
from .crontab_reader import read_crontab


def refuse_leftovers(config: str, crontab: bytes) -> None:
    """With an entry beside them, their jobs would run twice."""
    names = {
        _identity(times, (action.command for action in job.actions)): job.name
        for job in load(config).jobs.values()
        if job.enabled
        for times in job.schedule.cron
    }
    twice = [
        f"line {job.line} is {names[identity]}"
        for job in read_crontab(os.fsdecode(crontab), None)[0]
        if (identity := _identity(job.times, filter(None, [job.guard, job.command]))) in names
    ]
    if twice:
        raise UsageError(
            f"your crontab still has jobs of this file, which would run twice: {', '.join(twice)}. "
            "Remove those lines with `crontab -e`, or give the jobs `enabled: false`"
        )


def _identity(times: str, commands: Iterable[str]) -> tuple[str, ...]:
    """The variable of a secret is numbered by the lines above it, which may be gone."""
    return times.lower(), *(re.sub(r"\$\{\w+:?\?\}", "", command) for command in commands)
