"""The courier's process. It carries out pings and notifications side by side, and answers each on a line."""

import json
import os
import sys
import threading
from typing import NotRequired, TypedDict

from ..version import VERSION
from .fitting import Notice

_PING_TIMEOUT = 10


class Errand(TypedDict):
    url: str
    notice: NotRequired[Notice]  # Without one, it is a ping.


def main() -> None:
    for number, errand in map(json.loads, sys.stdin.buffer):
        threading.Thread(target=_carry_out, args=(number, errand), daemon=True).start()
    os._exit(0)  # The runner is gone, and Apprise's threads would keep this process alive.


def _carry_out(number: int, errand: Errand) -> None:
    try:
        cause = _notify(errand["url"], errand["notice"]) if "notice" in errand else _ping(errand["url"])
    except Exception as error:
        cause = type(error).__name__  # A library's own words would quote the URL.
    os.write(sys.stdout.fileno(), json.dumps([number, cause]).encode() + b"\n")


def _ping(url: str) -> str | None:
    import requests  # Each kind of errand loads only its own library.

    headers = {"User-Agent": f"duebook/{VERSION}"}
    with requests.get(url, headers=headers, timeout=_PING_TIMEOUT, stream=True) as response:
        return None if response.ok else f"the server answered {response.status_code}"


def _notify(url: str, notice: Notice) -> str | None:
    from .services import send

    return send(url, notice)
