"""Records that slots are done, with no run: by hand, or by a run that then crashed. It also gives a sign-off."""

from argparse import ArgumentParser, Namespace

from ..control.decide import Wish, decide
from .options import session_of
from .waive import add_slots, picks_of, print_answer

EXAMPLE = 'duebook done import 2026-10-13 --reason "typed in by hand"'


def configure(parser: ArgumentParser) -> None:
    add_slots(parser, needs_a_reason=False)
    parser.add_argument(
        "--all", action="store_true", help="every job's MISSED slots, but no sign-off or job behind one"
    )


def execute(options: Namespace) -> int:
    wish = Wish("done", picks_of(options, options.all), options.reason, options.name)
    with session_of(options) as session:
        answer = decide(session, wish)
    print_answer(answer)
    return 0
