"""The messages about slots. All the jobs that share a URL share each of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from ..book import lateness, news, wording
from ..book.model import Book, JobSlot, Member, count_slots
from ..book.news import Slots
from ..book.review import review
from ..book.wording import OneCommand
from ..clock import show
from ..keeper import Keeper
from ..session import Session
from ..store import files, jobs
from ..text import count
from . import notices

_MOST_JOBS_NAMED = 20


class Notice(NamedTuple):
    url: str
    kind: str
    title: str
    body: str


def tell_of_slots(session: Session, keys: Sequence[str]) -> None:
    with (keeper := Keeper(session)).transaction():
        book = keeper.open_those_free(keys)
        if any(each.state.told_at for each in book.members.values()):  # It has open or late slots, and a URL.
            book = keeper.open_those_free([each.key for each in jobs.names(session.db)])
        book.touched.update(book.members[key] for key in keys if key in book.members)
        for notice in notices_about(
            book, notices.where(session), files.settings(session.db).page, book.members.values()
        ):
            notices.add(session, [notice.url], notice.title, notice.body)
        keeper.save(book)


def notices_about(book: Book, where: str, page: str | None, members: Collection[Member]) -> list[Notice]:
    """Of those jobs. It marks what it tells. A reminder, or advice on open slots, needs the whole book."""
    told, words = news.tell(book, members), _Words(book, where, page)
    reminders = news.remind(book, urls_of) if news.is_time_to_remind(members, book.now) else {}
    found = [
        *_by_url(told.late, words.late),
        *_by_url(told.nearly_late, words.nearly_late),
        *_by_url(told.missed, words.missed),
        *_by_url(told.stale, words.stale),
        *_by_url(told.ready, words.ready),
        *(words.reminder(url, slots) for url, slots in reminders.items()),
    ]
    review(book)
    return found


def urls_of(member: Member) -> list[str]:
    return [notices.for_job(url, member.job) for url in member.job.notify]


def _by_url(slots: Slots, word: Callable[[str, Slots], Notice]) -> Iterator[Notice]:
    by_url: dict[str, Slots] = defaultdict(dict)
    for member, own in slots.items():
        for url in urls_of(member):
            by_url[url][member] = own
    return (word(url, theirs) for url, theirs in by_url.items())


class _Words:
    def __init__(self, book: Book, where: str, page: str | None) -> None:
        self._book, self._where, self._page = book, where, page

    def late(self, url: str, slots: Slots) -> Notice:
        def lines(member: Member, late: list[JobSlot]) -> list[str]:
            return [f"{member.name}: {wording.counted(member, late, 'late')}", *self._why(member, late)]

        return Notice(url, "late", _title(slots, "is late", "are late"), _body(slots, lines))

    def nearly_late(self, url: str, slots: Slots) -> Notice:
        def lines(member: Member, own: list[JobSlot]) -> list[str]:
            deadline = show(lateness.deadline_of(member, own[0]), member.job.schedule.timezone)
            return [f"{member.name} of {wording.dates(member, own)} is due by {deadline}", *self._why(member, own)]

        return Notice(url, "warning", _title(slots, "is nearly late", "are nearly late"), _body(slots, lines))

    def missed(self, url: str, slots: Slots) -> Notice:
        for_all = self._for_all(url)

        def lines(member: Member, missed: list[JobSlot]) -> list[str]:
            return [
                f"{member.name}: {wording.counted(member, missed, 'missed')}",
                _cause(missed),
                *self._advice(member, missed, for_all),
                *_waiting_for(member, missed),
                *self._link(member, missed),
            ]

        total = f"missed {count(sum(map(count_slots, slots.values())), 'slot')}"
        return Notice(
            url, "missed", _title(slots, total, total), "\n\n".join([*self._lead(for_all), _body(slots, lines)])
        )

    def stale(self, url: str, slots: Slots) -> Notice:
        def lines(member: Member, stale: list[JobSlot]) -> list[str]:
            return [
                f"{member.name}: {wording.counted(member, stale, 'STALE')}",
                _cause(stale),
                wording.how_to_settle(member, stale, self._where),
                *_waiting_for(member, stale),
                *self._link(member, stale),
            ]

        return Notice(url, "stale", _title(slots, "ran on old data", "ran on old data"), _body(slots, lines))

    def ready(self, url: str, slots: Slots) -> Notice:
        def lines(member: Member, own: list[JobSlot]) -> list[str]:
            deadline = member.job.deadline and not own[0].had_ok and lateness.deadline_of(member, own[0])
            again = own[0].results[-1].reason if own[0].results else None
            return [
                f"{member.name} of {wording.dates(member, own)} waits for {wording.signers(member)}",
                *filter(None, [member.job.description, again and f"It is asked for again, since {again}"]),
                *([f"Deadline: {show(deadline, member.job.schedule.timezone)}"] if deadline else []),
                *self._link(member, own),
                wording.how_to_settle(member, own, self._where),
                *_waiting_for(member, own),
            ]

        return Notice(url, "sign_off", _title(slots, "can be signed off", "can be signed off"), _body(slots, lines))

    def reminder(self, url: str, slots: Slots) -> Notice:
        for_all = self._for_all(url)

        def lines(member: Member, own: list[JobSlot]) -> list[str]:
            found, late = (
                [each for each in own if each.outcome.is_open],
                [each for each in own if each.outcome.is_pending],
            )
            return [
                *([f"{member.name}: {wording.counted(member, found, 'open')}"] if found else []),
                *self._advice(member, found, for_all),
                *self._link(member, found),
                *(
                    [f"{member.name}: {wording.counted(member, late, 'late')}", *self._why(member, late)]
                    if late
                    else []
                ),
            ]

        members = sorted(self._book.members.values(), key=lambda each: each.name)
        pauses = [(each, wording.long_pause(each, self._book.now)) for each in members if each.switches.is_paused]
        more = [f"{member.name}: {text}" for member, text in pauses if text and url in urls_of(member)]
        total = count(sum(map(count_slots, slots.values())), "slot")
        title = _title(slots, f"still has {total} to settle", f"still have {total} to settle")
        return Notice(
            url, "reminder", title, "\n\n".join([*self._lead(for_all), _body(slots, lines), *more[:_MOST_JOBS_NAMED]])
        )

    def _why(self, member: Member, slots: list[JobSlot]) -> list[str]:
        return [
            f"It {wording.why_pending(member, slots[0], self._book.now, self._where)}",
            *_waiting_for(member, slots),
            f"To see more: duebook why {member.name} {wording.name_of(member, slots[0])}{self._where}",
            *self._link(member, slots),
        ]

    def _link(self, member: Member, slots: Sequence[JobSlot]) -> list[str]:
        return notices.link(self._page, member, slots)

    def _for_all(self, url: str) -> OneCommand | None:
        members = self._book.members.values()
        return wording.how_to_settle_all(members, {each for each in members if url in urls_of(each)}, self._where)

    def _lead(self, for_all: OneCommand | None) -> list[str]:
        return [f"{for_all.text}. `duebook check{self._where}` says how to give one up."] if for_all else []

    def _advice(self, member: Member, slots: Sequence[JobSlot], for_all: OneCommand | None) -> list[str]:
        rest = [own for own in slots if not (for_all and (member, own.id) in for_all.runs)]
        return [wording.how_to_settle(member, rest, self._where)] if rest else []


def _title(slots: Slots, of_one: str, of_many: str) -> str:
    return f"{next(iter(slots)).name} {of_one}" if len(slots) == 1 else f"{count(len(slots), 'job')} {of_many}"


def _body(slots: Slots, lines: Callable[[Member, list[JobSlot]], list[str]]) -> str:
    sections = ["\n".join(lines(member, own)) for member, own in list(slots.items())[:_MOST_JOBS_NAMED]]
    return "\n\n".join(sections + [f"`duebook check` lists all {len(slots)}."] * (len(slots) > _MOST_JOBS_NAMED))


def _cause(slots: Sequence[JobSlot]) -> str:
    is_same = all(each.reason == slots[-1].reason for each in slots)
    return f"{'Cause' if is_same else 'Cause of the last'}: {slots[-1].reason}"


def _waiting_for(member: Member, slots: Sequence[JobSlot]) -> list[str]:
    return [f"Waiting for it: {waiting}"] if (waiting := wording.waiting_for(member, slots)) else []
