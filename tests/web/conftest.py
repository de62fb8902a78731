import os
import shutil

import pytest
import requests
from playwright.sync_api import sync_playwright
from support import unavailable


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("Chromium is not installed (on Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or the security policy blocks something."""
    errors = []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            errors.append(message.text)

    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", errors.append)
        yield page
    assert errors == []


@pytest.fixture
def visitor():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.fixture
def serve():
    def start(project, *options, port=0):
        project.server = project.spawn("web", "--port", port, *options)
        url = project.server.stdout.readline().strip()
        project.base = url.partition("?")[0]
        return url

    return start


@pytest.fixture
def show(serve, page):
    """Starts a server, and opens one of its pages."""

    def open_page(project, path=""):
        token = serve(project).partition("?")[2]
        page.goto(f"{project.base}{path}{'&' if '?' in path else '?'}{token}")

    return open_page
