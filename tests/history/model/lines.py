"""Which lines the book must have, and why one may appear, move, change or vanish."""

from history.model.accounts import GIVEN_UP, GRACE, NEVER_OWED, OPEN, SETTLED, TICK, UNTAKEN, Slot
from history.model.needs import has_later_slot, is_yet_to_come
from history.model.schedules import NONE, ONE_DAY, WEEK, on, period_of, shorter_period


def take_in(model, account, lines):
    due, account.due = account.due, []
    if account.schedule and model.now > account.cursor:
        due, account.cursor = due + account.schedule.between(account.cursor, model.now), model.now
    if account.kept and account.kept.at <= model.now:
        due, account.kept = [*due, account.kept], None
    if lines == account.lines and not (due or account.expected or account.happened):
        return
    who, due = account.id, {each.key: each for each in due}
    for key in sorted(account.slots.keys() - lines.keys(), key=lambda key: account.slots[key].at, reverse=True):
        slot = account.slots.pop(key)
        assert may_vanish(model, account, slot), f"{who} has lost {slot}"
        account.expected.pop(key, None)
    for key, line in lines.items():
        if key not in account.slots:
            assert key in due or may_appear(model, account, line), f"{who} never owed {line}"
            at, layout = due.get(key, line).at, model.layout - ("edit" in account.happened)
            known = [each for each in (due.get(key), *leaders_slots(model, account, line)) if isinstance(each, Slot)]
            schedule = known[0].schedule if known else _schedule_of(account, key, at)
            keeps_old_time = account.before and (key, line.at) in on(account.before, key.day)
            account.slots[key] = Slot(key, at, line.at if keeps_old_time else min(at, line.at), schedule, layout)
            if line.outcome == "MISSED":  # A day that its leader never owed, and has run after all.
                theirs = (each.doubt for each in leaders_slots(model, account, line) if each.outcome == "OK")
                account.slots[key].doubt = next((each for each in theirs if each in NEVER_OWED), None)
            account.slots[key].has_waited = bool(known) or "had needs" in account.happened  # Within the sync.
    owed = {key for key, each in due.items() if not is_moved_from_the_past(account, each)} - account.not_owed
    if owed - lines.keys() and account.head:
        theirs = model.accounts[account.head].slots.values()
        owed -= {
            slot.key
            for slot in theirs
            if slot.doubt in NEVER_OWED or slot.at < account.joined < due.get(slot.key, slot).at
        }
    if owed - lines.keys() and account.schedule:
        had = {
            account.schedule.identity(slot)
            for slot in account.slots.values()
            if slot.schedule.days == account.schedule.days
        }
        owed = {key for key in owed if account.schedule.identity(due[key]) not in had}
    missing = (owed | account.expected.keys()) - lines.keys()
    assert not missing, f"{who} owes {', '.join(map(str, missing))}, which is not in the book"
    for key, line in lines.items():
        if line != account.lines.get(key) or key in account.expected:
            _take_in_line(model, account, account.slots[key], line)
    account.lines = lines
    if "edit" in account.happened and not account.happened & {"regained", "return to a chain"}:
        check_nothing_dropped(model, account)


def _schedule_of(account, key, at):
    known = [each for each in (account.schedule, account.before, account.lost) if each]
    return next((each for each in known if (key, at) in on(each, key.day)), known[0])


def is_moved_from_the_past(account, due, schedule=None):
    """A calendar may move a slot from before the schedule began to after it. The page does not say if that is owed."""
    schedule = schedule or account.schedule
    unmoved = schedule and schedule.on_closed and on(schedule._replace(on_closed=None), due.day)
    return unmoved and unmoved[0].at <= account.scheduled_since


def _take_in_line(model, account, slot, line):
    assert line.at == slot.at or may_move(model, account, slot, line), f"{account.id}: {slot} moved to {line.at}"
    if slot.has_ended and line.doubt and line.doubt != slot.doubt:  # It is entered again, for another reason.
        slot.is_untold = slot.is_untold or None
    if line.at != slot.at:
        slot.waiting_since, slot.keeps_turn = None, False
    slot.at, slot.doubt, slot.is_late, slot.is_finding = (
        line.at,
        line.doubt or slot.doubt,
        line.is_late,
        line.is_finding,
    )
    if expected := account.expected.get(slot.key):
        is_given_up = bool(expected & {"MISSED", *UNTAKEN}) and line.outcome in given_up_with_leader(
            model, account, slot
        )
        is_given_up |= bool(expected <= GIVEN_UP and line.at > model.now and given_up_with_leader(model, account, slot))
        is_passed = expected == UNTAKEN and line.outcome == "MISSED" and may_be_missed(model, account, slot)
        assert line.outcome in expected or is_given_up or is_passed or is_lost_with_an_edit(account, line), (
            f"{account.id}: {line} should be {' or '.join(expected)}"
        )
        slot.is_decided |= line.outcome in expected & {"RUNNING", *GIVEN_UP} and "hand-over" not in account.happened
        account.keys_ahead |= {slot.key} if slot.at > model.now and line.outcome in ("RUNNING", "WAIVED") else set()
        slot.is_early = slot.at > model.now if line.outcome == "RUNNING" else slot.is_early
    elif line.outcome != slot.outcome:
        assert may_become(model, account, slot, line.outcome), f"{account.id}: {slot} became {line.outcome}"
    if line.outcome == "MISSED" and slot.outcome in ("FAILED", "STALE"):
        slot.is_untold = None
    elif line.outcome == "MISSED" and slot.outcome not in OPEN:
        was_away = "return" in account.happened or ("edit" in account.happened and slot.doubt == "restored")
        slot.is_untold = None if slot.doubt and (slot.has_ended or was_away) else True
    slot.outcome = line.outcome
    slot.has_ended |= line.outcome in OPEN | SETTLED
    slot.was_past |= slot.at <= model.now
    slot.had_ok |= line.outcome == "OK"
    slot.has_waited |= line.outcome == "WAITING"


