"""STALE, `redo`, `done`, `waive --undo` and `backfill --all`, through the store, which loads only what it must."""

import re
import signal

import pytest
from chaining import DAILY, NOTE, STEP
from support import HOLD, eventually, is_alive

CHAIN = {"load": DAILY, "bill": {"after": ["load"]}, "close": {"cron": "0 18 L * *", "after": ["bill"]}}
REDO = "redo load 2026-10-30 --reason 'new file' --yes"
TWO_STEPS = [{"run": NOTE}, {"run": "test ! -e broken-bill-$DUEBOOK_BUSINESS_DATE"}]


def close_october(desk, top=None, **others):
    desk.jobs(top, **CHAIN | others)
    desk.run("10-30T02:00", "10-31T02:00", "10-31T18:00", "11-01T02:00")


def test_a_correction_goes_down_one_step_at_a_time(either_desk):
    close_october(desk := either_desk)
    assert "bill is STALE for 2026-10-30" in desk(REDO.removesuffix("--yes"))
    assert (desk.run(), desk.unsettled()) == ([], {})
    desk(REDO)
    assert (desk.run(), desk.unsettled()) == (["load 10-30"], {"bill 10-30": "STALE"})
    assert "redo" in desk.refused("start bill --for 2026-10-30")
    assert "redo" in desk("backfill bill --from 2026-10-30 --to 2026-10-31 --yes")
    desk("redo bill 2026-10-30 --reason 'new file' --yes")
    assert (desk.run(), desk.unsettled()) == (["bill 10-30"], {"close 10-31": "STALE"})
    desk("waive close 2026-10-31 --reason credited")
    assert desk.unsettled() == {}
    desk("waive close 2026-10-31 --undo --reason 'not after all'")
    assert desk.unsettled() == {"close 10-31": "STALE"}


@pytest.mark.parametrize(("way", "ran"), [(0, ["bill 10-30", "close 10-31"]), (1, [])])
def test_each_command_that_check_gives_for_a_stale_slot_settles_it(desk, way, ran):
    close_october(desk)
    desk(REDO)
    desk(desk.advice("bill")[way])
    assert (desk.run(), desk.unsettled()) == (["load 10-30", *ran], {})


@pytest.mark.parametrize("missed", ["once", "skip", "all"])
def test_a_range_is_redone_downstream_and_the_close_only_once(desk, missed):
    close_october(desk, {"defaults": {"missed": missed}})
    desk("redo load --from 2026-10 --to 2026-10 --reason x --downstream --yes")
    assert desk.run() == ["load 10-30", "load 10-31", "bill 10-30", "bill 10-31", "close 10-31"]
    assert desk.unsettled() == {}


def test_a_failed_redo_opens_the_day_and_its_retry_still_goes_downstream(either_desk):
    close_october(desk := either_desk)
    with desk.broken("load", "10-30"):
        desk(f"{REDO} --downstream", status=1)
    assert (desk.run(), desk.unsettled()) == ([], {"load 10-30": "FAILED"})
    desk.refused("start load --for 2026-10-30")
    desk(desk.advice("load")[0])
    assert (desk.run(), desk.unsettled()) == (["load 10-30", "bill 10-30", "close 10-31"], {})


def test_waiving_a_failed_redo_keeps_the_earlier_result(desk):
    close_october(desk)
    with desk.broken("load", "10-30"):
        desk(REDO, status=1)
    desk(desk.advice("load")[1])
    assert (desk.run(), desk.unsettled(), desk.slots("load")[0]["run_id"]) == ([], {}, 1)


def test_the_retry_of_an_ok_run_is_a_redo(desk):
    close_october(desk)
    desk("retry 1 --from 1")
    assert (desk.unsettled(), desk.slots("load")[0]["trigger"]) == ({"bill 10-30": "STALE"}, "redo")


def test_a_diamond_runs_its_end_once(desk):
    sides = {"left": {"after": ["load"]}, "right": {"after": ["load"]}}
    close_october(desk, **sides, bill={"after": ["left", "right"]})
    desk(f"{REDO} --downstream")
    ran = desk.run()
    assert (sorted(ran[:3]), ran[3:]) == (["left 10-30", "load 10-30", "right 10-30"], ["bill 10-30", "close 10-31"])


