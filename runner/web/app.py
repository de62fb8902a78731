"""Puts the Flask application together."""

from flask import Flask, g, render_template
from werkzeug.exceptions import HTTPException

from ..errors import DuebookError, UsageError
from ..installation import Installation
from . import access, buttons, filters, pages


def create_app(installation: Installation, token: str, port: int, read_only: bool) -> Flask:
    app = Flask(__name__)
    app.config.update(INSTALLATION=installation, READ_ONLY=read_only)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    access.protect(app, token, port)
    filters.register(app)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(buttons.blueprint)

    @app.teardown_request
    def close_database(_: BaseException | None) -> None:
        if session := g.pop("duebook", None):
            session.db.close()

    @app.errorhandler(DuebookError)
    def explain(error: DuebookError) -> tuple[str, int]:
        heading, code = ("Not found", 404) if isinstance(error, UsageError) else ("The database is not available", 503)
        return render_template("message.html", heading=heading, text=str(error)), code

    @app.errorhandler(404)
    def not_found(_: HTTPException) -> tuple[str, int]:
        return render_template("message.html", heading="Not found", text="There is no such page."), 404

    return app
