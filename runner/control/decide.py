"""Carries out a person's decision about slots, all of it or nothing; or shows what it would do."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from ..book import decisions, forecast, stale, wording
from ..book.decisions import Decided
from ..book.finding import When, hint_for
from ..book.model import Book, JobSlot, Member
from ..book.review import look
from ..errors import UsageError
from ..keeper import Keeper, load_range, load_what_ran_on, member_of, view
from ..report.lookup import find_jobs
from ..session import Session
from ..store import jobs, pruning
from ..store.books import StoredBook
from ..store.jobs import JobRecord
from ..sync.apply import apply_edits
from ..text import one_line

Kind = Literal["waive", "undo", "done", "redo"]
# What becomes of the slots that it changes, and what the others are.
_WORDS: dict[Kind, tuple[str, str]] = {
    "waive": ("waived", "settled"),
    "undo": ("reopened", "other"),
    "done": ("done", "OK"),
    "redo": ("redone", "other"),
}


class Pick(NamedTuple):
    name: str | None  # A job or a group. None is every job.
    first: When
    last: When


class Wish(NamedTuple):
    kind: Kind
    picks: Sequence[Pick]
    reason: str | None
    as_name: str | None = None  # Whom the user acts for. The book keeps both names.
    with_downstream: bool = False


class Answer(NamedTuple):
    said: list[str]  # A sentence for each job that it is about.
    follows: list[str]  # What that does to other slots.
    changed: dict[Member, list[JobSlot]]


def preview(session: Session, wish: Wish) -> Answer:
    """A redo is taken to end well."""
    named = _named(session, wish)
    return _apply(session, view(session, [each for records in named for each in records]), wish, named, True)


def decide(session: Session, wish: Wish, check: Callable[[Answer], None] = lambda _: None) -> Answer:
    """`check` may still refuse it. Of a redo, this does only what must wait for a sign-off."""
    with (keeper := Keeper(session)).transaction(exclusive=True):
        apply_edits(session, keeper)
        named = _named(session, wish)
        book = keeper.open_those_free([each.key for records in named for each in records])
        check(answer := _apply(session, book, wish, named, False))
        keeper.save(book)
        for member in answer.changed:
            pruning.reconsider_spared(session.db, member.key)
    return answer


def signed_by(session: Session, as_name: str | None) -> str:
    user = session.installation.user
    return f"{one_line(as_name, 100)} ({user})" if as_name and as_name != user else user


def _named(session: Session, wish: Wish) -> list[list[JobRecord]]:
    names = {pick.name for pick in wish.picks}
    found = {name: jobs.present(session.db) if name is None else find_jobs(session, [name]) for name in names}
    return [found[pick.name] for pick in wish.picks]


def _apply(session: Session, book: StoredBook, wish: Wish, named: list[list[JobRecord]], plays_runs: bool) -> Answer:
    results: dict[Member, Decided] = defaultdict(lambda: Decided([], []))
    for pick, records in zip(wish.picks, named, strict=True):
        members = [member_of(book, each.key) for each in records if pick.name or each.key in book.members]
        for member in sorted(members, key=lambda each: each.rank):  # Else one would be done before what it needs.
            load_range(session, book, member, pick.first, pick.last)
            changed, left = _apply_to(session, book, member, wish, pick, plays_runs, results.get(member))
            if pick.name or changed:
                results[member].changed.extend(changed)
                results[member].left.extend(left)
        owed = (decisions.owed_slots(book, member, pick.first, pick.last) for member in members)
        if pick.name and pick.first == pick.last and not any(owed):
            raise UsageError(f"{pick.name} owes no slot for {pick.first}; {hint_for(members[0], pick.first)}")
    look(book, book.now)
    if wish.kind != "waive" and results and not any(each.changed for each in results.values()):
        raise UsageError(_why_nothing(wish.kind, *max(results.items(), key=lambda item: len(item[1].left))))
    said = [f"{member.name}: {_in_words(wish.kind, member, each, book.now)}." for member, each in results.items()]
    changed_slots = {member: each.changed for member, each in results.items() if each.changed}
    return Answer(said, book.take_notes() + wording.consequences(book), changed_slots)


def _apply_to(
    session: Session, book: Book, member: Member, wish: Wish, pick: Pick, plays_runs: bool, so_far: Decided | None
) -> Decided:
    by, reason, span = signed_by(session, wish.as_name), one_line(wish.reason or "").strip(), (pick.first, pick.last)
    if not reason and not (wish.kind == "done" and member.is_sign_off):
        raise UsageError(
            f"--reason is {'missing' if wish.reason is None else 'empty'}; say why, since the book keeps it"
        )
    if wish.kind == "undo":
        return decisions.undo(book, member, *span, by, reason)
    owed = decisions.owed_slots(book, member, *span)
    for own in owed:
        if (
            stale.is_withdrawn(member, own)
            if wish.kind == "waive"
            else stale.replaces(member, own) or wish.with_downstream
        ):
            load_what_ran_on(session, book, member, own, wish.with_downstream or stale.goes_downstream(own))
    if wish.kind == "waive":
        return decisions.waive(book, member, *span, by, reason, is_named=pick.name is not None)
    if wish.kind == "done":
        if pick.name:
            decisions.refuse_others(member, wish.as_name or session.installation.user)
        return decisions.done(book, member, *span, by, reason or None, is_named=pick.name is not None)
    taken = {member.run_of(own) for own in so_far.changed} if so_far else set()  # Two picks may mean the same run.
    redone = [own for own in decisions.to_redo(book, member, *span) if member.run_of(own) not in taken]
    for own in redone:
        if decisions.is_asked_first(member):
            decisions.ask_again(book, member, own, by, reason, wish.with_downstream)
        elif plays_runs:
            forecast.play(book, member, decisions.redo_turn(book, member, own, by, reason, wish.with_downstream))
    return Decided(redone, [each for each in owed if not each.had_ok])


def _why_nothing(kind: Kind, member: Member, decided: Decided) -> str:
    if not decided.left:
        return f"{member.name} has no slot in that range"
    own = decided.left[0]
    state = f"{member.name} of {wording.describe(member, own)} is {own.outcome}"
    if kind == "done":
        return f"{state} already{f', by {own.by}' if own.by else ''}"
    if kind == "undo":
        return f"{state}, so there is no waiver or `done` to take back"
    way = f"; {wording.how_to_settle(member, [own])}" if own.outcome.is_open else ""
    return f"{state}, and has had no OK result to redo{way}"


def _in_words(kind: Kind, member: Member, decided: Decided, now: datetime) -> str:
    verb, others = _WORDS[kind]
    kept = [each for each in decided.changed if kind == "waive" and each.had_ok and not member.is_sign_off]
    changed = [each for each in decided.changed if each not in kept] if kept else decided.changed
    if kind == "redo" and decisions.is_asked_first(member):
        verb = "reopened"
    elif member.is_sign_off:
        verb = {"done": "signed", "waive": "refused"}.get(kind, verb)
    parts = [
        changed and wording.counted(member, changed, verb),
        kept and f"the earlier result stands for {wording.dates(member, kept)}",
        (coming := [each for each in changed if each.at > now]) and f"{wording.dates(member, coming)} had yet to come",
        not decided.changed and f"nothing {verb}",
        decided.left and f"{wording.counted(member, decided.left, others)} left as before",
    ]
    return "; ".join(each for each in parts if each)
