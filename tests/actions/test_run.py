import os

import pytest


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("#!/usr/bin/env python3\nimport sys\nprint('größer', repr(sys.stdin.read()))", {}, "größer ''"),
        ("#!/usr/bin/env -S python3 -O\nprint(__debug__)", {}, "False"),
        ("#!/usr/bin/env A='a b' sh\necho $A", {}, "a b"),
        ("#! /usr/bin/awk -f\nBEGIN { print 6 * 7 }", {}, "42"),
        ("#!/bin/bash\nset +e; false; echo $LINENO", {}, "2"),
        ("#!/usr/bin/env python3\necho $0", {"shell": ["/bin/sh", "-c"]}, "/bin/sh"),
    ],
)
def test_text_runs_with_the_interpreter_that_it_names(project, text, keys, message):
    project.job({"run": text, **keys}, shell=["/bin/sh", "-c"])
    project.run()
    assert project.message() == message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#!/usr/bin/env bash\nfalse | true\necho went on", "(exit code 1)"),
        ("#!/bin/sh\nfalse\necho went on", "(exit code 1)"),
        ("#!/usr/bin/env nothon\n1", "'nothon' was not found on PATH"),
        ("#!\ntrue", "names no program"),
        ("yes | head -1", "exit code 141, a broken pipe"),
    ],
)
def test_a_failure_names_its_cause(project, text, cause):
    project.job(text)
    project.run(status=1)
    assert cause in project.message()


def test_a_script_lies_in_a_private_folder_that_goes_with_it(project):
    project.job("#!/usr/bin/env python3\nimport os, sys\nprint(oct(os.stat(sys.path[0]).st_mode), sys.path[0])")
    project.run()
    mode, folder = project.message().split()
    assert (mode, os.path.exists(folder)) == ("0o40700", False)


def test_a_timeout_between_attempts_names_the_failure_before_it(project):
    project.job({"run": "exit 3", "retries": 1, "retry_delay": "10m"}, timeout="2s")
    project.run(status=1)
    assert project.message().endswith("while waiting to retry after exit code 3")
