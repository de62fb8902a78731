"""Lists slots that have been done and what ran on them, and with --yes does them again, oldest first.

What ran on the old result becomes STALE, or with --downstream is owed again. A sign-off is asked for again.
"""

from argparse import ArgumentParser, Namespace

from ..book import decisions, wording
from ..control.backfill import redo
from ..control.decide import Wish, preview
from ..errors import EXIT_FAILED
from ..text import one_line
from .backfill import run_slots
from .layout import print_json
from .options import add_json
from .running import open_runner
from .waive import add_slots, picks_of, print_answer

EXAMPLE = 'duebook redo import 2026-10-13 --reason "corrected file" --downstream --yes'


def configure(parser: ArgumentParser) -> None:
    add_slots(parser)
    parser.add_argument("--downstream", action="store_true", help="then run again all that ran on the old result")
    parser.add_argument("-y", "--yes", action="store_true", help="do it")
    add_json(parser)


def execute(options: Namespace) -> int:
    wish, is_complete = Wish("redo", picks_of(options), options.reason, options.name, options.downstream), True
    with open_runner(options, None) as runner:
        runner.recover()
        listed = preview(runner.session, wish)
        if options.yes:
            asked, requests = redo(runner, wish, listed)
            if asked and not options.json:
                print_answer(asked)
            is_complete = not requests or run_slots(runner, requests, options.json)
        if options.json:
            slots = [
                {"job": each.name, "business_date": own.day}
                for each, all_own in listed.changed.items()
                for own in all_own
            ]
            print_json({"slots": slots, "follows": listed.follows, "runs": runner.runs})
        elif not options.yes:
            for member, own in listed.changed.items():
                when = (
                    " once it is signed off anew" if decisions.is_asked_first(member) and not member.is_sign_off else ""
                )
                print(f"{member.name} would be done again for {wording.dates(member, own)}{when}.")
            print("\n".join([*(f"Then {one_line(each, 1000)}." for each in listed.follows), "--yes does it."]))
    return runner.exit_status_for([]) or (0 if is_complete else EXIT_FAILED)
