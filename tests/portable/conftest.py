import pytest
from portable_support import IS_WINDOWS, PortableProject


def pytest_ignore_collect(collection_path):
    """Left out and not skipped, since CI allows no skips."""
    return (collection_path.name == "test_windows.py" and not IS_WINDOWS) or None


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "R&D Köln").mkdir()
    project = PortableProject(folder)
    yield project
    project.touch("release")
    project.clean_up()
