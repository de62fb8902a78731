import json

import pytest

STEP = 'test ! -e "broken-$DUEBOOK_JOB"; echo "$DUEBOOK_JOB $DUEBOOK_BUSINESS_DATE" >> out'
BRANCHES = {"for_each": {"branch": ["north", "south"]}}
MONTHLY = {"every": "1mo"}


def write(project, top=None, **jobs):
    jobs = {name: {"actions": [{"run": STEP}], **keys} for name, keys in jobs.items()}
    project.write(json.dumps({**(top or {}), "jobs": jobs}))


def at(day):
    return f"2026-{day}T09:00Z"


def test_items_have_their_params_as_typed(project):
    project.write("""
        jobs:
          bill:
            every: 1d
            params: {rate: 19}
            for_each:
              branch: [007, 1.10, {name: NO, rate: 25}]
            actions: [{run: echo $DUEBOOK_JOB $PARAM_BRANCH $PARAM_RATE >> out}]
    """)
    project.run()
    assert project.read("out") == ["bill.007 007 19", "bill.1.10 1.10 19", "bill.NO NO 25"]


def test_commands_take_the_group(either):
    write(either, bill={"every": "1d", **BRANCHES}, billing={"every": "1d"})
    either.run(at("03-10"))
    names = ["bill.north", "bill.south"]
    assert [job["name"] for job in either.json("status", "BILL")["jobs"]] == names
    assert sorted(run["job"] for run in either.json("history", "bill")) == list(either.json("next", "bill")) == names
    either.duebook("pause", "bill", "--now", at("03-10"))
    either.duebook("resume", "bill.south", "--now", at("03-10"))
    either.run(at("03-11"))
    either.duebook("waive", "bill", "2026-03-11", "--reason", "closed", "--now", at("03-11"))
    slots = either.json("audit", "bill", "--now", at("03-11"))["slots"]
    assert [slot["outcome"] for slot in slots] == ["OK", "WAIVED", "OK", "OK"]
    assert "bill.north, bill.south" in either.duebook("start", "bill", status=2)
    assert "other item" in either.duebook("start", "bill.north", "--param", "branch=south", status=2)


def test_a_total_is_given_up_only_if_every_item_is(project):
    guard = {"run": "test ! -e closed-$PARAM_BRANCH", "skip_exit_codes": [1]}
    write(project, bill={"every": "1d", "actions": [guard], **BRANCHES}, total={"after": ["bill"]})
    project.touch("closed-north")
    project.run(at("03-10"))
    project.touch("closed-south")
    project.run(at("03-11"))
    assert project.book(at("03-11"), "total") == {"03-10": "OK", "03-11": "SKIPPED"}


def test_another_key_needs_every_item(project):
    write(project, load={"every": "1d", **BRANCHES}, mail={"after": ["load"], "for_each": {"to": ["north"]}})
    project.touch("broken-load.south")
    project.run(status=1)
    assert project.read("out") == ["load.north 2026-03-10"]


def test_gaining_and_losing_for_each_repeats_no_period_and_drops_none(either):
    write(either, bill=MONTHLY)
    either.run(at("01-10"))
    either.touch("broken-bill")
    either.run(at("02-10"), status=1)
    (either.folder / "broken-bill").unlink()
    write(either, bill=MONTHLY | BRANCHES)
    assert "it goes on from bill" in either.duebook("plan", "--now", at("02-20"))
    assert "will not run" not in either.run(at("02-20"))
    assert either.book(at("02-20"), "bill.south") == {"01-10": "OK", "02-10": "MISSED"}
    assert either.findings(at("02-20")) == ["open", "open"]
    either.duebook("start", "bill.north", "--for", "2026-01-10", "--now", at("02-20"), status=2)
    either.duebook("start", "bill.north", "--for", "2026-02-10", "--now", at("02-20"))
    either.run(at("03-10"))

    write(either, bill=MONTHLY)
    either.run(at("03-20"))
    either.run(at("04-10"))
    assert either.read("out") == [
        *("bill 2026-01-10", "bill.north 2026-02-10", "bill.north 2026-03-10", "bill.south 2026-03-10"),
        "bill 2026-04-10",
    ]
    [finding] = either.json("check", "--now", at("04-10"), status=1)["problems"]
    assert (finding["job"], finding["kind"]) == ("bill", "open") and "2026-02-10" in finding["message"]


@pytest.mark.parametrize("schedule", [{"cron": "0 8 * * *"}, {"cron": "0 0,8 * * *"}])
def test_items_inherit_a_pause_and_what_was_due(project, schedule):
    write(project, bill=schedule)
    project.duebook("sync", "--now", "2026-03-10T07:00Z")
    project.duebook("pause", "bill", "--now", "2026-03-10T07:00Z")
    write(project, bill=schedule | BRANCHES)
    project.run(at("03-10"))
    assert project.read("out") == []
    project.duebook("resume", "bill", "--now", at("03-10"))
    project.run(at("03-10"))
    assert project.read("out") == ["bill.north 2026-03-10", "bill.south 2026-03-10"]
    project.duebook("audit", "--now", at("03-10"))


def test_a_new_item_keeps_step_with_its_group_and_a_group_can_be_renamed(project):
    write(project, bill=MONTHLY | BRANCHES)
    project.run(at("01-10"))
    write(project, invoice=MONTHLY | {"for_each": {"branch": ["east", "north", "south"]}})
    project.run(at("01-20"))
    assert len(project.read("out")) == 2
    assert {project.cursor(f"invoice.{item}") for item in ("east", "north", "south")} == {"2026-02-10 00:00"}


