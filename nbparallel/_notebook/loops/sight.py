"""What the values of a loop's names add to its syntax: what its helpers read and change, and what is an alias."""

from __future__ import annotations

import ast
import functools
import io
import itertools
import os
import re
import sys
import types
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..._execution.settings import bursts
from ..._values.library import package_of, rules_of
from ..._values.rules import words
from ..._values.walker import Region, Rests, only, reach
from ..analysis import knowledge
from ..analysis.effects import Effects, Found, Promise, World
from ..analysis.file_calls import called_name
from ..analysis.foresight import Analysis
from ..analysis.syntax import facts_of
from . import counting, names, setters, sharing

GATHERS = words("append appendleft extend add insert")
EVALUATORS = words("eval exec")
_PLOTTING = ("matplotlib.pyplot", "matplotlib.pylab", "pylab", "seaborn")
OPENS_A_FIGURE = words("figure subplots subplot_mosaic")
_ENDS_A_FIGURE = words("show close clf")
_DRAWS_NOTHING = words("imread imsave get_cmap color_palette load_dataset")
_ONE_STREAM = "which the items before it have drawn from. Give each item its own generator, as from `rng.spawn(n)`"
_ONE_FIGURE = "whose figure all items draw on. Compute first, and draw the result in a statement of its own"
FIT_A_CLONE = "Fit a copy in each item, as from scikit-learn's `clone`"
_COUNTS = "which counts the items before it. Take it from `enumerate`"
_WRITERS = knowledge.FILE_WRITERS | {"open"}
_MAKE_PATHS = words("join joinpath Path str format expanduser with_suffix with_name")
_FIRST_PARTS = 4
_CODE = types.ModuleType | types.FunctionType
PLOT_METHODS = words("plot hist boxplot")


class Sight:
    """This one knows only which names are modules. It serves the kernel, where values may not exist yet."""

    def __init__(self, loop: ast.For, modules: Iterable[str]) -> None:
        self.loop, self.modules = loop, set(modules)
        self.assigned = names.binds(loop.target, *loop.body)
        self.body = ast.Module(loop.body, [])
        gathers = (call for call in names.method_statements(self.body) if called_name(call) in GATHERS)
        # Outer names, other than those that the loop's own syntax assigns:
        self.changed = self.outer(map(names.root_of, [*gathers, *names.stores(self.body)]))
        self.used: dict[str, Any] = {}  # the values of those that it reads
        self.suspected: set[str] = set()  # it may change them, or only read them
        self.shadowed: set[str] = set()  # builtins that are the notebook's own
        self.paths: set[str] = set()  # hold the name of a file
        self.canvases: set[str] = set()  # lead to a figure that all items draw on
        self.may_have_canvases = any(map(_picks_axes, ast.walk(self.body)))  # which it does not know
        self.first: dict[str, Any] = {}  # the targets' values in the first item
        self.counters = set(_counters(self.body))
        self.reasons = dict.fromkeys(self.counters, _COUNTS)  # why work cannot have a name
        self.reused: set[str] = set()  # each item overwrites them
        self.seeds = False  # a global generator
        self.changes_folder = "chdir" in (called_name(n) for n in ast.walk(self.body) if isinstance(n, ast.Call))
        self.shares_figure = False  # its items draw on one, and not each on its own

    def outer(self, found: Iterable[str]) -> set[str]:
        return set(found) - self.assigned - self.modules - {""}

    def reads(self, node: ast.AST) -> set[str]:
        """Also through the notebook's functions."""
        return names.free(node)

    def aliases(self, changed: set[str]) -> set[str]:
        """The other names through which those changes can be seen."""
        return set()

    def path_of(self, node: ast.expr) -> str | None:
        """If it puts together one path for all items, as `folder / "log.csv"` does."""
        return None

    def holds_items(self, name: str) -> bool:
        """Its value leads to the source, or to a part of an item."""
        return False

    def length(self, name: str) -> int | None:
        return None

    def sets_a_setting(self, statements: list[ast.stmt], hoisted: list[ast.expr]) -> bool:
        return False

    def sets_a_seed(self, statements: list[ast.stmt]) -> bool:
        return False

    def steps(self) -> dict[str, counting.Step]:
        """Of the counters that can be foreseen."""
        return counting.steps(self.loop)


