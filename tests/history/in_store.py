"""The same driver as `InMemory`, through the real sync, store, claim and commands. It starts no action."""

import json
import tempfile
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

from duebook import keeper
from duebook.alerts.slots import tell_of_slots
from duebook.clock import to_text
from duebook.config.load import load
from duebook.control import pausing
from duebook.control.backfill import Backfill, offered_slots, redo
from duebook.control.decide import Pick, Wish, decide, preview
from duebook.control.retry import Retry
from duebook.control.start import Extra, ForSlot
from duebook.engine.claim import Claim, RunFiles, claim
from duebook.engine.conditions import Answer, Question
from duebook.engine.results import record_result
from duebook.engine.triggers import Scheduled
from duebook.installation import Installation
from duebook.session import create
from duebook.settings import Settings
from duebook.store import books, copying, jobs, mark, messages, pruning, starts, work
from duebook.store.migrations import TABLES
from duebook.store.opening import create_database
from duebook.sync.apply import apply_edits, apply_file, trust_the_clock


class InStore:
    def __init__(self, url):
        self._temporary = tempfile.TemporaryDirectory()
        self._folder = Path(self._temporary.name)
        installation = Installation(str(self._folder / "jobs.yaml"), url or str(self._folder / "jobs.db"), "ops")
        self._session = create(installation, None, lambda text: None, may_be_future=True)
        self._db, self._keeper = self._session.db, None
        self._claims, self._backups = {}, 0
        if not url:
            self._db.execute("PRAGMA synchronous = OFF")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self._claims.values():
            each.file.remove()
        self._db.close()
        self._temporary.cleanup()

    def begin_step(self, now):
        self._session.clock.fixed, self._keeper = now, keeper.Keeper(self._session)

    # Looking.

    def members(self, afresh=False):
        book = self.scratch_book()
        books.extend(self._db, book, book.members.values(), date.min)
        return {each.name: each for each in book.members.values() if not each.switches.is_removed}

    def scratch_book(self):
        return keeper.view(self._session)

    def due_jobs(self):
        return [each.name for each in work.due_jobs(self._db, self._session.clock.now())]

    # Edits.

    def sync(self, document):
        (self._folder / "jobs.yaml").write_text(json.dumps(document))
        apply_file(self._session, load(self._session.installation.config), explicit=True, replace=True)

    def pause(self, name):
        pausing.pause(self._session, [name], None)

    def resume(self, name, skip_missed):
        pausing.resume(self._session, [name], skip_missed)

    def set_next_run(self, name, moment):
        with self._keeper.transaction(exclusive=True):
            self._db.update("job_schedule", {"next_run_time": moment}, key=self._key(name))
            apply_edits(self._session, self._keeper)

    def waive(self, name, first, last):
        decide(self._session, Wish("waive", [Pick(name, first, last)], f"{name} is done by hand"))

    def done(self, name, day):
        decide(self._session, Wish("done", [Pick(name, day, day)], "it was asked for"))

    def undo(self, name, day):
        decide(self._session, Wish("undo", [Pick(name, day, day)], "it was asked for"))

    def redo(self, name, day, with_downstream):
        wish = Wish("redo", [Pick(name, day, day)], "it was wrong", with_downstream=with_downstream)
        _, requests = redo(SimpleNamespace(session=self._session), wish, preview(self._session, wish))
        return self._claim(requests[0], None) if requests else None

    def trust_the_clock(self):
        trust_the_clock(self._session)

    def back_up(self):
        self._backups += 1
        with self._backup() as backup, backup.transaction():
            copying.copy_tables(self._db, backup)

    def restore(self):
        with self._backup() as backup, self._db.transaction(exclusive=True):
            for table in reversed(TABLES):
                self._db.execute(f"DELETE FROM {table}")
            copying.copy_tables(backup, self._db)
            work.clear_edits(self._db)
        known_until = mark.restored_until(self._db, mark.read(self._session.installation.run_folder))
        self._keeper.notice_a_restore()
        return known_until

    def prune(self):
        self._db.execute("UPDATE job_run SET is_spared = 0")  # Else they would be left until each job's next run.
        self._db.update("duebook_file", {"synced_at": starts.highest_time(self._db)}, id=1)  # The starts go too.
        pruning.prune(self._db, Settings(keep=60), self._session.clock.real() + timedelta(hours=1))

    # A runner.

    def begin_start(self):
        self.review(everything=starts.clock_jumped_from(self._db, self._session.clock.now()))
        starts.note_start(self._db, self._session.clock.now(), "host", by_timer=True)

    def review(self, everything=False):
        if keys := work.keys_to_review(self._db, None if everything else self._session.clock.now()):
            keeper.Keeper(self._session).review(keys)

    def tell(self):
        if keys := work.keys_with_news(self._db, self._session.clock.now()):
            tell_of_slots(self._session, keys)
        told = [(row["title"], row["body"]) for row in self._db.rows("SELECT title, body FROM duebook_message")]
        messages.clear(self._db)
        return told

    def claim_due(self, name, why_not):
        return self._claim(Scheduled(self._key(name)), why_not)

    def claim_extra(self, name):
        return self._claim(Extra(self._key(name), {}), None)

    def claim_for(self, name, when, why_not):
        return self._claim(ForSlot(self._key(name), when, {}), why_not)

    def claim_retry(self, name, run_id, why_not):
        return self._claim(Retry(self._key(name), run_id, None), why_not)

    def to_backfill(self, name, first, last):
        return offered_slots(self._session, jobs.named(self._db, name), first, last)[1]

    def claim_backfill(self, name, listed, why_not):
        return self._claim(Backfill(self._key(name), listed), why_not)

    def end(self, run_id, status):
        claimed = self._claims.pop(run_id)
        result = {"status": status, "message": f"run {run_id}", "finished_at": to_text(self._session.clock.now())}
        with self._keeper.transaction():
            record_result(self._session, self._keeper, claimed.record, claimed.job, [], result)
        claimed.file.remove()

    def _claim(self, request, why_not, answer=None):
        with self._keeper.transaction():
            tried, _ = claim(self._session, self._keeper, request, RunFiles(self._session.installation), answer)
        if isinstance(tried, Question):
            return self._claim(request, why_not, Answer(tried, why_not))
        if not isinstance(tried, Claim):
            return None
        self._claims[tried.run_id] = tried
        return tried.run_id

    def _key(self, name):
        return jobs.named(self._db, name).key

    def _backup(self):
        return create_database(str(self._folder / f"backup-{self._backups}.db"))
