"""Which values are secret, and hiding them in text and in streams."""

import binascii
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from .environment import combined, expand_url
from .errors import ActionError

MASK = b"***"
SECRET_NAME = re.compile(r"PASS|SECRET|TOKEN|WEBHOOK|KEY$|_PWD$", re.IGNORECASE)
_SHORTEST_GUESSED = 6
# Shorter lines of a multi-line secret are punctuation, such as the braces of a JSON key file.
_SHORTEST_LINE = 4
_BASE64_LINE = 57  # The bytes in a line of the `base64` program.
# Windows programs that ignore the console's code page print in one of the system's two, or in UTF-16.
_OTHER_ENCODINGS = ("mbcs", "oem", "utf-16-le") if sys.platform == "win32" else ()
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_CODE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")
_CODE_BEGINNING = re.compile(rb"\x1b(\[[ -?]{0,64})?")
# After the user's name. The first branch allows a raw @ in it, the second a raw ? or #; a port is no password.
PASSWORD_IN_URL = r"""://[^/\s:]*:(?![0-9]+[?#,;"'])(?P<password>[^/\s?#"]+(?=@)|[^/\s@]+(?=@))"""
_URL_PASSWORD = re.compile(rf"""{PASSWORD_IN_URL}|[?&](?:ssl)?pass(?:word)?=([^&#\s"']+)""", re.IGNORECASE)


def url_passwords(text: str) -> list[str]:
    return [before_host or in_query for before_host, in_query in _URL_PASSWORD.findall(text)] if "://" in text else []


def find_secrets(variables: Mapping[str, str], declared: Iterable[str] = (), urls: Iterable[str] = ()) -> set[str]:
    """The values to mask. `declared` names variables; `urls` are private as a whole, once expanded."""
    variables = combined(variables)
    secrets = {variables[name] for name in declared if name in variables}
    for name, value in variables.items():
        if len(value) >= _SHORTEST_GUESSED and SECRET_NAME.search(name):
            secrets.add(value)
        secrets.update(passwords_in(value))
    return secrets | secrets_in_urls(urls, variables)


def secrets_in_urls(urls: Iterable[str], variables: Mapping[str, str]) -> set[str]:
    secrets = set()
    for url in urls:
        with suppress(ActionError):  # With a name unset, there is no value to hide.
            expanded = expand_url(url, variables)
            secrets.update([expanded, *passwords_in(expanded)])
    return secrets


def passwords_in(text: str) -> set[str]:
    """Passwords in the text's URLs, as written and as the server receives them."""
    return {form for password in url_passwords(text) for form in (password, unquote(password))}


def _forms(secret: str) -> Iterator[bytes]:
    """The secret, and how programs write it into a URL, a log, a traceback or an Authorization header."""
    raw = secret.encode(errors="surrogateescape")
    texts = [secret.strip(), quote(raw, safe=""), quote(raw), quote_plus(raw)]
    texts += [quoted[1:-1] for quoted in (repr(secret), json.dumps(secret), json.dumps(secret, ensure_ascii=False))]
    texts += [line for line in map(str.strip, secret.splitlines()) if len(line) >= _SHORTEST_LINE]
    yield from (text.encode(errors="surrogateescape") for text in texts)
    yield from (text.encode(encoding, errors="replace") for text in texts for encoding in _OTHER_ENCODINGS)
    for encoded in _in_base64(raw.strip()):
        yield from (encoded, encoded.translate(_URL_SAFE))


def _in_base64(data: bytes) -> Iterator[bytes]:
    """Base64 takes three bytes at a time, so a secret in longer text has three spellings, less their mixed ends."""
    pieces = [(0, data), (1, data), (2, data)]
    pieces += [(0, data[start : start + _BASE64_LINE]) for start in range(0, len(data), _BASE64_LINE)]
    for shift, piece in pieces:
        if len(piece) >= _SHORTEST_GUESSED:
            yield binascii.b2a_base64(bytes(shift) + piece)[(shift * 4 + 2) // 3 : (shift + len(piece)) * 4 // 3]


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self.needles = list({form for secret in secrets if secret.strip() for form in _forms(secret)})

    def finds_in(self, text: str) -> bool:
        data = text.encode(errors="replace")
        return any(needle in data for needle in self.needles)

    def mask(self, text: str) -> str:
        stream = MaskedStream(self)
        return (stream.feed(text.encode(errors="replace")) + stream.close()).decode(errors="replace")


class MaskedStream:
    """Masks secrets wherever chunks end, and where secrets overlap. Holds back only what may begin one.

    Colour and cursor codes are dropped first: `grep --color` can put one in the middle of a secret.
    """

    def __init__(self, masker: Masker) -> None:
        self._needles = masker.needles
        self._held = b""
        self._unfinished_code = b""
        self._hidden = 0  # Leading bytes of `_held` that a mask already sent stands for.

    def feed(self, chunk: bytes) -> bytes:
        data = self._held + self._without_codes(self._unfinished_code + chunk)
        return self._release(data, min((_unfinished(data, needle) for needle in self._needles), default=len(data)))

    def close(self) -> bytes:
        rest = self._held + self._unfinished_code
        return self._release(rest, len(rest))

    def _without_codes(self, chunk: bytes) -> bytes:
        last = chunk.rfind(b"\x1b")
        cut = last if last >= 0 and _CODE_BEGINNING.fullmatch(chunk, last) else len(chunk)
        self._unfinished_code = chunk[cut:]
        return chunk if last < 0 else _CODE.sub(b"", chunk[:cut])

    def _release(self, data: bytes, until: int) -> bytes:
        pieces = []
        position = self._hidden
        for start, end in sorted(span for needle in self._needles for span in _spans(data, needle, until)):
            if start >= position:
                pieces += [data[position:start], MASK]
            position = max(position, end)
        pieces.append(data[position:until])
        self._held = data[until:]
        self._hidden = max(0, position - until)
        return b"".join(pieces)


def _spans(data: bytes, needle: bytes, until: int) -> list[tuple[int, int]]:
    spans = []
    start = data.find(needle)
    while 0 <= start < until:
        spans.append((start, start + len(needle)))
        start = data.find(needle, start + 1)
    return spans


def _unfinished(data: bytes, needle: bytes) -> int:
    """Where the data ends in a beginning of the needle; its length if it does not."""
    start = data.find(needle[:1], max(0, len(data) - len(needle) + 1))
    while start >= 0 and not needle.startswith(data[start:]):
        start = data.find(needle[:1], start + 1)
    return start if start >= 0 else len(data)
