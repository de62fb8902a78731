"""For tests/portable, which needs nothing from POSIX and no database server.

Under emulation a start takes many seconds, so these tests put many jobs into one, and are patient.
"""

import json
import sys
from contextlib import suppress
from typing import NamedTuple

import psutil
from support import Project, eventually, is_alive

IS_WINDOWS = sys.platform == "win32"
PYTHON = [sys.executable, "-S"]
# Starts a child, notes both pids, and then both wait until the file `release` exists.
_HOLD = """
import os, subprocess, sys, time
if len(sys.argv) == 1:
    child = subprocess.Popen([sys.executable, "-S", __file__, "child"])
    with open("pids", "a") as file:
        file.write(f"{os.getpid()}\\n{child.pid}\\n")
while not os.path.exists("release"):
    time.sleep(0.1)
print("released")
"""


class Result(NamedTuple):
    status: str
    exit_code: int | None
    lines: list[str]
    message: str


class PortableProject(Project):
    forks = False
    command = (sys.executable, "-m", "duebook")
    patience = 600

    def spawn(self, *words, **options):
        return super().spawn(*words, encoding="utf-8", **options)

    def jobs(self, actions, **top):
        """A file with a daily job for each action."""
        jobs = {name: {"every": "1d", "actions": [action]} for name, action in actions.items()}
        self.write(json.dumps({**top, "jobs": jobs}, ensure_ascii=False))

    def results(self):
        """Of each job's last action."""
        rows = self.sql("""SELECT r.job_name, r.status, a.exit_code, a.output, a.message
                           FROM job_run r JOIN job_run_action a USING (run_id) ORDER BY run_id, a."order" """)
        return {
            job: Result(status, code, (output or "").splitlines(), text) for job, status, code, output, text in rows
        }

    def holding_action(self):
        return {"run": [*PYTHON, str(self.write(_HOLD, "hold.py"))]}

    def hold(self):
        runner = self.spawn("run", "--now", "2026-03-10T09:00Z")
        eventually(lambda: self.read("pids") or runner.poll() is not None, self.patience)
        assert runner.poll() is None, runner.communicate()[0]
        return runner

    def holders(self):
        """Those of the noted processes that are alive. Windows soon gives a pid to another."""
        noted_at, alive = (self.folder / "pids").stat().st_mtime, []
        for pid in map(int, self.read("pids")):
            with suppress(psutil.NoSuchProcess):
                if is_alive(pid) and (not IS_WINDOWS or psutil.Process(pid).create_time() <= noted_at + 1):
                    alive.append(pid)
        return alive