def test_an_item_or_its_whole_group_is_redone(desk):
    items = {"for_each": {"branch": ["north", "south"]}}
    close_october(desk, load=DAILY | items, bill={"after": ["load"]} | items)
    desk("redo load.north 2026-10-30 --reason x --yes")
    assert desk.unsettled() == {"bill.north 10-30": "STALE"}
    desk.run()
    desk(f"{REDO} --downstream")
    assert ([each[:4] for each in desk.run()], desk.unsettled()) == (["load"] * 2 + ["bill"] * 2 + ["clos"], {})


def test_periods_say_which_close_and_return_rest_on_a_day(desk):
    desk.jobs(
        load=DAILY | {"missed": "all"},
        close={"cron": "0 9 2 * *", "period": "previous month", "after": ["load"], "start": "2026-09-01"},
        vat={"cron": "0 9 3 1,4,7,10 *", "period": "previous quarter", "after": ["close"]},
    )
    desk.run("09-30T02:00", "10-02T09:00", "10-03T09:00")
    desk("redo load 2026-10-01 --reason x --yes")
    assert desk.unsettled() == {}
    desk("redo load 2026-09-30 --reason x --downstream --yes")
    assert desk.run() == ["load 10-01", "load 09-30", "close 09-30", "vat 09-30"]


def test_every_day_that_ran_on_a_monthly_job_is_stale(desk):
    desk.jobs(rates={"cron": "0 1 30 * *"}, load=DAILY | {"after": ["rates"]})
    desk.run("10-30T01:00", "10-30T02:00", "10-31T02:00", "11-01T02:00")
    desk("redo rates 2026-10-30 --reason x --yes")
    assert desk.unsettled() == dict.fromkeys(["load 10-30", "load 10-31", "load 11-01"], "STALE")


def test_a_cumulative_job_is_stale_only_in_its_latest_slot(desk):
    close_october(desk, bill={"after": ["load"], "cumulative": True, "actions": [{"run": "true"}]})
    desk("redo load 2026-11-01 --reason x --yes")
    assert desk.unsettled() == {"bill 11-01": "STALE"}
    desk.run("11-02T02:00")
    assert desk.unsettled() == {"bill 11-01": "COVERED"}
    desk(REDO)
    assert desk.unsettled() == {"bill 11-01": "COVERED", "bill 11-02": "STALE", "close 10-31": "STALE"}


def test_a_frequent_job_is_redone_by_its_time(desk):
    desk.jobs(load={"cron": "0 * * * *"}, bill={"after": ["load"]}, day={"cron": "30 3 * * *", "after": ["bill"]})
    desk.run("10-30T02:00", "10-30T03:00", "10-30T03:30", "10-30T04:00")
    desk("redo load 2026-10-30T03:00 --reason x --yes")
    assert [each["outcome"] for each in desk.slots("bill")] == ["OK", "STALE", "OK"]
    desk(desk.advice("bill")[0])
    assert (desk.run(), desk.unsettled()) == (["load 10-30", "bill 10-30", "day 10-30"], {})


def test_days_that_shared_a_run_are_redone_together(desk):
    top = {"calendars": {"office": {"country": "DE"}}}
    desk.jobs(top, load=DAILY | {"calendar": "office", "on_closed": "next"}, bill={"after": ["load"]})
    desk.run("10-30T02:00", "11-02T02:00")
    desk("redo load 2026-10-31 --reason x --yes")
    assert desk.unsettled() == dict.fromkeys(["bill 10-31", "bill 11-01", "bill 11-02"], "STALE")
    desk(desk.advice("bill")[0])
    assert (desk.run(), desk.unsettled()) == (["load 11-02", "bill 11-02"], {})


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ({"load": {"cron": "0 5 * * *"}}, "bill 10-30"),
        ({"bill": DAILY}, "bill 10-30"),
        ({"check": {"after": ["load"]}, "bill": {"after": ["check"]}}, "bill 10-30"),
        ({"bill": None, "invoice": CHAIN["bill"], "close": CHAIN["close"] | {"after": ["invoice"]}}, "invoice 10-30"),
    ],
)
def test_what_ran_on_a_result_is_found_after_an_edit(desk, edited, stale):
    close_october(desk)
    desk.jobs(**{name: keys for name, keys in (CHAIN | edited).items() if keys})
    assert (desk.run("11-01T02:30"), desk.unsettled()) == ([], {})
    desk(REDO)
    assert desk.unsettled() == {stale: "STALE"}


