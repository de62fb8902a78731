import sys

import pytest
from duebook.dotenv_file import parse


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("A=${DATA}/out # note", "/srv/out"),
        ('export A = "${DATA} it\'s\\n${HOME}"', "/srv it's\n/home/app"),
        ("export A = '${DATA} ${'", "${DATA} ${"),
        ("A=pa$$word$DATA", "pa$$word$DATA"),
        ("A=${NOPE:-x}${EMPTY:-y}${DATA:-z}${EMPTY}", "xy/srv"),
        ("B='${DATA}'\nA=${B}", "${DATA}"),
        ("A=1\nA=${A}2", "12"),
        ("A=${NOPE}\nA=mended", "mended"),
        (r'A="D:\backup\files\archive\reports\vat" # "a note"', r"D:\backup\files\archive\reports\vat"),
        (r'A="${DATA}\backup"', r"/srv\backup"),
        (r"A='D:\new\temp'", r"D:\new\temp"),
        (r"A=\\nas\new files\temp", r"\\nas\new files\temp"),
        (r'A="D:\\new\\temp\\"', "D:\\new\\temp\\"),
        (r'A="\\\\nas\\temp"', r"\\nas\temp"),
        (r'A="Note:\n\t\"it\'s\" \\n"', 'Note:\n\t"it\'s" \\n'),
        (r'A="one\ntwo"', "one\ntwo"),
        (r'A="\t"', "\t"),
        (r'A="logs\\today"', r"logs\today"),
        (r"A='logs\today'", r"logs\today"),
        (r'A="say \"\d\""', r'say "\d"'),
        (r"A='it\'s \\ \\n'", r"it's \ \n"),
    ],
)
def test_values(line, value):
    parsed = parse(f"DATA=/srv\nHOME=/overridden\nEMPTY=\n{line}", {"HOME": "/home/app"})
    assert (parsed.values["A"], parsed.faults) == (value, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A=${LATER}", "${LATER} is not set"),
        ("A=s3${cr3t", "write a reference"),
        ("A=${B:-${C}}", "write a reference"),
    ],
)
def test_faults_name_their_own_line(line, cause):
    parsed = parse(f'A="one\r\ntwo"\r\n\r\n  \r\n{line}\n\nnot a setting\nLATER=1', {})
    assert parsed.faults["A"].startswith(f".env:5: {cause}") and "cr3t" not in parsed.faults["A"]
    assert (parsed.values, parsed.unreadable_lines) == ({"LATER": "1"}, [7])


@pytest.mark.parametrize(
    "value",
    [
        r'"logs\today"',
        r'"..\temp"',
        r'"\temp"',
        r'"${HOME}\temp"',
        r'"my logs\new\today"',
        r'"D:\new"',
        r'"c:\temp\new"',
        r'"${HOME}\backup\new"',
        r'"\\nas\temp"',
        r"'\\nas\share'",
        r'"a\r\nb"',
    ],
)
def test_a_path_that_its_quotes_would_spoil_is_refused(value):
    parsed = parse(f"A={value}", {"HOME": "C:"})
    assert parsed.values == {} and "remove the quotes" in parsed.faults["A"]


def test_on_windows_a_line_break_inside_a_word_is_a_path_too_but_not_in_a_key(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    parsed = parse('A="logs\\new"\nB="-----BEGIN KEY-----\\nMII\\ntwo"\nC="one\ntwo"', {})
    assert (list(parsed.faults), parsed.values) == (["A"], {"B": "-----BEGIN KEY-----\nMII\ntwo", "C": "one\ntwo"})


def test_a_last_backslash_that_hides_the_closing_quote_loses_no_value_in_silence():
    assert list(parse('A="D:\\backup\\"\nB="x"', {}).faults) == ["A"]


def test_no_job_runs_with_a_spoilt_path(project):
    project.write(r'OUT="D:\temp"', ".env")
    project.job('echo "$OUT" >> out')
    assert r".env:1: in these quotes \t is an escape" in project.run(status=2)
    assert project.read("out") == []


def test_no_job_runs_with_a_value_missing_and_its_slot_stays_due(project):
    project.write('OUT="${DATA}/out"', ".env")
    project.job('echo "$OUT" >> out')
    assert ".env:1: ${DATA} is not set" in project.run(status=2)
    assert ".env:1:" in project.duebook("start", "job", status=2)
    assert "job" in project.duebook("status")
    project.run("2026-03-10T09:01Z", env={"DATA": "/srv"})
    project.duebook("start", "job", env={"OUT": "overridden"})
    assert (project.read("out"), project.statuses()) == (["/srv/out", "overridden"], ["OK", "OK"])


def test_a_fault_in_the_databases_name_does_not_lead_to_another_database(project):
    project.write("DUEBOOK_DB=${STATE}/jobs.db", ".env")
    project.job("true")
    assert ".env:1: ${STATE} is not set" in project.duebook("sync", status=2)
    assert not project.file.exists()
