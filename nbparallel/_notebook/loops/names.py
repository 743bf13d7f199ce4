"""What a piece of a loop's syntax reads, binds and calls. Nothing here looks at a value."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator, Set

from ..._values.rules import words

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Loop = ast.For | ast.While
Reads = Callable[[ast.AST], set[str]]

# Calls that only gather results or look at them. Any other is *real*: it may be what takes the time.
_CHEAP_FUNCTIONS = words("""
    abs all any bool dict divmod enumerate float format frozenset getattr hasattr int isinstance len list max min next
    print range repr reversed round set setattr sorted str sum tuple type zip globals locals vars display clear_output
    copy deepcopy heappush heappop heappushpop heapreplace insort Counter defaultdict open
""")
_CHEAP_METHODS = words("""
    append appendleft extend insert remove pop popleft popitem clear sort add discard update setdefault subtract get
    keys values items count index copy union most_common join format write writerow writerows flush item tolist
    max min sum mean std median argmax argmin set_description set_postfix
""")
_CHEAP_IN_MODULES = words("""
    append concat concatenate cat vstack hstack column_stack stack maximum minimum max min sum mean std median
    argmax argmin join copy deepcopy heappush heappop heappushpop heapreplace insort write flush
""")
# Real, but quick beside other work. So the tail may make them, as in `np.sqrt(total / n)`.
_LIGHT_IN_MODULES = words("""
    abs absolute round sqrt exp log log2 log10 floor ceil sign isnan isclose allclose norm array asarray var nanmean
    nanstd nanmin nanmax average percentile quantile argsort cumsum count_nonzero DataFrame Series
""")


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """It and all under it, but for the bodies of functions and classes."""
    yield node
    if not isinstance(node, Function | ast.ClassDef):
        for child in ast.iter_child_nodes(node):
            yield from in_scope(child)


def binds(*nodes: ast.AST) -> set[str]:
    """The names that they assign or delete."""
    found: set[str] = set()
    for node in nodes:
        parts = list(in_scope(node))
        inner = {name for part in parts if isinstance(part, ast.comprehension) for name in ast.walk(part.target)}
        inner |= {part.target for part in parts if isinstance(part, ast.AnnAssign) and part.value is None}
        for part in parts:
            match part:
                case ast.Name(id=name, ctx=ast.Store() | ast.Del()) if part not in inner:
                    found.add(name)
                case ast.alias():
                    found.add(part.asname or part.name.partition(".")[0])
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    found.add(part.name)
                case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                    found.add(name)
                case ast.MatchMapping(rest=str(name)):
                    found.add(name)
    return found


def free(node: ast.AST, own: Set[str] = frozenset()) -> set[str]:
    """The globals that it reads, now or when a function in it is called."""
    parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.Name(id=name, ctx=ast.Load() | ast.Del()):
            return {name} - own
        case ast.AugAssign(target=ast.Name(id=name)):
            return ({name} - own) | free(node.value, own)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            targets = {name for each in node.generators for name in binds(each.target)}
            return free(node.generators[0].iter, own).union(*(free(part, own | targets) for part in parts))
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            body: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
            declared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
            local = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)} | binds(*body)
            inside = (free(part, own | (local - declared) if part in body else own) for part in parts)
            return declared.union(*inside)
    return set().union(*(free(part, own) for part in parts))


def root_of(node: ast.AST) -> str:
    """The name that a chain of attributes, items and calls of methods begins with, or ""."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.Call(func=ast.Attribute(value=inner)):
            return root_of(inner)
    return ""


def stores(node: ast.AST) -> list[ast.Attribute | ast.Subscript]:
    """The items and attributes that it assigns or deletes."""
    parts = (part for part in in_scope(node) if isinstance(part, ast.Attribute | ast.Subscript))
    return [part for part in parts if not isinstance(part.ctx, ast.Load)]


def method_statements(node: ast.AST) -> list[ast.Call]:
    """The calls of methods whose results it drops. They are there for their effects."""
    values = (part.value for part in in_scope(node) if isinstance(part, ast.Expr))
    return [value for value in values if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute)]


def written_roots(*nodes: ast.AST) -> set[str]:
    """The roots of their stores and of their method statements."""
    return {root_of(each) for node in nodes for each in (*stores(node), *method_statements(node))}


def is_real(node: ast.AST, modules: Set[str], shadowed: Set[str] = frozenset()) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name not in _CHEAP_FUNCTIONS or name in shadowed
        case ast.Call(func=ast.Attribute(attr=name)):
            return name not in (_CHEAP_IN_MODULES if root_of(node) in modules else _CHEAP_METHODS)
    return isinstance(node, ast.Call)


