import getpass
import subprocess

import pytest
from duebook.config.load import load
from duebook.onboarding import crontab_dates
from duebook.onboarding.crontab_import import convert


def imported(tmp_path, crontab, user=None):
    result = convert(crontab, "Europe/Rome", user)
    (tmp_path / "jobs.yaml").write_text(result.yaml)
    return load(str(tmp_path / "jobs.yaml")).jobs, result


@pytest.mark.parametrize(
    ("lines", "printed"),
    [
        (r"echo 50\% '\\'", "50% \\\n"),
        ("cat%one 'a'%two\\%", "one 'a'\ntwo%\n"),
        ("echo 'a' # note%ignored", "a\n"),
        ("false; echo $PATH $(basename $PWD)", "/usr/bin:/bin home\n"),
        (
            'A = " x "\nB=\'y\'\nP=${HOME}/bin\nC=1 # note\n|echo "[$A][$B][$P][$C]"',
            "[ x ][y][${HOME}/bin][1 # note]\n",
        ),
        ("SHELL=/bin/bash\nN=08\n|echo ${BASH_VERSION:+bash} $N", "bash 08\n"),
        ("DB_PASSWORD=in-the-crontab\n|printf %s $DB_PASSWORD | wc -c".replace("%", "\\%"), "11\n"),
        ("PGPASSWORD='in the crontab' sh -c 'echo ${#PGPASSWORD}'", "11\n"),
        ("echo 'db://u:in-the-crontab@h' | wc -c", "21\n"),
    ],
)
def test_a_command_does_what_it_did_under_cron(project, lines, printed):
    settings, _, command = lines.rpartition("\n|")
    (project.folder / "home").mkdir()
    project.env |= {"HOME": str(project.folder / "home"), "TZ": "UTC"}
    project.env |= dict.fromkeys(("DB_PASSWORD", "PGPASSWORD", "PASSWORD"), "from-dotenv")
    process = project.spawn("import-crontab", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    text = process.communicate(f"{settings}\n0\t9 * * *\t{command}")[0]
    assert "the crontab" not in text and "the-crontab" not in text
    project.write(text)
    project.run()
    assert project.attempts("output") == [printed]
    if "crontab" in lines:
        for name in ("DB_PASSWORD", "PGPASSWORD", "PASSWORD"):
            del project.env[name]
        project.duebook("start", "--", project.column("SELECT name FROM job_schedule")[0], status=None)
        assert "PASSWORD" in str(project.attempts("message, output"))


def test_settings_apply_below_and_comments_become_descriptions(tmp_path):
    crontab = """
        # Edit this file to introduce tasks.
        # m h  dom mon dow   command
        A=1
        @daily cd /srv && /usr/bin/python3 bin/report.py --all
        # 0 1 * * * switched-off
        # Copies the files,
        # twice
        A=2
        TZ=Asia/Tokyo
        CRON_TZ=Europe/Oslo
        0 2 * * 1-5 nice rsync -a a b
        0 2 * * 1-5 nice rsync -a a b
    """
    jobs, _ = imported(tmp_path, crontab.replace("\n", "\r\n"))
    report, first, second = jobs.values()
    assert (report.name, report.description, report.env["A"], report.schedule.timezone) == (
        "report",
        None,
        "1",
        "Europe/Rome",
    )
    assert (first.description, first.env["TZ"], first.schedule.timezone) == (
        "Copies the files, twice",
        "Asia/Tokyo",
        "Europe/Oslo",
    )
    assert (first.name, second.name, first.missed) == ("rsync", "rsync.2", "skip")


def test_what_cannot_be_carried_over_is_named_and_the_rest_stays_valid(tmp_path, project):
    me = getpass.getuser()
    lines = [
        *["MAILTO=ops@example.com", f"@reboot {me} x", f"0 0 31 2 * {me} x", "0 0 * * * someone-else x", "nonsense"],
        *[f"0 0 * * * {me}", f"0 0 * * * {me} a\0b", "CRON_TZ=Mars", 'MAILTO=""', f"0 0 * * * {me} [ -e x ] && y"],
        f"0 1 * * * {me} flock -n /tmp/l y",
    ]
    jobs, result = imported(tmp_path, "\n".join(lines), me)
    assert [note.line for note in result.notes if note.is_lost] == list(range(1, 9))
    assert [note.line for note in result.notes if "exit 1" in note.text] == [10, 11]
    assert len(jobs) == 2
    project.write("\n".join(lines), "crontab")
    assert "line 2: not carried over" in project.duebook("import-crontab", "crontab", "--system", status=1)


def test_two_values_of_a_secret_get_two_names_and_paths_are_no_secrets(tmp_path):
    crontab = (
        "TOKEN=one\nSSH_KEY=/root/.ssh/id\n@daily a\nTOKEN=two\n"
        "@daily mysqldump -u app -phunter2 --password=swordfish shop"
    )
    jobs, result = imported(tmp_path, crontab)
    assert [job.env["TOKEN"] for job in jobs.values()] == ["${TOKEN}", "${TOKEN_2}"]
    assert ("hunter2" in result.yaml, "swordfish" in result.yaml, "/root/.ssh/id" in result.yaml) == (
        False,
        False,
        True,
    )


@pytest.mark.parametrize(
    "command",
    [
        "root anything",
        "www-data /usr/bin/php x.php",
        "www-data\tphp x.php",
        "postgres vacuumdb --all",
        "deployer cd /srv && ./sync",
        "app_user /srv/app/nightly.sh",
        "app_user RAILS_ENV=production bin/rake a",
        "app_user test -x /opt/a && /opt/a",
        "daemon /srv/tidy",
    ],
)
def test_a_user_column_gets_the_hint(tmp_path, command):
    jobs, result = imported(tmp_path, f"5 * * * * {command}")
    [note] = result.notes
    assert (jobs, note.is_lost, "import it with --system" in note.text) == ({}, True, True)


@pytest.mark.parametrize(
    "command",
    [
        *["php /srv/a.php", "python3.9 /srv/a.py", "nice /usr/bin/a", "source /srv/a.sh; a"],
        *["mysql -e x", "rclone sync a b", "docker exec a b", "npm test", "sync", "wp cron event run", "make A=1"],
        *["aws s3 sync a b", "kubectl exec a -- b", "ansible-playbook /srv/a.yml", "terraform env list"],
    ],
)
def test_a_program_is_no_user_even_if_this_machine_lacks_it(tmp_path, command):
    jobs, result = imported(tmp_path, f"PATH=/nowhere\n5 * * * * {command}")
    assert (len(jobs), result.notes) == (1, [])


def test_a_missing_user_column_gets_a_hint_too(tmp_path):
    assert "without --system" in imported(tmp_path, "@daily /opt/a b", "me")[1].notes[0].text


@pytest.mark.parametrize(
    ("setting", "noted"),
    [
        ("SHELL=/bin/bash -l", "/bin/bash -l -c"),
        ("SHELL=/bin/bash # for arrays", "/bin/bash -c"),
        ("SHELL=/no/such/shell", "cannot start"),
        ("SHELL=/usr/sbin/nologin", "cannot start"),
        ("SHELL=", "empty"),
        ("CRON_TZ=Asia/Tokyo", "Debian's and Ubuntu's cron ignore it"),
        ("TZ=Asia/Tokyo", "set `timezone`"),
        ("PATH=$PATH:/opt/bin", "kept as text"),
        ("LEVEL=3 # verbose", "part of LEVEL"),
    ],
)
def test_a_setting_that_may_surprise_gets_a_note(tmp_path, setting, noted):
    jobs, result = imported(tmp_path, f"{setting}\n@daily a")
    [note] = result.notes
    assert (len(jobs), note.line) == (1, 1) and noted in note.text


def test_a_shell_with_options_starts_in_the_crontabs_home(project):
    crontab = f"HOME={project.folder}\nSHELL=/bin/bash -o pipefail\n0 9 * * * false | true; echo $? $SHELL $PWD"
    project.write(convert(crontab, "UTC", None).yaml)
    project.run()
    assert project.attempts("output") == [f"1 /bin/bash {project.folder}\n"]


@pytest.mark.parametrize(
    ("command", "status", "out"),
    [
        ("[ -e absent ] && echo a >> out", "SKIPPED", []),
        ('test -e jobs.yaml && [ "$(echo a && echo b)" ] && echo a >> out', "OK", ["a"]),
        ("[ -e absent ] && (echo a; echo b) >> out", "SKIPPED", []),
        ("[ -e absent ] && { echo a; echo b; } >> out", "SKIPPED", []),
        ("[ -e jobs.yaml ] && false", "ERROR", []),
        ("[ -e absent ] && echo a >> out || echo b >> out", "OK", ["b"]),
        ("[ -e absent ] && (echo a) >> out; echo b >> out", "OK", ["b"]),
    ],
)
def test_a_test_that_says_no_is_no_failure(project, command, status, out):
    project.write(convert(f"HOME={project.folder}\n0 9 * * * {command}", "UTC", None).yaml)
    project.run(status=None)
    assert (project.statuses(), project.read("out")) == ([status], out)


@pytest.mark.parametrize(
    ("lines", "is_cumulative"),
    [
        ("@hourly poll", True),
        ("*/5 * 1-31 * 0-6 update-index --validate", True),
        ("@daily pay", False),
        ("0 6 1 * * pay", False),
        ("0 * * * 1-5 pay", False),
        ("0 * * 1-11 * pay", False),
        ("0 * 1 * * pay", False),
        ("@hourly pay `/bin/date -I`", False),
        ("@hourly pay --for yesterday", False),
    ],
)
def test_only_a_job_that_polls_all_day_and_names_no_date_is_cumulative(tmp_path, lines, is_cumulative):
    jobs, result = imported(tmp_path, lines)
    [job] = jobs.values()
    assert job.cumulative is is_cumulative
    assert any("`cumulative: true`" in text and job.name in text for text in result.advice) is is_cumulative


def test_november_does_not_cover_a_failed_october_and_the_choices_are_told(project):
    project.write(f"CRON_TZ=UTC\nHOME={project.folder}\n0 6 1 * * ls mended\n0 * * * * true", "crontab")
    printed, told = project.spawn("import-crontab", "crontab", stderr=subprocess.PIPE).communicate()
    assert all(advice in text for text in (printed, told) for advice in ("names no date: true", "`missed: once`"))
    project.write(printed)
    project.run("2026-10-01T06:00Z", status=1)
    project.touch("mended")
    project.run("2026-11-01T06:00Z")
    assert list(project.book("2026-11-01T06:01Z", "ls").values())[:2] == ["FAILED", "OK"]


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("echo $(date +%F)", "2026-03-01"),
        ('echo "`date -d yesterday +%Y%m%d`/`/bin/date -I`"', "20260228/2026-03-01"),
        ("""DATE=$(date --date='1 month ago' "+%b %y"); echo --date=$DATE""", "--date=Feb 26"),
        ('echo $(date -u +"%d %H:%M" -d "-2 days") $(date +%-d)', "26 23:30 1"),
        ('[ "$(date -d tomorrow +%d)" = 02 ] && echo yes', "yes"),
    ],
)
def test_date_tells_the_slots_day_on_any_later_one(tmp_path, command, printed):
    jobs, result = imported(tmp_path, "30 0 * * * " + command.replace("%", r"\%"))
    [job] = jobs.values()
    assert not job.wait_for and "counts from the slot's time" in result.notes[0].text
    env = {"DUEBOOK_SCHEDULED_AT": "2026-03-01T00:30:00+01:00", "DUEBOOK_SCHEDULED_DATE": "2026-03-01"}
    env["TZ"] = "Europe/Rome"
    text = " && ".join(action.spec for action in job.actions)
    assert subprocess.check_output(["/bin/sh", "-c", text], env=env, text=True).strip() == printed


