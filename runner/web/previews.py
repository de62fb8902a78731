"""In words, what the next start would do, and what a pause, a resume or a cancel would."""

from collections.abc import Sequence

from ..book import wording
from ..book.forecast import Forecast
from ..book.model import JobSlot, Member, count_slots
from ..clock import show
from ..control.offers import Offer, fingerprint_of
from ..control.pausing import what_a_pause_does
from ..report.lookup import find_job
from ..report.previews import DueNow, after_resume
from ..session import Session
from ..text import count

MOST_DUE_JOBS = 100
_MOST_NAMED = 6


def of_due(due: DueNow) -> Offer:
    says = [f"{each.member.name}: {_of_forecast(each)}." for each in due.forecasts]
    if due.unlisted:
        says.append(f"{count(len(due.unlisted), 'more job')} for the slots that are due: {', '.join(due.unlisted)}.")
    return Offer(says, fingerprint_of(sorted(map(_facts, due.forecasts)), sorted(due.unlisted)))


def of_pause(session: Session, name: str) -> Offer:
    record = find_job(session, name)
    wish = record.wish
    return Offer(
        [f"{record.name} {what_a_pause_does(record, None)}."], fingerprint_of(wish.status, wish.reason, wish.until)
    )


def of_resume(session: Session, name: str, skips_missed: bool) -> Offer:
    record = find_job(session, name)
    member, skipped, follows, forecasts = after_resume(session, record, skips_missed)
    says = [f"{record.name} is resumed."]
    if member and skipped:
        says.append(f"It skips {count(count_slots(skipped), 'slot')}: {_slots(member, skipped)}.")
    says += [f"{each}." for each in follows]
    says += listed([f"At the next start, {each.member.name}: {_of_forecast(each)}." for each in forecasts])
    if member is None or not member.may_run:
        says.append(f"It still cannot run, since {member.switches.obstacle if member else 'it is INVALID'}.")
    elif not forecasts:
        says.append("The next start has nothing of it to run.")
    return Offer(says, fingerprint_of(says, of_pause(session, name).fingerprint, [_facts(each) for each in forecasts]))


def of_cancel(run_id: int, status: str) -> str:
    return f"Run {run_id} ends as {status}."


def still_due(due: DueNow) -> list[str]:
    return listed([f"{each.member.name} is still due: {_why_still_due(each)}." for each in due.forecasts if each.runs])


def listed(sentences: Sequence[str]) -> list[str]:
    more = len(sentences) - _MOST_NAMED
    return [*sentences[:_MOST_NAMED], *([f"And {more} more."] if more > 0 else [])]


def _of_forecast(forecast: Forecast) -> str:
    member, job, passed = forecast.member, forecast.member.job, forecast.passed_over
    slots = [
        *([_slots(member, forecast.to_run)] if forecast.to_run else []),
        *(["the time that was set by hand"] if forecast.is_extra else []),
    ]
    provided = ", if its conditions hold" if job.wait_for else ""
    left_open = [each for each in passed if (own := member.slots.get(each.id)) and own.outcome.is_open]
    parts = [
        forecast.runs and f"{count(forecast.runs, 'run')}, for {' and '.join(slots)}{provided}",
        forecast.runs and forecast.obstacle and f"but not now, since {forecast.obstacle}",
        passed
        and f"{count(count_slots(passed), 'slot')} passed over{' and left open' * bool(left_open)}: "
        + _slots(member, passed),
        forecast.waiting and f"still waiting: {_slots(member, forecast.waiting)}",
    ]
    return "; ".join(part for part in parts if part)


def _facts(forecast: Forecast) -> str:
    slots = sorted((own.id, own.size) for own in (*forecast.to_run, *forecast.waiting))
    return fingerprint_of(forecast.member.name, slots, forecast.is_extra)


def _why_still_due(forecast: Forecast) -> str:
    answer = next((own.reason for own in forecast.to_run if own.answer), None)
    return forecast.obstacle or answer or "the next start takes it"


def _slots(member: Member, slots: Sequence[JobSlot]) -> str:
    first, last, zone_name = slots[0], slots[-1], member.job.schedule.timezone
    if not first.id.is_frequent:
        return wording.dates(member, slots)
    return " to ".join(dict.fromkeys([show(first.at, zone_name), show(last.last_at, zone_name)]))
