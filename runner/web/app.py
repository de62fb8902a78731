"""Puts the Flask application together."""

from flask import Flask, g, render_template
from werkzeug.exceptions import HTTPException

from ..errors import DuebookError, UsageError
from . import access, buttons, filters, pages
from .current import Site


def create_app(site: Site, port: int) -> Flask:
    app = Flask(__name__)
    app.config.update(SITE=site)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    access.protect(app, cookie=f"duebook_{port}")  # Browsers share cookies between ports.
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
        # Without the database an invitation cannot be checked, and the cause is not for strangers.
        text = str(error) if "visitor" in g else "Your link cannot be checked until it is back."
        return render_template("message.html", heading=heading, text=text), code

    @app.errorhandler(404)
    def not_found(_: HTTPException) -> tuple[str, int]:
        return render_template("message.html", heading="Not found", text="There is no such page."), 404

    return app
