"""The conditions that a runner is trying in the background, and their answers."""

from collections import deque
from collections.abc import Iterator

from ..alerts.lanes import Lanes
from ..supervisor.protocol import Setup
from .conditions import Answer, Question, ask
from .pool import Pool
from .triggers import Request


class Asking:
    def __init__(self, pool: Pool) -> None:
        self.open_questions = 0
        self._pool = pool
        self._lanes = Lanes()
        self._arrived: deque[tuple[Request, Answer]] = deque()
        self._answers: dict[str, Answer] = {}  # By the job's key, until its request is tried again.

    def begin(self, request: Request, question: Question, setup: Setup) -> None:
        def try_them() -> None:
            answer = Answer(question.at, "its conditions could not be tried")
            try:
                answer = ask(question, setup, lambda: self._pool.stopped_by)
            finally:
                self._arrived.append((request, answer))
                self._pool.wake()

        self.open_questions += 1
        self._lanes.add(request.key, try_them)

    def answered(self) -> Iterator[Request]:
        while self._arrived:
            request, answer = self._arrived.popleft()
            self._answers[request.key] = answer
            self.open_questions -= 1
            yield request

    def answer_for(self, request: Request) -> Answer | None:
        return self._answers.get(request.key)

    def forget(self, request: Request) -> None:
        """Its try has been committed."""
        self._answers.pop(request.key, None)
