"""Which statements of a loop's body are tail.

A name is *ordered* if only the leader has its value. At first those are the names that one item leaves for the
next, and the outer objects that the loop changes. All other names that the loop assigns are *private* to an item.
The rules are applied until nothing changes:

- A statement that reads or writes an ordered name is a *unit* of the tail, and what it assigns is ordered too.
- An `if`, a loop or a `with` is one unit if its header is. Otherwise its statements are looked at one by one.
- After a unit that may `continue`, the rest of the body is part of that unit.
- What a unit always evaluates, and which reads no ordered name, is *hoisted* into the work.

A real call that stays in the tail runs in order. That is allowed for a fold, an effect, drawing, a look at what the
item has just stored, light arithmetic, or a step such as keeping the best model, if there is other work to do in
parallel. Any other is an *objection*, on which `choosing.py` tries a bolder slice or refuses the loop.

In a bolder slice, a read of `table[key]` may be *guessed* to give what it gave before the loop. The leader checks it.
And a counter may be *foreseen* (`counting.py`): it is ordered, but the work can read it too.
"""

from __future__ import annotations

import ast
import copy
import functools
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from ..._values.rules import words
from ..analysis import knowledge
from ..analysis.file_calls import called_name, file_use, path_arguments
from . import names, own_parts
from .counting import Step
from .sight import PLOT_METHODS, Sight

# What runs inside these depends on them, so a unit cannot be taken out of one.
_BINDING_CONTEXTS = words("localcontext workdps workprec redirect_stdout redirect_stderr suppress errstate chdir")
_NAMESPACES = words("globals locals vars dir")
_HOISTABLE = ast.Call | ast.BinOp | ast.Subscript | ast.Attribute | ast.JoinedStr | ast.IfExp | ast.BoolOp | ast.Compare
_CHANGE_FILES = knowledge.FILE_WRITERS | words("open remove rename replace move")
_WRITE_THEIR_PATH = (knowledge.FILE_WRITERS | {"open"}) - words("copyfile copytree urlretrieve extractall")
_CLOCKS = words("time time_ns perf_counter perf_counter_ns monotonic process_time default_timer timer now utcnow")
_FILE, _FIGURE = "a file", "a figure"  # what a statement may need, besides names
_MAY_SHARE = "which all items may draw on. If each has its own, end it with `plt.show()` or `plt.close()`"
REASONS = {_FILE: "which must be used in the loop's order", _FIGURE: _MAY_SHARE}
REASONS |= {f"{name}()": "which no engine has as a whole. Keep those values in a dict" for name in _NAMESPACES}
_LAZY = words("map filter zip enumerate reversed iter keys values items")
_CONSUMERS = words("extend update writerows writelines")


class Unit(NamedTuple):
    statements: list[ast.stmt]
    hoisted: list[ast.expr]

    def tail(self) -> list[ast.stmt]:
        """A copy of its statements, with a numbered name in place of each hoisted part."""
        slots = {
            id(node): ast.copy_location(ast.Name(f"__{n}__", ast.Load()), node) for n, node in enumerate(self.hoisted)
        }
        return copy.deepcopy(self.statements, slots)


class InOrder(NamedTuple):
    """A real call in the tail."""

    call: ast.Call
    needs: list[str]
    is_allowed: bool


