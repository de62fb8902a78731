"""Which changes a restore has to be told of, since the time that the book had come to says nothing of them."""

import pytest
from duebook.book import decisions, restores
from duebook.book.forecast import play_a_start
from paper import DAILY, when


@pytest.fixture
def book(paper):
    """1 October has failed, and the 2nd is due this very minute."""
    paper.write(load=DAILY)
    paper.fail("load")
    paper.run("10-01T02:00")
    (book := paper.at("10-02T02:00").view()).forget_changes()
    return book


def test_a_slot_that_runs_as_its_time_comes_is_in_turn(book):
    play_a_start(book, dict.fromkeys(book.members.values()))
    assert restores.out_of_turn(book) == []


@pytest.mark.parametrize(("day", "is_listed"), [("10-01", True), ("10-02", False), ("10-03", True)])
def test_a_decision_is_out_of_turn_unless_its_slot_is_pending(book, day, is_listed):
    [member] = book.members.values()
    decisions.waive(book, member, when(day), when(day), "ops", "closed")
    assert restores.out_of_turn(book) == [(member.key, when(day), when(day))] * is_listed
