"""${NAME} references, and the layers of `env` that may hold them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from urllib.parse import quote

from .errors import ActionError

NAME = "[A-Za-z_][A-Za-z0-9_]*"
REFERENCE = re.compile(rf"\$\$|\$\{{({NAME})\}}")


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


def expand_all(value: object, variables: Mapping[str, str]) -> object:
    """Expands every string in JSON data, except the keys."""
    if isinstance(value, dict):
        return {key: expand_all(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [expand_all(item, variables) for item in value]
    return expand(value, variables) if isinstance(value, str) else value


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


class Layer(Mapping[str, str]):
    """Names on top of `below`. Each is worked out when first asked for, so they may use each other in any order.

    One that uses its own name, as PATH does, gets the value from below.
    """

    def __init__(self, below: Mapping[str, str], names: Collection[str], work_out: Callable[[str], str]) -> None:
        self._below = below
        self._names = names
        self._work_out = work_out
        self._waiting = set(names)
        self._values: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name in self._waiting:
            self._waiting.remove(name)
            self._values[name] = self._work_out(name)
        return self._values[name] if name in self._values else self._below[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._names, *self._below]))

    def __len__(self) -> int:
        return len({*self._names, *self._below})


def overlay(below: Mapping[str, str], entries: Mapping[str, str]) -> Mapping[str, str]:
    """`below` with an `env` mapping on top."""
    layer: Layer = Layer(below, entries, lambda name: expand(entries[name], layer))
    return layer if entries else below


def inline(text: str, layer: Mapping[str, str]) -> str:
    """The text with an `env` mapping's entries written into it. Other names stay, so it holds no secret yet."""

    def replace(match: re.Match[str]) -> str:
        rest = {name: value for name, value in layer.items() if name != match[1]}
        return inline(layer[match[1]], rest) if match[1] in layer else match[0]

    return REFERENCE.sub(replace, text)
