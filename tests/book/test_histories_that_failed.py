"""Histories that once found a fault, as they were shrunk. Few seeds come upon them, so they are always played."""

import pytest
from history.playing import replay

LOAD, BILL = ("load", 0), ("bill", 0)
FOLLOWS_LOAD, FOLLOWS_BILL = {"after": ("load",)}, {"after": ("bill",)}
FREQUENT = {"hours": (0, 6, 9, 12, 18)}
LIVE = ("live", 1, {})

HISTORIES = {
    "a slot that is put off does not replace the bundle of a former follower": [
        ("edit", {"load": {"hours": (1, 5, 9, 13, 17, 21)}, "bill": {"after": ("load",)}}),
        ("live", 1, {}),
        ("waive", ("bill", 1), -1, 1),
        ("edit", {"bill": {"after": ()}}),
        ("set_next_run", ("load", 0), 2, -30),
        ("wait", 700),
    ],
    "an edit does not put off a one-off that may have run before a restore": [
        ("edit", {"load": {"days": "once 4"}}),
        ("back_up",),
        ("live", 1, {}),
        ("edit", {"load": {"zone": "America/Los_Angeles"}}),
        ("restore",),
        ("live", 1, {}),
    ],
    "the date that a job has had is not its next slot": [
        ("edit", {"load": {"hours": (0,)}, "mail": {"after": ("load",)}, "close": {"hours": (9,)}}),
        ("live", 1, {("mail", 1): "RUNNING"}),
        ("edit", {"close": {"after": ("mail",)}}),
        ("live", 1, {}),
        ("edit", {"mail": {"hours": (23,)}}),
        ("live", 2, {}),
        ("live", 2, {}),
    ],
    "a calendar moves slots to before a follower lost its leader": [
        ("edit", {"load": {"hours": (23,), "missed": "all"}, "bill": {"after": ("load",)}}),
        ("live", 3, {}),
        ("live", 1, {}),
        ("edit", {"bill": {"after": ()}, "load": {"on_closed": "previous"}}),
        ("live", 1, {}),
        ("revert",),
    ],
    "a slot is found by its time, however far it was moved": [
        ("edit", {"load": {"hours": (9,)}, "bill": {"after": ("load",)}}),
        ("set_next_run", ("bill", 1), 3, 0),
        ("live", 2, {}),
        ("edit", {"load": {"on_closed": "previous"}}),
        ("live", 1, {}),
        ("revert",),
        ("live", 1, {}),
        ("wait", 1500),
        ("edit", {"load": {"hours": (6, 18)}}),
        ("live", 1, {}),
    ],
    "a new step is passed over for the whole of a group": [
        ("edit", {"load": {"hours": (0,), "items": ("x", "y", "z")}, "bill": {"after": ("load",)}}),
        ("live", 1, {("load", 0): "RUNNING"}),
        ("edit", {"feed": {"before": "bill", "days": "* * mon"}}),
        ("finish", "SKIPPED"),
    ],
    "advice has no range that reaches back before the job's book": [
        ("edit", {"load": {"hours": (6, 12)}, "bill": {"after": ("load",)}, "mail": {"after": ("bill",)}}),
        ("live", 1, {("mail", 1): "RUNNING"}),
        ("wait", 1500),
        ("start", {}),
        ("edit", {"bill": {"hours": (1, 5, 9, 13, 17, 21)}}),
        ("edit", {"mail": {"items": ("x",)}}),
        ("live", 1, {}),
    ],
    "a follower does not take on the old failures of a job that is put before it": [
        (
            "edit",
            {"load": {"days": 1}, "bill": {"after": ("load",)}, "mail": {"after": ("bill",)}, "close": {"days": 15}},
        ),
        ("live", 2, {("close", 2): "ERROR"}),
        ("edit", {"close": {"before": "mail", "schedule": None}}),
        ("edit", {"mail": {"after": ()}}),
        ("start", {}),
    ],
    "missed slots that nobody has heard of are handed on": [
        ("edit", {"load": {"hours": (2,)}, "bill": {"after": ("load",)}}),
        ("edit", {"load": None, "bill": {"items": ("x", "y")}}),
        ("live", 1, {}),
        ("revert",),
        ("live", 1, {}),
    ],
    "a day that had frequent slots is not lost": [
        ("edit", {"load": {"hours": (6, 18)}}),
        ("live", 1, {}),
        ("live", 3, {}),
        ("start_for", ("load", 0), 1, "OK"),
        ("edit", {"load": {"hours": (6,)}}),
        ("edit", {"load": {"days": "* * thu"}}),
    ],
    "a calendar moves a workday that is in doubt": [
        ("edit", {"load": {"days": 1}}),
        ("wait", 50000),
        ("edit", {"load": {"days": 15}}),
        ("edit", {"load": {"on_closed": "skip", "closed": (1, 2)}}),
        ("live", 1, {}),
    ],
    "a failure from a series that its job has left holds up only its own time": [
        ("edit", {"load": {"days": "1 2,5,8,11 *"}, "bill": {"after": ("load",)}}),
        ("live", 1, {("bill", 1): "RUNNING"}),
        ("edit", {"mail": {"hours": (9,)}, "bill": {"before": "mail", "hours": (0,)}}),
        ("wait", 50000),
        ("finish", "ERROR"),
        ("start", {}),
    ],
    "the forecast has what a review passes over": [
        ("edit", {"load": {"hours": (1, 5, 9, 13, 17, 21)}, "mail": {"after": ("load",), "missed": "skip"}}),
        ("wait", 1500),
        ("edit", {}),
        ("clock_back", 1500),
        ("edit", {"load": {"hours": (6, 18)}}),
        ("live", 1, {}),
    ],
    "a new step does not owe a slot that its leader lacks": [
        (
            "edit",
            {
                "load": {"hours": (6, 12)},
                "bill": {"after": ("load",)},
                "mail": {},
                "feed": {"hours": (0, 6, 9, 12, 18)},
            },
        ),
        ("wait", 700),
        ("edit", {"feed": {"before": "mail"}}),
        ("edit", {"bill": {"before": "mail"}, "check": {"after": ("bill",)}}),
    ],
    "a week that had frequent slots is not dropped": [
        ("edit", {"load": {"days": "* * thu", "hours": (0, 6, 9, 12, 18)}}),
        ("wait", 1500),
        ("wait", 1500),
        ("edit", {"load": {"hours": (9,)}}),
        ("edit", {"load": {"zone": "Europe/Berlin"}}),
    ],
    "a retry does not take along a slot whose need is open": [
        ("edit", {"load": {"hours": (6,)}, "bill": {"after": ("load",)}}),
        ("live", 3, {("load", 2): "ERROR"}),
        ("edit", {"load": {"on_closed": "previous"}}),
        ("revert",),
        ("live", 1, {("bill", 2): "ERROR"}),
        ("wait", 4400),
        ("back_up",),
        ("live", 1, {}),
        ("restore",),
    ],
    "a daily slot in doubt shares its date with frequent ones": [
        ("edit", {"load": {"hours": (2,)}}),
        ("back_up",),
        ("live", 1, {}),
        ("edit", {"load": {"hours": (6, 18)}}),
        ("restore",),
        ("back_up",),
        ("live", 1, {}),
        ("restore",),
    ],
    "the forecast passes over a slot as it turns to its conditions": [
        ("edit", {"load": {"hours": (23,)}, "mail": {"after": ("load",), "condition": True}}),
        ("live", 1, {("load", 2): "ERROR"}),
        ("follow_advice", 0),
        ("wait", 15000),
        ("edit", {"mail": {"missed": "skip"}}),
        ("start", {}),
    ],
    "a wait began while the clock was ahead": [
        ("edit", {"load": {"hours": (18,)}, "bill": {"after": ("load",)}}),
        ("wait", 700),
        ("wait", 1500),
        ("start", {}),
        ("clock_back", 1500),
        ("clock_is_right",),
        ("start", {}),
        ("live", 2, {}),
    ],
    "a follower of a one-off gains a schedule while its failure is needed": [
        (
            "edit",
            {"load": {"days": "once 4"}, "bill": {"after": ("load",)}, "close": {"after": ("bill",), "days": "15 * *"}},
        ),
        ("live", 3, {("bill", 2): "ERROR"}),
        ("edit", {"bill": {"closed": (-2, 4)}}),
        ("live", 1, {}),
    ],
    "a slot whose early run had failed is in an older copy": [
        ("edit", {"feed": {"days": "1 2,5,8,11 *"}}),
        ("live", 1, {}),
        ("start_for", ("feed", 1), 1, "ERROR"),
        ("live", 1, {}),
        ("live", 3, {}),
        ("back_up",),
        ("live", 2, {}),
        ("restore",),
        ("start", {}),
    ],
    "what an older copy knows to be waived is not in doubt": [
        ("edit", {"load": {"hours": (6, 18)}, "mail": {"after": ("load",)}}),
        ("waive", ("mail", 0), 0, 1),
        ("edit", {"load": {"zone": "Pacific/Auckland"}}),
        ("back_up",),
        ("live", 1, {}),
        ("restore",),
    ],
    "a slot that waits does not hold up one that it was moved onto": [
        ("edit", {"load": {"hours": (1, 5, 9, 13, 17, 21)}, "mail": {"after": ("load",)}}),
        ("wait", 700),
        ("edit", {"load": {"hours": (9,)}}),
        ("wait", 700),
        ("live", 1, {("load", 2): "RUNNING"}),
        ("live", 1, {}),
        ("back_up",),
        ("live", 2, {}),
        ("edit", {"load": {"on_closed": "previous", "closed": (-2, 1)}}),
    ],
    "items that bundled their slots differently are joined": [
        ("edit", {"load": {"hours": (1, 5, 9, 13, 17, 21)}}),
        ("edit", {"load": {"items": ("x", "y")}}),
        ("wait", 1500),
        ("resume", ("load", 1), False),
        ("live", 1, {}),
        ("revert",),
    ],
    "a follower gets back its leader and loses for_each at once": [
        ("edit", {"load": {"hours": (9,)}, "mail": {"after": ("load",)}}),
        ("edit", {"mail": {"items": ("x",), "after": ()}}),
        ("live", 1, {}),
        ("revert",),
    ],
    "a run fails after the clock has gone back": [
        ("edit", {"load": {"hours": (2,)}, "bill": {"after": ("load",)}, "mail": {"after": ("bill",)}}),
        ("wait", 1500),
        ("start", {("mail", 0): "RUNNING"}),
        ("clock_back", 1500),
        ("finish", "ERROR"),
        ("wait", 4400),
    ],
    "a slot that was excused gains a deadline": [
        ("edit", {"load": {"hours": (18,)}, "mail": {"after": ("load",)}}),
        ("wait", 4400),
        ("live", 1, {}),
        ("live", 1, {}),
        ("edit", {"mail": {"deadline": "06:00"}}),
        ("live", 1, {}),
    ],
    "a failing condition gives way to the next slot after an edit": [
        ("edit", {"load": {"hours": (2,)}, "bill": FOLLOWS_LOAD | {"condition": True}}),
        ("conditions_hold", False),
        LIVE,
        ("wait", 1500),
        ("edit", {"load": {"zone": "America/Los_Angeles"}}),
        ("start", {}),
    ],
    "an edit does not take back what audit showed": [
        ("edit", {"load": {"hours": (23,)}, "bill": FOLLOWS_LOAD | {"missed": "skip"}}),
        ("wait", 4400),
        ("edit", {"bill": {"after": ()}}),
    ],
    "frequent slots that are jumped are told": [
        ("edit", {"load": {"hours": (6, 18)}}),
        ("set_next_run", LOAD, 3, 30),
        ("live", 2, {}),
    ],
    "the forecast asks conditions": [
        ("edit", {"load": {"days": "* * thu", "condition": True}, "bill": FOLLOWS_LOAD | {"hours": (6,)}}),
        ("wait", 1500),
        LIVE,
    ],
    "the forecast goes by time": [
        ("edit", {"load": FREQUENT, "bill": FOLLOWS_LOAD}),
        ("live", 2, {LOAD: "RUNNING"}),
        ("finish", "OK"),
        LIVE,
    ],
    "a slot is not passed over for one that never was": [
        ("edit", {"load": {"days": "* * mon"}, "bill": FOLLOWS_LOAD | {"missed": "skip"}}),
        ("wait", 15000),
        ("edit", {"bill": {"days": "* * *"}}),
    ],
    "an advised range leaves out a slot whose need is open": [
        ("edit", {"load": {"hours": (2,)}, "bill": FOLLOWS_LOAD | {"missed": "skip"}}),
        ("set_next_run", BILL, -2, 0),
        ("wait", 4400),
        ("start", {}),
    ],
    "a frequent day that was waived ahead does not run": [
        ("edit", {"load": FREQUENT}),
        ("waive", LOAD, 1, 1),
        ("live", 3, {}),
    ],
    "a follower that gets a schedule leaves its leader's slot alone": [
        ("edit", {"load": {"days": "1,10 * *", "enabled": False}, "bill": FOLLOWS_LOAD}),
        ("wait", 15000),
        ("edit", {"bill": {"zone": "Europe/Berlin"}}),
        LIVE,
    ],
    "moving a once keeps the slots of an earlier schedule": [
        ("edit", {"load": {"hours": (0,)}}),
        ("pause", LOAD),
        LIVE,
        ("edit", {"load": {"days": "once 9"}}),
        ("edit", {"load": {"days": "once 4"}}),
    ],
    "a failed slot is still needed after a new time of day": [
        ("edit", {"load": {"days": "15 * *"}, "bill": FOLLOWS_LOAD}),
        ("live", 1, {LOAD: "ERROR"}),
        ("edit", {"bill": {"zone": "Pacific/Auckland"}, "load": {"hours": (9,)}}),
        ("live", 3, {}),
    ],
    "a follower that gets a calendar keeps its weekend": [
        ("edit", {"load": {"hours": (6,)}, "bill": FOLLOWS_LOAD}),
        ("live", 3, {}),
        ("edit", {"bill": {"on_closed": "previous"}}),
        ("wait", 4400),
    ],
    "a slot does not wait for ever behind one that waits its turn": [
        ("edit", {"load": {"hours": (23,)}, "bill": FOLLOWS_LOAD | {"missed": "all"}, "mail": FOLLOWS_BILL}),
        ("wait", 700),
        LIVE,
        ("edit", {"mail": {"hours": (23,)}}),
        ("wait", 1500),
        ("waive", BILL, -1, 0),
        LIVE,
    ],
    "a failed once is still needed under a new schedule": [
        ("edit", {"load": {"days": "once 1"}, "bill": FOLLOWS_LOAD}),
        ("live", 2, {LOAD: "ERROR"}),
        ("edit", {"bill": {"days": "* * *"}}),
        ("edit", {"load": {"days": "* * mon"}}),
        LIVE,
    ],
    "an advised range leaves out every slot whose need is open": [
        ("edit", {"load": {"hours": (2,)}, "bill": FOLLOWS_LOAD | {"missed": "skip"}}),
        *[("wait", 4400), ("start", {})] * 2,
    ],
    "an advised waiver finds a frequent slot that was put off": [
        ("edit", {"load": {"hours": (6, 18)}, "bill": FOLLOWS_LOAD}),
        ("set_next_run", BILL, 3, 30),
        ("live", 5, {}),
    ],
    "a follower of items that bundle their slots differently doubles none": [
        ("edit", {"load": {"hours": (6, 18), "items": ("x", "y")}, "bill": FOLLOWS_LOAD | {"items": ("x",)}}),
        ("edit", {"load": {"hours": (2,)}}),
        LIVE,
        ("revert",),
        ("wait", 1800),
        ("waive", LOAD, -3, 0),
        ("edit", {"bill": {"items": ()}}),
    ],
    "a doubt outlasts for_each going and coming back": [
        ("edit", {"load": {"days": "15 2 *"}}),
        ("live", 2, {}),
        ("edit", {"load": {"items": ("x", "y")}}),
        ("edit", {"load": {"days": "1 * *"}}),
        ("edit", {"load": {"items": ()}}),
        ("revert",),
    ],
    "slots that only a wrong clock had shown are taken back": [
        ("edit", {"load": FREQUENT, "bill": FOLLOWS_LOAD}),
        ("wait", 1500),
        ("set_next_run", BILL, 2, 0),
        ("clock_back", 4400),
        ("edit", {"load": None}),
    ],
    "slots that a runner has seen come due outlast their leader and a wrong clock": [
        ("edit", {"load": FREQUENT, "bill": FOLLOWS_LOAD}),
        ("pause", BILL),
        ("wait", 1500),
        ("start", {}),
        ("clock_back", 4400),
        ("edit", {"load": None}),
    ],
    "a weekend that was moved to before the job was added is not owed": [
        ("wait", 4400),
        ("edit", {"load": {"on_closed": "previous"}}),
        ("edit", {"load": {"on_closed": "next"}}),
        LIVE,
    ],
}

SIGN = ("done", "sign", 0)
PAID = [
    ("declare", {"load": (), "sign": ("load",), "pay": ("sign",), "mail": ("pay",)}, "once", None),
    ("next_day", {}),
    SIGN,
    ("start", {}),
]
CORRECT, REFUSE = ("redo", "load", 0, False, "OK"), ("waive", "sign", 0)
CORRECT_ALL = ("redo", "load", 0, True, "OK")

# What was paid is corrected, and signed again. The payment must not stay OK.
BEFORE_SIGNING_AGAIN = {
    "refused, then corrected": [REFUSE, CORRECT],
    "asked for again, then corrected": [("redo", "sign", 0, False, "OK"), CORRECT],
    "asked for from further down, then corrected": [("redo", "mail", 0, False, "OK"), CORRECT],
    "corrected with downstream, then refused": [CORRECT_ALL, REFUSE],
}


@pytest.mark.parametrize("name", BEFORE_SIGNING_AGAIN)
def test_a_sign_off_that_was_not_in_force_when_its_data_changed(name):
    replay([*PAID, *BEFORE_SIGNING_AGAIN[name], SIGN], kind="corrections")


@pytest.mark.parametrize("name", HISTORIES)
def test_history(name):
    replay(HISTORIES[name])
