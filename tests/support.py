"""Drives the real `duebook` command in a folder of its own."""

import json
import os
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import forking
import psutil
import pytest

ROOT = Path(__file__).parents[1]
DUEBOOK = str(Path(sys.executable).with_name("duebook"))
OTHER_USER = "nobody"
# Writes its pid, then waits until the file `release` exists.
HOLD = "echo $$ >> pids; while [ ! -e release ]; do sleep 0.05; done"


def unavailable(reason):
    """CI installs everything, so there a missing tool is a failure."""
    (pytest.fail if os.environ.get("TESTS_MUST_NOT_SKIP") else pytest.skip)(reason)


def eventually(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never came true"
        time.sleep(0.03)
    return value


@contextmanager
def terminal():
    screen, device = os.openpty()
    yield device
    os.close(screen)
    os.close(device)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def minute(value):
    """A time column of either database, as UTC text to the minute."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%Y-%m-%d %H:%M")
    return value and value[:16]


class Project:
    command = (DUEBOOK,)
    forks = True  # Else each command is the installed program, from its first line.
    patience = 120  # Seconds for one command.

    def __init__(self, folder, url=None):
        self.folder = folder
        self.url = url
        self.file = folder / ".duebook" / "jobs.db"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("DUEBOOK_")}
        self.env |= {"DUEBOOK_DEBUG": "1", "NO_PROXY": "127.0.0.1", **({"DUEBOOK_DB": url} if url else {})}
        self._processes = []

    def write(self, text, name="jobs.yaml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def edit(self, old, new):
        text = (self.folder / "jobs.yaml").read_text()
        assert old in text
        self.write(text.replace(old, new))

    def job(self, *actions, **keys):
        """A file with one daily job, `job`. An action given as text is shell text."""
        top = keys.pop("top", {})
        listed = [{"run": action} if isinstance(action, str) else action for action in actions]
        schedule = {} if {"cron", "workday"} & keys.keys() else {"every": "1d"}
        self.write(json.dumps({**top, "jobs": {"job": {**schedule, **keys, "actions": listed}}}, ensure_ascii=False))

    def touch(self, name):
        (self.folder / name).touch()

    def read(self, name):
        path = self.folder / name
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def spawn(self, *words, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        options.setdefault("cwd", self.folder)
        command = [*self.command, *map(str, words)]
        self._processes.append(subprocess.Popen(command, env=self.env | (env or {}), text=True, **options))
        return self._processes[-1]

    def duebook(self, *words, status=0, **options):
        env, errors = self.env | (options.get("env") or {}), options.get("stderr")
        is_plain = options.keys() <= {"env", "cwd", "stderr"} and errors in (None, subprocess.DEVNULL)
        if self.forks and is_plain and forking.can_run(env):
            cwd = options.get("cwd", self.folder)
            got, printed = forking.run([*map(str, words)], env, cwd, errors is None, self.patience)
        else:
            process = self.spawn(*words, **options)
            printed, got = process.communicate(timeout=self.patience)[0], process.returncode
        assert status in (None, got), f"exit {got}:\n{printed}"
        return printed

    def as_other_user(self, *words):
        """Returns the exit status and what was printed. Python loads all first, since it may lie in root's home."""
        program = f"""
import importlib, os, pkgutil, pwd, sys, duebook.cli, encodings.utf_8_sig
for module in pkgutil.walk_packages(duebook.__path__, "duebook."):
    if not module.name.endswith(("__main__", "windows")):
        importlib.import_module(module.name)
duebook.config.shape.schemas()
os.setuid(pwd.getpwnam({OTHER_USER!r}).pw_uid)
sys.exit(duebook.cli.main())"""
        command = [sys.executable, "-c", program, *words]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    def json(self, *words, **options):
        return json.loads(self.duebook(*words, "--json", stderr=subprocess.DEVNULL, **options))

    def run(self, now="2026-03-10T09:00Z", *words, **options):
        return self.duebook("run", "--now", now, *words, **options)

    def hold(self, now="2026-03-10T09:00Z", *words, **options):
        """Starts a runner, and returns it once its action is waiting in HOLD."""
        before = len(self.read("pids"))
        runner = self.spawn("run", "--now", now, *words, **options)
        eventually(lambda: len(self.read("pids")) > before)
        return runner

    def connect(self):
        if not self.url:
            return sqlite3.connect(self.file, timeout=30)
        import psycopg  # tests/portable runs without it.

        return psycopg.connect(self.url)

    def sql(self, statement, *values):
        with closing(self.connect()) as connection:
            cursor = connection.execute(statement.replace("?", "%s") if self.url else statement, values)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
            return rows

    def column(self, statement, *values):
        return [row[0] for row in self.sql(statement, *values)]

    def statuses(self):
        return self.column("SELECT status FROM job_run ORDER BY run_id")

    def message(self):
        return self.column("SELECT message FROM job_run ORDER BY run_id")[-1]

    def attempts(self, columns="status"):
        query = f"""SELECT {columns} FROM job_run_action WHERE run_id = (SELECT max(run_id) FROM job_run)
                    ORDER BY "order", attempt"""
        return self.sql(query) if "," in columns else self.column(query)

    def cursor(self, name="job"):
        return minute(self.column("SELECT next_run_time FROM job_schedule WHERE name = ?", name)[0])

    def book(self, now, job="job"):
        """The outcome of each business date, by month and day."""
        slots = self.json("audit", job, "--from", "2026-01-01", "--to", "2027-12-31", "--now", now, status=None)[
            "slots"
        ]
        return {slot["business_date"][5:]: slot["outcome"] for slot in slots}

    def findings(self, now):
        return [each["kind"] for each in self.json("check", "--now", now, status=None)["problems"]]

    def dump(self, *tables):
        tables = tables or ("job_schedule", "job_schedule_action", "job_change", "job_run")
        return [sorted(self.sql(f"SELECT * FROM {table}"), key=str) for table in tables]

    def clean_up(self):
        """Ends what was started here: the commands, their descendants, and actions that noted their pid."""
        own = [process.pid for process in self._processes if process.poll() is None]
        for pid in own + [int(pid) for pid in self.read("pids")]:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if pid in own or Path(process.cwd()).is_relative_to(self.folder):
                    for each in [process, *process.children(recursive=True)]:
                        each.kill()
        for process in self._processes:
            process.communicate() if process.stdout and not process.stdout.closed else process.wait()


def app_database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def query(path, statement):
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        return connection.execute(statement).fetchall()
