"""Lets a proxy say under which path, and whether with TLS, a visitor reaches the page.

Anyone can send these headers, but they change only the links and the cookie in the answer to that request.
"""

import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


def behind_a_proxy(app: WSGIApplication) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        prefix = environ.get("HTTP_X_FORWARDED_PREFIX", "").rstrip("/")
        if re.fullmatch(r"(/[\w.~-]+)+", prefix, re.ASCII):
            environ["SCRIPT_NAME"] = prefix
        if environ.get("HTTP_X_FORWARDED_PROTO") == "https":
            environ["wsgi.url_scheme"] = "https"
        return app(environ, start_response)

    return serve
