"""Writes imported jobs as a jobs file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import yaml

from ..text import one_line

CRON_PATH = "/usr/bin:/bin"
CRON_SHELL: tuple[str, ...] = ("/bin/sh", "-c")
_MOST_WORKERS = 16
# A condition and no first action, since a retry passes over the actions that had ended well.
_ON_ITS_OWN_DAY = {
    "run": 'test "$DUEBOOK_RUN_DATE" = "$DUEBOOK_SCHEDULED_DATE" || '
    '{ echo "the command takes its date from the clock, so it cannot do another day"; exit 1; }'
}


@dataclass(frozen=True)
class ImportedJob:
    line: int
    times: str
    guard: str  # A test that comes before the command, or nothing.
    command: str
    description: str
    env: Mapping[str, str]
    shell: tuple[str, ...]
    timezone: str | None
    secrets: Sequence[str]  # The variables that it needs from `.env`.
    cumulative: bool
    reads_the_clock: bool  # For its date, so that it can do no other day's work.
    names_a_date: bool


def render_jobs(named: Mapping[str, ImportedJob], machine_zone: str) -> str:
    """Settings that all of several jobs have go to `defaults`. The file's zone is the one that most jobs have."""
    jobs = list(named.values())
    zones = Counter(job.timezone or machine_zone for job in jobs)
    zone = max(zones, key=lambda name: zones[name], default=machine_zone)
    shell, env = CRON_SHELL, {}
    if len(jobs) > 1:
        first = jobs[0]
        shell = first.shell if all(job.shell == first.shell for job in jobs) else shell
        env = {name: value for name, value in first.env.items() if all(job.env.get(name) == value for job in jobs)}
    # What cron gives a job when the crontab sets nothing. It does not catch up either.
    defaults = {
        "missed": "skip",
        "cumulative": False,  # Else a frequent job would be, even one that calls `date`.
        "shell": shell,
        "cwd": "${HOME}",
        "env": {"PATH": CRON_PATH, **env},
    }
    document = _filled(
        timezone=zone,
        workers=max(1, min(len(jobs), _MOST_WORKERS)),  # cron runs jobs side by side.
        secrets=sorted({name for job in jobs for name in job.secrets}),
        defaults=defaults,
    )
    document["jobs"] = {
        name: _filled(
            description=one_line(job.description, 200),
            cron=job.times,
            cumulative=job.cumulative,
            timezone=own if (own := job.timezone or machine_zone) != zone else None,
            shell=job.shell if job.shell != shell else None,
            env={name: value for name, value in job.env.items() if name not in env},
            wait_for=[_ON_ITS_OWN_DAY] if job.reads_the_clock else None,
            actions=[*([{"run": job.guard, "skip_exit_codes": [1]}] if job.guard else []), {"run": job.command}],
        )
        for name, job in named.items()
    }
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def _filled(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value}


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML leaves 1e3 and 08 bare, which other tools would read as numbers.
        style = "|" if "\n" in data else '"' if re.match(r"[-+.*@0-9]", data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)
