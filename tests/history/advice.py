"""Reads the commands that `check` advises, and gives them to a driver."""

import re
from datetime import date, datetime

from duebook.book import lateness, wording
from duebook.errors import DuebookError
from duebook.slot import Outcome


def advised(member):
    """Each as its words. While the job runs, it is fair that they are refused."""
    slots = lateness.open_slots(member) if not member.by_outcome[Outcome.RUNNING] else []
    return (
        [each.split() for each in re.findall("`duebook (.*?)`", wording.how_to_settle(member, slots))] if slots else []
    )


def follow(driver, name, words, run, waive):
    """`run` takes a function that claims a run, and `waive` a range."""
    named = [_when(word) for word in words if re.match(r"\d{4}-", word)]
    try:
        if words[0] == "waive":
            for first, last in [named] if "--from" in words else zip(named, named, strict=True):
                waive(first, last)
            left = lateness.open_slots(driver.members()[name])
            assert not left, f"`{' '.join(words)}` left {[str(each.day) for each in left]} open"
            return
        if words[0] == "done":
            driver.done(name, *([named] if "--from" in words else zip(named, named, strict=True)))
            return
        if words[0] == "backfill":
            listed = [each for each in driver.to_backfill(name, *named) if not each.is_in_doubt]
            runs = [run(lambda each=each: driver.claim_backfill(name, each, None)) for each in listed]
        elif words[0] == "redo":
            runs = [run(lambda each=each: driver.redo(name, each, False)) for each in named[:1]]
        elif words[0] == "retry":
            runs = [run(lambda: driver.claim_retry(name, int(words[1]), None))]
        else:
            runs = [run(lambda: driver.claim_for(name, named[0], None))]
    except DuebookError as error:
        raise AssertionError(f"the advice `{' '.join(words)}` is refused: {error}") from None
    assert any(runs), f"the advice `{' '.join(words)}` runs nothing"


def try_on_a_copy(driver, name, words):
    scratch = driver.scratch_copy()

    def run(claim):
        if run_id := claim():
            scratch.end(run_id, "OK")
        return run_id

    follow(scratch, name, words, run, lambda first, last: scratch.waive(name, first, last))


def _when(word):
    return datetime.fromisoformat(word) if "T" in word else date.fromisoformat(word)
