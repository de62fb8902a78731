import json
import subprocess

import pytest

FILE = """
    include: [more/*.yaml]
    jobs:
      kept: {cron: "0 1 * * *", actions: [{run: "true"}]}
      moved: {cron: "0 2 * * *", notify: ["json://127.0.0.1/old-token"], actions: [{run: "true"}]}
"""
NOW = ("--now", "2026-03-10T09:00Z")


def edit(project):
    project.edit('"0 2 * * *", notify: ["json://127.0.0.1/old-token"]', '"0 5 * * *", timeout: 90m')
    project.write("jobs: {new: {every: 1d, actions: [{name: go, run: touch wrong}]}}", "more/a.yaml")


EXPECTED = """\
- gone: removed
    next run: 2026-03-10 10:00 UTC -> none
~ moved: changed
    timeout: (none) -> 1h30m
    notify: *** -> (none)
    cron: 0 2 * * * -> 0 5 * * *
    next run: 2026-03-11 02:00 UTC -> 2026-03-11 05:00 UTC
+ new: added, every day at 00:00
    if this is gone under a new name, give it `renamed_from: gone`
    next run: 2026-03-10 00:00 UTC
3 jobs would change.
Would run at once:
  new for 2026-03-10 00:00 UTC: go
"""
YEAR = """\
In the coming year:
  gone loses 366 dates: 2026-03-10, 2026-03-11, 2026-03-12, 2026-03-13, 2026-03-14, …, 2027-03-10
  new gains 366 dates: 2026-03-10, 2026-03-11, 2026-03-12, 2026-03-13, 2026-03-14, …, 2027-03-10
"""


def set_up(project):
    project.write(FILE)
    project.write("jobs: {gone: {cron: '0 10 * * *', actions: [{run: 'true'}]}}", "more/a.yaml")


def test_plan_and_dry_run_show_what_a_sync_does_and_write_nothing(either):
    set_up(either)
    either.duebook("sync", *NOW)
    edit(either)
    before = either.dump("job_schedule", "job_change", "duebook_job", "duebook_host", "duebook_start")
    assert either.duebook("plan", *NOW) == EXPECTED
    assert [run["job"] for run in either.json("run", "--dry-run", *NOW)] == ["new"]
    assert either.dump("job_schedule", "job_change", "duebook_job", "duebook_host", "duebook_start") == before
    planned = {job["job"]: job["event"] for job in either.json("plan", *NOW)["jobs"]}
    assert {job["job"]: job["event"] for job in either.json("sync", *NOW)} == planned


def test_against_a_commit_needs_no_database(make_project):
    repository = make_project()
    project = make_project("project/ops")
    set_up(project)
    git = ["git", "-C", repository.folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["commit", "-qm", "none", "--allow-empty"], ["add", "."], ["commit", "-qm", "jobs"]):
        subprocess.run([*git, *words], check=True)
    assert project.duebook("plan", "--against", "HEAD", *NOW) == "No job would change.\n"
    edit(project)
    assert repository.duebook("plan", "--against", "HEAD", "-c", "ops/jobs.yaml", *NOW) == EXPECTED.replace(
        "Would run at once:\n", YEAR + "Would run at once:\n"
    )
    assert project.duebook("plan", "--against", "HEAD~1", *NOW).count(": added") == 3
    assert "cannot find 'nope'" in project.duebook("plan", "--against", "nope", status=2)
    assert not project.file.parent.exists()


def test_next_uses_the_stored_anchor(project):
    project.job("true", every="1w")
    project.run("2026-03-04T09:00Z")
    assert project.json("next", "job", "--count", 2, *NOW) == {
        "job": ["2026-03-11T00:00:00+00:00", "2026-03-18T00:00:00+00:00"]
    }


def test_against_a_commit_invents_no_date_for_a_rhythm_that_only_the_database_knows(project):
    project.job("true", every="1w", at="09:00")
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm jobs"
    subprocess.run(commit, shell=True, cwd=project.folder, check=True)
    project.job("true", every="1w", at="10:00")
    [job] = project.json("plan", "--against", "HEAD")["jobs"]
    assert (job["depends_on_anchor"], job["new_next_run"]) == (True, None)
    project.job("true", cron="0 10 * * *")
    [job] = project.json("plan", "--against", "HEAD", *NOW)["jobs"]
    assert (job["old_next_run"], job["new_next_run"]) == (None, "2026-03-10T10:00:00+00:00")


def test_no_part_of_a_private_url_is_shown_or_logged(either):
    either.job("true", notify=["${ALERTS}"])
    either.duebook("sync", *NOW)
    urls = ["${ALERTS}", "json://127.0.0.1/literal-token", "json://${HOST}/half-token"]
    either.job("cat jobs.yaml", notify=urls, ping="http://127.0.0.1:1/ping-token/${DUEBOOK_JOB}")
    printed = either.duebook("plan", *NOW)
    assert "notify: ${ALERTS} -> ${ALERTS}; ***; ***${HOST}***" in printed
    printed += either.duebook("sync", *NOW) + str(either.dump())
    assert "-token" not in printed


