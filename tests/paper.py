"""A book that is kept in memory, for tests of the rules. It has no database, process or clock.

The file goes through the real loader and sync, and each step calls the rules as its command does. Times are in UTC and
in 2026 unless they say otherwise: "10-30T02:00". A date is "10-30", and a slot of a frequent job is named by its time.
"""

import json
from contextlib import contextmanager
from datetime import UTC, date, datetime

from duebook import statuses
from duebook.alerts.slots import notices_about
from duebook.book import by_hand, decisions, finding, lateness, news, runs, series, wording
from duebook.book.model import Result
from duebook.book.review import is_overdue, look, next_look_at
from duebook.config.load import load
from duebook.errors import BlockedError
from duebook.report import previews
from duebook.run import Run
from duebook.slot import Outcome
from duebook.store.books import StoredBook
from duebook.store.jobs import StoredJob

DAILY = {"cron": "0 2 * * *"}
BRANCHES = {"for_each": {"branch": ["north", "south"]}}
ANY = None  # In place of a date.


def when(text):
    text = text if text[:4].isdigit() else f"2026-{text}"
    if "T" not in text:
        return date.fromisoformat(text)
    return moment if (moment := datetime.fromisoformat(text)).tzinfo else moment.replace(tzinfo=UTC)


def short(moment):
    """The reverse of `when`."""
    text = moment.astimezone(UTC).isoformat()[:16] if isinstance(moment, datetime) else moment.isoformat()
    return text.removeprefix("2026-")


def _label(own):
    return short(own.at if own.id.is_frequent else own.day)


