import json
import re

import pytest
from playwright.sync_api import expect
from support import HOLD, eventually

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
expect.set_options(timeout=20_000)


def press(page, name):
    page.get_by_role("button", name=name).click()


@pytest.fixture
def busy(project):
    jobs = {
        "all-good": {"description": MARKUP, "actions": [{"run": f"echo '{MARKUP}'"}]},
        "zz-broken": {"cron": "* * * * *", "actions": [{"run": "true"}, {"run": f"echo {'x' * 300}; test -e fixed"}]},
    }
    project.write(json.dumps({"defaults": {"every": "1d"}, "jobs": jobs}))
    project.duebook("run", status=1)
    return project


def test_the_overview_puts_problems_first_and_filters(busy, serve, page):
    page.goto(serve(busy))
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 problem")
    expect(page.locator("#verdict")).to_contain_text("A runner last started")
    expect(page.locator("tbody th a")).to_have_text(["zz-broken", "all-good"])
    expect(page.locator(".strip a")).to_have_text(["✕", "✓"])
    page.get_by_role("searchbox").fill("GOOD")
    page.keyboard.press("Enter")
    expect(page.locator("tbody th a")).to_have_text(["all-good"])
    page.get_by_label("State").select_option("problems")
    press(page, "Filter")
    expect(page.get_by_text("No job matches.")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_fits_a_phone_and_keeps_text_as_text(busy, serve, page, scheme):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    page.goto(url := serve(busy))
    for path in ("", "timeline", "job?name=all-good", "job?name=zz-broken", "runs/1", "runs/2"):
        page.goto(url.partition("?")[0] + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.locator("main img, main script").count() == 0
    page.goto(url.partition("?")[0] + "runs/1")
    expect(page.locator("pre")).to_have_text(MARKUP)
    expect(page.locator("body")).to_have_css(
        "background-color", "rgb(17, 20, 26)" if scheme == "dark" else "rgb(245, 246, 248)"
    )


def test_the_timeline_shows_past_and_coming_runs(busy, serve, page):
    page.goto(serve(busy))
    page.get_by_role("link", name="Timeline").click()
    daily = page.get_by_role("row", name=re.compile("all-good"))
    expect(daily.locator(".mark").first).to_have_text("✓")
    expect(daily.locator(".mark").last).to_have_text("○")
    planned = page.get_by_role("row", name=re.compile("zz-broken")).get_by_text("○").count()
    assert planned in (24, 25)  # 25 once the hour has turned since the run.


def test_retry_pause_and_resume_by_keyboard(busy, serve, page):
    page.goto(serve(busy))
    for _ in range(5):
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("svg.chart rect")).to_have_count(1)
    page.get_by_label("Reason for the pause").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Reason: {MARKUP}")).to_be_visible()
    press(page, "Resume")
    expect(page.get_by_role("heading", level=1)).to_contain_text("ACTIVE")
    busy.touch("fixed")
    page.get_by_role("link", name="Run 2").click()
    press(page, "Retry")
    expect(page.get_by_role("heading", level=1)).to_have_text(re.compile(r"Run 3 of zz-broken\s+✓ OK"))
    page.get_by_role("link", name="run 2").click()
    press(page, "Retry")
    expect(page.get_by_role("status")).to_contain_text("has been run again already")


def test_a_run_is_live_can_be_cancelled_and_outlives_the_server(project, serve, page):
    project.job(f"echo first; until [ -e more ]; do sleep 0.05; done; echo second; {HOLD}", cron="0 0 29 2 *")
    page.goto(serve(project))
    press(page, "Run due jobs")
    page.get_by_role("link", name="job", exact=True).click()
    press(page, "Start now")
    expect(page.locator("pre")).to_have_text("first")
    project.touch("more")
    expect(page.locator("pre")).to_have_text("first\nsecond")
    press(page, "Cancel")
    expect(page.get_by_role("heading", level=1)).to_contain_text("CANCELLED")
    press(page, "Retry")
    expect(page.get_by_role("heading", level=1)).to_contain_text("RUNNING")
    page.goto("about:blank")
    project.server.kill()
    project.touch("release")
    eventually(lambda: project.statuses() == ["CANCELLED", "OK"])
