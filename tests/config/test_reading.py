import json
import textwrap
from functools import reduce
from operator import getitem

import jsonschema
import pytest
from duebook.config.load import load
from duebook.config.nodes import Parser
from duebook.config.shape import job_keys, schema_text
from duebook.config.sources import Source
from duebook.errors import ConfigError
from duebook.model import Job, Schedule, defaults_of

FILE = """\
timezone: Europe/Oslo
x-night: &night {every: 1d, at: 2:30}
calendars:
  home: {country: NO, closed: [12-24, 2027-5-7]}
jobs:
  on:
    <<: *night
    description: Größe
    calendar: home
    enabled: no
    env: {MODE: 0755, VERSION: 1.10, FLAG: true, EMPTY: }
    actions:
      - run: |
          echo one
          echo two
        params: {days: 14, zip: 01234, rate: 0.10, word: no, quoted: "7", nothing: null, list: [1, a]}
      - run: [sleep, 1]
"""


def read(tmp_path, content):
    path = tmp_path / "jobs.yaml"
    path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return load(str(path))


def test_values_mean_what_was_typed(tmp_path):
    job = read(tmp_path, FILE).jobs["on"]
    assert (job.schedule.at, job.schedule.calendar.country, job.enabled) == ("02:30", "NO", False)
    assert job.schedule.calendar.closed == ("12-24", "2027-05-07")
    assert job.env == {"MODE": "0755", "VERSION": "1.10", "FLAG": "true", "EMPTY": ""}
    expected = {"days": 14, "zip": "01234", "rate": 0.1, "word": "no", "quoted": "7", "nothing": None, "list": [1, "a"]}
    assert job.actions[0].params == expected
    assert job.actions[0].params_as_typed["rate"] == "0.10"
    assert job.actions[1].spec == ["sleep", "1"]


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.replace("\n", "\r\n").encode(),
        FILE.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + FILE.encode("utf-16-be"),
        FILE.rstrip().encode(),
        f"---\n{FILE}---\n".encode(),
        f"{FILE}tasks:\n  # none yet\ndefaults:\n".encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert read(tmp_path, saved).jobs == read(tmp_path, FILE).jobs


def test_defaults_tasks_and_includes_combine(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "empty.yaml").write_text("jobs:\n  # later\n")
    (tmp_path / "more" / "b.yaml").write_text("jobs: {b: {cron: '@daily', env: {B: own}, actions: [{task: tidy}]}}")
    config = read(
        tmp_path,
        """
        include: ["**/*.yaml"]
        defaults: {every: 1d, at: "03:00", timeout: 1h, env: {A: shared, B: shared}}
        tasks:
          tidy: {task: base, params: {days: 3}}
          base: {run: tidy, retries: 2, params: {days: 14, dry: false}}
        jobs: {a: {actions: [{task: tidy, params: {dry: true}, retries: 0}]}}
        """,
    )
    a, b = config.jobs["a"], config.jobs["b"]
    assert (a.schedule.every, a.schedule.at, b.schedule.every, b.schedule.at) == ("1d", "03:00", None, None)
    assert (b.timeout, b.env) == (3600, {"A": "shared", "B": "own"})
    assert (a.actions[0].params, a.actions[0].retries, b.actions[0].retries) == ({"days": 3, "dry": True}, 0, 2)


def test_a_shell_in_a_list_may_use_its_own_expansions(tmp_path):
    assert read(tmp_path, "jobs: {a: {actions: [{run: [bash, -lc, 'echo ${A:-b}']}]}}").jobs["a"].actions


def test_an_error_in_an_included_file_names_that_file(tmp_path):
    (tmp_path / "b.yaml").write_text(
        "jobs:\n  A: {actions: [{run: x}]}\n  b: {every: 0d, actions: [{run: x}]}\nkeep: 1d"
    )
    with pytest.raises(ConfigError) as caught:
        read(tmp_path, "include: [b.yaml]\njobs: {a: {actions: [{run: x}]}}")
    assert [(problem.file[-6:], problem.line) for problem in caught.value.problems] == [
        ("b.yaml", n) for n in (2, 3, 4)
    ]
    assert "jobs.yaml:2" in caught.value.problems[0].message


