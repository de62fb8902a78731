import compileall
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from endpoint import Endpoint
from support import OTHER_USER, ROOT, Project, unavailable


def pytest_configure(config):
    """Where PYTHONDONTWRITEBYTECODE is set, each of thousands of starts would compile the package again."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "runner", quiet=2)


@pytest.fixture(scope="session")
def postgres():
    from postgres_server import PostgresServer  # tests/portable runs without the drivers.

    if not PostgresServer.is_installed():
        unavailable("no PostgreSQL server is installed (on Debian: apt-get install postgresql)")
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    from mysql_server import MysqlServer

    if not MysqlServer.is_installed():
        unavailable("no MariaDB server is installed (on Debian: apt-get install mariadb-server)")
    with MysqlServer() as server:
        yield server


@pytest.fixture
def paper():
    """A book in memory, for tests of the rules."""
    from paper import Paper

    return Paper()


@pytest.fixture
def make_project(tmp_path):
    made = []

    def make(name="project", url=None):
        (tmp_path / name).mkdir()
        made.append(Project(tmp_path / name, url))
        return made[-1]

    yield make
    for each in made:
        each.clean_up()


@pytest.fixture
def project(make_project):
    """On SQLite."""
    return make_project()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def either(request, make_project):
    """The conformance suite: every test that uses this runs on both databases."""
    return make_project(url=request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None)


@pytest.fixture
def desk(project, monkeypatch):
    from desk import Desk

    return Desk(project, monkeypatch)


@pytest.fixture
def either_desk(either, monkeypatch):
    from desk import Desk

    return Desk(either, monkeypatch)


@pytest.fixture
def other_users():
    """A project that belongs to a user who is not root."""
    if os.geteuid() != 0:
        unavailable("only root can run duebook as another user")
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, OTHER_USER)
        project = Project(Path(folder))
        yield project
        project.clean_up()


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def mailbox():
    from mail_server import Mailbox

    with Mailbox() as box:
        yield box


@pytest.fixture
def alerted(either, endpoint):
    """With the endpoint's URL in ALERTS."""
    either.env["ALERTS"] = f"json://{endpoint.address}/s3cr3t-path"
    return either


@pytest.fixture
def notified(project, endpoint):
    """The same, on SQLite alone."""
    project.env["ALERTS"] = f"json://{endpoint.address}/s3cr3t-path"
    return project
