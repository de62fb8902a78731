import dataclasses
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import duebook
import pytest
from support import HOLD

NOW = datetime(2026, 3, 10, 9, tzinfo=UTC)


def test_run_due_start_and_status(either, capfd):
    either.job("echo 3 closed")
    where = {"config": either.folder / "jobs.yaml", "db": either.url or either.file}
    assert duebook.status(**where) == []
    with ThreadPoolExecutor(4) as threads:  # As a web app's threads would, with the button pressed four times.
        [run] = [run for runs in threads.map(lambda _: duebook.run_due(**where, now=NOW), range(4)) for run in runs]
    assert (run.job, run.status, run.message, run.failed) == ("job", "OK", "3 closed", False)
    manual = duebook.start("job", **where)
    [job] = duebook.status(**where)
    assert (job.last_run, job.next_run_time) == (manual, datetime(2026, 3, 11, tzinfo=UTC))
    assert dataclasses.asdict(job)["last_run"]["trigger"] == "manual"
    assert capfd.readouterr().out == ""


def test_errors_are_exceptions(project):
    with pytest.raises(duebook.ConfigError, match="no such file"):
        duebook.status(project.folder / "mistyped.yaml")
    config = project.write("jobs: [")
    with pytest.raises(duebook.ConfigError, match=r"jobs\.yaml:1"):
        duebook.run_due(config)
    project.job(HOLD)
    project.hold()
    with pytest.raises(duebook.BlockedError):
        duebook.start("job", config)
    with pytest.raises(duebook.DuebookError, match="future"):
        duebook.run_due(config, now="2999-01-01")


def test_start_for_a_date_and_audit(project):
    project.job("echo $DUEBOOK_BUSINESS_DATE", cron="0 6 * * *")
    where = {"config": project.folder / "jobs.yaml", "now": NOW}
    assert duebook.start("job", for_date=date(2026, 3, 12), **where).message == "2026-03-12"
    [slot] = duebook.audit("job", from_date="2026-03-12", **where)
    assert (slot.business_date, slot.outcome, slot.run_id) == (date(2026, 3, 12), "OK", 1)
