"""A sign-off guards money, so it is done only by those named, for what they saw."""

import re

import pytest
from browsing import form_of, heading, link, notice, press, press_as_promised
from playwright.sync_api import expect

SLOT = "slot?name={}&when=2026-03-03"


@pytest.fixture
def payments(either, serve):
    either.write("""
        jobs:
          prepare:
            cron: "0 8 * * tue"
            end: 2026-03-03
            actions: [{run: 'echo total=1200 >> "$DUEBOOK_OUTPUT"; echo 14 payments'}]
          sign-off: {after: [prepare], done_by: [finance], deadline: "14:00", description: Check the payment list}
          pay: {after: [sign-off], actions: [{run: echo x >> paid}]}
    """)
    either.run("2026-03-03T08:00Z")
    serve(either)
    return either


def test_to_do_comes_first_and_shows_what_is_signed(payments, page):
    page.goto(link(payments, "desk"))
    expect(page.locator("#to-do")).to_have_count(0)
    page.goto(link(payments, "Finance", "--only", "sign-off"))
    for text in ("Check the payment list", "Due by 2026-03-03 14:00 UTC", "14 payments", "total=1200"):
        expect(page.locator("main > section").first).to_contain_text(text)
    assert "pay is released for 2026-03-03, and the next start runs it." in press_as_promised(page, "Done")
    expect(page.locator("#to-do")).to_have_count(0)
    payments.duebook("run")
    assert payments.read("paid") == ["x"]
    assert payments.column("SELECT done_by FROM job_slot WHERE job_name = 'sign-off'") == ["Finance"]


@pytest.mark.parametrize("either", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("label", "outcome"), [("Done", "OK"), ("Refuse", "WAIVED")])
def test_from_a_messages_link_it_is_one_more_press_on_a_phone(payments, page, label, outcome):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(link(payments, "finance", "--only", "sign-off"))
    page.goto(payments.base + SLOT.format("sign-off"))
    expect(page.get_by_text("total=1200")).to_be_in_viewport()
    expect(page.get_by_role("button", name=label)).to_be_in_viewport(ratio=1)
    press_as_promised(page, label)
    expect(heading(page)).to_contain_text(outcome)


def test_a_correction_since_the_page_was_shown_is_not_signed(payments, page):
    page.goto(link(payments, "finance"))
    page.route("**/", lambda route: route.continue_() if route.request.is_navigation_request() else None)  # No refresh.
    page.get_by_label("Note, if any").fill("looks right")
    payments.duebook("redo", "prepare", "2026-03-03", "--reason", "corrected", "--yes")
    press(page, "Done")
    expect(notice(page)).to_contain_text("so look again")
    expect(page.get_by_label("Note, if any")).to_have_value("looks right")
    assert payments.book("2026-03-04", "sign-off") == {"03-03": "WAITING"}


@pytest.mark.parametrize("either", ["sqlite"], indirect=True)
def test_another_invites_link_is_no_way_round(payments, visitor):
    visitor.get(link(payments, "finance"))
    _, signed = form_of(visitor.get(payments.base), "Done")
    visitor.get(link(payments, "desk"))
    assert "only finance may sign off" in visitor.get(payments.base + SLOT.format("sign-off")).text
    for path, fields, refusal in (
        ("slots/done", signed, "only finance may sign off sign-off, and this is desk"),
        ("slots/done", signed | {"picks": "2026-03-03/2026-03-03/pay", "reason": "x"}, "cannot be done yet"),
        ("job/start", {"name": "pay"}, "has no extra runs"),
        ("job/start", {"name": "pay", "slot": "2026-03-03"}, "since it needs sign-off"),
    ):
        assert refusal in visitor.post(payments.base + path, fields | form_token(visitor, payments)).text
    payments.duebook("run")
    assert payments.read("paid") == []


def form_token(visitor, project):
    return {"csrf": re.search(r'name="csrf" value="(.*?)"', visitor.get(project.base).text)[1]}


@pytest.mark.parametrize("either", ["sqlite"], indirect=True)
def test_a_link_for_some_jobs_sees_all_and_acts_on_no_other(payments, visitor):
    visitor.get(link(payments, "finance", "--only", "sign-off"))
    for path in ("job?name=prepare", "runs/1", SLOT.format("prepare"), "due"):
        answer = visitor.get(payments.base + path)
        assert answer.ok and 'class="act"' not in answer.text
    before, own = payments.dump("job_schedule", "job_run", "job_slot"), "2026-03-03/2026-03-03/sign-off"
    fields = {"name": "prepare", "picks": f"{own} 2026-03-03/2026-03-03/prepare", "reason": "x"}
    paths = ["run-due", "job/start", "job/pause", "job/resume", "runs/1/retry", "runs/1/cancel"]
    posts = [
        (path, fields) for path in (*paths, *(f"slots/{each}" for each in ("run", "waive", "undo", "done", "redo")))
    ]
    for path, sent in (*posts, ("slots/redo", {"picks": own, "reason": "x", "downstream": "1"})):
        answer = visitor.post(payments.base + path, sent | form_token(visitor, payments))
        assert (answer.status_code, "Your link" in answer.text) == (403, True), path
    assert payments.dump("job_schedule", "job_run", "job_slot") == before
