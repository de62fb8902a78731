"""Keeps a crontab's secrets out of a file that is meant for git."""

import re

from ..masking import PASSWORD_IN_URL, SECRET_NAME, url_passwords

_IN_COMMAND = re.compile(
    r"""(?<![\w-])(?:--)?(?P<name>[A-Za-z_][\w-]*)=(?P<value>'[^']*'|"[^"]*"|[^\s;&|)'"]+)"""
    rf"""|{PASSWORD_IN_URL}|[?&](?:ssl)?pass(?:word)?=(?P<query>[^&#\s"']+)"""
    r"""|\b(?:mysql|mariadb)[\w-]*\s[^;&|]*?(?<=\s)-p(?P<mysql>'[^']*'|"[^"]*"|[^\s;&|)'"]+)"""
    r"""|\b(?:Bearer|Basic) (?P<token>[\w.~+/=-]{8,})"""
    r"""|\bcurl\s[^;&|]*?(?<=\s)(?:-u|--user) ['"]?[^\s:'"]+:(?P<login>[^\s'"]+)"""
)


class SecretNames:
    """Gives each secret value a variable. Two values never share one."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, str], str] = {}

    def name_for(self, wanted: str, value: str) -> str:
        if (wanted, value) not in self._names:
            twins = sum(name == wanted for name, _ in self._names)
            self._names[wanted, value] = f"{wanted}_{twins + 1}" if twins else wanted
        return self._names[wanted, value]

    def hide_in_command(self, command: str) -> tuple[str, list[str]]:
        """The command with shell variables in place of its secrets, and the names of those."""
        names: list[str] = []
        position = 0
        while match := _IN_COMMAND.search(command, position):
            group = match.lastgroup or ""
            value, position = match[group], match.start() + 1
            wanted = (match["name"] or ("TOKEN" if group == "token" else "PASSWORD")).upper().replace("-", "_")
            is_literal = value.startswith("'") or not re.search(r"\$[\w{(]|`", value)
            if not is_literal or (group == "value" and not is_secret(wanted, value.strip("'\""), urls_count=False)):
                continue
            names.append(self.name_for(wanted, value.strip("'\"")))
            before = command[: match.start(group)]
            # With :? the command fails while the variable is unset, and does not run with an empty secret.
            reference = {"'": "'\"${%s:?}\"'", '"': "${%s:?}", "": '"${%s:?}"'}[_open_quote(before)] % names[-1]
            command, position = before + reference + command[match.end(group) :], len(before + reference)
        return command, names


def is_secret(name: str, value: str, urls_count: bool = True) -> bool:
    """A path, as in PGPASSFILE or SSH_KEY, only says where a secret is."""
    if urls_count and url_passwords(value):
        return True
    return bool(value and SECRET_NAME.search(name)) and not re.fullmatch(r"~?(/[\w.-]+){2,}", value)


def _open_quote(text: str) -> str:
    rest = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|[^'"\\]+|(['"].*)""", r"\1", text, flags=re.DOTALL)
    return rest[:1] if rest[:1] in ("'", '"') else ""