def test_a_redo_works_once_keep_has_pruned_the_runs(desk):
    close_october(desk, {"keep": "1d"})
    desk.project.sql("UPDATE job_run SET started_at = '2020-01-01 00:00:00'")
    desk.run()
    assert desk.project.sql("SELECT 1 FROM job_run WHERE run_id = 1") == []
    desk(f"{REDO} --downstream")
    assert desk.run() == ["load 10-30", "bill 10-30", "close 10-31"]


@pytest.mark.parametrize("options", ["", "--downstream"])
def test_a_dependant_that_is_running_meanwhile_does_not_end_as_settled(desk, options):
    desk.jobs(load=DAILY, bill={"after": ["load"], "actions": [{"run": HOLD}, *STEP]})
    runner = desk.project.hold(now := "2026-10-30T02:00Z")
    desk.now = now
    desk(f"{REDO} {options}")
    desk.project.touch("release")
    runner.communicate()
    assert (desk.run().count("bill 10-30"), desk.unsettled()) == ((2, {}) if options else (1, {"bill 10-30": "STALE"}))


@pytest.mark.parametrize("options", ["", "--downstream"])
def test_a_run_that_failed_half_way_does_not_go_on_after_a_correction(desk, options):
    desk.jobs(load=DAILY, bill={"after": ["load"], "actions": TWO_STEPS})
    with desk.broken("bill", "10-30"):
        desk.run("10-30T02:00")
    desk(f"{REDO} {options}")
    assert "--from" in desk.refused("retry bill")
    desk(desk.advice("bill")[0])
    assert (desk.run(), desk.unsettled()) == (["load 10-30", "bill 10-30"], {})


def test_nor_does_one_that_was_running_during_the_correction(desk):
    desk.jobs(load=DAILY, bill={"after": ["load"], "actions": [{"run": HOLD}, *TWO_STEPS]})
    with desk.broken("bill", "10-30"):
        runner = desk.project.hold(now := "2026-10-30T02:00Z")
        desk.now = now
        desk(REDO)
        desk.project.touch("release")
        runner.communicate()
    assert "--from" in desk.refused("retry bill")


@pytest.mark.parametrize("options", ["", "--downstream"])
def test_a_day_that_a_guard_skipped_is_open_once_its_file_is_corrected(desk, options):
    guard = {"run": "test -e has-rows", "skip_exit_codes": [1]}
    desk.jobs(load=DAILY, bill={"after": ["load"], "actions": [guard, *STEP]})
    desk.run("10-30T02:00")
    assert desk.unsettled() == {"bill 10-30": "SKIPPED"}
    desk.project.touch("has-rows")
    desk(f"{REDO} {options}")
    if not options:
        assert desk.unsettled() == {"bill 10-30": "STALE"}
        desk(desk.advice("bill")[0])
    assert (desk.run(), desk.unsettled()) == (["load 10-30", "bill 10-30"], {})


@pytest.mark.parametrize("mend", ["start load --for 2026-10-30", "done load 2026-10-30 --reason 'typed in'"])
def test_a_waived_day_that_is_done_after_all_makes_the_close_stale(desk, mend):
    with desk.broken("load", "10-30"):
        close_october(desk)
    desk("waive load 2026-10-30 --reason 'no file'")
    assert desk.run() == ["close 10-31"]
    desk(mend)
    assert desk.unsettled() == {"bill 10-30": "MISSED"}
    desk(desk.advice("bill")[0])
    assert desk.unsettled() == {"close 10-31": "STALE"}


def test_a_done_that_is_taken_back_is_open_and_its_real_run_makes_the_bill_stale(either_desk):
    with (desk := either_desk).broken("load", "10-30"):
        close_october(desk)
    assert "--reason" in desk.refused("done load 2026-10-30")
    desk("done load 2026-10-30 --reason 'typed in'")
    assert desk.run() == ["bill 10-30", "close 10-31"]
    assert "already" in desk.refused("done load 2026-10-30 --reason again")
    desk("waive load 2026-10-30 --undo --reason 'wrong day'")
    assert desk.unsettled() == {"load 10-30": "FAILED"}
    desk(desk.advice("load")[0])
    assert desk.unsettled() == {"bill 10-30": "STALE"}


@pytest.mark.parametrize("decision", ["waive", "done"])
def test_a_coming_slot_is_planned_again_by_an_undo(desk, decision):
    close_october(desk)
    desk(f"{decision} load 2026-11-02 --reason early")
    desk("waive load 2026-11-02 --undo --reason 'a slip'")
    assert desk.run("11-02T02:00") == ["load 11-02", "bill 11-02"]


