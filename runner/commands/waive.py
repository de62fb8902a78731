"""Gives up slots that are open, due, waiting or coming. The book keeps who did, and why. It starts nothing.

A slot that has been done before keeps that result. For a sign-off, this is a refusal.
"""

from argparse import ArgumentParser, Namespace

from ..clock import parse_range, parse_typed
from ..control.decide import Answer, Pick, Wish, decide
from ..errors import UsageError
from .console import complain
from .options import add_now, session_of

EXAMPLE = 'duebook waive invoice 2026-10-13 --reason "the shop was closed"'


def configure(parser: ArgumentParser) -> None:
    add_slots(parser)
    parser.add_argument("--all", action="store_true", help="every job")
    parser.add_argument("--undo", action="store_true", help="take back a waiver or a `done`")


def execute(options: Namespace) -> int:
    wish = Wish("undo" if options.undo else "waive", picks_of(options, options.all), options.reason, options.name)
    with session_of(options) as session:
        answer = decide(session, wish)
    print_answer(answer)
    return 0


def add_slots(parser: ArgumentParser, needs_a_reason: bool = True) -> None:
    parser.add_argument("words", nargs="*", metavar="JOB DATE", help="a job, and business dates or times of its slots")
    parser.add_argument("--from", dest="first", metavar="DATE", help="the first of a range; or a month or quarter")
    parser.add_argument("--to", dest="last", metavar="DATE", help="the last of it, inclusive")
    parser.add_argument("--reason", required=needs_a_reason, help="why, for the audit")
    parser.add_argument("--as", dest="name", help="whom you act for; the book keeps your login name too")
    add_now(parser, writes=True)


def picks_of(options: Namespace, is_for_all: bool | None = None) -> list[Pick]:
    """`is_for_all` is None for a command that has no --all."""
    if not is_for_all and not options.words:
        raise UsageError("name a job" + ("" if is_for_all is None else ", or give --all"))
    name, dates = (None, options.words) if is_for_all else (options.words[0], options.words[1:])
    ranges = [(when, when) for when in (parse_typed(text, "DATE") for text in dict.fromkeys(dates))]
    if (options.first is None) != (options.last is None):
        raise UsageError("a range needs both --from and --to")
    if options.first is not None:
        ranges.append(parse_range(options.first, options.last))
    if not ranges:
        raise UsageError("name the dates, or give --from and --to")
    return [Pick(name, *each) for each in ranges]


def print_answer(answer: Answer) -> None:
    print("\n".join(answer.said) or "No job has such a slot there.")
    for each in answer.follows:
        complain(each)