def test_a_dry_run_leaves_out_an_action_that_was_disabled_in_sql(either):
    either.job({"name": "on", "run": "true"}, {"name": "off", "run": "false"})
    either.duebook("sync", *NOW)
    either.sql("UPDATE job_schedule_action SET is_disabled = 1 WHERE name = 'off'")
    assert [run["actions"] for run in either.json("run", "--dry-run", *NOW)] == [["on"]]


def test_a_dry_run_knows_that_a_pause_has_ended_by_itself(project):
    project.job("true", cron="0 9 * * *")
    project.run()
    project.duebook("pause", "job", "--until", "2026-03-11T08:00Z", "--now", "2026-03-10T10:00Z")
    assert [run["job"] for run in project.json("run", "--dry-run", "--now", "2026-03-11T09:00Z")] == ["job"]


def year_after(project, before, after):
    """What `plan --against` says of the year, when one set of jobs becomes another."""

    def write(jobs):
        lines = [f"  {name}: {{actions: [{{run: 'true'}}], {keys}}}\n" for name, keys in jobs.items()]
        project.write("jobs:\n" + "".join(lines))

    write(before)
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm jobs"
    subprocess.run(commit, shell=True, cwd=project.folder, check=True)
    write(after)
    year = project.json("plan", "--against", "HEAD", *NOW)["year"]
    return year and {
        (job["job"], kind): job[kind] for job in year for kind in ("gains", "loses", "becomes_late") if job[kind]
    }


def test_the_year_names_the_dates_that_a_job_and_its_followers_gain_and_lose(project):
    before = {"a": "cron: '0 2 1 4,5 *'", "b": "after: [a]", "other": "cron: '0 2 1 * *'"}
    assert year_after(project, before, before | {"a": "cron: '0 2 1 4,6 *'"}) == {
        (job, kind): [day] for job in "ab" for kind, day in (("gains", "2026-06-01"), ("loses", "2026-05-01"))
    }


def test_the_year_names_the_dates_that_become_late(project):
    before = {
        "a": "cron: '0 2 1 * *', period: previous month",
        "b": "cron: '0 9 1 * *', period: previous month, after: [a], deadline: 30h",
    }
    after = before | {"a": "workday: 1, at: '02:00', period: previous month"}
    # The months whose next begins on a Saturday.
    assert year_after(project, before, after) == {("b", "becomes_late"): ["2026-07-31"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a": "cron: '0 2 * * mon'"}, {"a": "cron: '0 23 * * mon'"}),
        ({"a": "cron: '0 2 10 * *'"}, {"a": "cron: '0 23 10 * *'"}),  # Today's has run.
        ({"a": "cron: '0 23 10 * *'"}, {"a": "cron: '0 2 10 * *'"}),  # Today's new time has passed.
        ({"a": "cron: '0 2 1 * *'"}, {"b": "cron: '0 2 1 * *', renamed_from: a"}),
        ({"a": "cron: '0 18 L * *', period: month"}, {"a": "workday: 3, period: previous month"}),
        ({"a": "every: 1w", "b": "after: [a]"}, {"a": "every: 2w", "b": "after: [a]"}),  # Only the database knows.
        ({"a": "cron: '0 2 1 * *'"}, {"a": "cron: '* * * * *'"}),
    ],
)
def test_the_year_claims_nothing_that_is_false_or_unknown(project, before, after):
    assert year_after(project, before, after) == []


def test_a_date_in_doubt_is_not_gained_and_makes_nothing_late(project):
    before = {"a": "cron: '0 2 1 * *'", "b": "cron: '0 9 20 * *', after: [a], deadline: 1h"}
    year = year_after(project, before, before | {"a": "cron: '0 2 15 * *'"})
    assert {key: days[0] for key, days in year.items()} == {("a", "gains"): "2026-04-15", ("a", "loses"): "2026-04-01"}


def test_a_year_that_is_too_large_is_not_played(project):
    before = {"a": "cron: '* * * * *'", "b": "cron: '0 2 * * *', after: [a]"}
    assert year_after(project, before, before | {"b": "cron: '0 2 * * mon', after: [a]"}) is None
    assert "The coming year is too large to play" in project.duebook("plan", "--against", "HEAD", *NOW)


def test_warn_before_is_shown_as_a_duration(project):
    project.job("true", deadline="12h", warn_before="1h")
    project.duebook("sync", *NOW)
    project.job("true", deadline="12h", warn_before="90m")
    assert "warn_before: 1h -> 1h30m" in project.duebook("plan", *NOW)


def test_what_is_only_worked_out_from_a_job_is_no_change(desk):
    desk.jobs(poll={"cron": "* * * * *"})
    desk.run()
    desk.jobs(fetch={"cron": "* * * * *"})
    assert [each["field"] for each in json.loads(desk("plan --json"))["jobs"][0]["changes"]] == ["name"]
