"""The code of a slice. Both parts run at the top level of a namespace, with the line numbers of the cell.

for x in xs:                    # work, for each item          # tail, for each batch
    s = f(x)                    for x in (__item__,):          for __entry__ in __log__:
    total += s * s                  s = f(x)                       if __entry__[0] == 0:
                                    __note__((0, s * s))               __unit__, __0__ = __entry__
                                                                       total += __0__
"""

from __future__ import annotations

import ast
import copy
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..._values.rules import words
from ..analysis.file_calls import called_name
from . import names, slicing
from .messages import Handing
from .slicing import Slice, Unit

_KEEPS = words("append appendleft add insert")
_ASK_FOR_THE_ERROR = words("exc_info exception print_exc format_exc")
_MAY_CHANGE = ast.Call | ast.AugAssign | ast.Assign | ast.Delete
Replacements = dict[int, Any]  # by the id of a node


class Guess(NamedTuple):
    code: types.CodeType
    private: list[str]
    holder: str
    text: str


class Programs:
    def __init__(self, sliced: Slice, filename: str, overwrites: dict[str, ast.stmt]) -> None:
        """`overwrites` are the statements at which an item begins to overwrite each reused object."""
        self._overwrites = overwrites
        self._slice, self._sight, self._filename = sliced, sliced.sight, filename
        self.handings: dict[int, Handing] = {}
        self.guesses: list[Guess] = []
        self.in_try: dict[int, str] = {}  # units whose errors the loop's handlers cannot get, and their texts
        self.unknown: dict[int, set[str]] = {}  # by unit: the private names whose values it is not handed
        self.may_break = False  # the tail
        self._branches: list[list[ast.stmt]] = []
        self._in_work = self._lengths() | self._guess_calls()
        self._inspected = {name for unit in sliced.units.values() for name in _inspected(unit.tail())}
        body = self._work_body()
        self.work_reads = set().union(*map(self._sight.reads, [*body, sliced.loop.target])) - self._sight.assigned
        self.work = self._compile_work(body)
        self.tail = self._compile_tail()

    def _compile(self, tree: ast.Module) -> types.CodeType:
        return compile(ast.fix_missing_locations(tree), self._filename, "exec", dont_inherit=True)

    def _parse(self, text: str, place: ast.expr | ast.stmt, **parts: ast.expr) -> Any:
        """A statement, at the first line of `place`. The names in the text that are `parts` stand for those."""
        statement = ast.parse(text).body[0]
        for node in ast.walk(statement):
            vars(node).update(lineno=place.lineno, end_lineno=place.lineno, col_offset=0, end_col_offset=0)
        found = (node for node in ast.walk(statement) if isinstance(node, ast.Name) and node.id in parts)
        return _replaced(statement, {id(node): parts[node.id] for node in found})

    # Work

    def _lengths(self) -> Replacements:
        """So that `len(items)` does not send all of them to each engine."""
        found: Replacements = {}
        for node in names.in_scope(self._sight.body):
            match node:
                case ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)]) if not self._slice.needs(node):
                    is_global = name not in _comprehension_names(self._sight.body) | self._slice.ordered
                    if is_global and "len" not in self._sight.used and (length := self._sight.length(name)):
                        found[id(node)] = ast.copy_location(ast.Constant(length), node)
        return found

    def _guess_calls(self) -> Replacements:
        found: Replacements = {}
        for node in sorted(self._slice.guesses, key=lambda node: (node.lineno, node.col_offset)):
            private = sorted(self._sight.reads(node) & self._slice.private)
            call = f"__guess__({len(self.guesses)}, lambda: __value__, {', '.join(private)})"
            found[id(node)] = self._parse(call, node, __value__=node).value
            code = compile(ast.Expression(node), self._filename, "eval", dont_inherit=True)
            self.guesses.append(Guess(code, private, min(names.free(node) & self._slice.guessed), slicing.quoted(node)))
        return found

    def _work_body(self) -> list[ast.stmt]:
        loop, replacements = self._slice.loop, dict(self._in_work)
        start: list[ast.stmt] = []
        if targets := sorted(names.binds(loop.target) & self._slice.ordered):
            start.append(self._parse(f"__note__((0, {', '.join(targets)}))", loop))
            self._branches.append([self._parse(f"__unit__, {', '.join(targets)} = __entry__", loop)])
        for first, unit in self._slice.units.items():
            replacements.update((id(rest), ast.copy_location(ast.Pass(), rest)) for rest in unit.statements)
            replacements[id(first)] = self._note_of(unit)
        body, steps = start, [step.statement for step in self._slice.foreseen.values()]
        copies = copy.deepcopy(loop.body, replacements)  # which then has the copy of each node
        for statement, made in zip(loop.body, copies, strict=True):
            body += [made, statement] if statement in steps else [made]
        for name, first in self._overwrites.items():
            _insert_before(replacements[id(first)], self._parse(f"__overwrite__({name!r})", first), body)
        handlers = [node for part in body for node in names.in_scope(part) if isinstance(node, ast.ExceptHandler)]
        for handler in handlers if self._slice.unsure else ():
            handler.body.insert(0, self._parse("__caught__()", handler.body[0]))
        return body

    def _note_of(self, unit: Unit) -> ast.stmt:
        """The statement of the work that stands for a unit. This also adds the unit's branch to the tail."""
        number, first, tail = len(self._branches), unit.statements[0], unit.tail()
        handed = sorted(set().union(*map(self._sight.reads, tail)) & self._slice.private)
        self.unknown[number] = self._slice.private.difference(handed)
        slots = {f"__{index}__": self._for_work(node) for index, node in enumerate(unit.hoisted)}
        listed = "".join(f"{name}, " for name in (*handed, *slots))
        taken, given, branch = listed, listed, tail
        if self._uses_handled_error(first, tail):
            taken, given = f"{listed}__error__", f"{listed}__handled__()"
            branch = [self._parse("try: __special__(__error__)\nexcept BaseException: pass", first)]
            branch[0].handlers[0].body = tail  # type: ignore[attr-defined]
        self._branches.append([self._parse(f"__unit__, {taken} = __entry__", first), *branch])
        if any(first in ast.walk(part) for node in self._tries() for part in node.body):
            self.in_try[number] = slicing.quoted(first)
        if (handing := self._handing(unit, tail, [*handed, *slots])) is not None:
            self.handings[number] = handing
        note: ast.stmt = self._parse(f"{'__hand__' if handing else '__note__'}(({number}, {given}))", first, **slots)
        return note

    def _uses_handled_error(self, first: ast.stmt, tail: list[ast.stmt]) -> bool:
        """It is in a handler, and as a bare `raise` does, it takes the error from there."""
        if not self._handlers_around(first):
            return False
        nodes = [node for statement in tail for node in ast.walk(statement)]
        calls = {called_name(node) for node in nodes if isinstance(node, ast.Call)}
        return any(isinstance(node, ast.Raise) for node in nodes) or not calls.isdisjoint(_ASK_FOR_THE_ERROR)

    def _handlers_around(self, statement: ast.stmt) -> list[ast.ExceptHandler]:
        return [handler for node in self._tries() for handler in node.handlers if statement in ast.walk(handler)]

    def _tries(self) -> list[ast.Try]:
        tries = (node for node in names.in_scope(self._sight.body) if isinstance(node, ast.Try))
        return [node for node in tries if node.handlers]

    def _for_work(self, node: ast.expr) -> Any:
        moved = _replaced(node, self._in_work)
        return self._parse("[*__lazy__]", node, __lazy__=moved).value if slicing.is_lazy(node) else moved

    def _handing(self, unit: Unit, tail: list[ast.stmt], handed: list[str]) -> Handing | None:
        breaks = any(ast.Break in names.jumps(part) for part in unit.statements)
        self.may_break |= breaks
        later = self._slice.work_after(unit)
        inside = {node for part in unit.statements for node in ast.walk(part)}
        may_draw = self._sight.seeds and any(found.call in inside for found in self._slice.in_order)
        caught = tuple(handler.name for handler in self._handlers_around(unit.statements[0]) if handler.name)
        if not later:
            return (
                Handing([], [], [], breaks, may_draw, "", has_work_after=False, caught=caught)
                if breaks or may_draw
                else None
            )
        holders = names.binds(*tail) | names.written_roots(*tail)
        looked_at = _inspected(tail) if holders.isdisjoint(self._inspected) else set(handed)
        looked_at |= set(handed) - set().union(*map(names.free, tail))  # through a helper
        may_change = any(isinstance(node, _MAY_CHANGE) for node in later)
        indices = [index for index, name in enumerate(handed) if name in looked_at and may_change]
        used = {name for node in later if isinstance(node, ast.Name) for name in self._sight.reads(node)}
        may_reach_any = holders & self._slice.guessed or self._slice.reaches_items(unit)
        watched = used & (self._slice.private if may_reach_any else set(handed))
        labels = [*handed[: len(handed) - len(unit.hoisted)], *(f"`{ast.unparse(node)}`" for node in unit.hoisted)]
        text = slicing.quoted(unit.statements[0])
        handing = Handing(labels, indices, sorted(watched), breaks, may_draw, text, caught=caught)
        return handing if indices or watched or breaks or may_draw else None

    def _compile_work(self, body: list[ast.stmt]) -> types.CodeType:
        loop = self._parse("for _ in (__item__,): pass\nelse: __item__ = __note__", self._slice.loop)
        loop.target, loop.body = self._slice.loop.target, body
        return self._compile(ast.Module([loop], []))

    # Tail

    def _compile_tail(self) -> types.CodeType:
        place = self._slice.loop
        rest = [self._parse("__special__(__entry__)", place)]
        for number, branch in reversed(list(enumerate(self._branches))):
            choice = self._parse(f"if __entry__[0] == {number}: pass", place)
            choice.body, choice.orelse, rest = branch, rest, [choice]
        loop = self._parse("for __entry__ in __log__: pass\nelse: __log__ = None", place)
        loop.body = rest
        return self._compile(ast.Module([loop], []))