class Slice:
    """`lenient` takes a name for private if the item may have assigned it. `trusting` suspects no outer object."""

    def __init__(
        self,
        sight: Sight,
        foreseen: dict[str, Step],
        lenient: bool,
        trusting: bool = False,
        guessed: frozenset[str] = frozenset(),
    ) -> None:
        self.sight, self.loop, self.foreseen, self.guessed = sight, sight.loop, foreseen, guessed
        exposure = names.Exposure(self.loop, sight.reads)
        walruses = {node.target.id for node in names.in_scope(sight.body) if isinstance(node, ast.NamedExpr)}
        carried = exposure.carried | (set() if lenient else exposure.unsure - walruses)
        self.causes = (carried | sight.changed | (set() if trusting else sight.suspected)) - sight.reused
        self.files: set[str] = set()  # the literal paths that the tail writes
        self._made_paths: set[str] = set()  # the texts of the expressions that name the tail's other files
        self._writers = self._find_writers()
        self.guesses = {node for name in guessed for node in own_parts.guessable_reads(sight, name)}
        self.ordered = set(self.causes)
        self.units: dict[ast.stmt, Unit] = {}  # by the first statement of each
        self._settle()
        self.private = sight.assigned - self.ordered
        self.may_break = ast.Break in names.jumps(sight.body)
        self.unsure = exposure.unsure - self.ordered
        self.in_order = [found for unit in self.units.values() for found in self._real_calls(unit)]

    def _find_writers(self) -> set[ast.AST]:
        """The calls that write one file for all items.

        With a `break`, work runs ahead. Then any call that writes is among them, and any that reads after it.
        """
        sight, found, is_held_back = self.sight, set[ast.AST](), False
        has_break = ast.Break in names.jumps(sight.body)
        for node in (node for node in names.in_scope(sight.body) if isinstance(node, ast.Call)):
            use = file_use(node, (), sight.assigned)
            if use is None or called_name(node) in ("makedirs", "mkdir"):
                continue
            if use.writes and not sight.changes_folder and (use.paths or sight.paths.intersection(use.names)):
                self.files.update(use.paths)
                self.causes |= sight.paths.intersection(use.names)
                found.add(node)
            elif use.writes and not sight.changes_folder and (made := self._paths_made_by(node)):
                self.files.update(made.values())
                self._made_paths.update(made)
                found.add(node)
            elif (has_break and called_name(node) in _CHANGE_FILES) if use.writes else is_held_back:
                is_held_back = True
                found.add(node)
        return found

    def _paths_made_by(self, call: ast.Call) -> dict[str, str]:
        if called_name(call) not in _WRITE_THEIR_PATH:
            return {}
        return {ast.unparse(node): path for node in path_arguments(call) if (path := self.sight.path_of(node))}

    def _readers_after_the_tail(self) -> set[ast.AST]:
        """The calls that use a file which the tail has written earlier in the item, by the same spelling."""
        found: set[ast.AST] = set()
        for unit in self.units.values():
            moved = {node for part in unit.hoisted for node in ast.walk(part)}
            rest = (node for part in unit.statements for node in ast.walk(part) if node not in moved)
            if written := {text for node in rest for text in _paths_in(node, writes=True)}:
                found.update(node for node in self.work_after(unit) if written & _paths_in(node, writes=False))
        return found

    def _settle(self) -> None:
        while True:
            self.ordered |= self.sight.aliases(self.ordered)
            self.units = {}
            self._take_body()
            written = {name for unit in self.units.values() for name in self._written_by(unit)}
            readers = self._readers_after_the_tail()
            if written <= self.ordered and readers <= self._writers:
                return
            self._writers |= readers
            self.ordered |= written

    def _written_by(self, unit: Unit) -> set[str]:
        """An item's own object that the tail changes can stay private, if the work has done with it."""
        holders = names.written_roots(*unit.statements) & self.sight.assigned - names.binds(self.loop.target)
        later = {node.id for node in self.work_after(unit) if isinstance(node, ast.Name)} if holders else set()
        return (names.binds(*unit.statements) - names.binds(*unit.hoisted)) | (holders & later)

    def work_after(self, unit: Unit) -> list[ast.expr | ast.stmt]:
        """The nodes of the work that may run after it in the same item."""
        first, last = unit.statements[0], unit.statements[-1]
        loops = [node for node in names.in_scope(self.sight.body) if isinstance(node, names.Loop) and node is not first]
        around = next((set(ast.walk(loop)) for loop in loops if first in ast.walk(loop)), set())
        return [node for node in self.work() if node in around or names.is_after(node, last)]

    def work(self) -> list[ast.expr | ast.stmt]:
        tail = {node for each in self.units.values() for part in each.statements for node in ast.walk(part)}
        tail -= {node for each in self.units.values() for part in each.hoisted for node in ast.walk(part)}
        nodes = (node for node in ast.walk(self.sight.body) if isinstance(node, ast.expr | ast.stmt))
        return [node for node in nodes if node not in tail]

    def reaches_items(self, unit: Unit) -> set[str]:
        """The names through which it may change an item, what the work has made of one, or the source."""
        sight, inside = self.sight, {node for part in unit.statements for node in ast.walk(part)}
        calls = [found.call for found in self.in_order if found.call in inside]
        given = set().union(*map(sight.reads, calls)) & names.binds(self.loop.target) - self.ordered
        outer = set().union(*map(self.needs, unit.statements)) & self.causes
        return given | (names.written_roots(*unit.statements) & sight.assigned) | set(filter(sight.holds_items, outer))

    def needs(self, node: ast.AST) -> set[str]:
        """The ordered names that it reads or writes, and other reasons for which only the tail can run it."""
        unknown = self.ordered - self.foreseen.keys()
        if node in self.guesses and not self.sight.reads(node) & unknown - self.guessed:
            return set()
        if self.guesses and any(part in self.guesses for part in ast.walk(node) if part is not node):
            found = set().union(*map(self.needs, ast.iter_child_nodes(node)))
        else:
            found = self.sight.reads(node) & unknown
        found |= names.binds(node) & self.ordered
        for part in names.in_scope(node):
            match part:
                case ast.Constant(value=str(text)):
                    found |= {repr(path) for path in self.files if path in text}
                case ast.Call(func=ast.Name(id=name), args=[]) if name in _NAMESPACES:
                    found.add(f"{name}()")
                case ast.Call() if part in self._writers or self._names_a_made_path(part):
                    found.add(_FILE)
                case ast.Expr(value=ast.Call() as call) if self.sight.shares_figure and _is_plot_method(call):
                    found.add(_FIGURE)
        return found

    def _names_a_made_path(self, call: ast.Call) -> bool:
        return bool(self._made_paths) and not self._made_paths.isdisjoint(map(ast.unparse, path_arguments(call)))

    # Units

    def _take_body(self) -> None:
        for index, statement in enumerate(self.loop.body):
            before = dict(self.units)
            self._take(statement)
            new = [part for first, unit in self.units.items() if first not in before for part in unit.statements]
            if any(ast.Continue in names.jumps(part) for part in new):
                self.units = before
                self._add(self.loop.body[index:])
                return

    def _take(self, statement: ast.stmt) -> None:
        caught = {handler.name for handler in getattr(statement, "handlers", ())}
        if any(map(self.needs, names.header_of(statement))) or caught & self.ordered:
            self._add([statement])
            return
        before = dict(self.units)
        for block in names.blocks_of(statement):
            for inner in block:
                self._take(inner)
        new = [unit for first, unit in self.units.items() if first not in before]
        if new and self._must_stay_whole(statement, [part for unit in new for part in unit.statements]):
            self.units = before
            self._add([statement])

    def _must_stay_whole(self, statement: ast.stmt, inner: list[ast.stmt]) -> bool:
        match statement:
            case ast.For() | ast.While():
                return any(map(names.jumps, inner))
            case ast.With():
                handles = names.binds(*(item for item in statement.items if called_name(item.context_expr) == "open"))
                work = {node for unit in self.units.values() for part in unit.hoisted for node in ast.walk(part)}
                used = (node for part in inner for node in ast.walk(part) if node not in work)
                if any(isinstance(node, ast.Name) and node.id in handles for node in used):
                    return True  # an open file cannot be handed over
                return any(called_name(item.context_expr) in _BINDING_CONTEXTS for item in statement.items)
            case ast.Try():
                calls = (node for part in statement.body for node in names.in_scope(part) if isinstance(node, ast.Call))
                return all(map(self.needs, calls))
        return False

    def _add(self, statements: list[ast.stmt]) -> None:
        hoisted = list(self._hoist_from(statements[0]))
        moved = {node for part in hoisted for node in ast.walk(part)}
        rest = [node for part in statements for node in names.in_scope(part) if node not in moved]
        calls = [node for node in rest if isinstance(node, ast.Call) and self.is_real(node)]
        if all(map(self._reads_a_clock, calls)) and not any(isinstance(node, ast.While) for node in rest):
            hoisted += calls  # the tail runs later than its item
        hoisted += [call for call in calls if called_name(call) == "format_exc" and not self.needs(call)]
        self.units[statements[0]] = Unit(statements, hoisted)

    def _reads_a_clock(self, call: ast.Call) -> bool:
        is_of_a_module = isinstance(call.func, ast.Name) or names.root_of(call) in {*self.sight.modules, "datetime"}
        is_bare = not (call.args or call.keywords or self.needs(call))
        return called_name(call) in _CLOCKS and is_of_a_module and is_bare

    def is_real(self, node: ast.AST) -> bool:
        return names.is_real(node, self.sight.modules, self.sight.shadowed)

    # Hoisting

    def _hoist_from(self, statement: ast.stmt) -> Iterator[ast.expr]:
        match statement:
            case ast.Expr(value=ast.Call() as call):
                yield from self._hoist_under(call)
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Expr() | ast.Delete():
                for child in reversed(list(ast.iter_child_nodes(statement))):  # the value comes before the targets
                    yield from self._hoist(child)
            case ast.If(test=part) | ast.For(iter=part) | ast.Assert(test=part) | ast.Match(subject=part):
                yield from self._hoist(part)
            case ast.With(items=[ast.withitem(context_expr=ast.Call() as call)]) if called_name(call) == "open":
                yield from self._hoist_under(call)
                yield from self._hoist_from(statement.body[0]) if self.needs(call) else ()

    def _hoist(self, node: ast.AST, is_consumed: bool = False) -> Iterator[ast.expr]:
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            yield from self._hoist_beside(node)
        elif self._is_hoisted(node, is_consumed):
            yield node  # type: ignore[misc]
        else:
            yield from self._hoist_under(node)

    def _hoist_under(self, node: ast.AST) -> Iterator[ast.expr]:
        is_consumer = isinstance(node, ast.Call) and called_name(node) in _CONSUMERS
        for child in always_evaluated(node):
            is_called = isinstance(node, ast.Call) and child is node.func
            yield from self._hoist_beside(child) if is_called else self._hoist(child, is_consumer)

    def _hoist_beside(self, node: ast.AST) -> Iterator[ast.expr]:
        """The path to what is assigned or called stays, but its indices need not."""
        if isinstance(node, ast.Attribute | ast.Subscript):
            yield from self._hoist_beside(node.value)
            yield from self._hoist(node.slice) if isinstance(node, ast.Subscript) else ()
        else:
            yield from self._hoist(node) if isinstance(node, ast.Call) else self._hoist_under(node)

    def _is_hoisted(self, node: ast.AST, is_consumed: bool) -> bool:
        is_worth_it = isinstance(node, _HOISTABLE | names.Comprehension) and (is_consumed or not is_lazy(node))
        is_shell = isinstance(node, ast.Call) and called_name(node) == "get_ipython"
        is_movable = (isinstance(node, names.Comprehension) or not names.binds(node)) and not is_shell
        return is_worth_it and is_movable and not self.needs(node) and not self._is_settled(node)

    def _is_settled(self, node: ast.AST) -> bool:
        """It is as cheap for the leader, which then needs nothing sent."""
        is_simple = not any(isinstance(part, ast.Call | ast.BinOp) for part in ast.walk(node))
        return is_simple and not self.sight.reads(node) & (self.sight.assigned | self.sight.reused)

    # What stays in order

    def _real_calls(self, unit: Unit) -> Iterator[InOrder]:
        def walk(node: ast.AST, allowed: bool, guards: set[str]) -> Iterator[InOrder]:
            if node in unit.hoisted or isinstance(node, names.Function | ast.ClassDef):
                return
            if isinstance(node, ast.Call) and self.is_real(node):
                blamed = self.blamed(self.needs(node) or guards)
                is_light = names.is_light(node, self.sight.modules)
                yield InOrder(node, blamed, allowed or is_light or self._is_about_its_item(node, set(blamed)))
            match node:
                case ast.If(test=test) | ast.IfExp(test=test) | ast.BoolOp(values=[test, *_]) if self.needs(test):
                    yield from walk(test, allowed, guards)
                    allowed, guards = allowed or not _asks_for_a_key(test), guards | self.needs(test)
                    children = [child for child in ast.iter_child_nodes(node) if child is not test]
                case ast.Expr(value=ast.Call() as call) if self.is_real(call) or called_name(call) == "print":
                    allowed, children = True, [call]
                case ast.Assign() | ast.AugAssign() if self._is_fold(node):
                    allowed, children = True, list(ast.iter_child_nodes(node))
                case _:
                    children = list(ast.iter_child_nodes(node))
            for child in children:
                yield from walk(child, allowed, guards)

        first, *rest = unit.statements
        guards = set().union(*map(self.needs, names.header_of(first))) or self.needs(first)
        yield from walk(first, False, guards)
        for statement in rest:
            yield from walk(statement, not _asks_for_a_key(first), guards)

    def _is_about_its_item(self, call: ast.Call, blamed: set[str]) -> bool:
        """It is in the tail only to draw, or to read back what its own item has stored."""
        canvases = self.sight.canvases | {_FIGURE}
        counters = self.sight.counters if blamed & canvases or self.sight.may_have_canvases else set()
        excused = canvases | counters | self._read_back
        return names.root_of(call) in canvases or bool(blamed and blamed <= excused)

    @functools.cached_property
    def _read_back(self) -> set[str]:
        return {name for name in self.causes if own_parts.is_only_read_back(self.sight, name)}

    def _is_fold(self, node: ast.Assign | ast.AugAssign) -> bool:
        """As `state = merge(state, result)`."""
        return bool(names.binds(node) & names.free(node.value))

    def blamed(self, needs: set[str]) -> list[str]:
        """A name that is ordered only because another is would puzzle the user."""
        for _ in self.units:
            if needs & self.causes or not needs & self.ordered:
                break
            makers = (part for unit in self.units.values() for part in unit.statements if names.binds(part) & needs)
            needs = needs.union(*map(self.needs, makers))
        return sorted(needs & self.causes or needs)

    @property
    def has_real_work(self) -> bool:
        in_tail = {found.call for found in self.in_order}
        nodes = (node for node in names.in_scope(self.sight.body) if node not in in_tail)
        return any(map(self.is_real, nodes))

    @property
    def objection(self) -> InOrder | None:
        is_hopeless = not self.has_real_work
        is_misplaced = self.sight.changes_folder  # the tail runs in the leader's
        return next((found for found in self.in_order if is_hopeless or is_misplaced or not found.is_allowed), None)


