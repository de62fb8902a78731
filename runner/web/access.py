"""Who may see a page, and who may press a button."""

import secrets
from typing import Any

from flask import Flask, Response, current_app, redirect, request, session, url_for
from werkzeug.wrappers import Response as BaseResponse

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def protect(app: Flask, token: str, port: int) -> None:
    # A new key for each server, so that its cookies end with it. Browsers share cookies between ports.
    app.secret_key = secrets.token_bytes(32)
    app.config.update(SESSION_COOKIE_NAME=f"duebook_{port}", SESSION_COOKIE_SAMESITE="Lax")

    @app.before_request
    def admit() -> BaseResponse | None:
        if request.method in ("GET", "HEAD") and _matches(request.args.get("token"), token):
            session.setdefault("csrf", secrets.token_urlsafe(32))
            return redirect(_without_token(), 303)
        if "csrf" not in session:
            return _forbidden("Open the URL that `duebook web` printed, with its token.")
        if request.method in ("GET", "HEAD"):
            return None
        if current_app.config["READ_ONLY"]:
            return _forbidden("This page is read-only.")
        if not _matches(request.form.get("csrf"), session["csrf"]):
            return _forbidden("The form did not come from this page. Reload the page and try again.")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _without_token() -> str:
    """Built from the route, so that it can only lead to this server."""
    if request.endpoint is None:
        return url_for("pages.overview")
    query: dict[str, Any] = {
        name: request.args[name] for name in ("name", "q", "state", "page") if name in request.args
    }
    return url_for(request.endpoint, **{**query, **(request.view_args or {})})


def _matches(given: str | None, expected: str) -> bool:
    return given is not None and secrets.compare_digest(given.encode(errors="replace"), expected.encode())


def _forbidden(text: str) -> Response:
    return Response(f"403 Forbidden\n\n{text}\n", 403, mimetype="text/plain")