def _replaced(tree: Any, replacements: Replacements) -> Any:
    """A copy. To `deepcopy`, a replacement is a copy that it has made already."""
    return copy.deepcopy(tree, dict(replacements))


def _insert_before(statement: ast.stmt, new: ast.stmt, block: list[ast.stmt]) -> None:
    if statement in block:
        block.insert(block.index(statement), new)
        return
    for inner in (inner for each in block for inner in names.blocks_of(each)):
        _insert_before(statement, new, inner)


def _comprehension_names(tree: ast.AST) -> set[str]:
    return names.binds(*(node.target for node in ast.walk(tree) if isinstance(node, ast.comprehension)))


def _inspected(nodes: Iterable[ast.AST]) -> set[str]:
    """The names whose objects they may look into, and do not merely keep, or add to."""
    found: set[str] = set()
    for node in nodes:
        match node:
            case ast.Name():
                pass
            case ast.Assign() | ast.Tuple() | ast.List() | ast.Dict():
                found |= _inspected(ast.iter_child_nodes(node))
            case ast.Subscript(ctx=ast.Store(), value=ast.Name(), slice=index):
                found |= names.free(index)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(), attr=method), args=kept)) if (
                method in _KEEPS
            ):
                found |= _inspected(kept)
            case ast.If():
                found |= names.free(node.test) | _inspected([*node.body, *node.orelse])
            case _:
                found |= names.free(node)
    return found
