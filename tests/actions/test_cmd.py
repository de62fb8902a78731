"""What cmd would be given. tests/portable runs it, on Windows."""

import re
from pathlib import Path

import pytest
from duebook.process.windows_cmd import command_line

BATCH_FILES = {"npm": "npm.CMD", "start": "start.BAT", "git": "git.EXE"}


def statements(text):
    """The pieces of the text that have a check after them."""
    with command_line(["cmd.exe", "/c", text], "C:\\", BATCH_FILES.get) as line:
        path = Path(re.search(r'""(.*)""', line)[1]).with_name("text.cmd")
        written = path.read_text(encoding="utf-8")
    assert not path.parent.exists()
    return re.findall(r"echo \d+\n(.*?)\n@if errorlevel", written, re.DOTALL)


@pytest.mark.parametrize(
    "first",
    [
        "set X=5",
        "echo a ^\nb",
        "echo ^^",
        'echo 5" disk (',
        "for %%f in (\n  a\n  b\n) do echo %%f",
        "(\n  echo put a\n  echo quit\n) | ftp",
        "git pull",
        "start notepad",
        "call npm ci",
    ],
)
def test_a_statement_stays_whole_and_as_typed(first):
    assert statements(f"{first}\r\n\nrem a ^\n:label\necho last\n") == [first, "echo last"]


def test_batch_files_are_called():
    assert statements('  @npm ci\n"%HOME%\\a b.BAT" x') == ["  @call npm ci", 'call "%HOME%\\a b.BAT" x']


@pytest.mark.parametrize("words", [["R&D"], ["a|b"], ["a>b"], ["<"], ["^"], ['"'], ["a\nb"], ["%PATH%"], ["a", "5%"]])
def test_what_a_batch_file_would_not_take_as_text_is_refused(words):
    with pytest.raises(ValueError, match=f"argument {len(words)} has"), command_line(["a.Cmd", *words], "C:\\", str):
        pass
    with command_line(["a.exe", *words], "C:\\", str) as command:
        assert command == ["a.exe", *words]


def test_other_arguments_are_quoted_where_cmd_would_split_them():
    with command_line(["R&D.bat", "", "a=b", "c d\\", "x!"], "C:\\", str) as line:
        assert line.endswith(' /d /s /c ""R&D.bat" "" "a=b" "c d\\\\" x!"')


@pytest.mark.parametrize(
    ("command", "cwd", "cause"),
    [
        (["cmd.exe", "/c", "del *.tmp"], r"\\nas\share", "would work in the Windows folder"),
        (["tidy.bat"], r"\\nas\share", "would work in the Windows folder"),
        (["cmd.exe", "/q", "/c", "a\nb"], "C:\\", "only the first line"),
    ],
)
def test_cmd_is_not_started_to_do_something_else(command, cwd, cause):
    with pytest.raises(ValueError, match=cause), command_line(command, cwd, str):
        pass
