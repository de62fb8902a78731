import pytest
from support import HOLD, app_database

FILE = """
    timezone: Asia/Tokyo
    defaults: {env: {FROM_DEFAULTS: inherited}}
    tasks:
      say: {run: 'echo "$DUEBOOK_JOB $FROM_DEFAULTS $PARAM_WORD" >> out', params: {word: hello}}
    jobs:
      declared: {every: 1d, actions: [{run: "true"}]}
"""


@pytest.fixture
def app(either):
    either.write(FILE)
    either.duebook("sync", "--now", "2026-03-10T00:00Z")
    either.sql("""INSERT INTO job_schedule ("key", cron_expression) VALUES ('K-1', '0 18 * * *')""")
    either.sql("INSERT INTO job_schedule_action (job_schedule_key, command) VALUES ('K-1', 'say')")
    return either


def state(project):
    return project.sql("""SELECT status, disabled_reason FROM job_schedule WHERE "key" = 'K-1'""")[0]


def test_it_inherits_zone_and_defaults_and_its_params_stay_text(app):
    app.sql("UPDATE job_schedule_action SET params = ? WHERE command = 'say'", '{"word": "${HOME} $(touch wrong)"}')
    app.run("2026-03-10T09:00Z")
    assert app.read("out") == ["K-1 inherited ${HOME} $(touch wrong)"]
    assert app.sql("""SELECT name, timezone, source FROM job_schedule WHERE "key" = 'K-1'""") == [(None, None, "db")]


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [
        ("job_schedule", "cron_expression = '0 25 * * *'", "hour must be"),
        ("job_schedule", "every = '1d'", "one kind of schedule"),
        ("job_schedule", "timezone = 'Tokio'", "Asia/Tokyo"),
        ("job_schedule", "name = 'DECLARED'", "another job"),
        ("job_schedule", "name = 'a b'", "its name"),
        ("job_schedule", "source = 'yaml'", "`source`"),
        ("job_schedule_action", "command = 'touch wrong'", "allowed: say"),
        ("job_schedule_action", "action_type = 'run', command = 'touch wrong'", "only call tasks"),
        ("job_schedule_action", """params = '{"LD_PRELOAD": "x"}'""", "unknown param"),
        ("job_schedule_action", """params = '{"word": "\\ud800"}'""", "JSON"),
        ("job_schedule_action", "params = '[1'", "JSON"),
        ("job_schedule_action", f"""params = '{{"word": {"[" * 99}{"]" * 99}}}'""", "64 levels"),
        ("job_schedule_action", "is_disabled = 2", "0 or 1"),
    ],
)
def test_a_bad_row_stops_that_job_alone(app, table, change, cause):
    app.sql(
        f"""UPDATE {table} SET {change} WHERE {'"key"' if table == "job_schedule" else "job_schedule_key"} = 'K-1'"""
    )
    app.run("2026-03-10T09:00Z")
    assert state(app)[0] == "INVALID"
    assert cause in state(app)[1]
    assert app.column("SELECT job_name FROM job_run") == ["declared"]
    assert "INVALID" in app.duebook("check", "--now", "2026-03-10T09:00Z", status=1)


def test_bytes_in_a_row_stop_that_job_alone(project):
    project.write(FILE)
    project.duebook("sync", "--now", "2026-03-10T00:00Z")
    project.sql("""INSERT INTO job_schedule ("key", name, every) VALUES (x'ff00', CAST(x'ff' AS TEXT), x'fe')""")
    project.run()
    assert project.statuses() == ["OK"]
    assert [job["state"] for job in project.json("status")["jobs"]] == ["ACTIVE", "INVALID"]


def test_it_is_invalid_while_its_task_is_gone_and_a_pause_outlasts_that(app):
    app.run("2026-03-10T08:00Z")
    app.edit("say:", "shout:")
    app.run("2026-03-10T09:00Z")
    assert state(app)[0] == "INVALID"
    app.duebook("pause", "K-1", "--reason", "later")
    app.edit("shout:", "say:")
    app.run("2026-03-10T09:01Z")
    assert state(app) == ("PAUSED", "later")
    app.duebook("resume", "K-1")
    app.run("2026-03-10T09:02Z")
    assert (state(app), len(app.read("out"))) == (("ACTIVE", None), 1)


def test_it_waits_for_its_actions(app):
    app.sql("DELETE FROM job_schedule_action WHERE command = 'say'")
    app.run("2026-03-10T09:00Z")
    assert app.column("SELECT state FROM job_status WHERE source = 'db'") == ["WAITING"]
    app.sql("INSERT INTO job_schedule_action (job_schedule_key, command) VALUES ('K-1', 'say')")
    app.run("2026-03-10T09:05Z")
    assert len(app.read("out")) == 1


def test_declaring_its_name_adopts_it_with_its_history(app):
    app.sql("""UPDATE job_schedule SET name = 'mine' WHERE "key" = 'K-1'""")
    app.run("2026-03-10T09:00Z")
    app.edit("jobs:", "jobs:\n  mine: {cron: '0 18 * * *', actions: [{run: echo adopted}]}")
    assert app.duebook("sync", "--now", "2026-03-10T09:00Z") == "adopted mine\n"
    app.run("2026-03-11T09:00Z")
    assert app.column("SELECT message FROM job_run WHERE job_schedule_key = 'K-1' ORDER BY run_id") == ["", "adopted"]


def test_a_deleted_job_keeps_its_history(app):
    app.run("2026-03-10T09:00Z")
    app.sql("""DELETE FROM job_schedule WHERE "key" = 'K-1'""")
    app.run("2026-03-11T09:00Z")
    assert [run["status"] for run in app.json("history", "K-1")] == ["OK"]


def test_an_edit_made_while_the_runner_is_busy_counts(app):
    app.edit('"true"', f"'{HOLD}'")
    runner = app.hold("2026-03-10T09:00Z")
    app.sql("UPDATE job_schedule_action SET params = ? WHERE command = 'say'", '{"word": "edited"}')
    app.touch("release")
    assert runner.wait(30) == 0
    assert app.read("out") == ["K-1 inherited edited"]


def test_it_inherits_a_condition_that_names_a_database(project):
    app_database(project.folder / "app.db", "CREATE TABLE sale (cents)")
    project.write("""
        databases: {app: app.db}
        defaults: {wait_for: [{sql: SELECT 1, database: app}]}
        tasks: {say: {run: "true"}}
        jobs: {}
    """)
    project.run()
    project.sql("""INSERT INTO job_schedule ("key", every) VALUES ('added', '1d')""")
    project.sql("INSERT INTO job_schedule_action (job_schedule_key, command) VALUES ('added', 'say')")
    project.run()
    assert project.statuses() == ["OK"]
