import pytest
from duebook.config.load import load
from duebook.installation import Installation
from duebook.session import require_existing
from duebook.sync.apply import apply_file
from support import minute

FILE = """
    jobs:
      job:
        cron: "0 2 * * *"
        timeout: 1h
        actions:
          - run: echo one >> out
          - run: echo two >> out
"""


@pytest.fixture
def synced(either):
    either.write(FILE)
    either.run("2026-03-10T01:00Z")
    return either


def changes(project, event):
    return project.sql("SELECT field, old_value, new_value FROM job_change WHERE event = ? ORDER BY change_id", event)


def test_a_file_that_means_the_same_changes_nothing(synced):
    before = synced.dump()
    synced.edit('"0 2 * * *"', "0  2 * * *  # at night\n    missed: once")
    synced.edit("1h", "60m")
    assert synced.duebook("sync", "--now", "2026-03-10T01:30Z") == "No job changed.\n"
    assert synced.dump() == before


def test_an_edit_keeps_key_and_cursor_and_is_logged(synced):
    key = synced.column('SELECT "key" FROM job_schedule')
    synced.edit("  job:", "  JOB:")
    synced.edit("two", "three")
    synced.run("2026-03-10T01:30Z")
    assert synced.column('SELECT "key" FROM job_schedule') == key
    assert synced.cursor("JOB") == "2026-03-10 02:00"
    assert changes(synced, "changed") == [
        ("name", "job", "JOB"),
        ("action run-2: run", "echo two >> out", "echo three >> out"),
    ]


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ("UPDATE job_schedule SET cron_expression = '* * * * *'", "* * * * *"),
        ("UPDATE job_schedule SET source = 'db'", "db"),
        ("UPDATE job_schedule SET name = 'other'", "other"),
        ("UPDATE job_schedule_action SET command = 'touch wrong'", "touch wrong"),
        ('DELETE FROM job_schedule_action WHERE "order" = 1', "(deleted)"),
        ("""INSERT INTO job_schedule_action (job_schedule_key, command) SELECT "key", 'x' FROM job_schedule""", "x"),
        ("DELETE FROM job_schedule", "(deleted)"),
    ],
)
def test_a_hand_edit_is_put_back_even_while_the_file_is_broken(synced, edit, kept):
    shape = """SELECT s."key", s.name, cron_expression, source, command FROM job_schedule s
               JOIN job_schedule_action ON job_schedule_key = s."key" ORDER BY "order" """
    before = synced.sql(shape)
    synced.sql(edit)
    synced.write("jobs: [")
    assert "was put back" in synced.run("2026-03-10T02:00Z", status=2)
    assert synced.read("out") == ["one", "two"]
    assert synced.sql(shape) == before
    assert changes(synced, "put back")[0][1] == kept


def test_an_action_switched_off_by_hand_stays_off_when_it_moves(synced):
    synced.sql('UPDATE job_schedule_action SET is_disabled = 1 WHERE "order" = 0')
    synced.edit("actions:", "actions:\n      - run: echo new >> out")
    synced.run("2026-03-10T02:00Z")
    assert synced.read("out") == ["new", "two"]
    assert "disabled actions: run-2" in synced.duebook("status")


@pytest.mark.parametrize(("by_hand", "runs"), [(True, []), (False, ["OK"])])
def test_sync_switches_on_only_what_the_file_switched_off(synced, by_hand, runs):
    if by_hand:
        synced.sql("UPDATE job_schedule SET is_active = 0")
    synced.edit("timeout: 1h", "enabled: false")
    synced.run("2026-03-10T02:00Z")
    synced.sql("UPDATE job_schedule SET is_active = 1" if not by_hand else "SELECT 1")
    synced.run("2026-03-10T02:01Z")
    assert synced.statuses() == []
    synced.edit("enabled: false", "enabled: true")
    synced.run("2026-03-10T02:02Z")
    assert synced.statuses() == runs


def test_a_removed_job_keeps_its_history_and_returns_with_its_pause(synced):
    synced.run("2026-03-10T02:00Z")
    synced.duebook("pause", "job", "--reason", "audit")
    synced.write("jobs: {}")
    synced.run("2026-03-11T02:00Z")
    assert synced.column("SELECT status FROM job_schedule") == ["REMOVED"]
    assert "REMOVED" in synced.duebook("start", "job", status=2)
    synced.write(FILE)
    synced.run("2026-03-12T02:00Z")
    assert synced.sql("SELECT status, disabled_reason FROM job_schedule") == [("PAUSED", "audit")]
    assert synced.statuses() == ["OK"]


def test_a_missing_file_leaves_the_last_good_jobs_running(synced):
    (synced.folder / "jobs.yaml").unlink()
    assert "no such file" in synced.run("2026-03-10T02:00Z", status=2)
    assert synced.statuses() == ["OK"]


def test_another_file_is_refused_until_replace(synced):
    synced.write("jobs: {other: {every: 1d, actions: [{run: 'true'}]}}", "other.yaml")
    other, before = ("-c", "other.yaml", "--db", synced.url or synced.file), synced.dump()
    assert "sync --replace" in synced.run("2026-03-10T02:00Z", *other, status=2)
    assert synced.dump() == before
    assert synced.duebook("sync", "--replace", *other).endswith("will show\nremoved job\nadded other\n")


def test_a_change_to_an_included_file_is_noticed(project):
    project.write("include: [more/*.yaml]\njobs: {}")
    project.run()
    project.write("jobs: {a: {every: 1d, actions: [{run: pwd}]}}", "more/a.yaml")
    project.run("2026-03-10T09:01Z", "-c", project.folder / "jobs.yaml", cwd="/")
    assert project.message() == str(project.folder)


