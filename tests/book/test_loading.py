"""An edit goes by slots that are settled, which the store loads only if the rules ask for them."""


def test_a_month_that_has_run_is_known_to_an_edit(desk):
    desk.jobs(close={"cron": "0 2 1 * *"})
    desk.run("10-01T02:00")
    desk.jobs(close={"cron": "0 2 25 * *"})
    desk.run("10-20T00:00")
    assert desk.unsettled() == {"close 10-25": "MISSED"}


def test_new_items_take_over_the_whole_book(desk):
    desk.jobs(close={"cron": "0 2 1 * *"})
    desk.run("08-01T02:00", "09-01T02:00")
    desk.jobs(close={"cron": "0 2 1 * *", "for_each": {"branch": ["north"]}})
    desk.run("09-20T00:00")
    assert [each["business_date"] for each in desk.slots("close.north")] == ["2026-08-01", "2026-09-01"]