@pytest.mark.parametrize(
    "command",
    [
        *["pay $(date)", "pay $(date +%s)", "pay $(date -d monday +%F)", "pay $(date -r a +%F)", "pay $(date +$F)"],
        *["pay $(date -d $DAY +%F)", "pay $(date 2>log +%F)", "ssh host 'pay $(date -I)'", "pay $(gdate -I)"],
        *["psql -c 'call pay(current_date)'", "pay --date=yesterday", ". ./days; pay $TODAY", "pay $(printf '%(%F)T')"],
    ],
)
def test_any_other_look_at_the_clock_stays_and_ties_the_job_to_its_day(tmp_path, command):
    jobs, result = imported(tmp_path, "@daily " + command.replace("%", r"\%"))
    [job] = jobs.values()
    assert job.actions[0].spec == command and job.wait_for and "only on its own day" in result.notes[0].text


def test_a_change_of_the_clock_does_not_shift_an_imported_date(tmp_path):
    [job] = imported(tmp_path, r"0 0 1 * * echo $(date -d 'last month' +\%m)")[0].values()
    env = {"DUEBOOK_SCHEDULED_AT": "2026-04-01T00:00:00+02:00", "DUEBOOK_SCHEDULED_DATE": "2026-04-01"}
    assert subprocess.check_output(["/bin/sh", "-c", job.actions[0].spec], env=env | {"TZ": "Europe/Rome"}) == b"03\n"