def test_an_undo_takes_back_what_was_given_up_with_the_waiver(desk):
    with desk.broken("load", "10-30"):
        desk.jobs(**CHAIN, mail={"after": ["bill"]})
        desk.run("10-30T02:00")
    desk("waive load 2026-10-30 --reason x")
    desk.run("10-31T02:00")
    assert "load" in desk.refused("waive bill 2026-10-30 --undo --reason y")
    desk("waive load 2026-10-30 --undo --reason y")
    assert desk.unsettled() == {"load 10-30": "FAILED", "bill 10-30": "WAITING", "mail 10-30": "WAITING"}
    desk(desk.advice("load")[0])
    assert desk.run() == ["load 10-30", "bill 10-30", "mail 10-30"]


def test_a_crash_after_the_last_action_is_settled_as_check_advises(desk):
    desk.jobs(load=DAILY | {"actions": [*STEP, {"run": f"echo $PPID > supervisor; {HOLD}"}]}, bill={"after": ["load"]})
    runner = desk.project.hold("2026-10-30T02:00Z")
    [journal] = desk.project.folder.glob(".duebook/jobs.db-runs/job+load+*")
    runner.send_signal(signal.SIGSTOP)
    desk.project.touch("release")
    eventually(lambda: '"result"' in journal.read_text())
    runner.kill()
    runner.wait()
    eventually(lambda: not is_alive(desk.project.read("supervisor")[0]))
    journal.write_text(journal.read_text().replace('"result"', '"lost"'))  # As if it had died just before that.
    assert (desk.run("10-30T02:10"), desk.project.statuses()) == (["load 10-30"], ["CRASHED"])
    desk(desk.advice("load")[0])
    assert (desk.run(), desk.unsettled()) == (["bill 10-30"], {})


def test_backfill_all_runs_every_open_slot_and_what_waited(either_desk):
    (desk := either_desk).jobs(**CHAIN, other=DAILY)
    desk.run("10-28T02:00", "10-31T18:00")
    assert "4 slots to run" in desk("backfill --all --from 2026-10 --to 2026-10")
    desk("backfill --all --from 2026-10 --to 2026-10 --yes")
    assert desk.unsettled() == {}
    ran = [each for each in desk.run() if "other" not in each]
    assert ran == ["load 10-29", "bill 10-29", "load 10-30", "bill 10-30", "close 10-31"]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("redo load 2026-11-05 --reason x --yes", "no OK result"),
        ("redo load 2026-01-05 --reason x --yes", "no slot"),
        ("redo load 2026-10-30 --reason ' ' --yes", "empty"),
        ("redo load 2026-10-30 2026-01-05 --reason x --yes", "no slot"),
        ("done load --reason x", "dates"),
        ("waive load 2026-10-30 --undo --reason x", "take back"),
        ("backfill load --all --from 2026-10 --to 2026-10", "--all"),
    ],
)
def test_what_cannot_be_done_is_refused_and_changes_nothing(desk, line, says):
    close_october(desk)
    before = desk.slots()
    assert says in desk.refused(line)
    assert desk.slots() == before


def test_a_day_that_is_named_twice_is_redone_once(desk):
    close_october(desk)
    desk("redo load 2026-10-30 --from 2026-10-30 --to 2026-10-31 --reason x --yes")
    assert desk.run() == ["load 10-30", "load 10-31"]


def test_a_stale_day_is_not_redone_while_its_need_is_open(desk):
    close_october(desk)
    desk(REDO)
    with desk.broken("load", "10-30"):
        desk(REDO, status=1)
    assert "needs load" in desk.refused("redo bill 2026-10-30 --reason x --yes")
    assert [each.split()[0] for each in desk.advice("bill")] == ["waive"]


def test_a_done_that_is_taken_back_and_waived_leaves_nothing_resting_on_it(desk):
    desk.jobs(**CHAIN)
    with desk.broken("load", "10-01"):
        desk.run("10-01T02:00")
    desk("done load 2026-10-01 --reason typed")
    assert desk.run("10-01T09:00") == ["bill 10-01"]
    desk("waive load 2026-10-01 --undo --reason 'wrong figures'")
    desk("waive load 2026-10-01 --reason 'no sales'")
    assert desk.unsettled() == {"load 10-01": "WAIVED", "bill 10-01": "STALE"}


