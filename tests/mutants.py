"""Spoils one small thing in `runner/book` at a time, and says whether a test notices.

    python tests/mutants.py --count 500 --seconds 10 [--only 3 17] [more options for pytest]

Each mutant lives in a forked process. It meets the tests and histories that reach its line, quickest first, for at most
`--seconds`. Tests that start duebook in another process, or need a server, are left out.
"""

import argparse
import ast
import gc
import os
import pickle
import random
import signal
import sys
import time
import types
from collections import defaultdict
from functools import partial
from pathlib import Path

import duebook.book
import duebook.simulation.simulate
import pytest
from _pytest.runner import runtestprotocol
from history.playing import KINDS, play
from history.shrinking import fault_of

BOOK = Path(duebook.book.__file__).parent
TESTS = ("book", "control", "alerts", "report", "sync", "simulation/test_simulate.py")
HISTORIES = {"book": 300, "corrections": 150, "periods": 10}
OTHER = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
}
OTHER_NAME = {"min": "max", "max": "min", "any": "all", "all": "any"}


def changes(node):
    """Each is the field to set, and its new value."""
    match node:
        case ast.Compare(ops=[first, *rest]):
            yield "ops", [OTHER[type(first)](), *rest]
        case ast.BoolOp(op=op) | ast.BinOp(op=op) if type(op) in OTHER:
            yield "op", OTHER[type(op)]()
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield "operand", ast.UnaryOp(ast.Not(), operand)
        case ast.Constant(value=bool(value)):
            yield "value", not value
        case ast.Constant(value=int(value)):
            yield "value", value + 1
        case ast.Name(id=name) if name in OTHER_NAME:
            yield "id", OTHER_NAME[name]
        case ast.Expr(value=ast.Call()):
            yield "value", ast.Constant(None)
        case ast.If(test=test) | ast.IfExp(test=test):
            yield "test", ast.UnaryOp(ast.Not(), test)


def all_mutants():
    for path in sorted(BOOK.glob("*.py")):
        tree = ast.parse(path.read_text())
        bodies = (part for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) for part in each.body)
        for node in dict.fromkeys(node for part in bodies for node in ast.walk(part)):
            yield from ((str(path), tree, node, *change) for change in changes(node))


def put_in(path, tree, functions):
    def codes(code):
        for each in code.co_consts:
            if isinstance(each, types.CodeType):
                yield (each.co_qualname, each.co_firstlineno), each
                yield from codes(each)

    new = dict(codes(compile(ast.fix_missing_locations(tree), path, "exec")))
    for each in functions:
        if each.__code__.co_filename == path:
            each.__code__ = new[each.__code__.co_qualname, each.__code__.co_firstlineno]


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


def holds(kind, seed):
    return not fault_of(partial(play, kind=kind), KINDS[kind].history(seed))


def is_in_process(item):
    fixtures = set(item.fixturenames)
    is_here = fixtures & {"desk", "either_desk"} or "make_project" not in fixtures or "simulation" in item.nodeid
    return is_here and "postgres" not in item.name


def in_a_fork(work):
    """None if it dies."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(answer) if answer else None


def tests_by_line(items):
    found, lines = defaultdict(list), set()

    def trace(frame, *_):
        if frame.f_code.co_filename.startswith(prefix):
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace
        return None

    prefix = str(BOOK)
    for place, item in enumerate(items):
        lines.clear()
        began = time.process_time()
        sys.settrace(trace)
        has_passed = item()
        sys.settrace(None)
        seconds = time.process_time() - began
        for line in lines if has_passed else ():
            found[line].append((seconds, place))
    return found


class Mutating:
    def __init__(self, options):
        self.options, self.lived = options, []

    def survives(self, items, mutant, tests):
        path, tree, node, field, value = mutant
        setattr(node, field, value)
        put_in(path, tree, self.functions)
        for seconds, place in sorted(tests):
            signal.setitimer(signal.ITIMER_VIRTUAL, 3 + 2 * seconds)  # It has begun to loop.
            if not items[place]():
                return False
            if time.process_time() > self.options.seconds:
                break
        return True

    def pytest_runtestloop(self, session):
        items = [partial(passes, each) for each in session.items if is_in_process(each)]
        items += [partial(holds, kind, seed) for kind, count in HISTORIES.items() for seed in range(count)]
        reaching = in_a_fork(lambda: tests_by_line(items))
        sample = random.Random(self.options.seed).sample(list(all_mutants()), self.options.count)
        self.functions = [each for each in gc.get_objects() if type(each) is types.FunctionType]
        gc.freeze()  # Else each fork would copy all that the tests have imported.
        for number in self.options.only or range(len(sample)):
            path, _, node, field, _ = sample[number]
            # An operator that begins a line has no event of its own.
            tests = {each for line in range(node.lineno - 1, node.end_lineno + 1) for each in reaching[path, line]}
            tests = reaching[path, node.lineno] or tests
            if in_a_fork(partial(self.survives, items, sample[number], tests)):
                self.lived.append(number)
                shown = f"{Path(path).name}:{node.lineno}:{node.col_offset} {ast.unparse(node).splitlines()[0][:90]}"
                print(f"{number} lived: {shown} [{field}; {len(tests)} tests]", file=sys.__stdout__, flush=True)
        return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of those that lived, to try them again")
    options, rest = parser.parse_known_args()
    tests = [str(Path(__file__).parent / each) for each in TESTS]
    pytest.main(
        ["-q", "-s", "-p", "no:cacheprovider", "--tb=no", "-k", "not test_histories.py", *tests, *rest],
        [plugin := Mutating(options)],
    )
    tried = len(options.only or range(options.count))
    print(f"{tried - len(plugin.lived)} of {tried} mutants died.")
