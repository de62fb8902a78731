"""Writes a starter jobs file and its schema, and has git ignore .env. It overwrites nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..config.sources import display_path
from ..onboarding.starter import write_starter
from .options import installation_of

EXAMPLE = "duebook init && duebook run"


def configure(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def execute(options: Namespace) -> int:
    for path in write_starter(Path(installation_of(options).config)):
        print(f"wrote {display_path(str(path))}")
    print("Next: `duebook run` runs the starter job, and `duebook install cron` starts duebook each minute.")
    return 0
