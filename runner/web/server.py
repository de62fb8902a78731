"""Listens, and prints the address with its token."""

import gc
import logging
import secrets
import socket

import waitress

from ..errors import UsageError
from ..installation import Installation
from .app import create_app
from .current import Site
from .proxy import behind_a_proxy


def serve(installation: Installation, host: str, port: int, read_only: bool) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}; --port 0 picks a free one") from None
    token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
    app = behind_a_proxy(create_app(Site(installation, token, read_only), port))
    gc.set_threshold(50_000)  # A page of 1,000 jobs makes many objects, and hardly any garbage in cycles.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever two requests arrive together.
    print(f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={token}", flush=True)
    waitress.serve(
        app,
        sockets=[listener],
        threads=16,
        ident="duebook",
        max_request_body_size=100_000,
        clear_untrusted_proxy_headers=False,
    )
