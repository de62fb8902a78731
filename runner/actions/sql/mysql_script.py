"""Splits a MySQL script into statements as the mysql program does: at each delimiter outside strings and comments."""

import re
from itertools import islice

from ..mysql_client import quoted
from .script import QUOTED, Statement, is_code, numbered

_QUOTED_WITH_ESCAPES = r"""'(?:[^'\\]|\\.)*(?:'|\\?\Z)|"(?:[^"\\]|\\.)*(?:"|\\?\Z)"""
# By whether a backslash escapes. The server runs what stands in /*! … */, so only its opening counts as a comment.
_TOKENS = {
    escapes: re.compile(
        rf"(?:--(?=\s|\Z)|#)[^\n]*|/\*M?![0-9]*|/\*.*?(?:\*/|\Z)|{strings}|`[^`]*(?:`|\Z)"
        r"|(?<![\w`]):[A-Za-z_]\w*|\w+|\s+|.",
        re.DOTALL,
    )
    for escapes, strings in ((True, _QUOTED_WITH_ESCAPES), (False, QUOTED))
}
_ARGUMENT = r"""[ \t]+(?:(?P<quote>['"`])(?P<quoted>(?:(?!(?P=quote)).)+)(?P=quote)|(?P<bare>\S+?))"""
_NEW_DELIMITER = re.compile(rf"DELIMITER{_ARGUMENT}(?!\S)", re.IGNORECASE)
# Before a statement, the program passes over the line with which MariaDB's dumps begin, and dashes without a space.
_PASSED_OVER = re.compile(r"/\*M?!999999\\-.*?\*/|--\S.*")
# A stored program, or one of MariaDB's compound statements. Only the server can tell where its body ends.
_HAS_BODY = re.compile(
    r"(CREATE|ALTER) .*\b(PROCEDURE|FUNCTION|TRIGGER|EVENT|PACKAGE)\b"
    r"|(IF|CASE|LOOP|WHILE|REPEAT|FOR|DECLARE|BEGIN(?! WORK$)|<) |\S+ :",
    re.DOTALL,
)
_SETS_MODE = re.compile(r"SET (?:.*, )?(?:@ @ )?(?:(?:SESSION|LOCAL) (?:\. )?)?SQL_MODE (?:: )?= ", re.DOTALL)


def split(script: str, escapes: bool = True) -> list[Statement]:
    """`escapes` tells whether a backslash escapes when the script begins, as it does without NO_BACKSLASH_ESCAPES."""
    pieces: list[list[str]] = [[]]
    delimiter, position, has_code = ";", 0, False
    while match := _TOKENS[escapes].match(script, position):
        if not has_code and (found := _PASSED_OVER.match(script, position)):
            position = found.end()
        elif not has_code and (found := _NEW_DELIMITER.match(script, position)):
            delimiter, position = found["quoted"] or found["bare"], found.end()
        elif not has_code and (found := _use(delimiter).match(script, position)):
            pieces[-1] += ["USE", " ", quoted(found["quoted"] or found["bare"])]
            pieces.append([])
            position = found.end()
        elif ending := _ending_at(script, position, delimiter, pieces[-1]):
            escapes = _escapes_after(pieces[-1], escapes)
            pieces.append([])
            position, has_code = position + len(ending), False
        else:
            token = f"-- {match[0][1:]}" if match[0].startswith("#") else match[0]  # A comment in every dialect.
            pieces[-1].append(token)
            position, has_code = match.end(), has_code or is_code(token)
    return numbered(pieces)


def reads_alike(statement: Statement, escapes: bool) -> bool:
    """Whether a server in that mode finds the statement's strings where `split` did."""
    text, quotes = statement.text, ("'", '"')
    if "\\'" not in text and '\\"' not in text:
        return True
    strings = [token for token in statement.tokens if token.startswith(quotes)]
    return strings == [token for token in _TOKENS[escapes].findall(text) if token.startswith(quotes)]


def _ending_at(script: str, position: int, delimiter: str, tokens: list[str]) -> str | None:
    """Under another delimiter, the server would split at a semicolon. Done here, each statement gets its checks."""
    for ending in (delimiter, "\\g", "\\G"):
        if script.startswith(ending, position):
            return ending
    if script[position] == ";" and not _HAS_BODY.match(" ".join(islice(filter(is_code, tokens), 40)).upper()):
        return ";"
    return None


def _use(delimiter: str) -> re.Pattern[str]:
    """`use` is a command of the program, so the end of its line ends it too."""
    return re.compile(rf"USE{_ARGUMENT}(?=[ \t]*(?:{re.escape(delimiter)}|;|--\s|#|\r?\n|\Z))", re.IGNORECASE)


def _escapes_after(tokens: list[str], escapes: bool) -> bool:
    """A forecast, since the script is split before it runs. `reads_alike` holds it against the server."""
    if next(filter(is_code, tokens), "").upper() != "SET":
        return escapes
    words = " ".join(token.upper() for token in tokens if is_code(token))
    if not _SETS_MODE.match(words):
        return escapes
    return "NO_BACKSLASH_ESCAPES" not in words or "REPLACE (" in words
