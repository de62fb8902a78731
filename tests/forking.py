"""Runs a command in a fork of a process that has imported duebook already. Imports are most of a short command's time.

It is a real process, with its own folder, environment and children.
What depends on how Python starts needs a new one.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from functools import cache

_READ_AT_START = ("PYTHON", "LC_", "LANG")
_in_use = threading.Lock()


def can_run(env):
    is_same = all(
        env.get(each) == os.environ.get(each) for each in {*env, *os.environ} if each.startswith(_READ_AT_START)
    )
    return hasattr(os, "fork") and is_same and not _in_use.locked()


def run(words, env, cwd, shows_errors, seconds):
    """Returns the exit status, and what was printed."""
    with _in_use, tempfile.NamedTemporaryFile("r") as output:
        order = [words, env, str(cwd), output.name, shows_errors, seconds]
        print(json.dumps(order), file=_parent().stdin, flush=True)
        return int(_parent().stdout.readline()), output.read()


@cache
def _parent():
    process = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(process.communicate)
    return process


def _serve():
    import duebook
    import psycopg  # noqa: F401
    import sqlite_utils  # noqa: F401

    for module in pkgutil.walk_packages(duebook.__path__, "duebook."):
        if not module.name.endswith(("__main__", "windows")) and ".web." not in module.name:
            importlib.import_module(module.name)
    duebook.config.shape.schemas()
    gc.freeze()
    for line in sys.stdin:
        *order, seconds = json.loads(line)
        if (child := os.fork()) == 0:
            _be_the_command(*order)
        signal.signal(signal.SIGALRM, lambda *_, child=child: os.kill(child, signal.SIGKILL))
        signal.alarm(seconds)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        signal.alarm(0)


def _be_the_command(words, env, cwd, output, shows_errors):
    status = 1
    try:
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        time.tzset()
        for number, path in enumerate([os.devnull, output, output if shows_errors else os.devnull]):
            os.dup2(opened := os.open(path, os.O_RDWR | os.O_APPEND), number)
            os.close(opened)
        sys.argv = [os.path.join(os.path.dirname(sys.executable), "duebook"), *words]
        status = sys.modules["duebook.cli"].main()
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve()
