"""An open page stays true, or says that it cannot."""

import re
import signal

import pytest
from browsing import NEVER, ago, button, daily_at, form, form_of, heading, look_again, notice
from playwright.sync_api import expect
from postgres_server import PostgresServer, free_port
from support import HOLD, eventually


@pytest.fixture
def well(project):
    project.job("true", cron=NEVER)
    project.duebook("run")
    return project


def test_headings_and_counts_follow_the_run(project, show, page):
    project.job(f"{HOLD}; false", cron=NEVER)
    project.duebook("sync")
    project.spawn("start", "job")
    eventually(lambda: project.read("pids"))
    project.duebook("pause", "job")
    show(project, "job?name=job")
    overview = page.context.new_page()
    overview.goto(project.base)
    expect(heading(page)).to_have_text(re.compile(r"RUNNING\s+II PAUSED"))
    expect(overview.locator("option")).to_have_text(["Any state", "Problems (0)", "Paused (1)", "Running (1)"])
    overview.get_by_role("searchbox").fill("half typ")
    project.touch("release")
    expect(heading(page)).to_have_text(re.compile(r"^job\s+II PAUSED\s+✕ FAILED\s*$"))
    expect(overview.locator("option")).to_have_text(["Any state", "Problems (1)", "Failed (1)", "Paused (1)"])
    expect(overview.get_by_role("searchbox")).to_have_value("half typ")
    expect(overview.get_by_role("searchbox")).to_be_focused()


def test_a_sqlite_file_that_goes_away_is_no_fresh_start(well, show, page):
    show(well)
    expect(heading(page)).to_contain_text("All is well")
    away = well.file.rename(well.folder / "away.db")
    look_again(page)
    expect(heading(page)).to_have_text("The database is not available")
    expect(page.locator("main button")).to_have_count(0)
    away.rename(well.file)
    look_again(page)
    expect(heading(page)).to_contain_text("All is well")


@pytest.mark.usefixtures("postgres")
def test_a_postgres_server_that_goes_away(make_project, serve, page):
    with PostgresServer() as server:
        project = make_project(url=server.new_database())
        project.job("true", cron=NEVER)
        project.duebook("run")
        serve(project)
        page.goto(project.duebook("invite", "desk", "--url", project.base).strip())
        server.stop()
        look_again(page)
        expect(heading(page)).to_have_text("The database is not available")
        expect(page).to_have_title(re.compile("not available"))
        server.start()
        look_again(page)
        expect(heading(page)).to_contain_text("All is well")


def test_a_frozen_server_then_one_that_was_restarted(well, serve, page):
    page.goto(serve(well, port=(port := free_port())))
    well.server.send_signal(signal.SIGSTOP)
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    expect(page.get_by_text("All is well")).to_be_hidden()
    expect(page).to_have_title("Out of date · duebook")
    well.server.send_signal(signal.SIGCONT)
    look_again(page)
    expect(button(page, "Run due jobs…")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    well.server.kill()
    well.server.wait()
    serve(well, port=port)
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("You are not signed in")


def test_a_dotenv_that_breaks_and_is_mended_while_the_server_runs(well, serve, visitor):
    url = serve(well)
    assert "All is well" in visitor.get(url).text
    well.write("OUT=${NOT_SET_ANYWHERE}", ".env")
    assert "no job runs" in well.duebook("check", status=1)
    assert "no job runs" in visitor.get(url).text
    well.write("OUT=out", ".env")
    assert "All is well" in visitor.get(url).text


def test_the_page_shows_the_database_that_its_buttons_act_on(well, serve, visitor):
    visitor.get(serve(well))
    well.duebook("copy-db", "--to", "moved.db")
    well.write("DUEBOOK_DB=moved.db", ".env")
    visitor.post(*form_of(visitor.get(f"{well.base}job?name=job"), "Start now"))
    eventually(lambda: "Run 1 of" in visitor.get(f"{well.base}runs/1").text)
    assert well.statuses() == []  # In the database that was left.


@pytest.mark.parametrize("holder", ["pointer", "focus"])
def test_a_refresh_does_not_move_the_control_that_someone_is_at(project, show, page, holder):
    project.job("test -e fixed", cron=daily_at(slot := ago(hours=1)))
    project.run(slot.isoformat(), status=1)
    show(project, "job?name=job")
    pause = button(page, "Pause")
    pause.hover() if holder == "pointer" else pause.focus()
    top = pause.bounding_box()["y"]
    for command, problems in ((["waive"], 0), (["waive", "--undo"], 1)):
        project.duebook(*command, "job", slot.date(), "--reason", "x")
        look_again(page)
        expect(page.locator("#problems")).to_have_count(problems)
        assert pause.bounding_box()["y"] == pytest.approx(top, abs=1)


def test_a_notice_stays_and_rows_keep_their_order(project, show, page):
    project.write("jobs: {a: {actions: [{run: 'true'}]}, b: {actions: [{run: 'false'}]}}")
    project.duebook("sync")
    show(project)
    page.locator("#notices").evaluate("notices => notices.innerHTML = '<p>One that the server has dropped.</p>'")
    project.duebook("start", "b", status=1)
    look_again(page)
    expect(page.locator("tbody .badge")).to_have_text(["● ACTIVE", "✕ FAILED"])
    expect(notice(page)).to_have_text("One that the server has dropped.")


def test_output_stays_where_someone_has_scrolled_to(project, show, page):
    project.job(f"seq 100; until [ -e more ]; do sleep 0.05; done; seq 101 200; {HOLD}")
    project.spawn("run")
    eventually(project.file.exists)
    show(project, "runs/1")
    expect(page.locator("pre")).to_contain_text("100")
    page.locator(".output").evaluate("output => output.scrollTop = -300")
    top = page.locator("pre").bounding_box()["y"]
    project.touch("more")
    eventually(lambda: "\n200" in page.request.get(page.url).text())
    for _ in range(2):  # The second is sent only when the first has been dealt with.
        with page.expect_response(re.compile("runs/1")):
            pass
    assert page.locator("pre").bounding_box()["y"] == top
    page.locator(".output").evaluate("output => output.scrollTop = 0")
    expect(page.locator("pre")).to_contain_text("200")


def test_what_was_typed_outlasts_a_change_of_the_buttons_answer(project, show, page):
    project.job("true", cron=NEVER)
    project.duebook("sync")
    project.duebook("pause", "job", "--reason", "audit")
    show(project, "job?name=job")
    pause = form(page, "Change the pause")
    before = pause.get_attribute("data-key")
    pause.locator("[name=until]").fill("2099-01-01T00:00")
    project.duebook("pause", "job", "--reason", "stocktaking")
    look_again(page)
    expect(pause).not_to_have_attribute("data-key", before)
    expect(pause.locator("[name=until]")).to_have_value("2099-01-01T00:00")
    expect(pause.locator("[name=reason]")).to_have_value("stocktaking")  # Nothing was typed there.
    expect(pause.locator(":focus")).to_have_count(0)  # Else Enter would send an answer that nobody has read.
