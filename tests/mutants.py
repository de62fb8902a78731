"""Spoils small things in `runner/book`, and says which of them no test notices.

    python tests/mutants.py --count 500 --seed 1 [--only 3 17] [more options for pytest]

Each mutant has a switch. The tests and histories run with all living mutants on. Where one fails, halving finds the
mutants that make it fail on their own, and those are dead. Tests that need another process or a server are left out.
"""

import argparse
import ast
import builtins
import copy
import gc
import linecache
import os
import random
import signal
import sys
import time
import types
from functools import partial
from pathlib import Path

import duebook.book
import duebook.simulation.simulate
import pytest
from _pytest.runner import runtestprotocol
from history.playing import KINDS, play
from history.shrinking import fault_of

BOOK = Path(duebook.book.__file__).parent
TESTS = ("book", "control", "alerts", "report", "sync", "simulation/test_simulate.py", "store/test_restores.py")
HISTORIES = {"book": 150, "corrections": 80, "periods": 10}
GROUPS = 5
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


def all_mutants(trees):
    for path, tree in trees.items():
        bodies = (part for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) for part in each.body)
        for node in dict.fromkeys(node for part in bodies for node in ast.walk(part)):
            yield from ((path, node, *change) for change in changes(node))


def lot_of(seed, mutant):
    """By its text and column, so that an edit elsewhere leaves the sample as it is."""
    path, node, field, _ = mutant
    line = linecache.getline(path, node.lineno)
    return random.Random(f"{seed} {line} {node.col_offset} {ast.unparse(node)} {field}").random()


class Switches(ast.NodeTransformer):
    def __init__(self, sample):
        self.changes = {node: (number, field, value) for number, (_, node, field, value) in enumerate(sample)}

    def visit(self, node):
        self.generic_visit(node)
        if node not in self.changes:
            return node
        number, field, value = self.changes[node]
        is_on = ast.parse(f"{number} in MUTANTS", mode="eval").body
        if isinstance(node, ast.stmt):
            setattr(node, field, ast.IfExp(is_on, value, getattr(node, field)))
            return node
        setattr(mutant := copy.copy(node), field, value)
        return ast.IfExp(is_on, mutant, node)


def put_in(path, tree):
    def codes(code):
        for each in code.co_consts:
            if isinstance(each, types.CodeType):
                yield (each.co_qualname, each.co_firstlineno), each
                yield from codes(each)

    new = dict(codes(compile(ast.fix_missing_locations(tree), path, "exec")))
    for each in gc.get_objects():
        if type(each) is types.FunctionType and each.__code__.co_filename == path:
            each.__code__ = new[each.__code__.co_qualname, each.__code__.co_firstlineno]


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


def holds(kind, seed):
    return not fault_of(partial(play, kind=kind), KINDS[kind].history(seed))


def is_in_process(item):
    fixtures = set(item.fixturenames)
    is_here = fixtures & {"desk", "either_desk"} or "make_project" not in fixtures or "simulation" in item.nodeid
    return is_here and "postgres" not in item.name and item.path.name != "test_histories.py"


def times_until_a_failure(tests, mutants):
    """In a fork, since a mutant may loop or spoil a cache. `tests` has each with the seconds that it may take."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            builtins.MUTANTS = set(mutants)
            for seconds, test in tests:
                signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
                signal.alarm(int(30 + 10 * seconds))
                began = time.process_time()
                if not test():
                    break
                os.write(writing, f"{time.process_time() - began} ".encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        times = [float(each) for each in pipe.read().split()]
    os.waitpid(child, 0)
    return times


def killed_by(test, mutants):
    """It fails with all of them on."""
    if len(mutants) == 1:
        return mutants
    halves = mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]
    return [each for half in halves if not times_until_a_failure([test], half) for each in killed_by(test, half)]


def survivors(tests, living):
    while living and (tests := tests[len(times_until_a_failure(tests, living)) :]):
        test = tests.pop(0)
        if not times_until_a_failure([test], living):  # Else it failed by chance.
            living = sorted(set(living) - set(killed_by(test, living)))
        print(f"{len(living)} live, with {len(tests)} tests to go", file=sys.stderr, flush=True)
    return living


class Mutating:
    def __init__(self, options):
        self.options = options

    def pytest_runtestloop(self, session):
        trees = {str(path): ast.parse(path.read_text()) for path in sorted(BOOK.glob("*.py"))}
        sample = sorted(all_mutants(trees), key=partial(lot_of, self.options.seed))[: self.options.count]
        names = [
            f"{Path(path).name}:{node.lineno}:{node.col_offset} {ast.unparse(node).splitlines()[0][:90]} [{field}]"
            for path, node, field, _ in sample
        ]
        for path, tree in trees.items():
            put_in(path, Switches(sample).visit(tree))
        tests = [partial(passes, each) for each in session.items if is_in_process(each)]
        tests += [partial(holds, kind, seed) for kind, count in HISTORIES.items() for seed in range(count)]
        builtins.MUTANTS = set()
        tests[0]()  # So that no fork has to do its imports.
        gc.freeze()
        times = times_until_a_failure([(60, each) for each in tests], [])
        assert len(times) == len(tests), f"{tests[len(times)]} fails with no mutant"
        left = sorted(((1 + 5 * seconds, each) for seconds, each in zip(times, tests, strict=True)), key=lambda e: e[0])
        living = survivors(left, self.options.only or list(range(len(sample))))
        # One mutant can hide another, so those left meet the quicker tests again, apart from their neighbours.
        quick, living = left[: len(left) * 9 // 10], sorted(living, key=names.__getitem__)
        living = [each for first in range(GROUPS) for each in survivors(quick, living[first::GROUPS])]
        for number in sorted(living, key=names.__getitem__):
            print(f"{number} lived: {names[number]}")
        print(f"{len(sample) - len(living)} of {len(sample)} mutants died.")
        return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", type=int, nargs="+", help="those that lived before; the others count as dead")
    options, rest = parser.parse_known_args()
    paths = [str(Path(__file__).parent / each) for each in TESTS]
    pytest.main(["-q", "-s", "-p", "no:cacheprovider", "--tb=no", *paths, *rest], [Mutating(options)])