def quoted(node: ast.expr | ast.stmt) -> str:
    return f"`{textwrap.shorten(ast.unparse(node), 60, placeholder=' ...')}` in line {node.lineno}"


def _paths_in(node: ast.AST, writes: bool) -> set[str]:
    """The texts of the paths, if it is a call that writes a file, or else one that reads."""
    if not isinstance(node, ast.Call) or (use := file_use(node, (), ())) is None or use.writes != writes:
        return set()
    return set(map(ast.unparse, path_arguments(node)))


def _is_plot_method(call: ast.Call) -> bool:
    return any(isinstance(part, ast.Attribute) and part.attr in PLOT_METHODS for part in ast.walk(call.func))


def is_lazy(node: ast.AST) -> bool:
    return isinstance(node, ast.GeneratorExp) or (isinstance(node, ast.Call) and called_name(node) in _LAZY)


def always_evaluated(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.IfExp(test=part) | ast.BoolOp(values=[part, *_]):
            return [part]
        case ast.Compare():
            return [node.left, node.comparators[0]]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return [node.generators[0].iter]
        case ast.Lambda():
            return []
    return list(ast.iter_child_nodes(node))


def _asks_for_a_key(node: ast.AST) -> bool:
    """As `if key not in done`, where the items that pass are all the work there is."""
    test = node.test if isinstance(node, ast.If) else node
    return any(isinstance(part, ast.In | ast.NotIn) for part in ast.walk(test))