def test_a_file_that_changes_while_it_is_read_is_not_applied(project):
    project.write(FILE)
    project.run()
    project.write("jobs: {}")
    half_written = load(str(project.folder / "jobs.yaml"))
    project.write(FILE)
    warnings = []
    with require_existing(Installation(str(project.folder / "jobs.yaml")), None, warnings.append) as session:
        assert apply_file(session, half_written, explicit=False, replace=False) is None
    assert project.column("SELECT status FROM job_schedule") == ["ACTIVE"]
    assert "changed while" in warnings[0]


def test_a_sync_that_fails_half_way_changes_nothing(project):
    project.write(FILE)
    project.run()
    project.sql("CREATE TRIGGER fail BEFORE INSERT ON job_change BEGIN SELECT RAISE(ABORT, 'no room'); END")
    before = project.dump("job_schedule", "job_schedule_action", "duebook_job", "duebook_file")
    project.edit("0 2", "0 3")
    assert "no room" in project.duebook("sync", status=3)
    assert project.dump("job_schedule", "job_schedule_action", "duebook_job", "duebook_file") == before


def test_a_cursor_set_by_hand_runs_once_and_returns_to_the_rhythm(synced):
    synced.run("2026-03-10T02:00Z")
    for typed in ("2026-03-10T12:15:00+01:00", "2026-03-10 02:00:00"):  # The second slot has run already.
        synced.sql(f"UPDATE job_schedule SET next_run_time = '{typed}'")
        synced.run("2026-03-10T11:14Z")
        synced.run("2026-03-10T11:15Z")
        assert synced.cursor() == "2026-03-11 02:00"
    slots = synced.column("SELECT scheduled_at FROM job_run ORDER BY run_id")
    assert list(map(minute, slots)) == ["2026-03-10 02:00", "2026-03-10 11:15"]


def test_a_cursor_that_is_no_time_makes_the_job_invalid_until_fixed(project):
    project.job("true", timezone="Asia/Tokyo", every="1mo", start="2026-01-01")
    project.run()
    project.sql("UPDATE job_schedule SET next_run_time = 'tomorrow'")
    assert "INVALID" in project.run()
    project.sql("UPDATE job_schedule SET next_run_time = '2026-03-20'")
    project.run()
    assert (project.column("SELECT status FROM job_schedule"), project.cursor()) == (["ACTIVE"], "2026-03-19 15:00")


def test_changing_start_and_time_together_does_not_pay_twice(either):
    either.job("true", every="1mo", start="2026-01-10", at="08:00")
    either.run("2026-03-10T08:00Z")
    either.job("true", every="1mo", start="2026-02-10", at="20:00")
    either.run("2026-03-10T09:00Z")
    either.run("2026-03-10T20:00Z")
    assert (either.statuses(), either.cursor()) == (["OK"], "2026-04-10 20:00")


def test_new_holiday_data_moves_the_cursor_with_no_edit(project):
    project.job("true", workday=-1, calendar="c", top={"calendars": {"c": {"country": "DE"}}})
    project.run()
    assert project.cursor() == "2026-03-31 00:00"
    project.write(
        """
        class Data(dict):
            end_year, supported_categories = 2100, ("public",)
            def is_working_day(self, day): return day.weekday() < 5
        def country_holidays(*_, **__):
            import datetime
            return Data({datetime.date(2026, 3, 31): "Newly declared"})
        """,
        "newer/holidays/__init__.py",
    )
    project.write("COUNTRIES = {'germany': ('Germany', 'DE', 'DEU')}", "newer/holidays/registry.py")
    project.run("2026-03-11T09:00Z", env={"PYTHONPATH": str(project.folder / "newer")})
    assert project.cursor() == "2026-03-30 00:00"


def test_lost_triggers_are_put_back_and_missed_edits_found(project):
    project.write(FILE)
    project.run()
    project.sql("DROP TRIGGER duebook_saw_action_update")
    project.sql("UPDATE job_schedule_action SET command = 'x'")
    assert "put back" in project.run()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"name":', '"colour":"red","name":', "the key 'colour'"),
        ('"kind":', '"colour":"red","kind":', "the key 'colour'"),
        ('"kind":"run"', '"kind":"fax"', "the kind 'fax'"),
        ("{", "[", "is damaged"),
    ],
)
def test_a_definition_from_a_newer_release_stops_that_job_alone(either, old, new, cause):
    either.write("defaults: {every: 1d}\njobs: {a: {actions: [{run: 'true'}]}, b: {actions: [{run: 'true'}]}}")
    either.duebook("sync", "--now", "2026-03-09T09:00Z")
    either.sql("UPDATE duebook_job SET definition = replace(definition, ?, ?) WHERE name = 'a'", old, new)
    either.sql("""UPDATE duebook_file SET settings = replace(settings, '"workers"', '"later": 1, "workers"')""")
    either.duebook("pause", "--all")
    either.duebook("resume", "--all")
    assert cause in either.run()
    assert either.column("SELECT job_name FROM job_run") == ["b"]
    assert [job["state"] for job in either.json("status")["jobs"]] == ["INVALID", "ACTIVE"]
    assert cause in either.duebook("check", "--now", "2026-03-10T09:00Z", status=1)
    either.duebook("sync", "--now", "2026-03-10T09:00Z")
    either.run()
    assert either.sql("SELECT job_name, missed_slots FROM job_run ORDER BY run_id") == [("b", 1), ("a", 1)]
