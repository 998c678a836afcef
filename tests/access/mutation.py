"""Mutation testing of cypherguard/analysis/access, as a plug-in for the offline tests:

    pytest -p tests.access.mutation -s -m "not server" tests/access tests/writes

Each mutant runs, in a forked process, the tests that reach its line. One that survives is put to generated queries.
Where it gives another verdict or rewrite, the shortest such query is printed as a line for corpus/access.jsonl.
The usual tools skip decorated functions, which here are nearly all, or start a process for each mutant.
"""

import ast
import gc
import json
import os
import signal
import sys
import types
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from random import Random

import pytest

from cypherguard import Gate
from cypherguard.analysis import access, readings
from cypherguard.gate import scoping
from cypherguard.strategies import bulk
from tests.access import forms, verdicts, world
from tests.writes.forms import write_query

FOLDER = str(Path(access.__file__).parent)
_OPPOSITES = {ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Is: ast.IsNot, ast.Gt: ast.GtE, ast.LtE: ast.Lt}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
_GENERATED, _MOST_TRIED = 9_000, 500


def _replacements(node):
    match node:
        case ast.BoolOp(op, values):
            for at in range(len(values)):
                rest = values[:at] + values[at + 1 :]
                yield ast.BoolOp(op, rest) if rest[1:] else rest[0]
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.UnaryOp(ast.Not(), operand):
            yield operand
        case ast.Compare(left, [op], [right]) if type(op) in _OPPOSITES:
            yield ast.Compare(left, [_OPPOSITES[type(op)]()], [right])
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.If(test, body, orelse):
            yield from (
                ast.If(ast.BoolOp(op, [test, ast.Constant(it)]), body, orelse)
                for op, it in ((ast.Or(), True), (ast.And(), False))
            )
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Continue():
            yield ast.Pass()


def _slots(node):
    """Each node below, with a function that puts another in its place."""
    for name, value in ast.iter_fields(node):
        for at, child in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(child, ast.AST) and name not in ("annotation", "returns", "decorator_list"):
                yield child, partial(value.__setitem__, at) if isinstance(value, list) else partial(setattr, node, name)
                yield from _slots(child)


def _codes(code):
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield inner
            yield from _codes(inner)


def mutants():
    """The place, the change, the lines on which it shows, and a function that applies it in this process."""
    live = [each for each in gc.get_objects() if type(each) is types.FunctionType]
    for path in sorted(Path(FOLDER).glob("*.py")):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        own = [function for function in live if function.__code__.co_filename == str(path)]
        tops = [each for top in tree.body for each in (top.body if isinstance(top, ast.ClassDef) else [top])]
        for function in (each for each in tops if isinstance(each, ast.FunctionDef)):
            if "super()" in ast.unparse(function):  # a mutant without that call must keep the same closure
                function.body.append(ast.Expr(ast.Name("__class__", ast.Load())))
            for node, put in list(_slots(function)):
                for other in _replacements(node):
                    change = f"{ast.unparse(node).splitlines()[0][:90]}  ->  {ast.unparse(other).splitlines()[0][:90]}"
                    yield (
                        (str(path), node.lineno),
                        change,
                        partial(
                            _apply,
                            path,
                            tree,
                            own,
                            put,
                            ast.copy_location(other, node) if not hasattr(other, "lineno") else other,
                        ),
                    )


def _apply(path, tree, functions, put, other):
    put(other)
    codes = {
        (code.co_name, code.co_firstlineno): code
        for code in _codes(compile(ast.fix_missing_locations(tree), str(path), "exec"))
    }
    for function in functions:
        code = codes.get((function.__code__.co_name, function.__code__.co_firstlineno))
        if code and code.co_freevars == function.__code__.co_freevars:
            function.__code__ = code


def _forget():
    vars(Gate._cache).update(_entries={}, _size=0)
    readings._recent.cache_clear()
    scoping._remembered.cache_clear()


def _traced(run, key, reached):
    def lines(frame, _event, _argument):
        reached[frame.f_code.co_filename, frame.f_lineno][key] = None
        return lines

    _forget()
    sys.settrace(lambda frame, *_: lines if frame.f_code.co_filename.startswith(FOLDER) else None)
    try:
        return run()
    finally:
        sys.settrace(None)


def _generated():
    random, choose = Random(1), bulk.Seeded(1)
    draws = [forms.side_door_query] * 3 + [forms.pattern_query, write_query] * 2
    draws += [lambda _: bulk.read_query(choose, world.SCHEMA), lambda _: bulk.write_query(choose, world.SCHEMA)]
    for _ in range(_GENERATED):
        query = (draw := random.choice(draws))(random)
        policies = [name for name in verdicts.POLICIES if draw is not write_query or "writes" in name]
        case = query, random.choice(policies), random.choice([*verdicts.SCHEMAS]), random.choice(verdicts.WAYS)
        if len(query) < 400:
            yield case
            if case[3] == "scoped" and (
                rewritten := verdicts.outcome(*case)
            ):  # it must pass as it stands, unless spoilt
                cut = random.choice(
                    [
                        rewritten,
                        rewritten.replace("$__tenant", "'a'", 1),
                        rewritten.replace(" AND ", " OR ", 1),
                    ]
                )
                yield cut, *case[1:3], "validate"


def _passes(item):
    from _pytest.runner import runtestprotocol

    return not any(report.failed for report in runtestprotocol(item, log=False))


def _fate(apply, tests, cases, expected):
    apply()
    signal.alarm(120)
    if not all(map(_passes, tests)):
        return "killed"
    for case in cases:
        try:
            if verdicts.outcome(*case) != expected[case]:
                return case
        except Exception:
            return case
    return "survived"


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    tests, cases, fates = defaultdict(dict), defaultdict(dict), Counter()
    assert all(_traced(partial(_passes, item), item, tests) for item in session.items)
    drawn = sorted(set(_generated()), key=lambda case: (len(case[0]), case))
    expected = {case: _traced(partial(verdicts.outcome, *case), case, cases) for case in drawn}
    _forget()
    every = list(mutants())
    gc.freeze()
    for place, change, apply in every:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            reaching = list(cases[place])
            tried = reaching[: _MOST_TRIED // 2] + reaching[_MOST_TRIED // 2 :: 2 * len(reaching) // _MOST_TRIED + 1]
            os.write(writing, json.dumps(_fate(apply, tests[place], tried, expected)).encode())
            os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as answer:
            fate = json.loads(answer.read() or '"killed"')
        os.waitpid(child, 0)
        fates[fate if isinstance(fate, str) else "needs a test"] += 1
        if fate != "killed":
            print(f"{Path(place[0]).name}:{place[1]}: {change}", flush=True)
        if isinstance(fate, list):
            print(
                json.dumps(
                    dict(zip(("query", "policy", "schema", "way"), fate, strict=True), outcome=expected[tuple(fate)])
                )
            )
    print(dict(fates))
    return True
