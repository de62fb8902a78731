import os
import shutil
import subprocess
from contextlib import nullcontext
from xml.etree import ElementTree

import pytest
from duebook.commands import COMMANDS
from duebook.errors import UsageError
from duebook.onboarding.cron_entry import refuse_leftovers
from duebook.onboarding.crontab_reader import parse_line, to_shell_text
from support import DUEBOOK, HOLD, eventually, is_alive, unavailable


@pytest.fixture
def awkward(make_project):
    project = make_project("it's 100% $mine")
    project.job("echo ran")
    return project


@pytest.fixture
def crontab(awkward):
    """A stand-in for the crontab program, so that the real crontab of whoever runs the tests is safe."""
    script = """\
        #!/bin/sh
        [ -e fail ] && { echo "cannot open the spool" >&2; exit 1; }
        [ "$1" = - ] && exec cat > table
        cat table 2>/dev/null || { echo "no crontab for you" >&2; exit 1; }
    """
    awkward.write(script, "bin/crontab").chmod(0o755)
    awkward.env["PATH"] = f"{awkward.folder}/bin:/usr/bin:/bin"
    return awkward.folder / "table"


def test_init_writes_a_file_that_runs_and_overwrites_nothing(project):
    project.write("dist", ".gitignore")
    project.duebook("init", env={"TZ": "Asia/Tokyo"})
    assert "Hello from duebook" in project.duebook("run")
    assert project.column("SELECT timezone FROM job_schedule") == ["Asia/Tokyo"]
    assert project.read(".gitignore") == ["dist", ".env"]
    assert (project.folder / "schema/jobs.schema.json").read_text() == project.duebook("schema")
    project.write("mine")
    project.duebook("init", status=2)
    assert (project.folder / "jobs.yaml").read_text() == "mine"


def test_the_cron_entry_runs_as_cron_would_run_it(awkward):
    line = parse_line(awkward.duebook("install", "cron", "--every", "5m", stderr=subprocess.DEVNULL).strip())
    awkward.duebook("sync")
    text, has_input = to_shell_text(line.rest)
    assert (line.times, has_input) == ("*/5 * * * *", False)
    subprocess.run(["/bin/sh", "-c", text], cwd="/", env={}, check=True)
    assert awkward.statuses() == ["OK"]


def test_writing_keeps_every_other_line_and_replaces_its_own(awkward, crontab):
    awkward.duebook("install", "cron", "--write")
    others = b"# caf\xe9\n\nA=1\n0 1 * * * theirs\n"
    crontab.write_bytes(others + crontab.read_bytes() + b"@daily last")
    awkward.duebook("install", "cron", "--write", "--every", "2h")
    assert "already" in awkward.duebook("install", "cron", "--write", "--every", "2h")
    entry = awkward.duebook("install", "cron", "--every", "2h").encode()
    assert crontab.read_bytes() == others + entry + b"@daily last\n"
    awkward.touch("fail")
    assert "cannot open the spool" in awkward.duebook("install", "cron", "--write", status=2)


def test_import_reads_the_users_own_crontab_without_duebooks_line(awkward, crontab):
    crontab.write_text("@daily /opt/theirs\n")
    awkward.duebook("install", "cron", "--write")
    assert awkward.duebook("import-crontab", stderr=subprocess.DEVNULL).count("- run:") == 1


@pytest.mark.parametrize("scheduler", ["cron", "systemd"])
def test_no_entry_is_written_beside_the_lines_that_were_imported(awkward, crontab, scheduler):
    for tool in ("systemctl", "loginctl"):
        awkward.write("#!/bin/sh", f"bin/{tool}").chmod(0o755)
    env = {"LOGNAME": "someone", "XDG_CONFIG_HOME": str(awkward.folder)}
    left = "0 2 * * MON [ -e a ] && mysqldump -ptwo shop\n"
    crontab.write_text(f"@daily mysql -pone\n{left}")
    awkward.write(awkward.duebook("import-crontab", stderr=subprocess.DEVNULL))
    crontab.write_text(left)
    assert "run twice: line 1 looks like mysqldump" in awkward.duebook(
        "install", scheduler, "--write", env=env, status=2
    )
    assert crontab.read_text() == left and not (awkward.folder / "systemd").exists()
    crontab.write_text(f"# {left}")
    awkward.duebook("install", scheduler, "--write", env=env)


