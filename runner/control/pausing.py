"""Pausing and resuming. Each is the edit an operator could make in SQL, synced at once under their name."""

from collections.abc import Callable, Sequence
from datetime import datetime

from .. import statuses
from ..book import by_hand, series, wording
from ..book.finding import reach_of
from ..book.model import Book, Member
from ..clock import parse_end, show, to_text
from ..engine.claim import refuse_removed
from ..keeper import Keeper
from ..report.lookup import find_jobs
from ..session import Session
from ..slot import UNSTARTED
from ..store import books, changes, files, jobs, public
from ..store.changes import Change
from ..store.jobs import JobRecord
from ..sync.apply import apply_edits
from ..text import count, one_line


def pause(
    session: Session,
    names: Sequence[str] | None,
    reason: str | None,
    until: datetime | None = None,
    check: Callable[[], None] = lambda: None,
) -> dict[str, str]:
    """For each job, what came of it, in words that follow its name. No names means all that are not paused.

    `check` may refuse it, inside the transaction.
    """
    reason, db = one_line(reason) if reason else None, session.db
    with (keeper := Keeper(session)).transaction(exclusive=True):
        outcomes, paused = {}, []
        records = _choose(session, keeper, names)
        check()
        for record in records:
            wish = record.wish
            is_same = (reason or wish.reason, until) == (wish.reason, wish.until) and not wish.is_with_all
            if wish.status != statuses.ACTIVE and (names is None or is_same):
                outcomes[record.name] = f"was paused already{_in_brackets(record)}"
                continue
            outcomes[record.name] = what_a_pause_does(record, until)
            set_status(
                session, record, statuses.PAUSED, reason or (wish.reason if wish.status != statuses.ACTIVE else None)
            )
            paused.append(record.key)
        apply_edits(session, keeper, session.installation.user)
        for key in paused:
            jobs.note_pause(db, key, is_with_all=names is None, until=until)
        book = keeper.open_those_free(paused)
        book.touched.update(book.members.values())  # For when each pause ends.
        keeper.save(book)
    return outcomes


def what_a_pause_does(record: JobRecord, until: datetime | None) -> str:
    text = f"is paused until {show(until, record.timezone)}" if until else "is paused"
    is_new = record.wish.status == statuses.ACTIVE
    return text if is_new else f"{text}, in place of its earlier pause{_in_brackets(record)}"


def end_of_pause(session: Session, names: Sequence[str] | None, text: str) -> datetime:
    """What someone has typed for it. A time is in the jobs' zone, or the file's where they differ."""
    zones = {record.timezone for record in find_jobs(session, names or ())}
    zone_name = zones.pop() if len(zones) == 1 else files.settings(session.db).timezone
    return parse_end(text, "--until", session.clock.now(), zone_name)


def resume(
    session: Session, names: Sequence[str] | None, skip_missed: bool = False, check: Callable[[], None] = lambda: None
) -> dict[str, str]:
    """For each job, what came of it, in words that follow its name. No names means those that `pause --all` paused."""
    with (keeper := Keeper(session, says_what_follows=True)).transaction(exclusive=True):
        outcomes, chosen, records = {}, [], _choose(session, keeper, names)
        check()
        for record in records:
            is_paused = record.wish.status != statuses.ACTIVE
            if names is not None or record.wish.is_with_all:
                chosen.append(record)
                if is_paused:
                    set_status(session, record, statuses.ACTIVE, None)
            elif is_paused:
                outcomes[record.name] = f"stays paused{_in_brackets(record)}, since `pause --all` did not pause it"
        apply_edits(session, keeper, session.installation.user)
        book = keeper.open_those_free([record.key for record in chosen])
        for record in chosen:
            member, was_paused = book.members.get(record.key), record.wish.status != statuses.ACTIVE
            waiting = (
                member and was_paused and not skip_missed and wording.waiting_for(member, member.having(*UNSTARTED))
            )
            notes = [
                "is resumed" if was_paused else "was not paused",
                skip_missed and member and _skip_missed(session, book, member),
                not record.wish.is_on and "it is still switched off, by `enabled: false` or is_active",
                record.fault and f"it is INVALID: {record.fault}",
                waiting and f"what waits for it ({waiting}) follows once it has run",
            ]
            outcomes[record.name] = "; ".join(note for note in notes if note)
        keeper.save(book)
    return dict(sorted(outcomes.items()))


def set_status(session: Session, record: JobRecord, status: str, reason: str | None) -> None:
    stamp = public.Stamp(session.clock.now(), session.installation.user)
    public.set_status(session.db, record.key, status, reason, stamp)


def _choose(session: Session, keeper: Keeper, names: Sequence[str] | None) -> list[JobRecord]:
    apply_edits(session, keeper)
    if names is None:
        return jobs.present(session.db)
    records = find_jobs(session, names)
    for record in records:
        refuse_removed(record)
    return records


def _in_brackets(record: JobRecord) -> str:
    parts = [record.wish.reason, record.wish.until and f"until {show(record.wish.until, record.timezone)}"]
    return f" ({text})" if (text := ", ".join(part for part in parts if part)) else ""


def _skip_missed(session: Session, book: Book, member: Member) -> str | None:
    before, user = series.next_run_time(member), session.installation.user
    if (member.roots[0].state.series.moved_at or book.now) > book.now:  # The clock had jumped ahead.
        books.extend(session.db, book, series.all_that_share(member), member.date_of(book.now) - reach_of(member))
    skipped = by_hand.skip_missed(book, member, user)
    if (after := series.next_run_time(member)) == before and not skipped:
        return None
    change = Change("skipped missed", "next_run_time", before and to_text(before), after and to_text(after))
    changes.log(session.db, [(member.key, member.name, change)], book.now, user)
    return (
        f"{count(skipped, 'missed slot')} skipped, and the next run is at {show(after, member.job.schedule.timezone)}"
    )