def test_a_range_of_done_stops_at_now_and_a_waiver_says_what_had_yet_to_come(desk):
    desk.jobs(load=DAILY)
    with desk.broken("load", "10-01"):
        desk.run("10-01T02:00")
    desk("done load --from 2026-10-01 --to 2026-10-02 --reason typed")
    assert "2026-10-03 had yet to come" in desk("waive load 2026-10-03 --reason closed")
    assert desk.run("10-02T02:00") == ["load 10-02"]


def test_after_a_restore_no_follower_is_offered_for_a_backfill(desk):
    desk.jobs({"defaults": {"missed": "skip"}}, load=DAILY, bill={"after": ["load"]})
    desk.run("10-01T02:00")
    copy = (database := desk.project.folder / ".duebook/jobs.db").read_bytes()
    desk.run("10-02T02:00", "10-03T02:00", "10-04T02:00")
    database.write_bytes(copy)
    desk.run("10-04T09:00")
    for job in ("load", "bill"):
        assert "0 slots to run" in desk(f"backfill {job} --from 2026-10 --to 2026-10")
        assert desk.advice(job)[0] == f"done {job} 2026-10-02 2026-10-03 2026-10-04 --reason TEXT"
        desk(desk.advice(job)[0])
    assert (desk.run("10-04T09:01"), desk.unsettled()) == ([], {})


def test_check_gives_one_command_for_a_weekend_even_beside_a_slot_in_doubt(desk):
    jobs = {"load": DAILY, "stock": DAILY, "backup": DAILY | {"cumulative": True, "missed": "skip"}}
    jobs["backup"]["actions"] = [{"run": "echo backup >> out"}]
    desk.jobs(**jobs, rent={"cron": "0 1 1 * *"})
    desk.run("10-01T01:00", "10-01T02:00")
    desk.jobs(**jobs, rent={"cron": "0 1 2 * *"})
    desk.run("10-01T12:00", "10-04T09:00")
    [command] = re.findall(r"`duebook (backfill --all [^`]+)`", desk("check", status=1))
    desk(command)
    assert sorted(desk.run()) == ["backup", "load 10-02", "load 10-03", "stock 10-02", "stock 10-03"]
    assert desk.unsettled() == {"backup 10-02": "COVERED", "backup 10-03": "COVERED", "rent 10-02": "MISSED"}


def test_a_payment_is_not_late_before_its_sign_off_is(desk):
    sign = {"after": ["load"], "done_by": ["finance"], "deadline": {"day": 10}}
    desk.jobs(load={"cron": "0 2 1 * *"}, sign=sign, pay={"after": ["sign"]})
    desk.run("10-01T02:00", "10-10T23:00")
    assert not any(each["late"] for each in desk.slots())
    desk.run("10-11T00:00")
    assert [each["job"] for each in desk.slots() if each["late"]] == ["sign"]


def test_the_clock_being_right_names_what_ran_too_early(desk):
    desk.jobs(load=DAILY)
    desk.run("10-01T02:00", "10-02T02:00")
    desk.now = "2026-10-01T09:00Z"
    assert "load: it ran too early for 2026-10-02" in desk("sync --clock-is-right")


@pytest.mark.parametrize("close", [{"cron": "0 18 L * *"}, {"cron": "0 18 L * *", "period": "month"}])
def test_days_from_before_a_branch_was_added_make_stale_what_ran_without_them(either_desk, close):
    def declare(*branches):
        bill = DAILY | {"for_each": {"branch": branches}}
        desk.jobs(bill=bill, total={"after": ["bill"]}, close=close | {"after": ["bill"]})

    desk = either_desk
    declare("north")
    desk.run("10-30T02:00", "10-31T02:00", "10-31T18:00", "11-01T02:00")
    declare("north", "south")
    desk.run("11-01T09:00")
    desk("backfill bill.south --from 2026-09-29 --to 2026-09-29 --yes")
    assert desk.unsettled() == {}
    assert "close is STALE" in desk("backfill bill.south --from 2026-10-31 --to 2026-10-31 --yes")
    assert desk.unsettled() == {"total 10-31": "STALE", "close 10-31": "STALE"}


def test_an_early_day_of_a_new_job_makes_stale_only_the_slot_that_would_have_needed_it(desk):
    desk.jobs(report={"cron": "0 6 * * *"})
    desk.run("10-01T06:00", "10-02T06:00", "10-03T06:00")
    desk.jobs(load=DAILY, report={"cron": "0 6 * * *", "after": ["load"]})
    desk("start load --for 2026-10-02")
    assert desk.unsettled() == {"report 10-02": "STALE"}