def leaders_slots(model, account, slot, is_new_step=False):
    """A step that is too new to have it is passed over."""
    found = []
    for leader in (model.accounts[id] for id in (account.needs[0] if is_new_step else account.leaders)):
        if same := leader.slots.get(slot.key):
            found.append(same)
        elif slot.at < leader.added and leader.needs:
            found += leaders_slots(model, leader, slot, is_new_step=True)
    return found


def given_up_with_leader(model, account, slot):
    outcomes = {each.outcome for each in leaders_slots(model, account, slot)}
    return outcomes if outcomes <= GIVEN_UP else set()


def check_against_leaders(model, account):
    for slot in account.slots.values():
        if slot.outcome in UNTAKEN and slot.at <= model.now:
            is_given_up = given_up_with_leader(model, account, slot) and not is_yet_to_come(model, account, slot)
            assert not is_given_up, f"{account.id}: {slot} outlives its leader's"
        elif slot.outcome in GIVEN_UP and not slot.is_decided and slot.layout == model.layout:
            theirs = {each.outcome for each in leaders_slots(model, account, slot)}
            assert "OK" not in theirs, f"{account.id}: {slot} stays given up, although its leader has run after all"


def may_vanish(model, account, slot):
    is_left_behind = "hand-over" in account.happened and account.before and account.before.period == NONE
    if (is_left_behind or (account.happened & {"prune", "hand-over"} and slot.period == NONE)) and slot.at <= model.now:
        return account.expected.pop(slot.key, {slot.outcome}) <= SETTLED
    is_ahead = slot.at > model.now and slot.outcome in ("DUE", "SKIPPED", "MISSED") and not slot.doubt and slot.was_past
    if "clock went back" in account.happened or is_ahead:
        if slot.at > model.now:
            account.cursor = min(
                account.cursor, slot.at - TICK, max(model.now, model.highest)
            )  # So it is demanded again.
        return (slot.at > model.now or slot.is_early) and (slot.is_skipped_by_hand or not slot.is_decided)
    if "edit" not in account.happened or slot.is_decided:
        return False
    return slot.schedule.is_once or slot.doubt == "dropped" or (slot.doubt and slot.at > model.now)


def may_move(model, account, slot, line):
    is_put_off = line.at == account.put_off or ("jump" in account.happened and slot.outcome == "DUE")
    is_put_off |= any(line.at == each.put_off for each in model.present())
    is_as_leader = any(each.at == line.at for each in leaders_slots(model, account, slot))
    is_new = "hand-over" in account.happened or (slot.outcome is None and "return to a chain" in account.happened)
    if slot.outcome is None and account.before and (slot.key, line.at) in on(account.before, slot.day):
        return True  # It keeps its old time.
    is_new |= "restore" in account.happened
    is_once = any(each and each.is_once for each in (slot.schedule, account.schedule))
    return is_put_off or is_as_leader or is_new or (is_once and "edit" in account.happened)


def may_appear(model, account, line):
    if line.doubt == "restored" and "restore" in account.happened and line.at > account.cursor:
        return True
    if is_lost_with_an_edit(account, line) or (line.doubt == "stood_in" and "was away" in account.happened):
        return True
    if line.key in account.expected or line.key in account.moved or leaders_slots(model, account, line):
        return True
    if "return to a chain" in account.happened:
        return True  # Its chain may have had other slots meanwhile.
    new = account.schedule and on(account.schedule, line.day)
    if line.outcome == "DUE" and line.at > model.now and (line.key, line.at) in (new or ()):
        return True  # It is entered ahead, which `audit` does not show.
    if "return" in account.happened and line.at <= account.cursor and line.key in [each.key for each in new]:
        return True
    if any(each.key == line.key and account.cursor < each.at <= model.highest for each in new or ()):
        return True  # A sync counts from the highest time.
    if "jump" in account.happened:
        return new and account.put_off and account.put_off <= line.at <= model.now
    if "edit" not in account.happened or not account.before or not account.schedule:
        return False
    old = on(account.before._replace(on_closed=None), line.day) or on(account.before, line.day)
    if line.doubt == "too_soon":
        return new and is_too_soon(account, line)
    return is_dropped(account, line) if line.doubt == "dropped" else new and (old or account.schedule.is_once)


