"""Calls the pure rules as the store, the engine and the commands do, with dictionaries for tables."""

import copy
import json
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

from duebook.alerts.slots import notices_about
from duebook.book import by_hand, decisions, finding, members, news, restores, runs, series
from duebook.book.model import Book, LostTime, Member, Result
from duebook.book.review import look, next_look_at
from duebook.clock import EPOCH, to_text
from duebook.config.actions import ActionBuilder
from duebook.config.calendars import build_calendar
from duebook.config.chains import link
from duebook.config.groups import items_of
from duebook.config.jobs import JobBuilder
from duebook.config.periods import ambiguity
from duebook.errors import BlockedError, UsageError
from duebook.model import Library
from duebook.run import Run
from duebook.slot import Outcome, Slot, SlotId
from duebook.store.jobs import StoredJob
from duebook.sync.diff import updates_for_edits, updates_for_file
from duebook.sync.job_update import Sync


class KeptRun(NamedTuple):
    key: str
    run: Run
    slot: SlotId | None


class Tables:
    def __init__(self):
        self.jobs, self.slots, self.runs = {}, {}, {}
        self.highest_time = EPOCH
        self.version, self.lost_time = 0, None

    def copy(self):
        other = copy.copy(self)
        other.jobs, other.runs = dict(self.jobs), dict(self.runs)
        other.slots = {key: dict(slots) for key, slots in self.slots.items()}
        return other


