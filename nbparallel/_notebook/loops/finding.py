"""Which loops of a cell run in parallel, and the cell's code with a call of `leader.run` in place of each.

The candidates are the outermost `for` loops and comprehensions. Those with a real call in them are taken, since
the others only prepare or print. If none has one, all are.
"""

from __future__ import annotations

import ast
import copy
import pickle
from collections.abc import Iterator, Set
from typing import Any, NamedTuple

from ..._execution.settings.changes import Watched
from ..._values.rules import words
from ..analysis.file_calls import called_name
from ..cells.homes import Homes
from . import handles, names, reused
from .choosing import slice_of
from .messages import Refusal
from .sight import Sight

# A loop inside `with` is a candidate only if the context is of no concern to its work, or is a setting that travels.
_CONTEXTS = words("""
    open TemporaryDirectory tqdm ZipFile File closing
    errstate catch_warnings localcontext option_context no_grad enable_grad set_grad_enabled inference_mode
""")
_CONSUMERS = words("list tuple set dict sum sorted min max join concat Counter DataFrame fromiter fsum mean")
_BARS = words("tqdm tqdm_notebook track")
_RUN = f"__import__({__package__ + '.leader'!r}, fromlist=['run']).run"
Candidate = ast.For | names.Comprehension


class Found(NamedTuple):
    """A loop, as its leader is told of it."""

    loop: ast.For
    is_comprehension: bool
    label: str  # its target, as the user wrote it
    is_alone: bool  # or else it runs in order if it is refused
    result: tuple[str, type] | None  # the name and the type that the cell's own statement gives a comprehension
    filename: str
    resources: dict[str, Any]
    watched: Watched
    homes: Homes


def candidates(node: ast.AST, parent: ast.AST | None = None) -> Iterator[Candidate]:
    match node:
        case ast.GeneratorExp() if not (isinstance(parent, ast.Call) and called_name(parent) in _CONSUMERS):
            return
        case ast.For() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            waits = (ast.Await, ast.AsyncFor, ast.AsyncWith)
            if not any(isinstance(part, waits) or getattr(part, "is_async", 0) for part in names.in_scope(node)):
                yield node
            return
        case ast.With() if not all(map(_holds_on_engines, node.items)):
            return
        case ast.While() | ast.AsyncFor() | ast.AsyncWith() | ast.ClassDef():
            return
    for child in () if isinstance(node, names.Function) else ast.iter_child_nodes(node):
        yield from candidates(child, node)


def _holds_on_engines(item: ast.withitem) -> bool:
    name = called_name(item.context_expr)
    return name in _CONTEXTS and not (name == "catch_warnings" and item.optional_vars)  # its record stays empty


def choose(tree: ast.Module, modules: Set[str]) -> dict[Candidate, ast.For]:
    """Each with the loop that it stands for. It raises a refusal if syntax alone shows that none can run."""
    loops = {node: _as_loop(node) for node in candidates(tree)}
    if not loops:
        raise Refusal(_why_none(tree))
    real = {node: loop for node, loop in loops.items() if _has_real_call(loop, modules)}
    refusals = []
    for loop in (chosen := real or loops).values():
        sight = Sight(loop, modules)
        sight.reused = reused.by_syntax(sight)
        try:
            slice_of(sight)
        except Refusal as refusal:
            refusals.append(refusal)
    if len(refusals) == len(chosen):
        raise Refusal(str(refusals[0]).replace("__gathered__, ", ""))
    return chosen


def _has_real_call(loop: ast.For, modules: Set[str]) -> bool:
    return any(names.is_real(node, modules) for part in loop.body for node in ast.walk(part))


def _why_none(tree: ast.Module) -> str:
    for node in names.in_scope(tree):
        if isinstance(node, ast.With) and any(isinstance(part, ast.For) for part in names.in_scope(node)):
            return f"the `with` in line {node.lineno} would not hold on the engines. Put it inside the loop."
        if isinstance(node, ast.While):
            return f"a `while`, as in line {node.lineno}, has no items. It takes a `for` loop or a comprehension."
        if isinstance(node, ast.Await | ast.AsyncFor):
            return f"line {node.lineno} awaits something."
        if isinstance(node, ast.GeneratorExp) or (isinstance(node, ast.Call) and ast.unparse(node.func) == "map"):
            return f"the items in line {node.lineno} are made only on demand. Write a list comprehension, or `nbp.map`."
        if isinstance(node, ast.Call) and called_name(node) in ("apply", "progress_apply"):
            return f"the loop of line {node.lineno} is inside `apply`. Write `nbp.apply(data, ...)` in a plain cell."
    return "the cell has no `for` loop or comprehension outside a function."


