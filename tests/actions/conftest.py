import pytest
from sql_target import Target


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def each(request, project):
    """A database of each kind, for an action to work on."""
    return Target(project, None if request.param == "sqlite" else request.getfixturevalue(request.param).new_database())