class InMemory:
    """Every event sees every slot, so a replay shows where the store loads too few."""

    def __init__(self):
        self.now = None
        self._tables, self._backup, self._mark = Tables(), None, None
        self._books = {}  # By chain. They last for one step, as in a Keeper.
        self._last_run_id, self._version, self._out_of_turn = 0, 0, ()

    def scratch_copy(self):
        other = copy.copy(self)
        other._tables, other._books = self._tables.copy(), {}
        return other

    def begin_step(self, now):
        if now != self.now:
            self.now, self._books = now, {}

    # Looking.

    def members(self, afresh=False):
        if afresh:
            self._books = {}
        books = [self._open(chain) for chain in self._chains()]
        return {each.name: each for book in books for each in book.members.values() if not each.switches.is_removed}

    def scratch_book(self):
        look(book := self._load(self._chains()), self.now)
        return book

    def due_jobs(self):
        """By the stored time, as an idle start asks."""
        due = [each for each in self._records() if each.may_run and each.next_run_time]
        return [name for at, name in sorted((each.next_run_time, each.name) for each in due) if at <= self.now]

    # Edits.

    def sync(self, document):
        jobs, definitions, library = _declared(json.dumps(document))
        self._tables.highest_time = max(self._tables.highest_time, self.now)
        self._enter(updates_for_file(self._stored(), (), jobs, definitions, library, Sync(self.now)))
        self._tables.lost_time = None

    def pause(self, name):
        self._edit_row(name, status="PAUSED")
        self._review([self._record(name)])

    def resume(self, name, skip_missed):
        if self._record(name).wish.status != "ACTIVE":
            self._edit_row(name, status="ACTIVE")
        book, member = self._take(name)
        if skip_missed:
            by_hand.skip_missed(book, member, "ops")
        self._save(book)

    def set_next_run(self, name, moment):
        self._edit_row(name, next_run_time=to_text(moment))

    def waive(self, name, first, last):
        book, member = self._take(name)
        decisions.waive(book, member, first, last, "ops", f"{name} is done by hand")
        look(book, self.now)
        self._save(book)

    def done(self, name, *days):
        self._decide(decisions.done, name, days)

    def undo(self, name, *days):
        self._decide(decisions.undo, name, days)

    def _decide(self, decide, name, days):
        """Each is a date, or the two ends of a range."""
        book, member = self._take(name)
        ranges = [(each, each) if isinstance(each, date) else each for each in days]
        if not [own for each in ranges for own in decide(book, member, *each, "ops", "it was asked for").changed]:
            raise UsageError("that changes nothing")
        look(book, self.now)
        self._save(book)

    def redo(self, name, day, with_downstream):
        """Returns the run's id, unless a person is asked first."""
        book, member = self._take(name)
        if not (found := decisions.to_redo(book, member, day, day)):
            raise UsageError("it has had no OK result")
        wish = book, member, found[0], "ops", "it was wrong", with_downstream
        if not decisions.is_asked_first(member):
            return self._begin(book, member, decisions.redo_turn(*wish), "redo")
        decisions.ask_again(*wish)
        return self._save(book)

    def trust_the_clock(self):
        self._tables.highest_time = self._mark = self.now
        book = self._load(self._chains())
        book.touched.update(book.members.values())
        for member in book.in_order():
            by_hand.take_back_to_now(book, member)
        look(book, self.now)
        self._save(book, is_kept=False)

    def back_up(self):
        self._backup = self._tables.copy()

    def restore(self):
        """Returns the time of the mark, if that is ahead of the copy."""
        is_ahead = self._tables.version > self._backup.version
        self._tables, self._books, known_until = self._backup.copy(), {}, self._mark
        if is_ahead:
            lost = [each for version, each in self._out_of_turn if version > self._backup.version]
            self._tables.lost_time = LostTime(self._tables.highest_time, known_until)
            self._tables.highest_time = max(self._tables.highest_time, known_until)
            restores.restored(book := self._load(self._chains()), self._tables.lost_time, lost)
            book.touched.update(book.members.values())
            self._save(book, is_kept=False)
        return known_until if is_ahead else None

    def prune(self):
        """As with a `keep` that every run has outlived."""
        tables, self._books = self._tables, {}
        for record in self._records():
            own = {id: each for id, each in tables.runs.items() if each.key == record.key}
            successes = [id for id, each in own.items() if each.run.status == "OK"]
            staying = {*list(own)[-1:], *successes[-1:]}
            live = self._live_ids(record.chain)
            going = {id: each for id, each in own.items() if id not in staying and each.slot not in live}
            going = {id: each for id, each in going.items() if each.run.status != "RUNNING"}
            for id in going:
                del tables.runs[id]
            if not Member(record.key, record.job).is_cumulative:
                continue
            if frequent := [each for each in going.values() if each.slot and each.slot.is_frequent]:
                through = max(record.pruned_through or EPOCH, *(each.run.scheduled_at for each in frequent))
                self._change(record.key, pruned_through=through)
            for slot in list(tables.slots[record.key].values()):
                run_ids = {each.run_id for each in slot.results if each.run_id}
                is_decided = any(each.by and not each.run_id for each in slot.results)
                is_over = run_ids & going.keys() and max(run_ids) <= max(going) and slot.id not in live
                if slot.id.is_frequent and is_over and not is_decided:
                    del tables.slots[record.key][slot.id]

    # A runner.

    def begin_start(self):
        self._review(self._records() if self._tables.highest_time - self.now > timedelta(hours=1) else [])
        self.review()
        self._tables.highest_time = max(self._tables.highest_time, self.now)

    def review(self):
        self._review([each for each in self._records() if each.review_at and each.review_at <= self.now])

    def tell(self):
        """The title and text of each message."""
        if not (keys := [each.key for each in self._records() if each.tell_at and each.tell_at <= self.now]):
            return []
        look(book := self._load(self._chains()), self.now)
        book.touched.update(book.members[key] for key in keys)
        notices = notices_about(book, "", None, book.members.values())
        self._save(book, is_kept=False)
        return [(each.title, each.body) for each in notices]

    def claim_due(self, name, why_not):
        """Returns the run's id, if one began. `why_not` is the answer that conditions give."""
        book, member = self._take(name)
        is_running = any(each.key == member.key and each.run.status == "RUNNING" for each in self._tables.runs.values())
        turn, is_asked = None if is_running else runs.next_turn(book, member), False
        while turn and member.job.wait_for and turn.slots and not turn.is_too_late:
            if is_asked and not why_not:
                break
            is_waiting = runs.await_conditions(book, member, turn, why_not if is_asked else None)
            turn = None if is_asked and is_waiting else runs.next_turn(book, member)
            is_asked = not is_asked
        return self._begin(book, member, turn, "schedule")

    def claim_extra(self, name):
        book, member = self._take(name)
        return self._begin(book, member, by_hand.extra_turn(book, member, False), "manual")

    def claim_for(self, name, when, why_not):
        book, member = self._take(name)
        return self._begin(book, member, by_hand.turn_for_slot(book, member, when), "manual", why_not)

    def claim_retry(self, name, run_id, why_not):
        book, member = self._take(name)
        earlier = self._tables.runs[run_id]
        assert earlier.key == member.key, f"run {run_id} is not one of {name}"
        turn = by_hand.checked_turn(book, member, finding.sharing(book, member, member.slots[earlier.slot]))
        return self._begin(book, member, turn, "retry", why_not)

    def to_backfill(self, name, first, last):
        book = self._open(self._record(name).chain)
        return by_hand.to_backfill(book, book.members[self._record(name).key], first, last)[0]

    def claim_backfill(self, name, listed, why_not):
        book, member = self._take(name)
        return self._begin(book, member, by_hand.backfill_turn(book, member, listed), "backfill", why_not)

    def end(self, run_id, status):
        kept = self._tables.runs[run_id]
        self._tables.runs[run_id] = kept = kept._replace(run=replace(kept.run, status=status, message=f"run {run_id}"))
        book = self._open(self._tables.jobs[kept.key].record.chain)
        runs.end(book, book.members[kept.key], kept.run, kept.slot is not None)
        self._save(book)

    def _begin(self, book, member, turn, trigger, why_not=None):
        if turn and why_not and member.job.wait_for:
            raise BlockedError(why_not)
        if turn:
            self._last_run_id = run_id = self._last_run_id + 1
            status = "SKIPPED" if turn.is_too_late else "RUNNING"
            run = Run(run_id, member.name, trigger, status, "", turn.at, 0, self.now, None, "ops", None, "UTC")
            self._tables.runs[run_id] = KeptRun(member.key, run, turn.own and turn.own.id)
            runs.begin(book, member, turn, Result(Outcome.RUNNING, self.now, "ops", None, None, run_id, trigger))
        self._save(book)
        return run_id if turn and not turn.is_too_late else None

    # The tables.

    def _stored(self):
        return list(self._tables.jobs.values())

    def _records(self):
        return [each.record for each in self._tables.jobs.values()]

    def _record(self, name):
        return next(each for each in self._records() if each.name == name and not each.is_removed)

    def _change(self, key, **values):
        stored = self._tables.jobs[key]
        self._tables.jobs[key] = stored._replace(record=stored.record._replace(**values))

    def _chains(self):
        return {each.chain for each in self._records()}

    def _live_ids(self, chain):
        slots = (
            own for each in self._records() if each.chain == chain for own in self._tables.slots[each.key].values()
        )
        return {own.id for own in slots if not own.outcome.is_settled or own.came_due_at is None}

    def _load(self, chains):
        records = [each for each in self._records() if each.chain in chains]
        found = [Member(e.key, e.job, e.state, e.switches(self.now), None, e.pruned_through) for e in records]
        book = Book(found, self.now)
        for member in found:
            book.take_in(member, self._tables.slots[member.key].values())
        return book

    def _open(self, chain):
        if chain not in self._books:
            look(book := self._load([chain]), self.now)
            self._books[chain] = book
        return self._books[chain]

    def _take(self, name):
        """Until it is saved, it is not kept, since the event may be refused half-way."""
        record = self._record(name)
        book = self._open(record.chain)
        del self._books[record.chain]
        return book, book.members[record.key]

    def _review(self, records):
        for record in records:
            book = self._open(record.chain)
            book.touched.add(book.members[record.key])
            self._save(book)

    def _save(self, book, is_kept=True):
        tables = self._tables
        self._version += 1
        self._out_of_turn += tuple((self._version, each) for each in restores.out_of_turn(book))
        for key, slot_id in book.old_slots:
            if own := book.members[key].slots.get(slot_id):
                tables.slots[key][slot_id] = _without_context(own, key) if _is_plain(own) else own
            else:
                tables.slots[key].pop(slot_id, None)
        for key, slot_id in book.old_live.keys() - book.live.keys():
            for member in book.members.values():
                if (own := tables.slots[member.key].get(slot_id)) and own.slot.series == key:
                    tables.slots[member.key][slot_id] = _without_context(own, key)
        for member in book.touched:
            times = {"next_run_time": series.next_run_time(member), "review_at": next_look_at(member)}
            self._change(member.key, state=member.state, tell_at=news.tell_at(member), **times)
        if book.touched:
            tables.version, self._mark = self._version, max(book.now, self._mark or EPOCH)
        book.forget_changes()
        if is_kept:
            self._books[tables.jobs[next(iter(book.members))].record.chain] = book
        else:
            self._books = {}

    def _edit_row(self, name, **values):
        stored = self._tables.jobs[self._record(name).key]
        edited = stored._replace(row=stored.row._replace(**values))
        self._enter(updates_for_edits([edited], [], "{}", Sync(self.now)))

    def _enter(self, updates):
        tables, now = self._tables, self.now
        changes = {update.key: _as_edit(update, now) for update in updates}
        keys = {key for update in updates for key in (update.key, *update.links.after)}
        book = self._load({tables.jobs[key].record.chain for key in keys if key in tables.jobs})
        members.admit(book, changes, counts_from := max(now, tables.highest_time))
        book.lost_time = tables.lost_time
        members.sync(book, changes, now, counts_from)
        for update in updates:
            if update.typed:
                by_hand.set_next_run(book, book.members[update.key], update.typed)
            record = update.record._replace(chain=update.record.chain or update.key)
            row, actions = update.row._replace(next_run_time=None), update.actions or update.stored.actions
            tables.jobs[update.key] = StoredJob(update.key, row, actions, record)
            tables.slots.setdefault(update.key, {})
        self._join_chains(book)
        self._save(book, is_kept=False)

    def _join_chains(self, book):
        for member in book.members.values():
            linked = {member.key, *member.state.membership.after, *(own.slot.series for own in member.slots.values())}
            chains = {self._tables.jobs[key].record.chain for key in linked}
            for record in self._records() if len(chains) > 1 else ():
                if record.chain in chains:
                    self._change(record.key, chain=min(chains))