class _Scope:
    """A namespace as the analysis takes it, without the names that the loop will have assigned."""

    def __init__(self, namespace: dict[str, Any], hidden: set[str]) -> None:
        self.namespace, self._hidden = namespace, hidden
        self.pending: Sequence[Promise] = ()
        self.rests: Rests = {}

    def lookup(self, name: str) -> Found:
        return Found([self.namespace[name]] if name in self.namespace and name not in self._hidden else [], [])

    def is_claimed(self, name: str) -> bool:
        return name in self._hidden

    def may_hide_reads(self) -> bool:
        return False


class FullSight(Sight):
    """The leader's, just before the loop. `first` is its first item, and `held` what its items come from."""

    def __init__(self, loop: ast.For, namespace: dict[str, Any], first: list[Any], held: Region) -> None:
        super().__init__(loop, (name for name, value in namespace.items() if isinstance(value, types.ModuleType)))
        self._namespace, self.world = namespace, _Scope(namespace, self.assigned)
        self._held = reach(first, with_code=False).update(held)
        self._hidden_reads = functools.cache(self._find_hidden_reads)
        self._region = functools.cache(lambda name: reach(self._values([name]), False, self.world.rests))
        self.first = dict(names.unpacked(loop.target, first[0])) if first else {}
        self.evaluated = dict(self._switches_to_eval())
        rest = [statement for statement in loop.body if statement not in self.evaluated]
        facts = facts_of([ast.For(loop.target, ast.copy_location(ast.Constant(""), loop), rest, [])])
        self.effects = effects = Analysis(self.world).run(facts)
        self.modules |= facts.imports.keys()
        self.uses_shell = any(code.uses_shell for code in (facts, *effects.code))
        evaluates = effects.reads_anything and not EVALUATORS.isdisjoint(effects.reads | effects.optional)
        self.within_reach_of_eval = effects.optional | effects.reads if evaluates else set()
        self._in_strings = facts.hinted | effects.hinted
        if facts.uses_shell:  # a magic's text may name any of them
            self._in_strings |= effects.reads | effects.optional | effects.assigns
        self._defined = {name: set().union(*map(names.free, nodes)) for name, nodes in _definitions(self.body).items()}
        self.used = {name: namespace[name] for name in self.outer(effects.reads | effects.optional) & namespace.keys()}
        self.shadowed = {name for name, value in self.used.items() if getattr(value, "__module__", "") == "__main__"}
        self.paths = {name for name, value in self.used.items() if isinstance(value, str | os.PathLike)}
        called = [*self.used.values(), *first, *_module_members(self.body, namespace)]
        self.may_write_files = bool(effects.files.written) or bursts.names_any(called, _WRITERS)
        self.seeds = bool(effects.randomness().seeds)
        self._find_changes(effects)
        self._find_figures()

    def _values(self, found: Iterable[str]) -> list[Any]:
        return [self._namespace[name] for name in found if name in self._namespace]

    def _switches_to_eval(self) -> Iterator[tuple[ast.stmt, Any]]:
        """Each `model.eval()` that all items begin with, and its model. Only the first item's changes anything."""
        for index, statement in enumerate(self.loop.body):
            match statement:
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), "eval"), [], [])) if name not in self.assigned:
                    model, earlier = self._namespace.get(name), self.loop.body[:index]
                    is_first = not any(names.jumps(each) or name in self._reads_in_code(each) for each in earlier)
                    is_torchs = any(package_of(base) == "torch" for base in type(model).__mro__)
                    if is_first and is_torchs and any(name in names.free(each) for each in self.loop.body[index + 1 :]):
                        yield statement, model

    def _reads_in_code(self, node: ast.AST) -> set[str]:
        return (found := names.free(node)).union(*map(self._hidden_reads, found))

    def _may_be_copied(self, name: str) -> bool:
        """An array may be written in a copy and not through a view. `GridSearchCV(model)` fits clones."""
        value = self.used[name]
        if rules_of(value).is_data:
            return True
        calls = (node for node in ast.walk(self.body) if isinstance(node, ast.Call))
        return bool(rules_of(value).refitted(value)) and name not in map(names.root_of, calls)

    def _find_changes(self, effects: Effects) -> None:
        certain = self.outer(effects.certain)
        self.suspected = set(filter(self._may_be_copied, certain & self.used.keys()))
        self.changed |= (certain - self.suspected) | (effects.assigns - self.assigned)
        self.changed |= {name for name in effects.changes & self.used.keys() if _moves_on(self.used[name])}
        self.reasons |= {name: _ONE_STREAM for name, value in self.used.items() if rules_of(value).is_generator}
        fitted = (name for name in effects.changes & self.used.keys() if _has_models(self.used[name]))
        self.reasons |= dict.fromkeys(fitted, f"which the items before it have changed. {FIT_A_CLONE}")
        self.changed |= {name for name, value in self.used.items() if isinstance(value, io.IOBase)}
        for call in filter(names.root_of, names.method_statements(self.body)):
            bare = ast.Expr(ast.Call(call.func, [], call.keywords))
            self.suspected |= self.outer(effects_of([bare], self.world).changes)

    def _find_figures(self) -> None:
        called = {call.name for call in self.effects.called if call.path.startswith(_PLOTTING)}
        self.opens_figures = bool(called & OPENS_A_FIGURE)
        self.shares_figure = not called & (OPENS_A_FIGURE | _ENDS_A_FIGURE)
        if self.shares_figure and called - _DRAWS_NOTHING:
            self.canvases = set(filter(self.plots, self.effects.reads))
        direct = {name: self.used[name] for name in names.free(self.body) & self.used.keys()}
        self.changed |= self.canvases | {name for name, value in direct.items() if _canvas_in(value, depth=0)}
        held = {name: found for name, value in (direct | self.first).items() if (found := _canvas_in(value))}
        self.canvases |= held.keys()
        self.suspected |= self.canvases  # a list of figures may be there only to be looked at, or saved
        self.changed |= {name for name in _drawn_on(self.body) & held.keys() if _is_one_of_several(held[name][0])}
        self.may_have_canvases = False
        self.reasons |= dict.fromkeys(self.canvases, _ONE_FIGURE)

    def plots(self, name: str) -> bool:
        value = self._namespace.get(name)
        return isinstance(value, types.ModuleType) and value.__name__ in _PLOTTING

    def _find_hidden_reads(self, name: str) -> set[str]:
        if name in self.assigned or name not in self._namespace:
            return set()
        if name in self.modules:
            return self._imported_with(self._namespace[name])
        effects = effects_of([ast.Expr(ast.Name(name, ast.Load()))], self.world)
        found = effects.reads | effects.optional | effects.assigns
        return found.union(*map(self._imported_with, self._values(found)))

    def _imported_with(self, value: object) -> set[str]:
        """The changed names that its module holds too, as after `from config import PARAMS, train`."""
        home = (
            value if isinstance(value, types.ModuleType) else sys.modules.get(getattr(value, "__module__", None) or "")
        )
        if home is None or vars(home) is self._namespace:
            return set()
        held = set(map(id, vars(home).values()))
        written = self.outer(names.written_roots(self.body)) & self._namespace.keys()
        stored = set(map(names.root_of, names.stores(self.body)))  # a logger's method changes nothing that counts
        changed = (name for name in written if name in stored or type(self._namespace[name]) in (list, dict, set))
        return {name for name in changed if id(self._namespace[name]) in held}

    def reads(self, node: ast.AST) -> set[str]:
        found = names.free(node)
        for part in ast.walk(node) if self._in_strings else ():
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                found |= self._in_strings.intersection(re.findall(r"\w+", part.value))
        while more := set().union(*(self._defined.get(name, ()) for name in found)) - found:
            found |= more
        return found.union(*map(self._hidden_reads, found))

    def reads_of_items(self, items: list[Any]) -> set[str]:
        """Through their own functions and methods."""
        return sharing.globals_of(reach(items).functions, self._namespace)

    def aliases(self, changed: set[str]) -> set[str]:
        """A change deeper inside is found only by the leader's check of the shared values."""
        augmented = {node.target for node in names.in_scope(self.body) if isinstance(node, ast.AugAssign)}
        holders = {*map(names.root_of, augmented), *names.written_roots(self.body)}
        written = only(self._values(changed & {*holders, *self.changed, *self.suspected}))
        return {name for name in self.used.keys() - changed if written and self._region(name).overlaps(written)}

    def holds_items(self, name: str) -> bool:
        is_in_source = name in names.free(self.loop.iter)  # a frame's memory is in no region
        return name in self._namespace and (is_in_source or self._region(name).overlaps(self._held))

    def path_of(self, node: ast.expr) -> str | None:
        calls = (called_name(part) for part in ast.walk(node) if isinstance(part, ast.Call))
        if names.free(node) & (self.assigned | self.changed) or not _MAKE_PATHS.issuperset(calls):
            return None
        try:
            value = eval(compile(ast.Expression(node), "<path>", "eval"), self._namespace)
        except Exception:
            return None
        return os.fsdecode(value) if isinstance(value, str | os.PathLike) else None

    def others_reach(self, name: str, region: Region) -> bool:
        others = (other for other, value in self.used.items() if other != name and not isinstance(value, _CODE))
        return any(self._region(other).overlaps(region) for other in others)

    def length(self, name: str) -> int | None:
        value = self.used.get(name)
        return len(value) if type(value) in (list, tuple, dict) else None  # type: ignore[arg-type]

    def sets_a_setting(self, statements: list[ast.stmt], hoisted: list[ast.expr]) -> bool:
        return setters.are_among(statements, hoisted, self.body, self._namespace, draws_too=bool(self.canvases))

    def sets_a_seed(self, statements: list[ast.stmt]) -> bool:
        return bool(effects_of(statements, self.world).randomness().seeds)

    def leaves_marks(self) -> bool:
        """An item may do more than compute and print."""
        draws = any(call.path.startswith(_PLOTTING) or call.name in PLOT_METHODS for call in self.effects.called)
        return draws or self.seeds or self.may_write_files or self.uses_shell or self.sets_a_setting(self.loop.body, [])

    def steps(self) -> dict[str, counting.Step]:
        def is_steady(name: str, step: counting.Step) -> bool:
            others = effects_of([each for each in self.loop.body if each is not step.statement], self.world)
            is_fixed = name not in others.assigns and not names.free(step.size) & self.changed
            return is_fixed and step.counted(name, self._namespace) is not None

        return {name: step for name, step in super().steps().items() if is_steady(name, step)}


