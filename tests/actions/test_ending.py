"""Actions that are hard to end."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from support import HOLD, ROOT, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

LOSES_ITS_MAIN_THREAD = """
    import ctypes, os, threading, time

    threading.Thread(target=time.sleep, args=(120,)).start()
    with open("pids", "a") as file:
        print(os.getpid(), file=file)
    ctypes.CDLL(None).pthread_exit(None)
"""


def threads(pid):
    with suppress(FileNotFoundError):
        return len(os.listdir(f"/proc/{pid}/task"))
    return 0


def start_until_it_looks_dead(project, text):
    project.write(LOSES_ITS_MAIN_THREAD, "threads.py")
    project.job(text)
    runner = project.hold()
    [pid] = map(int, project.read("pids"))
    eventually(lambda: psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    assert threads(pid) == 2
    return runner, pid


def test_a_process_whose_main_thread_has_ended_is_ended(project):
    _, pid = start_until_it_looks_dead(project, f"exec {sys.executable} threads.py")
    assert "CANCELLED" in project.duebook("cancel", "job")
    assert threads(pid) <= 1


def test_such_a_process_is_found_by_its_tag_when_its_supervisor_is_gone(project):
    runner, pid = start_until_it_looks_dead(project, f"setsid --fork {sys.executable} threads.py; sleep 120")
    [supervisor] = psutil.Process(runner.pid).children()
    supervisor.kill()
    runner.wait(60)
    assert threads(pid) <= 1


@pytest.mark.parametrize("status", ["TIMEOUT", "INTERRUPTED"])
def test_an_action_is_ended_while_an_upgrade_has_the_package_removed(project, tmp_path, status):
    package = shutil.copytree(ROOT / "runner", tmp_path / "site" / "duebook")
    shutil.copytree(ROOT / "schema", package / "schema")
    project.env["PYTHONPATH"] = str(package.parent)
    where = subprocess.check_output(
        [sys.executable, "-c", "import duebook; print(duebook)"], env=project.env, text=True
    )
    assert str(package) in where
    project.job({"run": f"mv {package} {package}.away; {HOLD}"} | ({"timeout": "1s"} if status == "TIMEOUT" else {}))
    runner = project.hold()
    try:
        if status == "INTERRUPTED":
            runner.terminate()
        eventually(lambda: threads(project.read("pids")[0]) == 0)
    finally:
        package.with_suffix(".away").rename(package)
    runner.wait(60)
    project.run("2026-03-10T09:01Z", status=None)
    assert project.statuses() == [status]