def _as_loop(node: Candidate) -> ast.For:
    """A comprehension keeps its own scope: `for __each__ in xs: __gathered__.extend([... for x in (__each__,)])`."""
    if isinstance(node, ast.For):
        return ast.copy_location(
            ast.For(node.target, _without_bars(node.iter), handles.told_apart(node.body), []), node
        )
    loop: Any = _at(node, "for __each__ in (__each__,): __gathered__.extend(0)")
    first, *rest = node.generators
    element = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    if shared := sorted(names.binds(first.target) & _read_by_kept_lambdas(element)):
        raise Refusal(f"the lambdas in line {node.lineno} would all see the last {shared[0]}. Give it as a default.")
    single = ast.ListComp(element, [ast.comprehension(first.target, loop.iter, first.ifs, 0), *rest])
    loop.iter, loop.body[0].value.args = _without_bars(first.iter), [ast.copy_location(single, node)]
    made: ast.For = ast.fix_missing_locations(loop)
    return made


def _read_by_kept_lambdas(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Tuple | ast.List | ast.Dict):
        return set().union(*map(_read_by_kept_lambdas, ast.iter_child_nodes(node)))
    if not isinstance(node, ast.Lambda):
        return set()
    return names.free(node.body) - {arg.arg for arg in node.args.args + node.args.kwonlyargs}


def _without_bars(source: ast.expr) -> ast.expr:
    """The loop has a progress bar already, and another would count the items that have only been read."""
    match source:
        case ast.Call(args=[inner, *_]) if called_name(source) in _BARS and "tqdm" in ast.unparse(source.func):
            return _without_bars(inner)
        case ast.Call() if called_name(source) == "trange":
            return ast.copy_location(
                ast.Call(ast.copy_location(ast.Name("range", ast.Load()), source), source.args, []), source
            )
        case ast.Call(func=ast.Name(id="enumerate" | "zip")):
            return ast.copy_location(
                ast.Call(source.func, list(map(_without_bars, source.args)), source.keywords), source
            )
    return source


def _at(place: ast.expr | ast.stmt, text: str) -> ast.stmt:
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def rewritten(tree: ast.Module, loops: dict[Candidate, ast.For], **common: Any) -> ast.Module:
    """`common` are the fields of `Found` that all loops of the cell share."""
    replacements: dict[int, Any] = {}
    for node, loop in loops.items():
        target = node.target if isinstance(node, ast.For) else node.generators[0].target
        result = _result_of(node, tree)
        found = Found(loop, not isinstance(node, ast.For), ast.unparse(target), len(loops) == 1, result, **common)
        call: Any = _at(loop.iter, f"{_RUN}(0, 0)").value  # type: ignore[attr-defined]
        call.args = [ast.copy_location(ast.Constant(pickle.dumps(found)), loop.iter), loop.iter]
        replacements[id(node)] = _in_place_of(node, call)
    made: ast.Module = copy.deepcopy(tree, replacements)
    return made


def _result_of(node: Candidate, tree: ast.Module) -> tuple[str, type] | None:
    """Not for `xs = [f(x) for x in xs]`, where a part of the results would take the place of all the items."""
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is node and name not in names.free(node):
                return name, {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}[type(node)]
    return None


def _in_place_of(node: Candidate, call: ast.expr) -> ast.AST:
    if isinstance(node, ast.For):
        return ast.copy_location(ast.If(call, node.orelse or [_at(node, "pass")], []), node)
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return call
    text = "{key: value for key, value in 0}" if isinstance(node, ast.DictComp) else "{each for each in 0}"
    whole: Any = _at(node, text).value  # type: ignore[attr-defined]
    whole.generators[0].iter = call
    return whole  # type: ignore[no-any-return]
