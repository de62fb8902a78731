"""Tries a slot's `wait_for`. It holds no worker, lock or transaction meanwhile, and leaves no run."""

import glob
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from .. import statuses
from ..actions.base import make_context
from ..clock import Clock
from ..environment import expand
from ..errors import DuebookError
from ..masking import Masker
from ..model import Action, AwaitedFile, Job
from ..process.run_file import RunFile
from ..supervisor.protocol import Setup, Told
from ..text import one_line, show_duration
from .inbox import Inbox
from .workers import Worker

LONGEST_TRY = 60


class Question(NamedTuple):
    """Whether the conditions of the slot at that time hold."""

    job: Job
    at: datetime
    told: Told
    params: Mapping[str, str]
    run_folder: str


class Answer(NamedTuple):
    at: datetime
    why_not: str | None


def ask(question: Question, setup: Setup, is_stopped: Callable[[], object]) -> Answer:
    files = [each for each in question.job.wait_for if isinstance(each, AwaitedFile)]
    actions = [each for each in question.job.wait_for if isinstance(each, Action) and each.enabled]
    try:
        why_not = next(filter(None, (_why_not_there(file, question, setup) for file in files)), None)
        why_not = why_not or (_why_not_ok(actions, question, setup, is_stopped) if actions else None)
    except (DuebookError, OSError) as error:
        why_not = str(error)
    return Answer(question.at, why_not and one_line(Masker(setup["secrets"]).mask(why_not)))


def _why_not_there(file: AwaitedFile, question: Question, setup: Setup) -> str | None:
    env = make_context(
        question.job, Action("run", ""), setup["folder"], question.told, setup["variables"], question.params
    ).env
    shown, pattern = expand(file.file, env), expand(file.file, env, lambda _, value: glob.escape(value))
    if not (paths := glob.glob(os.path.expanduser(pattern), root_dir=setup["folder"], recursive=True)):
        return f"there is no file {shown}"
    for path in paths:
        # A copy that keeps the times of its source still changes the other of the two.
        times = os.stat(os.path.join(setup["folder"], path))
        now = Clock().real().timestamp()
        if now - max(times.st_ctime, times.st_mtime if times.st_mtime <= now else 0) < file.settled:
            return f"{path} has been written within the last {show_duration(file.settled)}"
    return None


def _why_not_ok(
    actions: list[Action], question: Question, setup: Setup, is_stopped: Callable[[], object]
) -> str | None:
    job = replace(question.job, actions=actions, wait_for=(), timeout=LONGEST_TRY)
    inbox, worker = Inbox(), Worker()
    inbox.watch(worker)
    file = RunFile.create(question.run_folder, job.name)
    try:
        worker.give(
            setup,
            {
                "run_id": 0,
                "definition": job.to_json(),
                "file": file.path,
                "told": question.told,
                "params": dict(question.params),
                "inherited": [],
                "first_action": 0,
                "run_again": [],
                "disabled": [],
                "lease": None,
            },
        )
        while True:
            if is_stopped():
                worker.send({"run_id": 0, "stop": {"status": statuses.INTERRUPTED, "reason": "the runner was stopped"}})
            for _, event in inbox.take(0.2):
                if event is None:
                    return "the supervisor of its conditions died"
                if result := event.get("result"):
                    return None if result["status"] == statuses.OK else f"its condition {result['message']}"
    finally:
        worker.dismiss()
        file.remove()
