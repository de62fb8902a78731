"""Who must have been told of what, once a runner has done all that it could."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from history.model.accounts import GRACE, NEVER_OWED, OPEN, UNTAKEN
from history.model.needs import jobs_before
from history.model.schedules import ONE_DAY


def deadline_of(account, slot):
    deadline = account.job.deadline
    if not isinstance(deadline, str):
        return slot.at + (timedelta(hours=deadline) if deadline else ONE_DAY)
    zone = ZoneInfo(account.schedule.zone)
    day = slot.at.astimezone(zone).date()
    times = (datetime.combine(each, time.fromisoformat(deadline), zone) for each in (day, day + ONE_DAY))
    return next(each for each in times if each > slot.at).astimezone(UTC)


def is_late(model, account, slot):
    if not account.job.enabled or slot.doubt in NEVER_OWED:
        return False
    if slot.has_ended or slot.outcome not in (*UNTAKEN, "RUNNING"):
        return False
    if account.job.deadline:
        return deadline_of(account, slot) < model.now
    return slot.outcome == "WAITING" and slot.waiting_since and slot.waiting_since + ONE_DAY < model.now


def needs_attention(account, slot):
    will_be_covered = slot.outcome == "MISSED" and account.is_frequent and account.can_cover(slot)
    return slot.outcome in OPEN and not will_be_covered


def check_findings(model, account):
    for slot in account.slots.values():
        if slot.outcome in OPEN:
            assert slot.is_finding == needs_attention(account, slot), f"{account.id}: {slot} is or is not a finding"
        elif is_late(model, account, slot):
            before = (each for other in jobs_before(model, account) for each in other.slots.values())
            assert slot.is_finding or any(each.is_finding for each in before), f"{account.id}: {slot} is no finding"
        elif slot.outcome == "DUE" and account.can_run and not slot.has_waited and not slot.doubt:
            is_overdue = model.now - slot.at > GRACE and slot.layout == model.layout and not slot.is_early
            assert slot.is_finding or not is_overdue, f"{account.id}: {slot} is not shown as overdue"
        if slot.is_late:
            has_earlier_wait = slot.key.at or slot.at != slot.first_at  # Handed on, or from before it was put off.
            is_past = has_earlier_wait or deadline_of(account, slot) <= model.now
            assert account.job.enabled and is_past, f"{account.id}: {slot} is not late"


def check_told(model, account, missed, is_told_late):
    slots = account.slots.values()
    if not (account.is_cumulative and any(slot.outcome == "RUNNING" for slot in slots)):
        news = [slot.is_untold for slot in slots if slot.outcome == "MISSED" and needs_attention(account, slot)]
        least, most = news.count(True), len(news) - news.count(False)
        assert least <= missed <= most, f"{account.id} has missed {least} slots, and people were told of {missed}"
        for slot in slots:
            slot.is_untold = False if needs_attention(account, slot) else slot.is_untold and None
    assert not is_told_late or any(slot.is_late for slot in slots), f"people were told that {account.id} is late"
    account.is_told_late |= is_told_late
    for slot in slots if is_told_late or (account.is_told_late and not account.job.deadline) else ():
        slot.was_told_late |= slot.is_late
    before = (slot for other in jobs_before(model, account) for slot in other.slots.values())
    has_cause = any(slot.outcome in OPEN or slot.is_late for slot in before)
    for slot in (slot for slot in slots if is_late(model, account, slot)):
        assert slot.is_late, f"{account.id} is not shown as late for {slot}"
        if account.job.deadline and not (account.is_frequent or slot.key.at):  # Each slot, whatever the cause.
            assert slot.was_told_late, f"nobody was told that {account.id} has passed its deadline for {slot}"
        elif has_cause and not account.job.deadline:
            slot.blamed = model.now
        elif not slot.blamed or slot.blamed + (deadline_of(account, slot) - slot.at) < model.now:
            is_known = account.is_told_late or any(each.is_late and each.was_told_late for each in slots)
            assert is_known, f"nobody was told that {account.id} is late for {slot}"
    account.is_told_late &= any(slot.is_late for slot in slots)
