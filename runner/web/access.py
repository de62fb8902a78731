"""Who may see a page, and who may press a button."""

import secrets
from dataclasses import replace
from datetime import timedelta
from urllib.parse import quote, urlencode

from flask import Flask, Response, g, redirect, render_template, request, url_for
from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response as BaseResponse

from ..report.lookup import holder_of
from . import current
from .current import Visitor

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STAYS_SIGNED_IN = timedelta(days=30)
_NO_ACCESS = (
    "You are not signed in. Open your personal link, or the URL that `duebook web` printed. "
    "A link ends when it is revoked, and the printed URL when the server is restarted."
)


def protect(app: Flask, cookie: str) -> None:
    """The cookie holds a name for the browser and the token, which is checked at every request."""

    @app.before_request
    def admit() -> BaseResponse | None:
        is_reading = request.method in ("GET", "HEAD")
        if is_reading and "token" in request.args:
            return _sign_in(cookie, request.args["token"])
        browser, _, token = request.cookies.get(cookie, "").partition(".")
        if request.endpoint == "static":  # Also the page that says 403 needs its style.
            return None
        g.browser = browser
        if not (visitor := _holder(token)):
            return _forbidden(_NO_ACCESS)
        g.visitor = replace(visitor, is_read_only=True) if current.site().is_read_only else visitor
        if not is_reading and g.visitor.is_read_only and request.endpoint != "sign_out":
            return _forbidden("This page is read-only.")
        if not is_reading and not current.site().forms.is_genuine(request.form.get("csrf", ""), browser):
            return _forbidden("Nothing was done: the form is from an earlier visit or server. Reload the page.")
        return None

    @app.post("/sign-out")
    def sign_out() -> BaseResponse:
        response = redirect(url_for("pages.overview"), 303)
        response.delete_cookie(cookie, path=f"{request.script_root}/")
        return response

    @app.errorhandler(Forbidden)
    def refuse(error: Forbidden) -> Response:
        return _forbidden(str(error.description))

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _holder(token: str) -> Visitor | None:
    if secrets.compare_digest(token.encode(errors="replace"), current.site().token.encode()):
        return Visitor(None, is_read_only=False)
    session = current.session_if_synced() if token else None
    invite = holder_of(session, token) if session else None
    return Visitor(invite.name, invite.is_read_only, invite.may_act_on) if invite else None


def _sign_in(cookie: str, token: str) -> BaseResponse:
    if not _holder(token):
        return _forbidden(_NO_ACCESS)
    # Only the path of a route is kept, so that this can only lead to this server.
    path = request.script_root + (quote(request.path) if request.endpoint else "/")
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    response = redirect(f"{path}?{query}" if query else path, 303)
    # Forms in its other tabs stay good.
    known = request.cookies.get(cookie, "")
    value = known if known.partition(".")[2] == token else f"{secrets.token_urlsafe(12)}.{token}"
    response.set_cookie(
        cookie,
        value,
        _STAYS_SIGNED_IN,
        path=f"{request.script_root}/",
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response


def _forbidden(text: str) -> Response:
    heading = "Not allowed" if "visitor" in g else "Not signed in"
    return Response(render_template("message.html", heading=heading, text=text), 403)
