import sys
import venv

import pytest

MODULE = """
    import asyncio, sys

    def typed(job, days, rate=None, *, scheduled_date, last_success_at):
        return repr((job, days, rate, scheduled_date, last_success_at))

    def any_keywords(**params):
        return sorted(params)

    async def later():
        await asyncio.sleep(0)
        return "awaited"

    def prints():
        print("first", sys.stdin.read() == "")
        print("größer", file=sys.stderr)

    class Billing:
        @staticmethod
        def fail():
            raise LookupError("no such customer")

    def exits():
        sys.exit(5)

    def generates():
        yield

    def where():
        import importlib.util
        return sys.prefix, importlib.util.find_spec("duebook")
"""


@pytest.mark.parametrize(
    ("function", "status", "message"),
    [
        ("typed", "OK", "('job', 14, 0.5, '2026-03-10', None)"),
        ("any_keywords", "OK", "['days', 'rate']"),
        ("later", "OK", "awaited"),
        ("Billing.fail", "ERROR", "python-1 failed (exit code 1): LookupError: no such customer"),
        ("exits", "ERROR", "python-1 failed (exit code 5)"),
        ("generates", "ERROR", "python-1 failed (exit code 1): TypeError: app:generates is a generator"),
    ],
)
def test_functions(project, function, status, message):
    project.write(MODULE, "app.py")
    project.job({"python": f"app:{function}", "params": {"days": 14, "rate": 0.5}})
    project.run(status=None)
    assert (project.statuses(), project.message()[: len(message)]) == ([status], message)


def test_output_is_in_order_and_local_files_shadow_nothing_of_duebook(project):
    project.write(MODULE, "app.py")
    for name in ("json", "duebook", "serving", "inspect"):
        project.write("raise SystemExit('shadowed')", f"{name}.py")
    project.job({"python": "app:prints"})
    project.run(env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert (project.attempts("output"), project.message()) == (["first True\ngrößer\n"], "größer")


def test_another_interpreter_needs_no_duebook(project):
    venv.create(project.folder / "bare", symlinks=True)
    project.write(MODULE, "src/app.py")
    project.job({"python": "app:where", "cwd": "src"}, interpreter="bare/bin/python")
    project.run()
    assert project.message() == repr((str(project.folder / "bare"), None))
    assert sys.prefix not in project.message()
