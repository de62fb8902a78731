"""Which slots a schedule gives its job."""

from collections import Counter
from datetime import timedelta

from duebook.book import runs
from duebook.book.model import count_slots
from duebook.schedule import recurrences
from paper import when


def test_ten_years_off_list_no_more_slots_than_ten_days(paper, monkeypatch):
    paper.write(job={"cron": "* * * * *", "timezone": "Europe/Berlin"})
    paper.run("03-09T23:59")
    made, occurrence = Counter(), recurrences.Occurrence
    for now in ("03-20T12:34:56", "2036-03-20T12:34:56"):
        monkeypatch.setattr(
            recurrences, "Occurrence", lambda *values, now=now: made.update([now]) or occurrence(*values)
        )
        book = paper.at(now).view()
        turn = runs.next_turn(book, *book.members.values())
        assert (turn.at, turn.missed_slots) == (when(now).replace(second=0), 1000)
        assert count_slots(turn.passed_over) == (turn.at - when("03-10T00:00")) // timedelta(minutes=1)
        assert max(Counter(own.day for own in turn.passed_over).values()) == 1
    assert len(made) == 2 and len(set(made.values())) == 1


def test_a_day_of_25_hours_keeps_both_of_its_steps(paper):
    paper.write(job={"timezone": "Europe/Berlin", "every": "24h", "start": "2026-10-01", "missed": "all"})
    paper.run("10-24T12:00", "10-27T00:00")
    assert paper.done("job") == ["10-25", "10-25", "10-26"]


def test_a_one_off_runs_once_however_late_and_is_then_no_finding(paper):
    top = {"timezone": "Europe/Berlin", "calendars": {"office": {}}, "defaults": {"calendar": "office", "every": "1d"}}
    paper.write(top, job={"once": "2026-10-11 22:00"})  # A Sunday, on which the inherited calendar is closed.
    paper.run("10-01T09:00", "10-13T09:00", "2027-10-11T22:00")
    assert (paper.ran, [own.at for own in paper.slots("job")]) == (["job 10-11"], [when("10-11T22:00+02:00")])
    assert (paper.next_run("job"), paper.findings()) == (None, [])
