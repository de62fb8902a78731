"""${NAME} references, and the layers of `env` that may hold them."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import quote

from .errors import ActionError

REFERENCE = re.compile(r"\$\$|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


def expand(text: str, variables: Mapping[str, str], escape: Callable[[re.Match[str], str], str] | None = None) -> str:
    """Replaces each ${NAME} once. What a value holds is never expanded again."""

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return "$"
        if name not in variables:
            raise ActionError(f"${{{name}}} is not set; set it in the environment or in .env")
        return escape(match, variables[name]) if escape else variables[name]

    return REFERENCE.sub(replace, text) if "$" in text else text


def expand_url(text: str, variables: Mapping[str, str]) -> str:
    """Like `expand`, but params, a run's own values and a password stay data: they are percent-encoded.

    Other variables are the operator's, and may hold a host, a path or a whole URL.
    """

    def escape(match: re.Match[str], value: str) -> str:
        before, after = text[: match.start()], text[match.end() :]
        is_password = re.search(r"://[^/@]*:$", before) and after.startswith("@")
        is_data = match[1].startswith(("PARAM_", "DUEBOOK_")) and ("://" in before or before.startswith("$"))
        if is_password and not re.fullmatch(r"(?:[\w.~-]|%[0-9A-Fa-f]{2})*", value):  # Else it is encoded already.
            return quote(value, safe="")
        return quote(value, safe="") if is_data else value

    return expand(text, variables, escape)


def overlay(below: Mapping[str, str], layer: Mapping[str, str]) -> dict[str, str]:
    """`below` with an `env` mapping on top.

    Entries may use each other in any order. One that uses its own name, as PATH does, gets the value from below.
    """
    variables = dict(below)
    started: set[str] = set()

    def settle(name: str) -> None:
        if name in layer and name not in started:
            started.add(name)
            for used in REFERENCE.findall(layer[name]):
                settle(used)
            variables[name] = expand(layer[name], variables)

    for name in layer:
        settle(name)
    return variables


def inline(text: str, layer: Mapping[str, str]) -> str:
    """The text with an `env` mapping's entries written into it. Other names stay, so it holds no secret yet."""

    def replace(match: re.Match[str]) -> str:
        rest = {name: value for name, value in layer.items() if name != match[1]}
        return inline(layer[match[1]], rest) if match[1] in layer else match[0]

    return REFERENCE.sub(replace, text)
