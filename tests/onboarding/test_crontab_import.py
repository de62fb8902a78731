import getpass
import subprocess

import pytest
from duebook.config.load import load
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
    assert (first.name[:6], second.name, first.missed) == ("rsync-", f"{first.name}.2", "skip")
    assert set(jobs) < set(imported(tmp_path, f"0 0 * * * rsync other\n{crontab}")[0])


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