def test_done_for_all_takes_only_what_was_missed_and_no_sign_off(desk):
    desk.jobs(load=DAILY, sign={"after": ["load"], "done_by": ["ops"]}, sweep=DAILY, mail=DAILY)
    with desk.broken("mail", "10-01"):
        desk.run("10-01T02:00", "10-03T02:00")
    desk("done --all --from 2026-10 --to 2026-10 --reason 'done by hand'")
    assert desk.unsettled() == {"mail 10-01": "FAILED"} | {f"sign 10-0{day}": "WAITING" for day in (1, 2, 3)}


def test_a_day_inside_a_period_is_answered_with_the_date_of_its_slot(desk):
    desk.jobs(load={"cron": "0 2 * * mon-fri", "period": "previous day"})
    desk.run("10-02T02:00", "10-05T02:00")
    for line in ("redo load 2026-10-03 --reason x", "start load --for 2026-10-03", "waive load 2026-10-10 --reason x"):
        assert re.search("the period that ends on 2026-10-(04|11)", desk.refused(line))


def test_backfill_for_all_does_not_leave_to_the_next_start_what_it_runs_itself(desk):
    desk.jobs(**CHAIN)
    desk.run("10-01T02:00", "10-03T02:00")
    assert "next start" not in desk("backfill --all --from 2026-10 --to 2026-10 --yes")
    assert desk.unsettled() == {}


def after_a_weekend(desk, **jobs):
    """Friday's `bill` fails half-way, and the machine is off until Monday. Returns the command that `check` gives."""
    desk.jobs({"defaults": {"missed": "skip"}}, load=DAILY, bill={"after": ["load"], "actions": TWO_STEPS}, **jobs)
    with desk.broken("bill", "10-02"):
        desk.run("10-02T02:00")
    desk.run("10-05T08:00")
    [command] = re.findall(r"`duebook (backfill --all [^`]+)`", desk("check", status=1))
    return command


def test_one_command_settles_a_weekend_and_fridays_failure_with_no_action_twice(either_desk):
    (desk := either_desk)(after_a_weekend(desk, mail={"after": ["bill"]}))
    ran, weekend = desk.run(), ("10-03", "10-04", "10-05")
    assert ran == ["mail 10-02", *(f"{job} {day}" for day in weekend for job in ("load", "bill", "mail"))]
    assert desk.unsettled() == {}


def test_that_command_leaves_out_a_paused_job_and_says_so(desk):
    command = after_a_weekend(desk)
    desk("pause bill --reason 'wrong VAT'")
    assert "mind that it is PAUSED (wrong VAT): `duebook retry" in desk("check", status=1)
    assert "left out, since it is PAUSED (wrong VAT)" in desk(command)
    assert desk.run() == ["load 10-03", "load 10-04", "load 10-05"]


def test_a_failure_stops_only_what_needs_it(desk):
    command = after_a_weekend(desk, archive={"cron": "0 1 * * *"})
    with desk.broken("load", "10-03"):
        desk(command, status=1)
    assert desk.unsettled() == {"load 10-03": "FAILED", "bill 10-03": "MISSED"}


def test_nor_does_it_repeat_a_run_that_was_cut_off(desk):
    cut_off = [{"run": f"{NOTE}; test $DUEBOOK_BUSINESS_DATE != 2026-10-02 || sleep 30", "timeout": "1s"}]
    command = after_a_weekend(desk, pay=DAILY | {"actions": cut_off})
    assert "`duebook done pay 2026-10-02 --reason TEXT` settles it if that run had done its work" in desk(command)
    assert "pay 10-02" not in desk.run() and desk.unsettled() == {"pay 10-02": "FAILED"}


def test_the_earlier_days_of_a_new_branch_stay_open_until_they_have_reached_the_total(either_desk):
    def declare(*branches):
        each = {"for_each": {"branch": branches}}
        desk.jobs(load=DAILY | each, bill={"after": ["load"]} | each, total={"after": ["bill"]})

    desk = either_desk
    declare("north")
    desk.run("10-01T00:00", "10-01T02:00", "10-02T02:00")
    declare("north", "south")
    desk.run("10-02T09:00")
    desk("backfill load.south --from 2026-09-30 --to 2026-10-02 --yes")
    assert desk.unsettled() == {"bill.south 10-01": "MISSED", "bill.south 10-02": "MISSED"}
    desk(desk.advice("bill.south")[0])
    assert desk.unsettled() == {"total 10-01": "STALE", "total 10-02": "STALE"}


