"""A button starts what it said, once, or says why it did not."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest
from browsing import (
    MARKUP,
    NEVER,
    ago,
    button,
    daily_at,
    day_name,
    form_of,
    heading,
    look_again,
    notice,
    press,
    press_as_promised,
)
from duebook.control.offers import as_shown
from duebook.errors import UsageError
from duebook.installation import Installation
from duebook.session import require_existing
from duebook.web.previews import of_resume
from playwright.sync_api import expect
from support import HOLD, eventually


@pytest.fixture
def failed(project):
    """Its second action failed an hour ago."""
    actions = {"name": "charge", "run": "echo x >> charged"}, {"name": "mail", "run": "test -e fixed"}
    project.slot = ago(hours=1)
    project.job(*actions, cron=daily_at(project.slot))
    project.run(project.slot.isoformat(), status=1)
    return project


def test_a_double_click_starts_one_run(project, show, page):
    project.job("false", cron=NEVER)
    project.duebook("sync")
    show(project, "job?name=job")
    button(page, "Start now").click(trial=True)
    box = button(page, "Start now").bounding_box()
    for clicks in (1, 2):
        page.mouse.move(box["x"] + 10, box["y"] + 10)
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        time.sleep(0.18)
    expect(heading(page)).to_have_text(re.compile(r"Run 1 .* ERROR"))
    assert project.statuses() == ["ERROR"]


def test_a_form_acts_once_however_often_it_is_sent(project, serve, visitor):
    project.job("true", cron=NEVER)
    project.duebook("sync")
    visitor.get(serve(project))
    address, fields = form_of(visitor.get(f"{project.base}job?name=job"), "Start now")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: visitor.post(address, fields), range(4)))
    eventually(lambda: project.statuses() == ["OK"])
    assert visitor.post(address, fields).url == f"{project.base}runs/1"
    visitor.post(*form_of(visitor.get(f"{project.base}job?name=job"), "Start now"))
    eventually(lambda: project.statuses() == ["OK", "OK"])


def test_cancel_does_not_turn_into_retry_under_the_focus(project, show, page):
    project.job(f"{HOLD}; false")
    project.hold()
    show(project, "runs/1")
    button(page, "Cancel").focus()
    project.touch("release")
    expect(button(page, "Retry")).to_be_enabled()
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    page.keyboard.press("Enter")
    with page.expect_response(re.compile("runs/1")):
        look_again(page)
    assert "POST" not in sent and project.statuses() == ["ERROR"]


@pytest.mark.parametrize(("label", "runs"), [("Resume", 15), ("Skip missed slots and resume", 0)])
def test_resume_says_what_will_run(project, show, page, label, runs):
    first, paused = ago(hours=14, minutes=30), ago(hours=15).isoformat()
    project.job("true", cron=f"{first.minute} * * * *", missed="all")
    project.duebook("sync", "--now", paused)
    project.duebook("pause", "job", "--now", paused)
    show(project, "job?name=job")
    expect(page.locator("#acts")).to_contain_text(f"15 runs, for {first:%Y-%m-%d %H:%M} UTC to")
    press_as_promised(page, label)
    project.duebook("run")
    assert project.statuses() == ["OK"] * runs


def test_resume_refuses_when_it_would_start_something_else(project, serve, visitor):
    project.job("true", cron=daily_at(ago(hours=1)), missed="all")
    project.duebook("sync", "--now", ago(days=3).isoformat())
    project.duebook("pause", "job")
    visitor.get(serve(project))
    form = form_of(visitor.get(f"{project.base}job?name=job"), "Resume")
    project.duebook("waive", "job", ago(hours=1).date(), "--reason", "no")
    assert "so look again" in visitor.post(*form).text
    assert project.column("SELECT status FROM job_schedule") == ["PAUSED"]


def test_an_open_slot_is_offered_before_an_extra_run(failed, show, page):
    show(failed, "job?name=job")
    label = f"Retry {day_name(failed.slot)}"
    expect(page.locator("#acts button")).to_have_text([label, "Start an extra run", "Pause"])
    expect(page.locator("button.primary")).to_have_text([label])
    expect(page.locator("form.act").first).to_contain_text(f"job runs for {failed.slot.date()}: mail.")
    failed.touch("fixed")
    press_as_promised(page, label)
    expect(heading(page)).to_have_text(re.compile(r"Run 2 .* OK"))
    page.get_by_role("link", name="run 1").click()
    expect(page.locator("#heading")).to_contain_text("Run again as run 2")
    expect(button(page, "Retry")).to_have_count(0)
    assert failed.read("charged") == ["x"]


def test_a_retry_that_needs_a_first_action_asks_for_it(failed, show, page):
    failed.edit("echo x", "echo y")
    failed.duebook("sync")
    show(failed, "runs/1")
    expect(page.locator("#acts")).to_contain_text("earlier actions have changed")
    expect(page.locator("main")).not_to_contain_text("--from")
    page.get_by_label("First action").select_option("charge")
    press_as_promised(page, "Run from there")
    expect(heading(page)).to_have_text(re.compile(r"Run 2 .* ERROR"))
    assert failed.read("charged") == ["x", "y"]


def test_a_page_from_before_a_colleague_acted_starts_nothing(failed, serve, visitor):
    visitor.get(serve(failed))
    day = failed.slot.date()
    again, fields = form_of(visitor.get(f"{failed.base}runs/1"), "Run from there")
    failed.duebook("retry", "1", status=1)
    for_the_date = form_of(visitor.get(f"{failed.base}slot?name=job&when={day}"), "Run for this date")
    failed.duebook("waive", "job", day, "--reason", "billed by hand")
    for form in ((again, fields | {"from": "charge"}), for_the_date):
        visitor.post(*form)
        eventually(lambda: "Nothing was started: the job or its slot has changed" in visitor.get(failed.base).text)
    assert (failed.statuses(), failed.read("charged")) == (["ERROR", "ERROR"], ["x"])
    assert re.search(
        r"mail\.</li><li>That slot is WAIVED already, by \S+ \(billed by", visitor.get(f"{failed.base}runs/2").text
    )


def test_a_retry_names_an_action_that_runs_again_for_its_secret(project, serve, visitor):
    login = {"name": "login", "run": 'echo api_token=hunter2hunter2 >> "$DUEBOOK_OUTPUT"'}
    project.job(login, {"name": "charge", "run": "true"}, {"name": "mail", "run": "false"})
    project.run(status=1)
    assert ": login, mail." in visitor.get(visitor.get(serve(project)).url + "runs/1").text


def test_start_has_a_field_for_each_param(project, show, page):
    params = {"limit": 5, "note": "none", "api_token": "hunter2hunter2"}
    project.job('echo "$PARAM_LIMIT $PARAM_NOTE" > got', cron=NEVER, params=params)
    project.duebook("sync")
    show(project, "job?name=job")
    page.get_by_text("With other params", exact=True).click()
    expect(page.get_by_label("limit", exact=True)).to_have_attribute("placeholder", "5")
    assert "hunter2" not in page.locator("#acts").inner_html()
    page.get_by_label("note", exact=True).fill(text := f"--x=$(id) ${{HOME}} {MARKUP}")
    page.get_by_label("limit", exact=True).fill("sieben")
    page.get_by_label("api_token", exact=True).fill("hunter3hunter3")
    press(page, "Run with these params")
    expect(notice(page)).to_contain_text("`limit` cannot take that value: write a number")
    expect(page.get_by_label("note", exact=True)).to_have_value(text)
    assert "hunter3" not in page.content()
    page.get_by_label("limit", exact=True).fill("")
    press_as_promised(page, "Run with these params")
    expect(heading(page)).to_contain_text("OK")
    expect(page.locator(".facts")).to_contain_text(f"note={text}")
    assert project.read("got") == [f"5 {text}"]


def test_an_empty_field_replaces_its_default_only_if_ticked(project, show, page):
    params = {"kept": "a", "emptied": "b", "typed": "c"}
    project.job('echo "$PARAM_KEPT,$PARAM_EMPTIED,$PARAM_TYPED" > got', cron=NEVER, params=params)
    project.duebook("sync")
    show(project, "job?name=job")
    page.get_by_text("With other params", exact=True).click()
    page.get_by_label("Pass emptied even if empty").check()
    page.get_by_label("Pass typed even if empty").check()
    page.get_by_label("typed", exact=True).fill("x")
    with page.expect_response(re.compile("job")):
        look_again(page)
    press(page, "Run with these params")
    expect(heading(page)).to_contain_text("OK")
    assert project.read("got") == ["a,,x"]


def test_an_extra_run_promises_no_cover_if_it_is_given_a_param(project, serve, visitor):
    project.job("test $PARAM_N = 2", cumulative=True, params={"n": 1})
    project.run(status=1)
    visitor.get(serve(project))
    answer = visitor.get(f"{project.base}job?name=job")
    assert re.search("it makes up for 2026-03-10.*With other params.*so it settles no slot", answer.text, re.S)
    address, fields = form_of(answer, "Run with these params")
    visitor.post(address, fields | {"param.n": "2"})
    eventually(lambda: project.statuses() == ["ERROR", "OK"])
    assert project.book("2026-03-10", "job") == {"03-10": "FAILED"}


def test_a_pause_has_a_reason_an_end_and_a_name(project, show, page):
    project.job("true", timezone="Asia/Tokyo")
    project.duebook("sync")
    show(project, "job?name=job")
    page.get_by_label("Until").fill("2020-01-01T09:00")
    page.get_by_label("Reason for the pause").fill(MARKUP)
    press(page, "Pause")
    expect(notice(page)).to_have_text("That was not done: 2020-01-01 09:00 JST has passed.")
    page.get_by_label("Until").fill("2999-01-01T09:00")
    with page.expect_response(re.compile("job")):
        look_again(page)
    expect(button(page, "Pause")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_have_text(re.compile(r"Paused by \S+, \S+ ago, until 2999-01-01 09:00 JST"))
    expect(page.get_by_text(f"Reason: {MARKUP}")).to_be_visible()
    expect(notice(page)).not_to_contain_text("has passed")
    page.get_by_label("Until").fill("2999-02-01T09:00")
    press(page, "Change the pause")
    expect(page.locator("#heading")).to_contain_text("until 2999-02-01 09:00 JST")
    expect(page.get_by_text(f"Reason: {MARKUP}")).to_be_visible()


def test_a_pause_does_not_replace_a_colleagues_unseen(project, serve, visitor):
    project.job("true")
    project.duebook("sync")
    visitor.get(serve(project))
    address, fields = form_of(visitor.get(f"{project.base}job?name=job"), "Pause")
    project.duebook("pause", "job", "--reason", "audit")
    assert "someone else has just changed the pause" in visitor.post(address, fields | {"reason": "mine"}).text
    assert project.column("SELECT disabled_reason FROM job_schedule") == ["audit"]


def test_a_start_that_the_database_holds_up_says_so_and_then_how_it_ended(project, show, page):
    project.job("true", cron=NEVER)
    project.duebook("sync")
    show(project, "job?name=job")
    button(page, "Start now").click(trial=True)
    with closing(project.connect()) as app:
        app.execute("BEGIN EXCLUSIVE")
        press(page, "Start now")
        expect(notice(page)).to_contain_text("job has not started yet")
        expect(notice(page)).to_have_text(re.compile("Nothing was started: the database .* is locked"), timeout=60_000)
    expect(heading(page)).to_contain_text("ACTIVE")
    assert project.statuses() == []


def test_run_due_jobs_says_before_and_after_what_is_held_or_skipped(project, show, page):
    slot = ago(hours=2)
    jobs = {
        "holder": {"cron": NEVER, "lock": "books", "actions": [{"run": HOLD}]},
        "held": {"cron": daily_at(slot), "lock": "books", "actions": [{"run": "true"}]},
        "punctual": {"cron": daily_at(slot), "missed": "skip", "actions": [{"run": "true"}]},
    }
    project.write(json.dumps({"jobs": jobs}))
    project.duebook("sync", "--now", ago(hours=3).isoformat())
    project.spawn("start", "holder")
    eventually(lambda: project.read("pids"))
    show(project)
    press(page, "Run due jobs…")
    expect(page.locator("#due li")).to_have_text(
        [
            f"held: 1 run, for {slot.date()}; but not now, since its lock 'books' is held by holder (run 1).",
            f"punctual: 1 slot passed over and left open: {slot.date()}.",
        ]
    )
    listed = page.locator("#due li").all_text_contents()
    press(page, "Run due jobs")
    expect(notice(page)).to_contain_text("\n".join(listed))
    expect(notice(page)).to_have_text(
        re.compile("Nothing was started.\npunctual was skipped: .*\nheld is still due: its lock 'books' is held")
    )


def test_run_due_jobs_starts_nothing_that_it_did_not_list(project, serve, visitor):
    project.job("true", cron=NEVER)
    project.duebook("sync")
    visitor.get(serve(project))
    form = form_of(visitor.get(f"{project.base}due"), "Run due jobs")
    project.job("true")
    project.edit('"job"', '"other"')
    visitor.post(*form)
    eventually(lambda: "so look again" in visitor.get(project.base).text)
    assert project.statuses() == []


def test_a_newcomer_is_told_of_a_broken_file_and_then_of_no_problems(project, show, page):
    project.write("jobs: {a: {evry: 1d}}")
    show(project)
    expect(heading(page)).to_have_text("The jobs file is missing or broken")
    expect(page.locator("main")).to_contain_text("evry")
    job = {"every": "1d", "grace": "1m", "actions": [{"run": HOLD}]}
    project.write(json.dumps({"jobs": dict.fromkeys("abcde", job)}))
    look_again(page)
    expect(page.locator("#due li")).to_have_text([re.compile(f"{name}: 1 run, for") for name in "abcde"])
    press(page, "Run due jobs")
    expect(page.locator("#now")).to_contain_text("1 RUNNING")
    assert heading(page).inner_text() == "▶ Running the due jobs"
    project.touch("release")
    expect(notice(page)).to_contain_text("5 runs ended: 5 OK.")
    expect(heading(page)).to_contain_text("No timer yet")


def test_a_run_is_live_can_be_cancelled_and_outlives_the_server(project, show, page):
    project.job(f"echo first; until [ -e more ]; do sleep 0.05; done; echo second; {HOLD}", cron=NEVER)
    project.duebook("sync")
    show(project, "job?name=job")
    press_as_promised(page, "Start now")
    expect(page.locator("pre")).to_have_text("first")
    project.touch("more")
    expect(page.locator("pre")).to_have_text("first\nsecond")
    press_as_promised(page, "Cancel")
    expect(heading(page)).to_contain_text("CANCELLED")
    press_as_promised(page, "Retry")
    expect(heading(page)).to_contain_text("RUNNING")
    project.server.kill()
    project.touch("release")
    eventually(lambda: project.statuses() == ["CANCELLED", "OK"])


def test_a_cancel_reaches_another_host_with_the_visitors_name(make_project, postgres, serve, page):
    url = postgres.new_database()
    north, south = make_project("north", url), make_project("south", url)
    for host in (north, south):
        host.env["DUEBOOK_HOST"] = host.folder.name
        host.job(HOLD)
    runner = north.hold()
    serve(south)
    page.goto(south.duebook("invite", "desk", "--url", south.base).strip())
    page.locator("#now").get_by_role("link", name="run 1").click()
    press(page, "Cancel")
    expect(heading(page)).to_contain_text("CANCELLED")
    expect(page.locator("#heading")).to_contain_text("desk@south")
    assert runner.wait(30) == 1


@pytest.mark.parametrize("edit", [(', "enabled": false', ""), ('"true"', '"touch ran"')])
def test_a_button_starts_no_action_that_it_did_not_show(project, serve, visitor, edit):
    project.job({"name": "a", "run": "true"}, {"name": "b", "run": "touch ran", "enabled": False}, cron=NEVER)
    project.duebook("sync")
    visitor.get(serve(project))
    form = form_of(visitor.get(f"{project.base}job?name=job"), "Start now")
    project.edit(*edit)
    address = visitor.post(*form).url
    eventually(lambda: "so look again" in visitor.get(address).text)
    assert project.statuses() == []


def test_a_job_that_has_gained_for_each_still_has_its_page(project, serve, visitor):
    project.job("true", cron="0 9 1 * *")
    project.run("2026-03-01T09:00Z")
    project.job("true", cron="0 9 1 * *", for_each={"branch": ["north", "south"]})
    project.duebook("sync")
    visitor.get(serve(project))
    for address in ("job?name=job", "slot?name=job&when=2026-03-01"):
        assert visitor.get(f"{project.base}{address}").status_code == 200


def test_a_press_just_after_the_minute_turns_is_taken(project):
    project.job("true", cron="* * * * *", missed="all")
    project.duebook("sync", "--now", "2026-03-10T09:00Z")
    project.duebook("pause", "job", "--now", "2026-03-10T09:00Z")
    with require_existing(Installation(str(project.folder / "jobs.yaml")), "2026-03-10T09:05:58Z", print) as session:
        resume = partial(of_resume, session, "job", False)
        fingerprint = resume().fingerprint
        session.clock.fixed += timedelta(seconds=5)
        assert "to 2026-03-10 09:06 UTC" in as_shown(session, fingerprint, resume).says[1]
        session.clock.fixed += timedelta(minutes=5)
        with pytest.raises(UsageError, match="look again"):
            as_shown(session, fingerprint, resume)
