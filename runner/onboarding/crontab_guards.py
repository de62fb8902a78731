"""Commands that exit 1 in normal use, which cron ignores and duebook would record as ERROR."""

import posixpath
import re

from .shell_words import Command, Word, split_commands

MAY_EXIT_1 = re.compile(
    r"(^|[;&|]\s*)(\[|test\s|command -v|pgrep\s|grep -q)[^;|]*&&|\bflock\s+(\S+\s+)*?(-\w*n|--nonblock|--nb)\b"
)


def split_guard(text: str) -> tuple[str, str]:
    """The tests that `TEST && COMMAND` begins with, and the rest. The first is empty if more than that is going on."""
    commands = [command for command in split_commands(Word.of(text)) if not command.is_substituted]
    tests = 0
    while tests < len(commands) - 1 and _is_test(commands[tests]):
        tests += 1
    # After `||`, `;` or `&` the line goes on even if the test fails.
    depth = 0
    for command in commands[tests:]:
        operator = command.operator.text
        depth += (operator == "(") + command.texts[:1].count("{") - command.texts[:1].count("}")
        if depth == 0 and operator not in ("&&", "|", ""):
            return "", text
        depth -= operator == ")"
    if not tests:
        return "", text
    first, last = commands[tests - 1].operator.origins
    return text[: first.start].strip(), text[last.end :].strip()


def _is_test(command: Command) -> bool:
    return (
        bool(command.words) and posixpath.basename(command.texts[0]) in ("[", "test") and command.operator.text == "&&"
    )