def is_light(call: ast.Call, modules: Set[str]) -> bool:
    return isinstance(call.func, ast.Attribute) and root_of(call) in modules and call.func.attr in _LIGHT_IN_MODULES


def jumps(node: ast.AST) -> set[type[ast.stmt]]:
    """The kinds of `break` and `continue` in it that belong to a loop around it."""
    if isinstance(node, ast.Break | ast.Continue):
        return {type(node)}
    parts = node.orelse if isinstance(node, Loop) else ast.iter_child_nodes(node)
    return set().union(*map(jumps, parts))


def always_bound(loop: ast.For) -> set[str]:
    """By every item that does not fail."""
    start = itertools.takewhile(lambda statement: not jumps(statement), loop.body)
    return binds(loop.target, *(target for each in start if isinstance(each, ast.Assign) for target in each.targets))


def unpacked(target: ast.expr, item: object) -> Iterator[tuple[str, object]]:
    """What each name of a loop's target gets. Where that takes running code, it is given the whole."""
    if isinstance(target, ast.Tuple | ast.List) and isinstance(item, tuple | list) and len(item) == len(target.elts):
        for inner, part in zip(target.elts, item, strict=True):
            yield from unpacked(inner, part)
    else:
        yield from ((name, item) for name in binds(target))


def is_after(node: ast.expr | ast.stmt, other: ast.stmt) -> bool:
    return (node.lineno, node.col_offset) >= (other.end_lineno or 0, other.end_col_offset or 0)


def header_of(statement: ast.stmt) -> list[ast.AST]:
    """All of it but the statements in it. A definition is one piece."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) or not blocks_of(statement):
        return [statement]
    parts: list[ast.AST] = []
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            parts += [part for part in ast.iter_child_nodes(child) if not isinstance(part, ast.stmt)]
        elif not isinstance(child, ast.stmt):
            parts.append(child)
    return parts


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The lists of statements that run as part of it."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return []
    cases = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = [getattr(statement, "body", []), *(case.body for case in cases)]
    return [
        block for block in (*blocks, getattr(statement, "orelse", []), getattr(statement, "finalbody", [])) if block
    ]


class Exposure:
    """Which of the names that a loop assigns may be read before this item has assigned them.

    `carried` are read where it cannot have. `unsure` are read where it has on some paths only.
    """

    def __init__(self, loop: ast.For, reads: Reads) -> None:
        self._reads, self._assigned = reads, binds(loop.target, *loop.body)
        self.carried: set[str] = set()
        self.unsure: set[str] = set()
        self._maybe = binds(loop.target)
        self._block(loop.body, binds(loop.target))

    def _read(self, node: ast.AST, sure: set[str]) -> None:
        for part in in_scope(node):
            if isinstance(part, ast.NamedExpr) and part.target.id not in self._reads(part.value):
                self._maybe.add(part.target.id)
        exposed = (self._reads(node) & self._assigned) - sure
        self.unsure |= exposed & self._maybe
        self.carried |= exposed - self._maybe

    def _block(self, statements: list[ast.stmt], sure: set[str]) -> set[str]:
        """Returns what is assigned for sure at its end. That is everything, if it never gets there."""
        for statement in statements:
            sure = self._statement(statement, sure)
        return sure

    def _statement(self, node: ast.stmt, sure: set[str]) -> set[str]:
        header = header_of(node)
        for part in header:
            self._read(part, sure | binds(node) if isinstance(node, ast.FunctionDef | ast.ClassDef) else sure)
            if isinstance(part, ast.withitem):
                sure = sure | binds(part)
        bound = binds(*header)
        self._maybe |= binds(node) if isinstance(node, Loop) else bound
        match node:
            case ast.Break() | ast.Continue() | ast.Raise():
                return self._assigned
            case ast.Delete():
                return sure - bound
            case ast.If():
                return self._block(node.body, sure | bound) & self._block(node.orelse, sure | bound)
            case ast.With():
                return self._block(node.body, sure)
            case ast.Try():
                ends = self._block(node.orelse, self._block(node.body, sure))
                for handler in node.handlers:
                    caught = {handler.name} if handler.name else set()
                    ends = ends & (self._block(handler.body, sure | caught) - caught)
                return ends | self._block(node.finalbody, sure)
        for block in blocks_of(node):
            self._block(block, sure | bound)
        is_in_comprehension = any(isinstance(part, Comprehension) for part in in_scope(node))
        walruses = {part.target.id for part in in_scope(node) if isinstance(part, ast.NamedExpr)}
        return sure if blocks_of(node) else sure | (bound - walruses if is_in_comprehension else bound)