def test_history_that_is_loaded_for_a_new_chain_is_owed_by_no_follower(desk):
    desk.jobs(**CHAIN)
    desk.run("10-05T02:00")
    assert "`backfill` bill too" in desk("backfill load --from 2026-10-01 --to 2026-10-04 --yes")
    assert desk.unsettled() == {}


def test_the_preview_of_a_redo_names_the_sign_off_that_it_asks_for_again(desk):
    chain = {"sign": {"after": ["close"], "done_by": ["ops"]}, "pay": {"after": ["sign"]}}
    close_october(desk, **chain)
    desk("done sign 2026-10-31")
    desk.run("11-01T03:00")
    assert "sign is owed again for 2026-10-31" in desk("redo load 2026-10-30 2026-10-31 --reason x --downstream")


def test_a_waiver_for_someone_else_keeps_both_names(desk):
    desk.jobs(load=DAILY)
    desk.run("10-01T02:00", "10-03T02:00")
    desk("waive load 2026-10-02 --as finance --reason closed")
    assert desk.slots()[1]["by"] == "finance (ops)"


@pytest.mark.parametrize("has_a_total", [True, False])
def test_a_new_branch_whose_first_slot_is_for_a_day_that_is_closed_already(either_desk, has_a_total):
    def declare(*branches):
        bill = {"cron": "0 6 * * *", "period": "previous day", "for_each": {"branch": branches}}
        close = {"cron": "0 7 1 * *", "period": "previous month", "after": ["total" if has_a_total else "bill"]}
        desk.jobs(bill=bill, close=close, **({"total": {"after": ["bill"]}} if has_a_total else {}))

    desk = either_desk
    declare("london")
    desk.run("10-01T06:00", "10-01T07:00")
    declare("london", {"name": "toronto", "schedule": {"timezone": "America/Toronto"}})
    assert desk.run("10-01T08:00", "10-01T10:00") == ["bill.toronto 09-30"]
    assert desk.unsettled() == {f"{'total' if has_a_total else 'close'} 09-30": "STALE"}


def test_a_branch_that_reopens_makes_stale_the_totals_that_lack_it(desk):
    def declare(end):
        branches = ["north", {"name": "south", "schedule": {"end": end}}]
        desk.jobs(bill=DAILY | {"period": "day", "for_each": {"branch": branches}}, total={"after": ["bill"]})

    declare("2026-10-01")
    desk.run("10-01T02:00", "10-02T02:00")
    declare("2026-10-09")
    assert (desk.run("10-02T09:00"), desk.unsettled()) == (["bill.south 10-02"], {"total 10-02": "STALE"})


def test_a_payment_is_held_by_a_correction_several_steps_before_its_close(either_desk):
    chain = {"total": {"after": ["bill"]}, "close": {"cron": "0 18 L * *", "after": ["total"]}}
    close_october(desk := either_desk, **chain, sign={"after": ["close"], "done_by": ["ops"]}, pay={"after": ["sign"]})
    desk("done sign 2026-10-31")
    desk("redo load 2026-11-01 --reason 'not October' --yes")
    desk(REDO)
    assert desk.run() == ["load 11-01", "load 10-30"]
    desk("waive bill 2026-10-30 --reason 'the same sums'")
    assert desk.run() == ["pay 10-31"]


def test_a_restore_leaves_in_doubt_what_was_retried_or_redone_since(desk):
    desk.jobs(load=DAILY, bill={"after": ["load"]}, pay=DAILY, other=DAILY)
    with desk.broken("pay", "10-01"), desk.broken("other", "10-01"):
        desk.run("10-01T02:00", "10-02T02:00")
    copy = (database := desk.project.folder / ".duebook/jobs.db").read_bytes()
    desk("retry pay")
    desk("redo load 2026-10-01 --reason x --yes")
    database.write_bytes(copy)
    desk.run("10-02T09:00")
    assert desk.unsettled() == {"load 10-01": "MISSED", "pay 10-01": "MISSED", "other 10-01": "FAILED"}
    for job in ("load", "pay"):
        assert desk.advice(job)[0] == f"done {job} 2026-10-01 --reason TEXT"
        desk(desk.advice(job)[0])
    assert desk.unsettled() == {"bill 10-01": "STALE", "other 10-01": "FAILED"}