MEGABYTE = "a" * 1_000_000


def many_jobs(top, action):
    return f"{top}\njobs:\n" + "".join(f"  job-{n}: {{actions: [{{{action}}}]}}\n" for n in range(2000))


def alias_bomb():
    return "x-0: &a0 [x]\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12)) + "jobs: {}"


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("jobs: " + "[" * 200_000, "64 levels"),
        ("x-a: &a " + "[" * 40 + "]" * 40 + "\nx-b: " + "[" * 40 + "*a" + "]" * 40, "64 levels"),
        (alias_bomb(), "2 million"),
        ("x-a: &a [*a]\njobs: {}", "no anchor"),
        ("#" * (16 * 1024 * 1024 + 1), "16 MB"),
        (f"x-a: &a [{MEGABYTE}]\nx-b: [{'*a,' * 2000}]\njobs: {{}}", "16 MB of text after aliases"),
        (many_jobs(f"defaults: {{env: {{A: {MEGABYTE}}}}}", "run: a"), "32 MB"),
        (many_jobs(f"tasks: {{t: {{run: {MEGABYTE}}}}}", "task: t"), "32 MB"),
        (many_jobs(f"databases: {{d: {MEGABYTE}}}", "sql: a, database: d"), "32 MB"),
    ],
    ids=["deep", "deep by alias", "bomb", "cycle", "large", "large by alias", "defaults", "task", "database"],
)
def test_limits(tmp_path, content, limit):
    with pytest.raises(ConfigError, match=limit):
        read(tmp_path, content.encode())


def test_items_are_counted_over_all_groups_and_files_before_any_is_looked_at(tmp_path):
    def two_groups(prefix, items):
        group = f"{{actions: [{{run: x}}], for_each: {{branch: [{', '.join(['no name'] * items)}]}}}}"
        return f"jobs:\n  {prefix}1: &group {group}\n  {prefix}2: {{<<: *group}}\n"

    with pytest.raises(ConfigError) as refused:
        read(tmp_path, two_groups("a", 25_001).encode())
    [problem] = refused.value.problems
    assert problem.message.startswith("more than 50,000 `for_each` items in all")

    parser = Parser([])
    parser.parse(Source("jobs.yaml", two_groups("a", 25_000).encode()))
    with pytest.raises(ConfigError, match="50,000"):
        parser.parse(Source("more.yaml", two_groups("b", 1).encode()))


def test_the_schema_stands_by_itself_and_describes_every_key():
    schema = json.loads(schema_text())
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    assert validator.is_valid({"jobs": {"a": {"every": "1d", "actions": [{"run": "x"}]}}})
    assert not validator.is_valid({"jobs": {"a": {"actions": [{"run": "x", "python": "a:b"}]}}})
    assert not validator.is_valid({"jobs": {"12": {"actions": [{"run": "x"}]}}})

    def description(key):
        """Its own, or that of the key which it refers to."""
        if "description" in key or "/properties/" not in key.get("$ref", ""):
            return key.get("description")
        return description(reduce(getitem, key["$ref"].split("/")[1:], schema))

    def undescribed(part):
        if isinstance(part, dict):
            yield from (key for key, value in part.get("properties", {}).items() if not description(value))
            yield from (key for value in part.values() for key in undescribed(value))

    assert list(undescribed(schema)) == []


def test_every_job_key_of_the_schema_has_a_place_in_the_model():
    assert set(job_keys()) - {"for_each"} <= {*defaults_of(Job), *defaults_of(Schedule)}  # That one makes jobs.


def test_a_job_key_that_only_the_schema_knows_is_not_dropped(tmp_path, monkeypatch):
    monkeypatch.setitem(job_keys(), "colour", {"type": "string"})
    (tmp_path / "jobs.yaml").write_text("defaults: {colour: red}\njobs: {a: {actions: [{run: a}]}}")
    with pytest.raises(TypeError, match="colour"):
        load(str(tmp_path / "jobs.yaml"))
