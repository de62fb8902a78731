import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import unavailable


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("Chromium is not installed (on Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """It fails the test if the page reports an error, as it does when the security policy blocks something."""
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        yield page
    assert errors == []


@pytest.fixture
def serve():
    def start(project, *options):
        project.server = project.spawn("web", "--port", 0, *options)
        return project.server.stdout.readline().strip()

    return start
