"""Runs a duebook command in a process of its own, which outlives the request and the server."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence

from ..clock import monotonic
from ..installation import Installation
from ..process import native, own_command

_LONGEST_WAIT = 5.0


def launch(installation: Installation, words: Sequence[str], has_begun: Callable[[], object]) -> str:
    """Returns once it has begun, has ended or has taken a while, with what it has complained of so far."""
    # The database is named in the environment, where other users cannot read a password.
    env = {**os.environ, "DUEBOOK_CONFIG": installation.config}
    if not installation.has_usual_db:
        env["DUEBOOK_DB"] = installation.db
    with tempfile.TemporaryFile("a+b") as complaints:
        process = subprocess.Popen(
            [*own_command("cli"), *words],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            **native.DETACHED,
        )
        threading.Thread(target=process.wait, daemon=True).start()
        deadline = monotonic() + _LONGEST_WAIT
        while process.returncode is None and not has_begun() and monotonic() < deadline:
            time.sleep(0.05)
        complaints.seek(0)
        return complaints.read(600).decode(errors="replace").replace("duebook: ", "").strip()
