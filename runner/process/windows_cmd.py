"""What cmd is given: shell text, and the arguments of batch files. It reads both by rules of its own."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Which = Callable[[str], str | None]  # The file that a command's name leads to.

_BATCH_ENDINGS = (".bat", ".cmd")
_BUILT_IN = re.compile(
    "assoc|break|call|cd|chdir|cls|color|copy|date|del|dir|echo|endlocal|erase|exit|for|ftype|goto|if|md|mkdir|mklink"
    "|move|path|pause|popd|prompt|pushd|rd|ren|rename|rmdir|set|setlocal|shift|start|time|title|type|ver|verify|vol",
    re.IGNORECASE,
)
# A line, or several that nothing may come between.
_STATEMENT = re.compile(
    r"""^(?:
        (?P<inert>[ \t]*(?:@?rem(?:[ \t].*)?|:.*)?$)                            # blank, a comment or a label
      | [ \t]*\([^)\n]*\n(?:(?![ \t]*\)).*\n)*[ \t]*\)[ \t]*\|(?!\|).*          # a group that feeds a pipe
      | (?:%%\S[ \t]+in[ \t]*\([^)]*\)|\^[\s\S]|.)+                             # with the list of a `for`, or a ^
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FIRST_WORD = re.compile(r'(?P<before>[ \t]*@?)(?:"(?P<quoted>[^"]+)"|(?P<bare>[^\s&|<>()"]+))')
_MAY_LEAVE = re.compile(r"\bexit\b|\bgoto\W+eof\b", re.IGNORECASE)
_NOTE_LINE = '@>"%DUEBOOK_LINE_FILE%" echo {}'
# Unlike %errorlevel%, these are read when they run, so they work inside a block too. Crashes have negative codes.
_CHECK = "@if errorlevel 1 goto duebook_end\n@if not errorlevel 0 goto duebook_end"
_END = f"{_NOTE_LINE.format(0)}\n@goto :eof\n:duebook_end\n@exit %errorlevel%\n"
# A batch file that starts another without `call` never goes on, and nothing fails. Only its caller can notice.
_CALLER = """\
@echo off
set "DUEBOOK_LINE_FILE=%~dp0line"
call "%~dp0text.cmd"
@echo off
if not %errorlevel% == 0 exit %errorlevel%
set /p DUEBOOK_LINE=<"%DUEBOOK_LINE_FILE%"
if "%DUEBOOK_LINE%" == "0" exit 0
echo line %DUEBOOK_LINE% starts a batch file without `call`, so the lines after it did not run
exit 1
"""


def shell_command(text: str, folders: Sequence[str]) -> Sequence[str]:
    return [_cmd(), "/c", text]


@contextmanager
def command_line(command: Sequence[str], cwd: str, which: Which) -> Iterator[Sequence[str] | str]:
    """What to start for a command, valid until it has ended. Raises ValueError if cmd would do something else."""
    program, *arguments = command
    is_batch_file = program.lower().endswith(_BATCH_ENDINGS)
    if not is_batch_file and os.path.basename(program).lower() != "cmd.exe":
        yield command
    elif cwd.startswith("\\\\"):
        raise ValueError(f"cmd would work in the Windows folder instead of {cwd}; set `cwd` to a folder on a drive")
    elif is_batch_file:
        yield _through_cmd(_batch_call(program, arguments))
    elif len(arguments) != 2 or arguments[0].lower() != "/c":
        if any("\n" in word.strip() for word in arguments):
            raise ValueError("with these options cmd would run only the first line; leave out `shell`")
        yield command
    elif "\n" not in (text := arguments[1].strip()):
        yield _through_cmd(text)
    else:
        import tempfile  # An idle start does without it.

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in (("run.cmd", _CALLER), ("text.cmd", _as_batch_file(arguments[1], which))):
                with open(os.path.join(folder, name), "w", encoding="utf-8", newline="\r\n") as file:
                    file.write(content)
            yield _through_cmd(_batch_call(os.path.join(folder, "run.cmd"), []))


def _cmd() -> str:
    return os.environ.get("COMSPEC", "cmd.exe")


def _through_cmd(line: str) -> str:
    """One string, since subprocess would escape its quotes in a way that cmd does not read."""
    return f'"{_cmd()}" /d /s /c "{line}"'


def _batch_call(path: str, arguments: Sequence[str]) -> str:
    """No quoting is enough for some characters: a batch file that writes %~1 or "%1" undoes it."""
    for number, word in enumerate(arguments, 1):
        if found := re.search('["&|<>^%\r\n]', word):
            raise ValueError(
                f"argument {number} has {found[0]!r} in it, which a batch file would not take as text; "
                "pass the value in `env` or `params` instead"
            )
    return " ".join([f'"{os.path.normpath(path)}"', *map(_quoted, arguments)])


def _quoted(word: str) -> str:
    if word and not re.search(r"[\s,;=()]", word):
        return word
    # Backslashes at the end are doubled, or a program that is handed the word would take the quote for text.
    return '"' + word + "\\" * (len(word) - len(word.rstrip("\\"))) + '"'


def _as_batch_file(text: str, which: Which) -> str:
    """Each statement as it was typed, with a check after it. Line 0 is noted where the text may rightly end."""
    text = text.replace("\r\n", "\n").rstrip()
    lines = []
    for match in _STATEMENT.finditer(text):
        if match["inert"] is not None:
            lines.append(match[0])
            continue
        may_end = match.end() == len(text) or _MAY_LEAVE.search(match[0])
        number = 0 if may_end else text.count("\n", 0, match.start()) + 1
        lines += [_NOTE_LINE.format(number), _with_call(match[0], which), _CHECK]
    return "\n".join([*lines, _END])


def _with_call(statement: str, which: Which) -> str:
    """Many tools, such as npm and az, are batch files."""
    word = _FIRST_WORD.match(statement)
    if not word or _BUILT_IN.fullmatch(name := word["quoted"] or word["bare"]):
        return statement
    is_batch_file = (which(name) or name).lower().endswith(_BATCH_ENDINGS)
    return f"{word['before']}call {statement[word.end('before') :]}" if is_batch_file else statement