@pytest.mark.parametrize(
    ("line", "job"),
    [
        ("15 3 * * * cd /srv && nice python3 manage.py send_invoices --all >> log 2>&1", "bill"),
        (r"@daily /opt/tidy; /opt/export.sh $(date +\%F)", "upload"),
        ("@daily pg_dump shop", "pg_dump"),
        ("@daily cd /srv && python3 manage.py expire_carts; echo done", None),
        ("@daily /opt/by-hand", None),
        ("# not in duebook: the blog's\n@daily /opt/export.sh blog", None),
    ],
)
def test_a_line_is_known_by_its_work_whatever_was_edited(project, line, job):
    file = project.write("""
        databases: {shop: shop.db}
        jobs:
          bill: {cron: "0 2 * * *", actions: [{run: cd /srv; python manage.py send_invoices; echo done}]}
          upload: {after: [bill], actions: [{run: [./export.sh, "${DUEBOOK_BUSINESS_DATE}"]}]}
          pg_dump: {every: 1d, actions: [{backup: {database: shop, to: copies}}]}
          by-hand: {actions: [{run: /opt/by-hand}]}
    """)
    with pytest.raises(UsageError, match=f"line 1 looks like {job}") if job else nullcontext():
        refuse_leftovers(str(file), line.encode())


def test_a_release_link_stays_unresolved_and_no_password_is_printed(project, tmp_path):
    project.job("true")
    (link := tmp_path / "current").symlink_to(project.folder)
    assert f"-c {link}/jobs.yaml --db {link}/.duebook/jobs.db" in project.duebook(
        "install", "cron", cwd=link, env={"PWD": str(link)}
    )
    url = "postgresql://app:hunter2@127.0.0.1/jobs"
    assert "hunter2" not in project.duebook("install", "cron", "--db", url, status=2)
    project.write(f"DUEBOOK_DB={url}", ".env")
    assert "--db" not in project.duebook("install", "cron")
    project.duebook("install", "cron", "--every", "7m", status=2)


@pytest.mark.parametrize("every", ["1m", "6h", "1d"])
def test_systemd_accepts_the_units(awkward, tmp_path, every):
    if not shutil.which("systemd-analyze"):
        unavailable("systemd-analyze is not installed")
    for tool in ("systemctl", "loginctl"):
        awkward.write("#!/bin/sh\necho $* >> called", f"bin/{tool}").chmod(0o755)
    env = {"LOGNAME": "someone", "XDG_CONFIG_HOME": str(tmp_path), "PATH": f"{awkward.folder}/bin:/usr/bin:/bin"}
    assert "enable-linger" in awkward.duebook("install", "systemd", "--write", "--every", every, env=env)
    service, timer = sorted((tmp_path / "systemd/user").iterdir())
    assert awkward.read("called") == [
        "--user daemon-reload",
        f"--user enable --now {timer.name}",
        "--no-ask-password enable-linger someone",
    ]
    assert "100%% $$$$mine" in service.read_text()
    result = subprocess.run(["systemd-analyze", "verify", service, timer], capture_output=True, text=True, check=True)
    assert "duebook" not in result.stderr


def test_the_windows_task_allows_parallel_starts(make_project):
    project = make_project("R&D jobs")
    project.job("true")
    task = ElementTree.fromstring(printed := project.duebook("install", "windows", stderr=subprocess.DEVNULL))
    assert "Log on as a batch job" in printed
    assert f'-c "{project.folder}/jobs.yaml"' in task.findtext(".//{*}Arguments")
    settings = [
        task.findtext(f".//{{*}}{name}") for name in ("MultipleInstancesPolicy", "ExecutionTimeLimit", "Interval")
    ]
    assert settings == ["Parallel", "PT0S", "PT1M"]


def test_watch_starts_a_runner_and_stops_cleanly(project):
    project.job(HOLD)
    watcher = project.spawn("run", "--watch")
    eventually(lambda: project.read("pids"))
    watcher.terminate()
    assert (watcher.wait(30), project.statuses(), is_alive(project.read("pids")[0])) == (0, ["INTERRUPTED"], False)


def test_github_annotations_count_from_the_repository_and_stay_one_line(project):
    project.write('jobs:\n  a: {every: "1%\\n::x", actions: [{run: x}]}', "ops/a,b.yaml")
    options = {"cwd": project.folder / "ops", "env": {"GITHUB_WORKSPACE": str(project.folder)}}
    [line] = project.duebook("validate", "--format", "github", "-c", "a,b.yaml", status=2, **options).splitlines()
    assert line.startswith("::error file=ops/a%2Cb.yaml,line=2,col=14::") and "1%25" in line


def test_bash_completes_commands_and_options(project):
    project.write(project.duebook("completion", "bash"), "complete.bash")
    ask = """
        source complete.bash
        COMP_WORDS=(duebook $1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _shtab_duebook; echo "${COMPREPLY[@]}"
    """
    for typed, offered in (("vali", "validate"), ("resume --sk", "--skip-missed")):
        assert (
            subprocess.check_output(["bash", "-c", ask, "-", typed], cwd=project.folder, text=True).strip() == offered
        )


def test_every_command_has_an_example_in_its_help(project):
    assert [name for name in COMMANDS if f"example:\n  duebook {name}" not in project.duebook(name, "--help")] == []
    assert subprocess.check_output([DUEBOOK, "--version"], env=os.environ).startswith(b"duebook 0.")