def effects_of(statements: list[ast.stmt], world: World) -> Effects:
    return Analysis(world).run(facts_of(map(ast.fix_missing_locations, statements)))


def _module_members(body: ast.AST, namespace: dict[str, Any]) -> Iterator[object]:
    for node in ast.walk(body):
        if isinstance(node, ast.Attribute) and isinstance(home := namespace.get(names.root_of(node)), types.ModuleType):
            yield vars(home).get(node.attr)


def _counters(body: ast.Module) -> Iterator[str]:
    for statement in body.body:
        match statement:
            case ast.AugAssign(target=ast.Name(id=name), op=ast.Add(), value=ast.Constant(value=1)):
                yield name


def _moves_on(value: object) -> bool:
    return rules_of(value).changes_when_used or isinstance(value, Iterator)


def _has_models(value: Any) -> bool:
    parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
    return any(rules_of(part).refitted(part) for part in itertools.islice(parts, _FIRST_PARTS))


def _picks_axes(node: ast.AST) -> bool:
    is_subplot = isinstance(node, ast.Call) and "subplot" in called_name(node)
    return is_subplot or (isinstance(node, ast.keyword) and node.arg == "ax")


def _drawn_on(body: ast.AST) -> set[str]:
    given = (node.value for node in ast.walk(body) if isinstance(node, ast.keyword) and node.arg == "ax")
    calls = (call for call in names.method_statements(body) if called_name(call) != "savefig")
    return set(map(names.root_of, [*given, *calls]))


def _is_one_of_several(canvas: Any) -> bool:
    """Of the axes of one figure, or a part of such."""
    figure = canvas.get_figure()
    return figure is not canvas and len(getattr(figure, "axes", ())) > 1


def _canvas_in(value: Any, depth: int = 3) -> list[Any]:
    """It, if it is a part of a figure, or those that a list, a dict or an array begins with."""
    if type(value) in (list, tuple, dict) or (package_of(type(value)) == "numpy" and getattr(value, "shape", None)):
        parts = itertools.islice(value.values() if type(value) is dict else value, _FIRST_PARTS if depth else 0)
        return [found for part in parts for found in _canvas_in(part, depth - 1)]
    is_matplotlibs = any(package_of(base) == "matplotlib" for base in type(value).__mro__)
    return [value] if is_matplotlibs and hasattr(value, "get_figure") else []


def _definitions(body: ast.AST) -> dict[str, list[ast.AST]]:
    """The functions and classes that it gives a name."""
    found: dict[str, list[ast.AST]] = {}
    for node in names.in_scope(body):
        is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
        if is_lambda or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            for name in names.binds(node):
                found.setdefault(name, []).append(node)
    return found
