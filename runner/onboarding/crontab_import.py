"""Turns a crontab into a jobs file that means the same."""

from dataclasses import dataclass

from .crontab_reader import Note, read_crontab
from .crontab_yaml import render_jobs


@dataclass(frozen=True)
class Imported:
    yaml: str
    notes: list[Note]


def convert(text: str, zone_name: str, system_user: str | None) -> Imported:
    """`system_user` is whose lines to take, where lines have a user column."""
    jobs, notes = read_crontab(text, system_user)
    remarks = "".join(f"# crontab {note}\n" for note in notes)
    return Imported(f"# Imported from a crontab.\n{remarks}{render_jobs(jobs, zone_name)}", notes)
