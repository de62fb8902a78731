"""A key that the schema accepts must do something."""

import json

import pytest
from duebook.config.load import load
from duebook.config.shape import schema_text, schemas

RUN, SQL = {"run": "true"}, {"sql": "SELECT 1", "database": "a"}
# For each key: the rest of an action, and two values.
SAMPLES = {
    "run": ({}, "a", "b"),
    "python": ({}, "a:a", "a:b"),
    "sql": (SQL, "SELECT 1", "SELECT 2"),
    "http": ({}, "http://a.example", "http://b.example"),
    "backup": ({}, {"database": "a", "to": "a"}, {"database": "a", "to": "b"}),
    "send": ({}, {"to": "${A}", "body": "a"}, {"to": "${B}", "body": "a"}),
    "task": ({}, "a", "b"),
    "name": (RUN, "a", "b"),
    "enabled": (RUN, True, False),
    "timeout": (RUN, "1s", "2s"),
    "retries": (RUN, 1, 2),
    "retry_delay": (RUN, "1s", "2s"),
    "always": (RUN, True, False),
    "params": (RUN, {"a": 1}, {"a": 2}),
    "ok_exit_codes": (RUN, 1, 2),
    "skip_exit_codes": (RUN, 1, 2),
    "env": (RUN, {"A": "a"}, {"A": "b"}),
    "cwd": (RUN, "a", "b"),
    "shell": (RUN, ["a"], ["b"]),
    "interpreter": ({"python": "a:a"}, "a", "b"),
    "database": (SQL, "a", "b"),
    "transaction": (SQL, True, False),
    "to": (SQL, "a.csv", "b.csv"),
    "exact": (SQL | {"to": "a.csv"}, True, False),
    "delimiter": (SQL | {"to": "a.csv"}, ";", "\t"),
    "decimal": (SQL | {"to": "a.csv", "delimiter": "|"}, ".", ","),
    "if_empty": (SQL | {"to": "a.csv"}, "write", "skip"),
    "expect": (SQL, "rows", "no_rows"),
}


@pytest.mark.parametrize("key", json.loads(schema_text())["$defs"]["action"]["properties"])
def test_every_action_key_reaches_the_model(tmp_path, key):
    rest, *values = SAMPLES[key]
    jobs = {f"job-{number}": {"actions": [rest | {key: value}]} for number, value in enumerate(values)}
    top = {"databases": {"a": "a.db", "b": "b.db"}, "tasks": {"a": RUN, "b": RUN}}
    (tmp_path / "jobs.yaml").write_text(json.dumps({**top, "jobs": jobs}))
    first, second = load(str(tmp_path / "jobs.yaml")).jobs.values()
    assert first.actions != second.actions


@pytest.mark.parametrize(
    ("task", "own", "delimiter"),
    [
        ({}, {}, ","),
        ({}, {"decimal": ","}, ";"),
        ({}, {"decimal": ",", "delimiter": ","}, ","),
        ({"decimal": ","}, {}, ";"),
        ({"decimal": ","}, {"decimal": "."}, ","),
        ({"delimiter": ","}, {"decimal": ","}, ","),
    ],
)
def test_the_delimiter_goes_with_the_decimal_mark_unless_it_is_named(tmp_path, task, own, delimiter):
    tasks = {"inner": SQL | {"to": "a.csv"} | task, "outer": {"task": "inner"}}
    jobs = {"job": {"actions": [{"task": "outer"} | own]}}
    (tmp_path / "jobs.yaml").write_text(json.dumps({"databases": {"a": "a.db"}, "tasks": tasks, "jobs": jobs}))
    assert load(str(tmp_path / "jobs.yaml")).jobs["job"].actions[0].delimiter == delimiter


def test_a_key_that_only_the_schema_knows_is_not_dropped(tmp_path, monkeypatch):
    keys = schemas()[0]["properties"]["tasks"]["additionalProperties"]["properties"]
    monkeypatch.setitem(keys, "novel", {"type": "string"})
    (tmp_path / "jobs.yaml").write_text("tasks: {a: {run: a, novel: b}}\njobs: {}")
    with pytest.raises(TypeError, match="novel"):
        load(str(tmp_path / "jobs.yaml"))
