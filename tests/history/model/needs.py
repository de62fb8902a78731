"""What a slot needs, when it may start, and when it may stay pending."""

from history.model.accounts import GRACE, NEVER_OWED, SETTLED, UNTAKEN
from history.model.schedules import NONE, ONE_DAY, WEEK, on, period_of, shorter_period


def needs_of(model, account, slot, also_doubtful=False):
    """The slots that must be settled first. One is doubtful if its schedule had later ones, which were never owed."""
    previous = account.needs and _previous(account, slot, also_doubtful)
    for id in (id for group in account.needs for id in group):
        other = model.accounts[id]
        if id in account.leaders and (same := other.slots.get(slot.key)):
            yield same
        elif id in account.leaders and any(slot.key in model.accounts[each].slots for each in account.leaders):
            continue  # It needs the items that have it.
        elif id in account.leaders and slot.at < other.added and other.leaders:
            yield from needs_of(model, other, slot, also_doubtful)  # A new step is passed over.
        else:
            before = [each for each in other.slots.values() if each.first_at <= slot.first_at]
            before = [each for each in before if each.doubt not in NEVER_OWED]
            yield from (each for each in before if not previous or each.first_at > previous.at)
            if also_doubtful:  # A one-off has no next. One that was put off may count at its new time too.
                yield from (each for each in before if each.schedule.is_once or (previous and each.at > previous.at))
            if also_doubtful and previous and previous.at < other.added:  # A new step has no earlier slots.
                yield from (each for job in jobs_before(model, other) for each in job.slots.values())
            latest = max(before, key=lambda each: each.first_at, default=None)
            if latest and (also_doubtful or not latest.schedule.between(latest.first_at, slot.first_at)):
                yield latest


def _previous(account, slot, also_doubtful):
    """After an edit, the one that its job really had may differ from its schedule's."""
    schedule = slot.schedule if also_doubtful or not slot.schedule.is_once else account.schedule
    if not schedule or schedule.is_once or not (planned := schedule.previous(slot.first_at)):
        return None
    had = max((each for each in account.slots.values() if each.at < slot.at), key=lambda e: e.at, default=planned)
    return (min if also_doubtful else max)(planned, had, key=lambda each: each.at)


def jobs_before(model, account):
    for id in (id for group in account.needs for id in group):
        yield model.accounts[id]
        yield from jobs_before(model, model.accounts[id])


def unsettled_needs(model, account, slot, also_doubtful=False):
    return [need for need in needs_of(model, account, slot, also_doubtful) if need.outcome not in SETTLED]


def has_later_slot(model, account, slot):
    return any(slot.at < each.at <= model.now for each in account.slots.values())


def check_start(model, account, slot, is_asked):
    who = f"{account.id} started {slot}"
    assert not unsettled_needs(model, account, slot), f"{who} before its needs were settled"
    assert not account.job.condition or model.conditions_hold, f"{who} although its condition fails"
    if is_asked:
        assert slot.outcome != "OK", f"{who}, which was OK"
        return
    assert account.can_run, f"{who} while it was paused or switched off"
    assert slot.outcome in UNTAKEN, f"{who}, which was {slot.outcome}"
    assert slot.at <= model.now, f"{who} before its time"
    for done in account.successes:
        check_not_twice(who, slot, done)
    if account.job.missed == "all":
        earlier = [each for each in account.slots.values() if each.at < slot.at and each.outcome in UNTAKEN]
        assert not earlier, f"{who} out of turn"
    elif not account.needs and not account.job.condition and not account.put_off:
        later = [each for each in account.slots.values() if slot.at < each.at <= model.now and each.outcome == "DUE"]
        assert slot.has_waited or not later, f"{who}, which is not the latest"
        assert slot.has_waited or account.job.missed != "skip" or model.now - slot.at <= GRACE, f"{who} too late"


def check_not_twice(who, slot, done):
    assert done.key != slot.key, f"{who} a second time"
    period = min(shorter_period(done.schedule, slot.schedule), done.narrowest, slot.narrowest)
    if period == NONE or slot.doubt or done.doubt:  # A person has decided that its chain is to run.
        return
    assert period_of(period, done.day) != period_of(period, slot.day), f"{who}, but {done.day} did that period"
    is_new_day = done.schedule.days != slot.schedule.days and not on(done.schedule, slot.day)
    is_new_day &= 0 <= slot.layout - done.layout <= 1 and slot.schedule.on_closed != "previous"  # Else it was moved.
    if is_new_day and done.day < slot.day and not slot.schedule.is_once and not done.is_early:
        assert slot.at - done.at >= slot.schedule.shortest_gap / 2, f"{who} too soon after {done}"


def must_refuse_extra(account):
    return not account.is_cumulative and any(slot.outcome == "WAITING" for slot in account.slots.values())


def check_extra_start(model, account, is_asked):
    if is_asked:
        assert not must_refuse_extra(account), f"{account.id} had an extra run while a slot was waiting"
    else:
        assert account.put_off and account.put_off <= model.now, f"the schedule started {account.id} for no slot"


def check_pending(model, account, slot):
    """When a runner has done all that it could."""
    if slot.outcome == "WAITING":
        assert has_reason_to_wait(model, account, slot), f"{account.id} waits for nothing on {slot}"
    else:
        assert is_held(model, account, slot), f"{account.id} leaves {slot} as it is"


def is_held(model, account, slot):
    shared_a_wait = slot.key.at or any(each.outcome == "WAITING" for each in account.slots.values())
    return (
        not account.can_run
        or account.run_is_for
        or (account.put_off and account.put_off > model.now)
        or (shared_a_wait and any(each.run_is_for for each in jobs_before(model, account)))
        or (slot.doubt and unsettled_needs(model, account, slot))
    )


def is_yet_to_come(model, account, slot):
    """A new leader, or an item whose time has changed, has that date later."""
    leaders = (model.accounts[id] for id in account.leaders)
    return any(e.key == slot.key and e.at > model.now for other in leaders for e in on(other.schedule, slot.day))


def has_unmet_need(model, account, slot):
    is_asking = account.job.condition and not model.conditions_hold
    if is_asking or unsettled_needs(model, account, slot, also_doubtful=True) or is_yet_to_come(model, account, slot):
        return True
    for other in (each for each in jobs_before(model, account) if each.schedule.on_closed == "next"):
        week = (day for ago in range(10) for day in on(other.schedule, slot.day - ago * ONE_DAY))
        if other.schedule.period >= WEEK and any(each.at > model.now for each in week):
            return True  # A closed day has put it off.
    # After an edit it keeps the needs that it had, which the model does not remember.
    before = (each for other in jobs_before(model, account) for each in other.slots.values())
    earlier = max((each for each in account.slots.values() if each.at < slot.at), key=lambda e: e.at, default=slot)
    return min(slot.layout, earlier.layout) != model.layout and any(each.outcome not in SETTLED for each in before)


def has_reason_to_wait(model, account, slot):
    if has_unmet_need(model, account, slot):
        return True
    is_catching_up = any(each.run_is_for for each in jobs_before(model, account))
    if is_catching_up and (not slot.keeps_turn or account.is_cumulative):
        return True  # Whether it is the one to run is known only after the catch-up.
    if account.job.missed == "all" and any(e.at < slot.at and e.outcome in UNTAKEN for e in account.slots.values()):
        return True
    return is_held(model, account, slot)