def test_a_date_in_the_name_of_a_log_gives_a_poll_no_work_of_its_own(tmp_path):
    lines = r"*/5 * * * * poll >> $HOME/mail-$(date +\%F).log 2>&1", r"*/5 * * * * dump > sales-$(date +\%F).log"
    jobs, result = imported(tmp_path, "\n".join([*lines, "@daily bill"]))
    assert (jobs["poll"].cumulative, jobs["poll"].names_its_slot, jobs["dump"].names_its_slot) == (True, False, True)
    assert any(each.startswith("no date is passed to bill. ") for each in result.advice)


def test_a_date_in_a_setting_or_one_that_takes_no_time_ties_the_job_too(tmp_path, monkeypatch):
    monkeypatch.setattr(crontab_dates, "_date_takes_a_time", lambda: False)
    jobs, _ = imported(tmp_path, "@daily pay $(date -I)\nDAY=date -I\n@daily bill $($DAY)")
    assert jobs["pay"].actions[0].spec == "pay $(date -I)" and jobs["pay"].wait_for and jobs["bill"].wait_for


def test_a_missed_or_failed_day_is_never_done_on_another_days_date(project):
    crontab = f"HOME={project.folder}\nTZ=UTC\n0 6 * * * echo $(date -I) >> out\n0 6 * * * ls mended # for today"
    project.write(convert(crontab, "UTC", None).yaml)
    project.run("2026-03-01T06:00Z", status=1)
    project.touch("mended")
    project.run("2026-03-03T06:00Z")
    now = ("--now", "2026-03-03T09:00Z")
    project.duebook("backfill", "echo", "--from", "2026-03-02", "--to", "2026-03-02", "--yes", *now)
    assert project.read("out") == ["2026-03-01", "2026-03-03", "2026-03-02"]
    for words in (["retry", "ls"], ["backfill", "ls", "--from", "2026-03-02", "--to", "2026-03-02", "--yes"]):
        assert "cannot do another day" in project.duebook(*words, *now, status=None)
    assert project.book(now[1], "ls") == {"03-01": "FAILED", "03-02": "MISSED", "03-03": "OK"}


@pytest.mark.parametrize(
    ("crontab", "zones"),
    [
        ("CRON_TZ=Asia/Tokyo\n@daily a", ["Asia/Tokyo"]),
        ("@daily a\nCRON_TZ=Asia/Tokyo\n@daily b\n@daily c", ["Asia/Tokyo", "Europe/Rome"]),
    ],
)
def test_the_files_zone_is_that_of_most_jobs(crontab, zones):
    lines = convert(crontab, "Europe/Rome", None).yaml.splitlines()
    assert [line.split()[1] for line in lines if line.strip().startswith("timezone:")] == zones
