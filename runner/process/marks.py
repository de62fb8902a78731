"""What identifies an action's processes to someone who is not their parent."""

from typing import NamedTuple

# Inherited by every descendant that keeps its environment. Unlike a pid, it is never reused.
TAG_VARIABLE = "DUEBOOK_PROCESS_TAG"
GRACE = 10.0  # Seconds between asking a tree to end and killing it.


class Marks(NamedTuple):
    tag: str  # A prefix: a run's name covers all its attempts.
    session: int | None = None  # The main process, which leads a session of its own.
    machine: str = ""  # The boot and pid namespace in which `session` means that process.
    started: float = 0.0  # Unix time.
    owner: int | None = None  # The process that took the marks: an action's supervisor, or a run's runner.
    deadline: float | None = None  # On the monotonic clock.
