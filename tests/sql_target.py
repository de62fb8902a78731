"""The database that a `sql` action works on."""

import os
import sqlite3
from contextlib import closing
from unittest.mock import patch

import duebook
import psycopg
from mysql_server import MysqlServer
from postgres_server import PASSWORD

TABLE = "CREATE TABLE note (id integer, body text)"


class Target:
    def __init__(self, project, url=None):
        self.project, self.url = project, url
        self.path = project.folder / "app.db"
        self.job_keys = {}
        self.is_mysql = str(url).startswith("mysql")
        self.name = str(url).rpartition("/")[2]
        self.rows(TABLE)

    def connect(self):
        if not self.url:
            return closing(sqlite3.connect(self.path, timeout=30))
        return closing(MysqlServer.connect(self.url) if self.is_mysql else psycopg.connect(self.url))

    def rows(self, statement="SELECT * FROM note ORDER BY id"):
        with self.connect() as db:
            cursor = db.cursor()
            cursor.execute(statement)
            rows = cursor.description and list(cursor.fetchall())
            db.commit()
            return rows

    def write(self, sql, **keys):
        database = self.url.replace(PASSWORD, "${PW}") if self.url else "app.db"
        self.project.env["PW"] = PASSWORD
        self.project.job({"sql": sql, "database": "app", **keys}, top={"databases": {"app": database}}, **self.job_keys)

    def run(self, sql, status=0, **keys):
        """From this process, since starting the command would take longer than the action does."""
        self.write(sql, **keys)
        with patch.dict(os.environ, self.project.env, clear=True):
            run = duebook.start("job", self.project.folder / "jobs.yaml", now="2026-03-10T09:00Z")
        assert run.failed == bool(status), run.message
        return run.message