def _is_plain(own):
    """The store keeps only its result, and so forgets even its series."""
    return own.outcome.is_settled and own.came_due_at and len(own.results) == 1 and not (own.gaps or own.lateness)


def _without_context(own, series_key):
    """A slot that all have settled loses its neighbours and its doubt."""
    return own._replace(slot=Slot(own.id, own.at, own.gaps, series_key, own.slot.first_day))


def _as_edit(update, now):
    after, anchor, predecessors = update.links
    keys = tuple(each.key for each in predecessors)
    return members.Edit(update.job, update.record.switches(now), after, keys, anchor, None, not update.was.definition)


def _refuse(*problem):
    raise AssertionError(f"the history made an invalid file: {problem}")


def is_ambiguous(document):
    """Whether `validate` refuses an `after`, since the other job's slot comes a little later."""
    jobs = _declared(json.dumps(document))[0]
    pairs = ((job, jobs[name]) for job in jobs.values() for name in job.after[len(job.leaders) :])
    return any(ambiguity(job, other, job.name) for job, other in pairs if not job.schedule.period)


@lru_cache(maxsize=64)
def _declared(text):
    """As `config.load` does, without the YAML and the schema, which would take most of the time."""
    document = json.loads(text)
    calendars = {name: build_calendar(name, raw, _refuse, _refuse) for name, raw in document["calendars"].items()}
    library, jobs, groups = Library(calendars=calendars), {}, {}
    builder = JobBuilder(library, ActionBuilder({}, {}, _refuse), EPOCH.replace(year=2026), _refuse)
    for name, raw in document["jobs"].items():
        job = builder.build(name, raw)
        groups |= {name: job} if "for_each" in raw else {}
        items, schedule_of = raw.get("for_each"), partial(builder.schedule_of_item, raw)
        made = items_of(job, items, (), _refuse, _refuse, schedule_of) if items else [job]
        jobs |= {each.name: each for each in made}
    jobs = link(jobs, groups, _refuse)
    return jobs, {name: job.to_json() for name, job in jobs.items()}, library
