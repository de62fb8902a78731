"""Splits a MySQL script into statements as the mysql program does: at each delimiter outside strings and comments."""

import re

from .sql_script import Statement, is_code, numbered

# The server runs what stands in /*! … */, so only its opening counts as a comment. A label ends in a colon too.
_TOKEN = re.compile(
    r"(?:--(?=\s|\Z)|#)[^\n]*|/\*M?![0-9]*|/\*.*?(?:\*/|\Z)"
    r"""|'(?:[^'\\]|\\.)*(?:'|\\?\Z)|"(?:[^"\\]|\\.)*(?:"|\\?\Z)|`[^`]*(?:`|\Z)"""
    r"|(?<![\w`]):[A-Za-z_]\w*|\w+|\s+|.",
    re.DOTALL,
)
_NEW_DELIMITER = re.compile(r"DELIMITER[ \t]+(\S+)", re.IGNORECASE)


def split(script: str) -> list[Statement]:
    pieces: list[list[str]] = [[]]
    delimiter, position, has_code = ";", 0, False
    while match := _TOKEN.match(script, position):
        if not has_code and (change := _NEW_DELIMITER.match(script, position)):
            delimiter, position = change[1], change.end()
        elif script.startswith(delimiter, position):
            pieces.append([])
            position, has_code = position + len(delimiter), False
        else:
            token = f"-- {match[0][1:]}" if match[0].startswith("#") else match[0]  # A comment in every dialect.
            pieces[-1].append(token)
            position, has_code = match.end(), has_code or is_code(token)
    return numbered(pieces)
