"""Recurring business jobs: declared in YAML, run once per slot, recorded in SQL. See docs/python.md."""

from typing import TYPE_CHECKING, Any

from .errors import BlockedError, ConfigError, DuebookError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .api import audit, done, redo, run_due, simulate, start, status, waive
    from .report.audit import AuditSlot
    from .report.job_status import JobStatus
    from .run import Run
    from .simulation.simulate import Simulation

__all__ = [
    "AuditSlot",
    "BlockedError",
    "ConfigError",
    "DuebookError",
    "JobStatus",
    "Run",
    "Simulation",
    "__version__",
    "audit",
    "done",
    "redo",
    "run_due",
    "simulate",
    "start",
    "status",
    "waive",
]


def __getattr__(name: str) -> Any:
    """The command imports this package too, and must not pay for the API."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)
