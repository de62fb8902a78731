import re

import pytest
import requests

PAGES = ["", "timeline", "job?name=job", "runs/1", "static/duebook.css", "no-such-page"]
BUTTONS = ["run-due", "job/start", "job/pause", "job/resume", "runs/1/retry", "runs/1/cancel"]


@pytest.fixture
def visitor():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_nothing_is_served_without_the_token(either, serve, visitor):
    either.job("false")
    either.run(status=1)
    url = serve(either)
    base = re.fullmatch(r"(http://127\.0\.0\.1:\d+/)\?token=[\w-]{43}", url)[1]
    assert {visitor.get(base + page).status_code for page in [*PAGES, "?token=wrong", "?token=ü"]} == {403}
    answer = visitor.get(url)
    assert answer.url == base and "HttpOnly" in answer.history[0].headers["Set-Cookie"]
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert [visitor.get(base + page).status_code for page in PAGES] == [200] * 5 + [404]
    assert {visitor.get(base + page).status_code for page in ("runs/99", "job?name=%00", f"runs/{'9' * 30}")} == {404}


def test_a_change_needs_a_post_with_the_pages_own_token(project, serve, visitor):
    project.job("false")
    project.run(status=1)
    base, before = visitor.get(serve(project)).url, project.dump()
    assert {visitor.get(f"{base}{button}?name=job").status_code for button in BUTTONS} == {405}
    assert {visitor.post(base + button, {"name": "job", "csrf": "guess"}).status_code for button in BUTTONS} == {403}
    assert project.dump() == before


def test_read_only_has_no_buttons_and_refuses_posts(project, serve, visitor):
    project.job("false")
    project.run(status=1)
    base = visitor.get(serve(project, "--read-only")).url
    assert [page for page in PAGES if 'method="post"' in visitor.get(base + page).text] == []
    assert {"read-only" in visitor.post(base + button, {"name": "job"}).text for button in BUTTONS} == {True}
