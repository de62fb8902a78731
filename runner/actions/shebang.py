"""`run` text that names its own interpreter on a #! line."""

import os
import shlex
from typing import NamedTuple

from ..errors import ActionError

# A shell stops at the first failure, as it does for text with no #! line.
_STRICT = {"bash": "set -e -o pipefail", "zsh": "set -e -o pipefail", "sh": "set -e", "dash": "set -e", "ksh": "set -e"}


class Script(NamedTuple):
    command: list[str]  # The script's path follows it.
    text: str


def read(text: str) -> Script:
    """The line is read here and not by the system, so it works on Windows and where /tmp is mounted noexec."""
    first, _, rest = text.partition("\n")
    try:
        words = shlex.split(first.removeprefix("#!"))
    except ValueError:
        raise ActionError("the #! line has an open quote") from None
    if not words:
        raise ActionError("the #! line names no program")
    if os.path.basename(words[0]) == "env":
        wanted = words[2:] if words[1:2] == ["-S"] else words[1:]
        if wanted and not wanted[0].startswith("-") and "=" not in wanted[0]:  # It only looks on PATH, as duebook does.
            words = wanted
    strict = _STRICT.get(os.path.basename(words[0]))
    return Script(words, f"{strict}\n{rest}" if strict else text)
