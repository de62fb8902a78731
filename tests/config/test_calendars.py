import statistics
from datetime import date

import holidays
import pytest
from duebook.config.calendars import REGIONAL_COUNTRIES
from duebook.config.load import load
from duebook.errors import ConfigError
from duebook.model import Job
from duebook.schedule.working_days import WorkingDays


def loaded(tmp_path, keys):
    job = "{workday: 1, calendar: c, actions: [{run: x}]}"
    (tmp_path / "jobs.yaml").write_text(f"calendars:\n  c: {{{keys}}}\njobs: {{a: {job}}}")
    return load(str(tmp_path / "jobs.yaml"))


@pytest.mark.parametrize(
    ("keys", "day", "reason"),
    [
        ("country: SE", "2026-06-19", "Midsummer Eve"),
        ("country: SE", "2026-12-24", "Christmas Eve"),
        ("country: SE", "2026-12-31", "New Year's Eve"),
        ("country: SE", "2026-04-30", None),
        ("country: SE, weekend: [sun]", "2026-06-19", "Midsummer Eve"),
        ("country: SE, open: [12-31]", "2026-12-31", None),
        ("country: SE, categories: []", "2026-06-19", None),
        ("country: SE, categories: [public]", "2026-06-19", None),
        ("country: GB, subdivision: ENG", "2026-04-06", "Easter Monday"),
        ("country: DE, subdivision: BY", "2028-08-15", None),
        ("country: DE, subdivision: BY, categories: [Catholic]", "2028-08-15", "Assumption Day"),
        ("country: DE, subdivision: BY, categories: [catholic]", "2028-12-25", "Christmas Day"),
        ("country: AT, categories: [public, bank]", "2026-12-24", "Christmas Eve"),
        ("market: NYSE", "2026-11-27", None),
        ("market: NYSE, categories: [half_day]", "2026-11-27", "Day after Thanksgiving"),
    ],
)
def test_closed_days_of_a_stored_job(tmp_path, keys, day, reason):
    job = loaded(tmp_path, keys).jobs["a"]
    stored = Job.from_json(job.to_json()).schedule
    assert {stored} == {job.schedule}
    found = WorkingDays(stored.calendar).why_closed(date.fromisoformat(day))
    assert found is None if reason is None else reason in found


def test_a_calendar_without_categories_stores_none(tmp_path):
    assert "categories" not in loaded(tmp_path, "country: SE").jobs["a"].to_json()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("country: DE, categories: [catolic]", "did you mean 'catholic'"),
        ("country: DE, categories: [bank]", "catholic, public"),
        ("market: ECB, categories: [bank]", "allowed: public"),
        ("categories: [bank]", "needs a `country` or a `market`"),
        ("country: XX, categories: [bank]", "unknown country"),
        ("country: DE, categories: [[bank]]", "categories"),
    ],
)
def test_wrong_categories(tmp_path, keys, message):
    with pytest.raises(ConfigError) as caught:
        loaded(tmp_path, keys)
    [problem] = caught.value.problems
    assert message in problem.message


def test_validate_warns_of_a_country_that_needs_a_subdivision(project):
    loaded(project.folder, "country: gb")
    printed = project.duebook("validate")
    assert "jobs.yaml:2:16: warning:" in printed and "ENG, NIR, SCT, WLS" in printed
    for keys in ("country: GB, subdivision: SCT", "country: US", "country: SE", "market: XLON"):
        assert loaded(project.folder, keys).warnings == []


def test_the_regional_countries_are_those_of_the_holiday_data():
    years = range(2019, 2026)

    def days_left_out(country, subdivisions):
        national = holidays.country_holidays(country, years=years)
        regional = (holidays.country_holidays(country, subdiv=each, years=years) for each in subdivisions)
        return statistics.median(sum(map(national.is_working_day, days)) for days in regional) / len(years)

    countries = holidays.list_supported_countries(include_aliases=False)
    assert {
        code for code, parts in countries.items() if parts and days_left_out(code, parts) >= 2
    } == REGIONAL_COUNTRIES