def is_lost_with_an_edit(account, line):
    """The job may have run under today's file before the older database was put back."""
    return line.doubt == "restored" and line.outcome == "MISSED" and "first sync after a restore" in account.happened


def is_dropped(account, line):
    old, new = account.before, account.schedule
    period = min(old.period, new.period)
    coming = new.between(account.cursor, line.at + (400 if period > WEEK else 20) * ONE_DAY)
    periods = {period_of(period, each.day) for each in (*account.slots.values(), *coming)}
    return period != NONE and period_of(period, line.day) not in periods and (on(old, line.day) or on(new, line.day))


def is_too_soon(account, line):
    period = shorter_period(account.before, account.schedule)
    return any(
        period_of(period, slot.day) == period_of(period, line.day)
        or line.at - slot.at < account.schedule.shortest_gap / 2
        for slot in account.slots.values()
    )


def check_nothing_dropped(model, account):
    old, new = account.before, account.schedule
    if not old or not new or old == new or old.is_once or new.is_once or NONE in (old.period, new.period):
        return
    period, was_next = min(old.period, new.period), next(old.coming(account.cursor))
    is_this_period = period >= WEEK and period_of(period, was_next.day) == period_of(period, old.date_of(model.now))
    if (on(new, was_next.day) or is_this_period) and not any(
        is_moved_from_the_past(account, was_next, each) for each in (old, new)
    ):
        since = account.cursor - 10 * ONE_DAY * (model.highest > model.now)  # What is moved back may be yet to come.
        coming = new.between(since, was_next.at + 2 * new.shortest_gap + 10 * ONE_DAY)
        of_head = model.accounts[account.head].slots.values() if account.head else ()
        had = [
            *account.slots.values(),
            *(each for each in of_head if each.outcome in SETTLED or each.at < account.joined),
        ]
        periods = {period_of(period, each.day) for each in (*had, *coming)}
        assert period_of(period, was_next.day) in periods, f"{account.id}: the edit dropped {was_next.day} in silence"


def may_become(model, account, slot, outcome):
    """Without a run or a decision of its own."""
    if slot.schedule.is_once and "edit" in account.happened and slot.outcome in OPEN and outcome in ("DUE", "WAIVED"):
        return True  # Moving it puts it off, even if it had failed.
    if outcome == "MISSED" and slot.doubt == "restored" and "restore" in account.happened:
        return True
    if outcome == "STALE":  # The test of corrections looks at which.
        return slot.outcome in ("OK", "SKIPPED") and any(each.has_replaced for each in model.accounts.values())
    if outcome in UNTAKEN:
        return slot.outcome in (None, *UNTAKEN) or may_be_owed_again(model, account, slot)
    if (
        slot.is_early
        and "clock went back" in account.happened
        and outcome in ("FAILED", "SKIPPED")
        and slot.at > model.now
    ):
        return True  # No runner had seen its time come.
    if outcome in GIVEN_UP:
        had_other_leader = slot.outcome in (None, "MISSED", *UNTAKEN) and "was away" in account.happened
        return had_other_leader or (outcome in given_up_with_leader(model, account, slot) and slot.outcome != "OK")
    return outcome == "MISSED" and may_be_missed(model, account, slot)


def may_be_owed_again(model, account, slot):
    if slot.at > model.now and not slot.is_decided:  # The clock has gone back.
        return True
    if slot.outcome == "MISSED":
        is_left_to_leader = "edit" in account.happened and slot.doubt and leaders_slots(model, account, slot)
        was_never_entered = "clock went back" in account.happened and slot.is_untold
        return is_left_to_leader or was_never_entered or "jump" in account.happened
    return slot.is_early and slot.outcome in ("FAILED", "SKIPPED")


def may_be_missed(model, account, slot):
    if slot.is_early and slot.outcome in ("FAILED", "SKIPPED"):
        return slot.at <= model.now or slot.doubt
    if slot.outcome in GIVEN_UP:  # Its leader has run after all.
        return (slot.is_skipped_by_hand or not slot.is_decided) and not given_up_with_leader(model, account, slot)
    if slot.outcome in OPEN or slot.outcome in SETTLED:
        return False
    if slot.doubt or "regained" in account.happened or (account.put_off and slot.at < account.put_off):
        return True
    is_passed = has_later_slot(model, account, slot)
    if account.job.missed == "skip" and is_passed:
        return model.is_starting or account.needs or "had needs" in account.happened or account.job.condition
    if not model.is_starting:
        return False
    if account.job.condition and is_passed and not model.conditions_hold:
        return True
    if account.job.missed == "skip":
        return not slot.keeps_turn and model.now - slot.at > GRACE
    return account.job.missed == "once" and is_passed and (not slot.keeps_turn or account.is_cumulative)
