"""An app's admin page with a "Run due jobs" button, above the view `job_status`.

    flask --app examples/admin_button.py run

It needs the extra `web`. In a real app, put these routes behind its own login.
"""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

import duebook
from flask import Flask, abort, flash, redirect, render_template_string, request, session
from werkzeug.wrappers import Response

CONFIG = Path(__file__).parents[1] / "jobs.yaml"
DATABASE = CONFIG.parent / ".duebook" / "jobs.db"
PAGE = """<!doctype html><title>Jobs</title>
{% for line in get_flashed_messages() %}<p>{{ line }}</p>{% endfor %}
<form method="post"><input type="hidden" name="csrf" value="{{ session.csrf }}"><button>Run due jobs</button></form>
<table>
  <tr><th>Job<th>Schedule<th>State<th>Last result<th>Message<th>Next run (UTC)
  {% for job in jobs %}<tr>{% for value in job %}<td>{{ value or "" }}{% endfor %}{% endfor %}
</table>
"""

app = Flask(__name__)
app.secret_key = secrets.token_bytes()


@app.get("/")
def show_jobs() -> str:
    session.setdefault("csrf", secrets.token_urlsafe())
    jobs = []
    if DATABASE.exists():
        with closing(sqlite3.connect(DATABASE, timeout=20)) as db:
            query = "SELECT name, schedule, state, last_status, last_message, next_run_time FROM job_status ORDER BY 1"
            jobs = db.execute(query).fetchall()
    return render_template_string(PAGE, jobs=jobs)


@app.post("/")
def run_due_jobs() -> Response:
    if "csrf" not in session or request.form.get("csrf") != session["csrf"]:
        abort(403)
    # Safe beside cron, and if pressed twice: a slot starts only once.
    runs = duebook.run_due(config=CONFIG, db=DATABASE)
    flash(f"{len(runs)} ran, {sum(run.failed for run in runs)} failed")
    return redirect("/", 303)