def test_many_failures_in_one_start_are_one_message(alerted, endpoint):
    many = {"every": "1d", "for_each": {"branch": [f"b{number}" for number in range(6)]}}
    write(alerted, {"defaults": {"notify": "${ALERTS}"}, "workers": 2}, bill=many)
    for number in (0, 2, 3):
        alerted.touch(f"broken-bill.b{number}")
    alerted.run(at("03-10"), status=1)
    assert endpoint.titles == ["bill failed (3 jobs)"]
    assert endpoint.messages[0].count("duebook retry") == 3
    for number in (0, 2):
        (alerted.folder / f"broken-bill.b{number}").unlink()
    alerted.run(at("03-11"), status=1)
    assert sorted(endpoint.titles[1:]) == ["bill recovered (2 jobs)", "bill.b3 failed"]


def test_a_url_can_name_the_item(project, endpoint):
    write(project, bill={"every": "1d", "ping": f"{endpoint.url}/${{PARAM_BRANCH}}", **BRANCHES})
    project.run()
    assert sorted(endpoint.paths) == ["/north", "/north/start", "/south", "/south/start"]


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"branch": ["north", "North"]}, "in the list already"),
        ({"branch": ["Köln"]}, "a job's name has"),
        ({"branch": []}, "is empty"),
        ({}, "is empty"),
        (["north"], "{branch: [north, south]}"),
        ({"branch": "north"}, "must be a list"),
        ({"branch": [["north"]]}, "an item is a name"),
        ({"branch": [{"rate": 1}]}, "`name`"),
        ({"branch": [{"name": "north", "branch": "x"}]}, "is its `branch`"),
        ({"branch": ["north"], "tax": ["vat"]}, "has one key"),
        ({"job": ["north"]}, "every action is told"),
        ({"branch": ["west"]}, "has no such item"),
        ({"branch": ["taken"]}, "another has that name"),
    ],
)
def test_validate_refuses(project, items, message):
    write(project, load=MONTHLY | BRANCHES, bill={"after": ["load"], "for_each": items}, **{"bill.taken": {}})
    assert message in project.duebook("validate", status=2)


def test_a_small_file_cannot_fill_the_memory(project):
    write(project, bill={"env": {"A": "x" * 20_000}, "for_each": {"n": list(range(5000))}})
    assert "more than 32 MB" in project.duebook("validate", status=2)


def test_an_item_is_renamed_as_plan_says(project):
    write(project, bill=MONTHLY | BRANCHES)
    project.run(at("01-10"))
    project.edit('"south"', '"west"')
    assert "`{name: west, renamed_from: south}`" in project.duebook("plan", "--now", at("01-10"))
    project.edit('"west"', '{"name": "west", "renamed_from": "south"}')
    project.run(at("01-10"))
    assert len(project.read("out")) == 2 and project.book(at("01-10"), "bill.west") == {"01-10": "OK"}


def test_an_item_that_returns_keeps_what_it_had_done(project):
    project.touch("broken-bill.south")
    for keys in (BRANCHES, {}, BRANCHES):
        write(project, bill=MONTHLY | keys)
        project.run(at("01-10"), status=None)
    assert [project.book(at("01-10"), f"bill.{item}")["01-10"] for item in ("north", "south")] == ["OK", "MISSED"]


def test_a_warning_is_given_once_for_all_items(project):
    project.job("echo $DUEBOOK_BUSINESS_DATE", cumulative=True, for_each={"branch": ["north", "south"]})
    assert project.duebook("validate").count("warning:") == 1


def test_a_job_or_another_group_s_item_moves_into_a_group_with_its_book(project):
    first = {"cron": "0 9 1 * *"}
    write(project, solo=first, early=first | {"for_each": {"branch": ["east", "west"]}})
    project.run(at("10-01"))
    moved = [{"name": "isle", "renamed_from": "solo"}, {"name": "east", "renamed_from": "early.east"}]
    write(project, bill={"cron": "0 9 15 * *", "for_each": {"branch": moved}})
    for day in ("10-05", "10-15"):
        project.run(at(day))
    assert [project.book(at("10-16"), f"bill.{item}") for item in ("isle", "east")] == [
        {"10-01": "OK", "10-15": "MISSED"}
    ] * 2


def test_an_item_that_returns_does_not_owe_what_was_done_without_for_each(either):
    first = {"cron": "0 9 1 * *"}
    for day, items in [("09-01", ["a", "b"]), ("09-10", []), ("10-01", []), ("10-10", ["a"]), ("10-11", ["a", "b"])]:
        write(either, bill=first | ({"for_each": {"branch": items}} if items else {}))
        either.run(at(day))
    either.run(at("11-01"))
    assert sorted(either.read("out")[2:]) == ["bill 2026-10-01", "bill.a 2026-11-01", "bill.b 2026-11-01"]


def test_plan_says_that_one_item_s_pause_goes_to_the_whole_job(project):
    write(project, bill=MONTHLY | BRANCHES)
    project.run(at("10-01"))
    project.duebook("pause", "bill.south", "--now", at("10-02"))
    write(project, bill=MONTHLY)
    assert "it is paused, as bill.south was" in project.duebook("plan", "--now", at("10-03"))


def test_a_group_is_waived_although_a_newer_item_owes_nothing(project):
    write(project, bill={"cron": "0 9 1 * *", **BRANCHES})
    project.touch("broken-bill.north")
    project.run(at("10-01"), status=1)
    project.edit('"south"', '"south", "isle"')
    project.run(at("10-02"))
    project.duebook("waive", "bill", "2026-10-01", "--reason", "by hand", "--now", at("10-02"))
    assert project.book(at("10-02"), "bill.north") == {"10-01": "WAIVED"}
    assert "owes no slot" in project.duebook(
        "waive", "bill", "2026-10-02", "--reason", "no", "--now", at("10-02"), status=2
    )
