"""What the commands that start runs have in common."""

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..clock import show
from ..engine.runner import Runner
from ..errors import ConfigError
from ..statuses import SKIPPED
from ..sync.gate import open_and_sync
from ..text import count, one_line, show_duration
from .console import coloured, complain, say
from .options import installation_of

if TYPE_CHECKING:
    from ..run import Run


def open_runner(options: Namespace, on_run: "Callable[[Run], None] | None", may_create: bool = True) -> Runner:
    session, synced = open_and_sync(
        installation_of(options), options.now, complain, options.force, may_create=may_create
    )
    if isinstance(synced.error, ConfigError):
        complain(str(synced.error), prefix="")
        complain("the file was not applied; the last good jobs stand")
    elif synced.error:
        complain(f"could not sync, so the jobs stand as they were: {synced.error}")
    return Runner(session, synced, on_run)


def run_line(run: "Run") -> str:
    details = [f"run {run.run_id}", f"for {show(run.scheduled_at, run.timezone)}", show_duration(run.seconds or 0)]
    if run.missed_slots and run.status != SKIPPED:
        details.append(f"{count(run.missed_slots, 'slot')} passed over")
    message = f": {one_line(run.message)}" if run.message else ""
    return f"{coloured(run.status)}{' ' * (7 - len(run.status))} {run.job}{message} ({', '.join(details)})"


def print_run(run: "Run") -> None:
    say(run_line(run))