class Paper:
    def __init__(self):
        self.now = None
        self.ran = []  # Each run that ended OK, in order: "load 10-30", or "load extra".
        self.runs = []  # All of them, however they ended.
        self.spans = {}  # By job, the first and last day that each run was told: "10-09..10-11".
        self.told = []  # The titles of messages.
        self.notices = []  # Those about slots, whole.
        self.said = ""  # What the last step printed of the book.
        self._text = self._config = self._synced_text = None
        self._stored, self._slots, self._edited = {}, {}, set()
        self._fates, self._answers, self._going = {}, {}, {}

    # The world.

    def write(self, top=None, **jobs):
        """Like a real file, it counts from the next sync."""
        defaults = {"notify": "${ALERTS}", **(top or {}).get("defaults", {})}
        work = {"actions": [{"run": "./work"}]}
        jobs = {name: keys if "done_by" in keys else work | keys for name, keys in jobs.items()}
        self._text = json.dumps({**(top or {}), "defaults": defaults, "jobs": jobs})

    def edit(self, old, new):
        assert old in self._text
        self._text = self._text.replace(old, new)

    def at(self, time):
        self.now = when(time)
        return self

    def fail(self, job, slot=ANY):
        self._fates[job, slot] = statuses.ERROR

    def skip(self, job, slot=ANY):
        """A guard ends its run."""
        self._fates[job, slot] = statuses.SKIPPED

    def hold(self, job, slot=ANY):
        """Its run goes on until `finish`."""
        self._fates[job, slot] = statuses.RUNNING

    def mend(self, job, slot=ANY):
        del self._fates[job, slot]

    def answer(self, job, why_not, slot=ANY):
        """What its `wait_for` says from now on. None, as at first, means that it holds."""
        self._answers[job, slot] = why_not

    # Steps. As at the command line, those that may start a run sync first. So does the very first.

    def sync(self):
        with self._step():
            pass

    def run(self, *times):
        """A start at each time."""
        for time in times:
            with self.at(time)._step(is_looked_at=False) as book:
                if self._has_work(book):
                    look(book, self.now)
                    self._run_what_is_due(book)
                self._tell(book)

    def finish(self, job, status=statuses.OK):
        with self._step(syncs=False) as book:
            member = self._member(book, job)
            self._end(book, member, *self._going.pop(member.key), status)

    def start(self, job, slot=None, *, extra=False, params=None):
        with self._step() as book:
            member = self._member(book, job)
            if slot:
                turn = by_hand.turn_for_slot(book, member, when(slot), bool(params))
            else:
                turn = by_hand.extra_turn(book, member, extra)
            self._by_hand(book, member, turn, "manual", params or {})

    def retry(self, job, slot=None):
        """By default, its latest slot that is FAILED."""
        with self._step() as book:
            member = self._member(book, job)
            own = finding.find_one(book, member, when(slot))[-1] if slot else member.having(Outcome.FAILED)[-1]
            self._by_hand(book, member, by_hand.checked_turn(book, member, finding.sharing(book, member, own)), "retry")

    def backfill(self, job, first, last):
        with self._step() as book:
            member = self._member(book, job)
            for listed in by_hand.to_backfill(book, member, when(first), when(last))[0]:
                turn = None if listed.is_in_doubt else by_hand.backfill_turn(book, member, listed)
                if turn and self._by_hand(book, member, turn, "backfill") == statuses.ERROR:
                    break

    def waive(self, job, first, last=None, reason="by hand"):
        """`job` may be a group, or ANY."""
        with self._step(syncs=False) as book:
            for member in self._members(book, job):
                decisions.waive(book, member, when(first), when(last or first), "ops", reason)
            look(book, self.now)

    def say_done(self, job, first, last=None):
        self._decide(decisions.done, job, first, last)

    def undo(self, job, first, last=None):
        self._decide(decisions.undo, job, first, last)

    def redo(self, job, slot, *, downstream=False):
        with self._step() as book:
            member = self._member(book, job)
            [own] = decisions.to_redo(book, member, when(slot), when(slot))
            if decisions.is_asked_first(member):
                decisions.ask_again(book, member, own, "ops", "wrong", downstream)
            else:
                self._by_hand(book, member, decisions.redo_turn(book, member, own, "ops", "wrong", downstream), "redo")

    def clock_is_right(self):
        with self._step(is_looked_at=False) as book:
            for member in book.in_order():
                by_hand.take_back_to_now(book, member)
            look(book, self.now)

    def _decide(self, decide, job, first, last):
        with self._step(syncs=False) as book:
            decide(book, self._member(book, job), when(first), when(last or first), "ops", "by hand")
            look(book, self.now)

    def pause(self, job, until=None):
        self._set(job, status=statuses.PAUSED)
        for key in (each.key for each in self._members(self._load(), job)):
            self._change(key, wish=self._stored[key].record.wish._replace(until=until and when(until)))
        self._take_in_edits()

    def resume(self, job, *, skip_missed=False):
        self._set(job, status=statuses.ACTIVE)
        with self._step(syncs=False) as book:
            for member in self._members(book, job) if skip_missed else ():
                by_hand.skip_missed(book, member, "ops")

    def set_next_run(self, job, typed):
        """As with SQL."""
        self._set(job, next_run_time=when(typed).isoformat())

    # Reading. It saves nothing, and like `audit` and `check` it does not sync.

    def view(self):
        look(book := self._load(), self.now)
        return book

    def member(self, job):
        return self._member(self.view(), job)

    def slots(self, job):
        """As `audit` lists them."""
        found = self.member(job).between(date.min, date.max)
        return [own for own in found if own.outcome is not Outcome.DUE or own.at <= self.now]

    def book(self, job):
        return {_label(own): str(own.outcome) for own in self.slots(job)}

    def periods(self, job):
        """Of all its slots, also those that are entered ahead."""
        return [f"{short(own.first_day)}..{short(own.day)}" for own in self.member(job).between(date.min, date.max)]

    def outcomes(self, job):
        return list(self.book(job).values())

    def done(self, job):
        return [line.split()[1] for line in self.ran if line.split()[0] == job]

    def in_doubt(self, job):
        return {_label(own): str(own.cause) for own in self.slots(job) if own.is_in_doubt}

    def next_run(self, job):
        return (moment := series.next_run_time(self.member(job))) and short(moment)

    def why(self, job, slot):
        book = self.view()
        member = self._member(book, job)
        return wording.why_pending(member, finding.find_one(book, member, when(slot))[-1], self.now)

    def advice(self, job):
        """What `check` says of its open slots."""
        return wording.how_to_settle(member := self.member(job), lateness.open_slots(member))

    def one_command(self):
        members = list(self.view().members.values())
        return (found := wording.how_to_settle_all(members, members, "")) and found.text.split("`")[1]

    def history(self, job, slot):
        return wording.history(member := self.member(job), finding.find_one(self.view(), member, when(slot))[-1])

    def offered(self, job, first, last):
        """What `backfill` lists."""
        book = self.view()
        return list(map(_label, by_hand.to_backfill(book, self._member(book, job), when(first), when(last))[0]))

    def findings(self):
        """What `check` finds of slots: "load failed", "load open", "bill late" or "bill overdue"."""
        found = []
        for member in self._members(self.view(), ANY):
            late, due = lateness.late_slots(member, self.now), member.having(Outcome.DUE)
            kinds = {
                "failed": member.state.streak.failures,
                "open": not member.state.streak.failures and lateness.open_slots(member),
                "late": not all(lateness.is_excused(member, own, self.now) for own in late),
                "overdue": not late and any(is_overdue(member, own, self.now) for own in due),
            }
            found += [f"{member.name} {kind}" for kind, is_found in kinds.items() if is_found]
        return found

    def plan(self):
        """What the next start would run, in the words of `ran`. `said` has what the sync would say."""
        self.said = "\n".join(self._sync_into(book := self._load(), load("/jobs.yaml", self))[1])
        look(book, self.now)
        forecasts = previews.at_the_next_start(book, None, None).values()
        return [f"{each.member.name} {_label(own)}" for each in forecasts for own in each.to_run]

    # In place of the disk and the tables.

    def read(self, path):
        return self._text.encode()

    def _load(self):
        book = StoredBook([each.record for each in self._stored.values()], self.now)
        for key, member in book.members.items():
            book.take_in(member, self._slots[key])
        return book

    def _save(self, book):
        for key, member in book.members.items():
            self._slots[key], due_at = list(member.slots.values()), series.next_run_time(member)
            self._change(key, state=member.state, next_run_time=due_at)
            self._stored[key] = self._stored[key]._replace(row=self._stored[key].row._replace(next_run_time=due_at))
            if member in book.touched:
                self._change(key, review_at=next_look_at(member), tell_at=news.tell_at(member))

    def _change(self, key, **fields):
        self._stored[key] = self._stored[key]._replace(record=self._stored[key].record._replace(**fields))

    def _set(self, job, **columns):
        self._take_in_edits()
        for key in (each.key for each in self._members(self._load(), job)):
            self._stored[key] = self._stored[key]._replace(row=self._stored[key].row._replace(**columns))
            self._edited.add(key)
        self._take_in_edits()

    def _take_in_edits(self):
        with self._step(syncs=False):
            pass

    def _sync_into(self, book, config):
        updates = previews.sync_into(book, list(self._stored.values()), config, None, self._edited)
        return updates, [f"{each.name}: {note}" for each in updates for note in each.notes] + book.take_notes()

    @contextmanager
    def _step(self, syncs=True, is_looked_at=True):
        """If it is refused, only the sync is kept."""
        if is_new := self._text != self._synced_text and (syncs or not self._config):
            self._config, self._synced_text = load("/jobs.yaml", self), self._text
        updates, said = self._sync_into(book := self._load(), self._config) if is_new or self._edited else ([], [])
        for each in updates:
            self._stored[each.key] = StoredJob(each.key, each.row, each.actions or each.stored.actions, each.record)
        if updates:
            self._save(book)
        self._edited, book = set(), self._load()
        if is_looked_at:
            look(book, self.now)
            book.touched.update(book.members.values())
        yield book
        self.said = "\n".join([*said, *book.take_notes(), *wording.consequences(book)])
        self._save(book)

    def _members(self, book, name):
        present = (each for each in book.members.values() if not each.switches.is_removed)
        found = [each for each in present if name in (ANY, each.name, each.job.group)]
        return sorted(found or [self._member(book, name)], key=lambda each: each.name)

    def _member(self, book, name):
        [member] = [each for each in book.members.values() if each.name == name]
        return member

    # In place of the runner.

    def _has_work(self, book):
        """Else the start is idle, and does not look at the book."""
        times = [record.review_at for record in book.records.values()]
        times += [book.records[key].next_run_time for key, member in book.members.items() if member.may_run]
        return any(each and each <= self.now for each in times)

    def _run_what_is_due(self, book):
        """The earliest turn first. A job whose run fails, or whose conditions do not hold, waits for the next start."""
        book.touched.update(book.members.values())
        free = [each for each in book.members.values() if each.may_run and each.key not in self._going]
        while turns := [(turn, each) for each in free if (turn := runs.next_turn(book, each))]:
            turn, member = min(turns, key=lambda pair: (pair[0].at, pair[1].name))
            if member.job.wait_for and turn.slots and not turn.is_too_late:
                runs.await_conditions(book, member, turn, None)
                turn = runs.next_turn(book, member)
                if why_not := _for(self._answers, member, turn):
                    if runs.await_conditions(book, member, turn, why_not):
                        free.remove(member)
                    continue
            if self._begin(book, member, turn, "schedule", {}) not in statuses.GOOD_ENDS:
                free.remove(member)

    def _by_hand(self, book, member, turn, trigger, params=None):
        if member.job.wait_for and turn.slots and (why_not := _for(self._answers, member, turn)):
            raise BlockedError(why_not)
        return self._begin(book, member, turn, trigger, params or {})

    def _begin(self, book, member, turn, trigger, params):
        run_id, status = len(self.runs) + 1, _for(self._fates, member, turn) or statuses.OK
        runs.begin(book, member, turn, Result(Outcome.RUNNING, self.now, "ops", run_id=run_id, trigger=trigger))
        if turn.is_too_late:
            return statuses.SKIPPED
        self.runs.append(f"{member.name} {_label(turn.own) if turn.slots else 'extra'}")
        self.spans.setdefault(member.name, []).append("..".join(map(short, runs.period_of_turn(member, turn))))
        going = run_id, turn, trigger, params, self.now
        if status == statuses.RUNNING:
            self._going[member.key] = going
        else:
            self._end(book, member, *going, status)
        return status

    def _end(self, book, member, run_id, turn, trigger, params, started_at, status):
        run = Run(run_id, member.name, trigger, status, "", turn.at, 0, started_at, self.now, "ops", "", "UTC", params)
        self.ran += [self.runs[run_id - 1]] * (status == statuses.OK)
        ending = runs.end(book, member, run, bool(turn.slots) and not turn.is_partial)
        if ending.is_news:
            self.told.append(f"{member.name} {'failed' if run.failed else 'recovered'}")
        if ending.pauses:
            stored = self._stored[member.key]
            self._stored[member.key] = stored._replace(row=stored.row._replace(status=statuses.PAUSED))
            self._change(member.key, wish=stored.record.wish._replace(status=statuses.PAUSED, is_self_paused=True))

    def _tell(self, book):
        if any(record.tell_at and record.tell_at <= self.now for record in book.records.values()) or any(
            (at := news.tell_at(each)) and at <= self.now for each in book.members.values()
        ):
            look(book, self.now)
            book.touched.update(book.members.values())
            self.notices += (found := notices_about(book, "", None, book.members.values()))
            self.told += [each.title for each in found]


def _for(table, member, turn):
    return table.get((member.name, turn.own and _label(turn.own)), table.get((member.name, ANY)))
