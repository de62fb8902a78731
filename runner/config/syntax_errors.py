"""Turns a YAML parser's error into a position and what to do about it."""

import json
import re

import yaml

from ..errors import Problem

MOST_LEVELS = 64
TOO_DEEP = f"nested more than {MOST_LEVELS} levels deep, which is the limit"

# Tried in order on the line of the error.
_HINTS = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"^ *[\u00a0\u2000-\u200a\u3000]", "the indentation has a non-breaking space; retype it with plain spaces"),
    (r"^```", "this line is from a Markdown code block; remove it"),
    (r"^(<{7}|={7}|>{7})", "this is a git conflict marker; finish the merge"),
    (r"(:|-|\[|,)\s*(\*[/ ,]|@\w)", 'a value that begins with * or @ needs quotes, as in cron: "*/5 * * * *"'),
    (r'"[^"]*\\[^"]*"', "a backslash in double quotes is an escape; use single quotes, as in 'C:\\jobs'"),
    (r"[\[{].*\$\{", 'inside [ ] or { }, a value with ${NAME} needs quotes, as in ["${NAME}"]'),
    (r"\b(run|sql):\s+\S", "quote the whole command, or write `|` after the colon and indent the command below it"),
    (r":\s+[^\"'\[{].*:(\s|$)", "a value with a colon and a space in it needs quotes"),
)


def explain(error: yaml.YAMLError, file: str, data: bytes) -> Problem:
    encoding = json.detect_encoding(data)
    if isinstance(error, yaml.reader.ReaderError):
        before = data[: error.position].decode(encoding, "replace").split("\n")
        advice = "remove it" if "control" in error.reason else "save the file as UTF-8"
        return Problem(file, len(before), len(before[-1]) + 1, f"unreadable character ({error.reason}); {advice}")
    assert isinstance(error, yaml.MarkedYAMLError)
    lines = data.decode(encoding, "replace").splitlines()
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark is not None]
    # When the file ends too soon, the place where the unfinished value began is the useful one.
    if "simple key" in str(error.context):  # The parser notices a missing colon only on the next line.
        marks.reverse()
    mark = next((mark for mark in marks if mark.line < len(lines)), marks[0])
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can reach its own limit first.
        return Problem(file, mark.line + 1, mark.column + 1, TOO_DEEP)
    row = min(mark.line, len(lines) - 1)
    column = mark.column if row == mark.line else len(lines[row])
    line = lines[row][:1000]
    hint = next((hint for pattern, hint in _HINTS if re.search(pattern, line)), None)
    if odd := [number + 1 for number in range(max(0, row - 3), row + 1) if ":\u00a0" in lines[number]]:
        hint = f"line {odd[-1]} has a non-breaking space after its colon; retype it as a plain space"
    hint = hint or "check the indentation, quotes and brackets on this line and the one above"
    began = error.context_mark
    context = f" {error.context} from line {began.line + 1}" if began and began.line != mark.line else ""
    return Problem(file, row + 1, column + 1, f"not valid YAML ({error.problem}{context}); {hint}")
