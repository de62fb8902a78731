"""Plays the real rules up to a date, on a copy of the book. It runs nothing, sends nothing and writes nothing.

It exits 1 if a slot would be open or late.
"""

import re
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..clock import show
from ..errors import EXIT_FAILED
from ..progress import progress
from ..simulation.simulate import Simulation, Trouble, play, set_up
from ..slot import UNSTARTED, Outcome
from ..text import count, one_line
from .console import complain
from .layout import print_json, print_table
from .options import add_json, add_now, installation_of

EXAMPLE = "duebook simulate --until 2027-12-31 --takes import 3h --fail import 2027-03-30"
_MOST_ROWS = 20
_MOST_ALIKE = 3
_MOST_IN_MARKDOWN = 1000  # A job's summary holds 1 MB.


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--until", metavar="DATE", required=True, help="the last day, month, quarter or year to play")
    for name, words, meaning in (
        ("--takes", ("JOB", "DURATION"), "its runs last that long"),
        ("--fail", ("JOB", "DATE"), "that slot's run fails, and nobody mends it"),
        ("--down", ("FROM", "TO"), "no runner starts between those times"),
    ):
        parser.add_argument(
            name, nargs=2, action="append", default=[], metavar=words, help=f"{meaning}; may be repeated"
        )
    parser.add_argument("--format", choices=["text", "github", "json"], default="text", help="github writes Markdown")
    add_json(parser)
    add_now(parser)


def execute(options: Namespace) -> int:
    setting = set_up(
        installation_of(options), options.now, complain, options.until, options.takes, options.fail, options.down
    )
    with progress("days", setting.days) as advance:
        played = play(setting, advance)
    if options.json or options.format == "json":
        print_json(played)
    else:
        _print(played, options.until, is_markdown=options.format == "github")
    return 0 if played.is_all_well else EXIT_FAILED


def _print(played: Simulation, last_day: str, is_markdown: bool) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for slot in played.slots:
        totals[slot.job].update({slot.outcome: slot.count, "LATE": slot.count * slot.late})
    overall = +sum(totals.values(), Counter[str]())
    columns = [each for each in (*Outcome, "LATE") if overall[each]]
    size = f"{count(overall.total() - overall['LATE'], 'slot')} of {count(len(totals), 'job')} until {last_day}"
    bad = sum(slot.count for slot in played.slots if slot.late or Outcome(slot.outcome).is_open)
    pending = sum(slot.count for slot in played.slots if slot.outcome in UNSTARTED and not slot.late)
    verdict = f"{bad:,} would be open or late, of {size}." if bad else f"None would be open or late, of {size}."
    print("### " * is_markdown + verdict + f" {pending:,} {'more ' * bool(bad)}would still wait." * bool(pending))
    troubled = {each.job for each in played.troubles}
    by_job = [
        [job, *(f"{totals[job][each]:,}" for each in columns)]
        for job in sorted(totals, key=lambda job: job not in troubled)
    ]
    _table(["JOB", *columns], by_job, "job", is_markdown, _MOST_ROWS)
    _table(["JOB", "SLOT", "WOULD BE", "CAUSE"], _rows_of(played.troubles), "line", is_markdown, None)
    messages = [[show(each.at, played.timezone), each.text.partition("\n")[0]] for each in played.messages]
    _table(["AT", "MESSAGE"], messages, "message", is_markdown, 2 * _MOST_ROWS)
    if played.left_out:
        names = ", ".join(played.left_out)
        print(
            f"\nLeft out, since they are frequent and bear on no other job: {_escaped(names) if is_markdown else names}"
        )


def _rows_of(troubles: Sequence[Trouble]) -> list[list[str]]:
    """Many slots with one cause, as of a paused job, share a line."""
    causes = [each.cause.replace(f" of {each.slot},", " of the same date,") for each in troubles]
    alike, rows = defaultdict(list), []
    for each, cause in zip(troubles, causes, strict=True):
        alike[each.job, each.state, cause].append(each.slot)
    for each, cause in zip(troubles, causes, strict=True):
        if len(slots := alike[each.job, each.state, cause]) <= _MOST_ALIKE:
            rows.append([each.job, each.slot, each.state, each.cause])
        elif each.slot == slots[0]:
            rows.append([each.job, f"{len(slots):,} from {slots[0]} to {slots[-1]}", each.state, cause])
    return rows


def _table(
    header: Sequence[str], rows: Sequence[Sequence[str]], noun: str, is_markdown: bool, most: int | None
) -> None:
    shown = rows[: _MOST_IN_MARKDOWN if is_markdown and most is None else most]
    if not shown:
        return
    print()
    if is_markdown:
        lines = [list(header), ["---"] * len(header)]
        lines += [[_escaped(one_line(cell, 500)) for cell in row] for row in shown]
        print("\n".join(f"| {' | '.join(line)} |" for line in lines))
    else:
        print_table(header, shown)
    if len(shown) < len(rows):
        print("\n" * is_markdown + f"… and {count(len(rows) - len(shown), f'more {noun}')}; --json has them all.")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@#]", r"\\\g<0>", text)
