"""The loop of one runner: claim while workers are free, and write down what their supervisors report.

Results and the next claims share one transaction. Nothing starts before it has committed.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from .. import statuses
from ..alerts.outbox import Outbox
from ..causes import Held
from ..clock import monotonic
from ..errors import BlockedError, ClaimError, DatabaseError, DatabaseFullError, DuebookError, UsageError
from ..keeper import Keeper
from ..masking import find_secrets, passwords_in
from ..process import native
from ..run import Run
from ..session import Session
from ..store import attempts, files, runs
from ..store.database import PATIENCE
from ..supervisor.protocol import Setup
from ..sync.gate import sync_edits
from .claim import Claim, Passed, RunFiles, Tried, claim
from .conditions import Asking, Question
from .pool import ActiveRun, Leases, Pool
from .queue import Queue
from .results import lock_chains, note_unreached, record_result
from .triggers import Request
from .workers import on_stop_signal

_RESULT_PATIENCE = 60.0
_PATIENCE_WHEN_STOPPED = 5.0
_LOCK_WAIT = 1.0  # For one try. Between tries, the runner listens to its supervisors.
_RETRY_PAUSE = 0.2
_A_WHILE = 0.5  # Shorter runs are over before an upgrade could remove what is needed to end them.
_MOST_TRIED_AT_ONCE = 50  # Keeps a transaction short when many requests come to nothing.
_MOST_SYNCS_FOR_A_JOB = 3


@dataclass
class _Batch:
    """What one transaction did. It counts only once committed."""

    saved: list[ActiveRun] = field(default_factory=list)
    recorded: list[Run] = field(default_factory=list)
    tried: list[Request] = field(default_factory=list)
    outcomes: list[Tried | DuebookError] = field(default_factory=list)

    @property
    def claims(self) -> list[Claim]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Claim)]


class Dispatcher:
    def __init__(
        self,
        session: Session,
        queue: Queue,
        pool: Pool,
        outbox: Outbox,
        on_run: Callable[[Run], None],
        on_claimed: Callable[[], None],
        on_start: Callable[[Run], None],
    ) -> None:
        self._session = session
        self._queue = queue
        self._pool = pool
        self._outbox = outbox
        self._on_run = on_run
        self._on_claimed = on_claimed
        self._on_start = on_start
        self._ended: list[ActiveRun] = []
        self._doubtful: list[Claim] = []  # Their commit failed, but the server may have carried it out.
        self._keeper = Keeper(session, not queue.runs_what_follows, queue.upcoming)
        self._setup = RunSetup(session)
        self._files = RunFiles(session.installation)
        self._asking = Asking(lambda: pool.stopped_by, pool.wake)
        self._leases = Leases(session.db)
        self._syncs = Counter[str]()
        self._errors: list[ClaimError] = []
        self._failing_since: float | None = None
        self._has_warned = False

    def work(self) -> None:
        try:
            db = self._session.db
            with db.committing_often(), db.waiting(_LOCK_WAIT), on_stop_signal(self._pool.stop):
                while self._has_work():
                    self._listen()
                    self._try_step()
        finally:
            self._files.remove_spare()
            # These files stay, so that the next start reads their journals.
            for claimed in [*self._doubtful, *(run.claim for run in self._ended)]:
                claimed.file.close()
        if self._errors:
            raise ClaimError("\n".join(dict.fromkeys(map(str, self._errors))))

    def _has_work(self) -> bool:
        if self._pool.busy or self._ended or self._doubtful or self._asking.open_questions:
            return True
        if self._pool.room and not self._queue.requests:
            self._queue.on_empty()
        return self._claim_at() is not None

    def _claim_at(self) -> float | None:
        is_held_up = self._asking.open_questions and self._queue.keeps_its_order
        return self._queue.not_before if self._queue.requests and self._pool.room and not is_held_up else None

    def _step_at(self) -> float | None:
        """When there is next something to write, on the monotonic clock."""
        if self._ended or self._doubtful or any(run.attempts for run in self._pool.busy.values()):
            return 0.0
        times = [self._claim_at(), self._leases.renew_at(self._pool.busy)]
        return min((time for time in times if time is not None), default=None)

    def _listen(self) -> None:
        step_at = self._step_at()
        # Never for long: on Windows a wait cannot be interrupted.
        seconds = 1.0 if step_at is None else min(1.0, step_at - monotonic())
        if any(monotonic() - run.began > _A_WHILE for run in self._pool.busy.values()):
            native.load_ahead()
        for run in self._pool.listen(max(seconds, _RETRY_PAUSE if self._failing_since else 0.0)):
            assert run.result
            self._ended.append(run)
            self._failing_since = self._failing_since and monotonic()  # A new result gets its full minute.
            self._queue.on_ended(run.claim, run.result["status"] in statuses.GOOD_ENDS)
        self._queue.requests.extendleft(self._asking.answered())

    def _try_step(self) -> None:
        step_at = self._step_at()
        if step_at is None or step_at > monotonic():
            self._files.remove_spare()
            return
        began = monotonic()
        try:
            self._step()
            self._failing_since = None
            self._session.db.give_way()
        except DatabaseError as error:
            if isinstance(error, DatabaseFullError):
                for run in [*self._ended, *self._pool.busy.values()]:
                    run.has_no_room_for_output = True
            self._failing_since = self._failing_since or began
            self._bear_with(error, monotonic() - self._failing_since)

    def _bear_with(self, error: DatabaseError, seconds: float) -> None:
        """Raises once waiting is no more use. While a run is going, it always is."""
        patience = _PATIENCE_WHEN_STOPPED if self._pool.stopped_by else _RESULT_PATIENCE if self._ended else PATIENCE
        if not self._pool.busy and seconds > patience:
            kept = "; ".join(f"{run.claim.job.name} ended {run.result['status']}" for run in self._ended if run.result)
            outcome = f"{kept}, which the next start will record" if kept else "jobs that are due stay due"
            raise DatabaseError(f"{error}; {outcome}") from None
        if seconds > 5 and not self._has_warned:
            self._has_warned = True
            self._session.warn(f"{error}; trying again")

    def _step(self) -> None:
        self._settle_doubts()
        if self._may_claim():
            self._pool.have_ready(1)  # Before the claim, since this can fail.
        batch = _Batch()
        try:
            with self._keeper.transaction():
                lock_chains(self._session, [run.claim.record for run in self._ended])
                self._leases.renew(self._pool.busy)
                self._write_news(batch)
                self._claim_some(batch, self._pool.room if self._may_claim() else 0)
        except BaseException:
            self._queue.requests.extendleft(reversed(batch.tried))
            self._doubtful += batch.claims
            raise
        self._leases.confirm()
        for claimed in batch.claims:
            self._start(claimed)
        self._close_ended(batch)
        self._follow_up(batch)
        if batch.claims and not self._errors:
            self._on_claimed()

    def _may_claim(self) -> bool:
        return (at := self._claim_at()) is not None and at <= monotonic()

    def _write_news(self, batch: _Batch) -> None:
        session = self._session
        for run in self._pool.busy.values():
            if run.attempts:
                if self._leases.is_ours(run):
                    attempts.save(session.db, run.claim.run_id, run.unsaved)
                batch.saved.append(run)
        for run in self._ended:
            assert run.result
            job = run.claim.job
            recorded, due = record_result(session, self._keeper, run.claim.record, job, run.unsaved, run.result)
            batch.recorded.append(recorded)
            self._queue.on_due(due)
            if run.lost_its_supervisor:
                note_unreached(session, batch.recorded[-1], job, "not reached")

    def _claim_some(self, batch: _Batch, wanted: int) -> None:
        if not wanted:
            return
        try:
            self._setup.refresh()
        except ClaimError as error:
            self._errors.append(error)
            self._queue.give_up()
            return
        self._queue.before_claims([run.claim for run in self._ended])
        while len(batch.claims) < wanted and len(batch.tried) < _MOST_TRIED_AT_ONCE and self._may_claim():
            batch.tried.append(request := self._queue.take())
            try:
                outcome, due = claim(
                    self._session, self._keeper, request, self._files, self._asking.answer_for(request)
                )
            except (ClaimError, UsageError, BlockedError) as error:  # The results in this transaction still count.
                batch.outcomes.append(error)
                continue
            batch.outcomes.append(outcome)
            self._queue.on_tried(request, outcome)
            self._queue.on_due(due)
            if not isinstance(outcome, Claim) and request.trigger != "schedule":
                break  # What is asked for by hand keeps its order.

    def _start(self, claimed: Claim) -> None:
        self._pool.start(ActiveRun(claimed), self._setup.current)
        self._outbox.run_started(claimed.job)
        self._on_start(claimed.record.run)

    def _close_ended(self, batch: _Batch) -> None:
        for run in batch.saved:
            run.attempts.clear()
        ended, self._ended = self._ended, []
        for run, recorded in zip(ended, batch.recorded, strict=True):
            if run.has_left_nothing and self._queue.requests:
                self._files.take_back(run.claim.file)
            else:
                run.claim.file.remove()
            self._outbox.run_ended(
                run.claim.job, recorded, bool(run.claim.due_again) or recorded.trigger in ("backfill", "redo")
            )
            self._on_run(recorded)

    def _follow_up(self, batch: _Batch) -> None:
        must_sync = False
        for request, outcome in zip(batch.tried, batch.outcomes, strict=True):
            self._asking.forget(request)
            if isinstance(outcome, Run):
                self._on_run(outcome)
            elif isinstance(outcome, Question):
                self._asking.begin(request, outcome, self._setup.current)
            elif isinstance(outcome, Held):
                self._queue.on_held(request, outcome)
            elif isinstance(outcome, ClaimError):
                self._errors.append(outcome)
            elif isinstance(outcome, DuebookError):
                self._queue.on_refused(outcome)
            elif outcome is Passed.EDITED:
                self._syncs[request.key] += 1
                if self._syncs[request.key] <= _MOST_SYNCS_FOR_A_JOB:
                    self._queue.after_edit(request)
                    must_sync = True
        if must_sync:
            sync_edits(self._session)

    def _settle_doubts(self) -> None:
        while self._doubtful:
            claimed = self._doubtful[-1]
            with self._session.db.transaction(exclusive=True):  # It waits for that commit, should it still be going.
                stored = runs.get(self._session.db, claimed.run_id)
            self._doubtful.pop()
            if stored and stored.lock_file == claimed.file.path and stored.run.status == statuses.RUNNING:
                with suppress(ValueError):
                    self._queue.requests.remove(claimed.request)
                self._start(claimed)
            else:
                claimed.file.remove()


class RunSetup:
    """What supervisors need for every run: the folder, the environment and the secrets to mask."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._digest = files.digest(session.db)
        self._secrets: set[str] = set()  # Earlier values stay masked, since a log may still have them.
        self.current = self._build()

    def refresh(self) -> None:
        """`.env` may have changed, and another runner may have synced a file that names more secrets."""
        digest = files.digest(self._session.db)
        try:
            if self._session.installation.reread_dotenv() or digest != self._digest:
                self._digest = None  # So that a failure is met again.
                self.current = self._build()
                self._digest = digest
        except UsageError as error:
            raise ClaimError(f"{error}; jobs that are due stay due") from None

    def _build(self) -> Setup:
        session, settings = self._session, files.settings(self._session.db)
        installation = session.installation
        for line in installation.unreadable_dotenv_lines:
            session.warn(f".env:{line}: this line was ignored; write NAME=value, and close any quotes")
        self._secrets |= find_secrets(installation.variables, settings.secrets, settings.private_urls)
        # A value in .env stays secret when the environment overrides it.
        self._secrets |= find_secrets(installation.dotenv, settings.secrets) | passwords_in(installation.db)
        return {
            "folder": session.folder,
            "variables": installation.variables,
            "secrets": sorted(self._secrets),
            "secret_names": list(settings.secrets),
            "skew": session.clock.skew,
        }
