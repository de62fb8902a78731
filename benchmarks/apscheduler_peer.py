"""Runs due jobs of `true` in APScheduler 3 with its SQLite store, and prints the seconds, without its start-up."""

import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

from apscheduler.events import EVENT_JOB_EXECUTED
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler


def job() -> None:
    subprocess.run(["true"], check=True)


def main(jobs: int) -> None:
    store = SQLAlchemyJobStore(url="sqlite:///apscheduler.db")
    scheduler = BackgroundScheduler(jobstores={"default": store}, executors={"default": ThreadPoolExecutor(4)})
    finished = threading.Semaphore(0)
    scheduler.add_listener(lambda _: finished.release(), EVENT_JOB_EXECUTED)
    scheduler.start(paused=True)
    for number in range(jobs):
        scheduler.add_job(
            job, "interval", days=1, id=str(number), next_run_time=datetime.now(UTC), misfire_grace_time=None
        )
    began = time.perf_counter()
    scheduler.resume()
    for _ in range(jobs):
        finished.acquire()
    print(time.perf_counter() - began)
    scheduler.shutdown()


if __name__ == "__main__":
    main(int(sys.argv[1]))