# Jobs that have left the file.

LOAD_BILL_TOTAL = {"load": DAILY, "bill": {"after": ["load"]}, "total": {"after": ["bill"]}}
RENAMED_AND_CHANGED = {"load": DAILY, "invoice": {"after": ["load"], "timeout": "1h"}, "total": {"after": ["invoice"]}}


@pytest.mark.parametrize("option", ["", "--downstream"])
def test_a_correction_goes_through_a_step_that_has_left(desk, option):
    desk.jobs(**LOAD_BILL_TOTAL | {"verify": {"after": ["load"]}, "bill": {"after": ["verify"]}})
    desk.run("10-30T02:00")
    desk.jobs(**LOAD_BILL_TOTAL)
    desk.run("10-31T02:00", "11-01T02:00")
    desk(f"{REDO} {option}")
    assert desk.run() == ["load 10-30"]
    assert {"verify 10-30": "STALE", "bill 10-30": "STALE"}.items() <= desk.unsettled().items()
    desk(desk.advice("bill")[0])
    assert desk.run() == ["bill 10-30", "total 10-30"]
    desk("check")


@pytest.mark.parametrize("option", ["", "--downstream"])
def test_a_correction_reaches_what_ran_on_a_job_whose_rename_was_not_recognised(desk, option):
    desk.jobs(**LOAD_BILL_TOTAL)
    desk.run("10-30T02:00")
    desk.jobs(**RENAMED_AND_CHANGED)
    desk.run("10-31T02:00", "11-01T02:00")
    desk(f"{REDO} {option}")
    assert (desk.run(), desk.unsettled()) == (["load 10-30"], {"bill 10-30": "STALE", "total 10-30": "STALE"})
    desk("check", status=1)


def test_a_job_that_returns_does_not_repeat_what_the_one_in_its_place_has_done(desk):
    desk.jobs(**LOAD_BILL_TOTAL)
    desk.run("10-01T02:00")
    desk.jobs(**RENAMED_AND_CHANGED)
    desk.run("10-01T09:00", "10-02T02:00", "10-03T02:00")
    desk.jobs(**LOAD_BILL_TOTAL)
    assert desk.run("10-04T02:01") == ["load 10-04", "bill 10-04", "total 10-04"]
    assert {"bill 10-02": "MISSED", "bill 10-03": "MISSED"}.items() <= desk.unsettled().items()
    desk("backfill --all --from 2026-10 --to 2026-10 --yes")
    assert desk.run() == []


def test_a_close_is_stale_once_days_that_it_ran_without_are_done(desk):
    load, close = DAILY | {"period": "day", "missed": "all"}, CHAIN["close"] | {"after": ["load"], "period": "month"}
    desk.jobs(load=load | {"end": "2026-10-29"}, close=close)
    desk.run("10-29T02:00", "10-31T18:00")
    desk.jobs(load=load, close=close)
    assert desk.run("11-01T01:00") == ["load 10-30", "load 10-31"]
    assert desk.unsettled() == {"close 10-31": "STALE"}


def test_so_is_a_close_that_was_done_by_hand_while_a_day_was_open(desk):
    with desk.broken("bill", "10-30"):
        close_october(desk)
    desk("done close 2026-10-31 --reason 'by hand'")
    desk("retry bill")
    assert desk.unsettled() == {"close 10-31": "STALE"}


def test_done_for_all_jobs_goes_in_the_order_of_the_chain(desk):
    desk.jobs(z=DAILY, a={"after": ["z"]})
    desk.run("10-01T02:00")
    copy = (database := desk.project.folder / ".duebook/jobs.db").read_bytes()
    desk.run("10-02T02:00")
    database.write_bytes(copy)
    desk("done --all 2026-10-02 --reason restored")
    assert (desk.run(), desk.unsettled()) == ([], {})


def test_a_refusal_stands_after_a_correction_and_whoever_corrects_is_told_how_to_ask_anew(desk):
    desk.jobs(load=DAILY, sign={"after": ["load"], "done_by": ["ops"]}, pay={"after": ["sign"]})
    desk.run("10-30T02:00")
    desk("waive sign 2026-10-30 --reason 'wrong sums'")
    [command] = re.findall(r"stays refused.*`duebook (.*)`", desk(REDO))
    desk(command)
    desk("done sign 2026-10-30")
    assert (desk.run(), desk.unsettled()) == (["load 10-30", "pay 10-30"], {})
