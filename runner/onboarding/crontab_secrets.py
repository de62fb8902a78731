"""Keeps a crontab's secrets out of a file that is meant for git."""

from collections.abc import Collection
from itertools import count

from ..masking import MASK
from .secret_places import find_secrets_in, is_secret
from .shell_words import Word


class SecretNames:
    """Gives each secret value a variable. Two values never share one."""

    def __init__(self, settings: Collection[str]) -> None:
        self._settings = settings  # The names that the crontab sets, which would hide those of `.env` from a command.
        self._names: dict[tuple[str, str, bool], str] = {}

    def name_for(self, wanted: str, value: str, is_setting: bool) -> str:
        key = (wanted, value, is_setting)
        if key not in self._names:
            taken = {*self._names.values(), *(name for name in self._settings if name != wanted or not is_setting)}
            names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
            self._names[key] = next(name for name in names if name not in taken)
        return self._names[key]

    def hide_in_command(self, command: str) -> tuple[str, list[str]]:
        """The command with shell variables in place of its secrets, and the names of those."""
        secrets = find_secrets_in(command)
        names = [self.name_for(secret.name, secret.value.text, is_setting=False) for secret in secrets]
        for secret, name in reversed(list(zip(secrets, names, strict=True))):
            command = _replace(command, secret.value, name)
        return command, names


def holds_secret(name: str, value: str) -> bool:
    """Of a setting, which may be a whole command, or options for the program that it is named after."""
    return is_secret(name, value) or bool(find_secrets_in(f"{name.partition('_')[0].lower()} {value}"))


def hide_in_comment(comment: str) -> str:
    for secret in reversed(find_secrets_in(f"#{comment}")):
        first, last = secret.value.origins[0], secret.value.origins[-1]
        comment = comment[: first.start - 1] + MASK.decode() + comment[last.end - 1 :]
    return comment


def _replace(command: str, value: Word, name: str) -> str:
    first, last = value.origins[0], value.origins[-1]
    before, after = command[: first.start], command[last.end :]
    # With :? the command fails while the variable is unset, and does not run with an empty secret.
    # In place of a URL's user, the colon would read as the start of a password.
    reference = f"${{{name}?}}" if before.endswith("://") else f"${{{name}:?}}"
    if first.quote == last.quote == '"':
        return before + reference + after
    # The open quote is closed and opened again, unless that would leave an empty pair.
    before = before[:-1] if first.quote == before[-1:] == "'" else before + first.quote
    after = after[1:] if last.quote == after[:1] == "'" else last.quote + after
    return f'{before}"{reference}"{after}'
