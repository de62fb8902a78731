"""Sends the request of an `http` action. The response's body becomes the action's output."""

import json as json_module
import re
import sys
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests

from ...errors import ActionError
from ...version import VERSION
from .serving import serve

_MOST_BODY = 900_000  # Under the limit for output, so that it is cut only once.
_MOST_REDIRECTS = 10


def main() -> None:
    serve(send)


def send(url: str, method: str, headers: dict[str, str] | None = None, **content: Any) -> str:
    sent = requests.structures.CaseInsensitiveDict[str | bytes]({"User-Agent": f"duebook/{VERSION}"})
    body = content["body"].encode(errors="surrogateescape") if "body" in content else None
    if "json" in content:
        body = json_module.dumps(content["json"]).encode()
        sent["Content-Type"] = "application/json"
    plain_headers = sent.copy()
    for name, value in (headers or {}).items():
        if re.search(r"[\r\n]", value.strip()):
            raise ActionError(f"the header {name} has a line break in its value")
        sent[name] = value.strip().encode(errors="surrogateescape")
    try:
        # Redirects are followed here: requests would turn a POST into a GET, and pass an API key on to other hosts.
        for _ in range(_MOST_REDIRECTS + 1):
            response = _Session().request(method, url, headers=sent, data=body, stream=True, allow_redirects=False)
            if not response.is_redirect or method not in ("GET", "HEAD"):
                break
            response.close()
            target = urljoin(url, response.headers["Location"])
            if requests.Session().should_strip_auth(url, target):  # type: ignore[no-untyped-call]
                sent = plain_headers
            url = target
        _print_body(response)
    except (requests.RequestException, ValueError) as error:
        raise ActionError(f"{method} to {_host(url)} failed: {_root_cause(error)}") from None
    status = f"{response.status_code} {response.reason}".strip()
    if response.is_redirect:
        raise ActionError(f"{status}: not followed; use the URL that it leads to, {response.headers['Location']}")
    if not 200 <= response.status_code < 300:
        raise ActionError(status)
    return status


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Else requests reads the whole body of a redirect, however long, even one that it does not follow."""


def _print_body(response: requests.Response) -> None:
    size = 0
    for chunk in response.iter_content(1 << 14):
        sys.stdout.buffer.write(chunk)
        size += len(chunk)
        if size > _MOST_BODY:
            print("\n[the rest of the response was not read]")
            break


def _host(url: str) -> str:
    """The rest of a URL may be a secret."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2] or "a URL with no host"
    except ValueError:
        return "a malformed URL"


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return (error.strerror or str(error)) if isinstance(error, OSError) else str(error)
