"""Starts runners together and kills them, their supervisors and their actions at random moments.

python tests/chaos.py --kills 1000 [--seed N] [--postgres]
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from postgres_server import PostgresServer
from support import Project, eventually

RUNNERS = 4
MINUTE = timedelta(minutes=1)
JOBS = {"a": None, "b": None, "c": None, "d": "shared", "e": "shared", "f": None, "g": None, "h": None}
AFTER = {"g": "a", "h": "f"}  # A later success of `a` covers its failures. Those of `f` stay open.
# The action takes a lock of its own, which its children inherit. Finding it taken is an overlap;
# flock being killed, which also makes it fail, is not.
ACTION = """
exec 9>> "busy-$GUARD"
flock -n -E 75 9 || [ $? != 75 ] || echo "$DUEBOOK_JOB $DUEBOOK_RUN_ID" >> overlaps
echo "$DUEBOOK_JOB $DUEBOOK_SCHEDULED_AT $DUEBOOK_RUN_ID $STEP" >> starts
sleep 0.0$((RANDOM % 10))
echo "$DUEBOOK_RUN_ID $STEP" >> ends
"""


def write_jobs(project):
    actions = [{"run": ACTION, "env": {"STEP": step}} for step in "12"]
    jobs = {name: {"env": {"GUARD": lock or name}, "actions": actions} for name, lock in JOBS.items()}
    for name, lock in JOBS.items():
        jobs[name] |= {"lock": lock} if lock else {}
        jobs[name] |= {"after": [AFTER[name]]} if name in AFTER else {"cron": "* * * * *"}
    jobs["f"]["missed"] = "all"
    jobs["h"]["cumulative"] = False
    project.write(json.dumps({"workers": 2, "jobs": jobs}))


def kill_something(rng, runner):
    """Returns what was killed, if that was there to be killed."""
    with suppress(psutil.Error, IndexError):
        process = psutil.Process(runner.pid)
        supervisors = process.children()
        actions = [each for supervisor in supervisors for each in supervisor.children(recursive=True)]
        kind = rng.choice(["runner", "supervisor", "action", "runner and supervisors", "whole tree"])
        # Most of a runner's life is start-up, and the kills are meant for the rest.
        if not supervisors and rng.random() < 0.97:
            return None
        if kind in ("supervisor", "action"):
            victims = [rng.choice(supervisors if kind == "supervisor" else actions)]
        else:
            victims = [process, *(supervisors if kind != "runner" else []), *(actions if kind == "whole tree" else [])]
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        return kind
    return None


def shake(project, kills, seed):
    rng, killed, runners = random.Random(seed), Counter(), []
    now = datetime(2026, 1, 1, tzinfo=UTC)
    write_jobs(project)
    with (project.folder / "printed").open("a") as log:
        while killed.total() < kills and not project.read("overlaps"):
            if len(runners) < RUNNERS:
                now += timedelta(minutes=1)
                runners += [project.spawn("run", "--now", now.isoformat(), stdout=log) for _ in range(2)]
            time.sleep(rng.uniform(0, 0.3))
            victim = rng.choice(runners)
            if victim.poll() is None and (kind := kill_something(rng, victim)):
                killed[kind] += 1
            assert all(runner.poll() in (None, 0, 1, -9) for runner in runners), project.read("printed")[-30:]
            runners = [runner for runner in runners if runner.returncode is None]
    for runner in runners:
        runner.wait(120)

    def has_settled():
        project.run(now.isoformat(), status=None, stdout=subprocess.DEVNULL)
        return project.sql("SELECT count(*) FROM job_schedule WHERE next_run_time <= ?", str(now)[:19]) == [(0,)] and (
            "RUNNING" not in project.statuses()
        )

    eventually(has_settled, 300)
    check(project, now)
    return killed


def check(project, now):
    starts = [line.split() for line in project.read("starts")]
    runs = dict(project.sql("SELECT run_id, status FROM job_run"))
    ends = set(project.read("ends"))
    for overlap in project.read("overlaps"):
        last = int(overlap.split()[1])
        query = "SELECT run_id, job_name, status, message FROM job_run WHERE run_id BETWEEN ? AND ? ORDER BY 1"
        raise AssertionError(f"run {last} overlapped an earlier one: {project.sql(query, last - 12, last)}")
    assert max(Counter((job, slot, step) for job, slot, _, step in starts).values()) == 1, "a slot started twice"
    assert {int(run_id) for _, _, run_id, _ in starts} <= runs.keys(), "a start has no row"
    assert all(f"{run_id} 2" in ends for run_id, status in runs.items() if status == "OK"), "an OK run did not finish"
    # Every slot since the first sync is a run, or is counted by one.
    first = {job: as_time(at) for job, at in project.sql("SELECT job_name, min(scheduled_at) FROM job_slot GROUP BY 1")}
    for job, slots in project.sql("SELECT job_name, count(*) + sum(missed_slots) FROM job_run GROUP BY job_name"):
        assert job in AFTER or slots == (now - first[job]) // MINUTE + 1, "a slot was dropped"
    check_book(project, first, now, runs)
    check_chains(project)
    assert "Traceback" not in "".join(project.read("printed"))
    if not project.url:
        assert project.sql("PRAGMA integrity_check") == [("ok",)]
        assert project.sql("PRAGMA foreign_key_check") == []


def as_time(value):
    return value if isinstance(value, datetime) else datetime.fromisoformat(f"{value}Z")


def check_book(project, first, now, runs):
    """Every slot has exactly one outcome, and it is that of its run."""
    ran = project.sql("SELECT job_name, scheduled_at, run_id FROM job_run")
    run_ids = {(job, as_time(at)): run_id for job, at, run_id in ran}
    entered = Counter()
    for job, at, count, outcome in project.sql("SELECT job_name, scheduled_at, slot_count, outcome FROM job_slot"):
        for slot in ((job, as_time(at) + number * MINUTE) for number in range(count)):
            entered[slot] += 1
            status = runs.get(run_ids.get(slot))
            expected = ["OK"] if status == "OK" else ["FAILED" if status else "MISSED", "COVERED"]
            expected += ["WAITING"] if job in AFTER and not status else []
            assert outcome in expected, f"{slot} is {outcome}, and its run {status}"
    owed = {(job, at + number * MINUTE) for job, at in first.items() for number in range((now - at) // MINUTE + 1)}
    assert entered == dict.fromkeys(owed, 1), "a slot has no outcome, or several"


def check_chains(project):
    """No run began before its need was settled, and a slot still waits only where its need is open."""
    query = "SELECT scheduled_at, started_at, finished_at, status FROM job_run WHERE job_name = ?"
    for job, need in AFTER.items():
        done = [(as_time(at), as_time(end)) for at, _, end, status in project.sql(query, need) if status == "OK"]
        for at, start, *_ in project.sql(query, job):
            settling = [end for slot, end in done if slot == as_time(at) or (need == "a" and slot > as_time(at))]
            assert settling and min(settling) <= as_time(start), f"{job} of {at} began before {need} was settled"
        query_waiting = "SELECT scheduled_at, slot_count FROM job_slot WHERE job_name = ? AND outcome = 'WAITING'"
        for at, count in project.sql(query_waiting, job):
            waiting = {as_time(at) + number * MINUTE for number in range(count)}
            assert waiting.isdisjoint(slot for slot, _ in done), f"{job} of {at} waits for nothing"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(PostgresServer(durable=True)).new_database() if options.postgres else None
        project = Project(Path(stack.enter_context(tempfile.TemporaryDirectory())), url)
        stack.callback(project.clean_up)
        killed = shake(project, options.kills, options.seed)
        print(f"kills: {dict(killed)}\nruns: {dict(Counter(project.statuses()))}\nEvery check held.")


if __name__ == "__main__":
    main()
