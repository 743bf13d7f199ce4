"""The settings that a cell's code visibly changes.

A library's file says by which calls and holders its settings change (`Setters`). Any other assignment into
a module, or into a class or a table in one, is a *place*, which is then followed by itself. What remains are
calls that look like configuration, such as `xgboost.set_config(...)` with its result dropped. Those are
*unfollowed*, and the user is told.

The code that counts is the cell's, and that of the notebook's functions which it names. A function that
the cell only defines changes nothing yet. But its places are collected, since a task may run it.
"""

from __future__ import annotations

import ast
import dis
import functools
import inspect
import os
import re
import sys
import textwrap
import types
import warnings
from collections.abc import Iterable, MutableMapping, MutableSequence, MutableSet
from dataclasses import dataclass, field
from typing import Any

from ..._execution.settings import attributes
from ..._own_files import is_own_file
from ..._values.libraries.standard import CONTAINER_CHANGES
from ..._values.library import setters_of
from ..._values.settings import ABSENT, Setters
from . import own_state
from .paths import Names, Path
from .registering import file_of

# Most calls that start with `add_` or `init_` work on their argument, so those count only with certain nouns.
_CONFIGURES = re.compile(
    r"""(set|register|unregister)(_\w+|[A-Z]\w*)? | seterr\w* | setdefault\w+ | use(_\w+)? | filterwarnings
    | (enable|disable|configure)\w*
    | init(iali[sz]e)?(_(backend|config|env|logg|option|session|setting)\w*)?
    | add_(\w+_)?(backend|codec|directory|font|global|handler|hook|plugin|search_path|type)s?""",
    re.VERBOSE,
)
_RETURNS_THE_OLD = frozenset({"umask", "seterr", "seterrcall"})  # they configure, even if their result is used
_LOG_LEVELS = re.compile(r"set_verbosity\w*")  # the many libraries that wrap `logging`
_OF_THE_PROCESS = frozenset({"stdin", "stdout", "stderr", "modules", "meta_path", "displayhook", "excepthook"})
_IGNORED = ("nbparallel", "__main__", "ray")
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass
class Survey:
    packages: set[str] = field(default_factory=set)  # whose settings change when the code runs
    places: dict[attributes.Place, None] = field(default_factory=dict)
    imports: dict[str, bool] = field(default_factory=dict)  # what may be a module, and whether it gets another name
    unfollowed: dict[str, str] = field(default_factory=dict)  # the calls as written, by their full names
    stateful: dict[tuple[str, str], str] = field(default_factory=dict)  # the same, by the module's variable


def survey(tree: ast.AST, names: Names) -> Survey:
    found = Survey()
    _Walker(found, names, _Definitions()).visit(tree)
    return found


@dataclass
class _Definitions:
    """The functions and classes that the cell defines, and which code has been entered."""

    by_name: dict[str, list[_Function]] = field(default_factory=dict)
    entered: set[object] = field(default_factory=set)


@functools.lru_cache(maxsize=1024)
def _syntax_of(code: types.CodeType) -> _Function | None:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, TypeError, SyntaxError):
        return None
    return next((node for node in ast.walk(tree) if isinstance(node, _Function)), None)


def _functions_of(value: Any) -> list[types.FunctionType]:
    """The notebook's function that this is, or the methods of the notebook's class that it is or has."""
    if isinstance(value, types.FunctionType):
        wrapped = vars(value).get("__wrapped__")
        return [f for f in (value, wrapped) if isinstance(f, types.FunctionType) and _is_notebooks(f)]
    cls = value if issubclass(type(value), type) else type(value)
    members = [member for base in cls.__mro__ if base.__module__ == "__main__" for member in vars(base).values()]
    unwrapped = (member.__func__ if isinstance(member, staticmethod | classmethod) else member for member in members)
    return [member for member in unwrapped if isinstance(member, types.FunctionType)]


def _is_notebooks(function: types.FunctionType) -> bool:
    return function.__globals__.get("__name__") == "__main__"


class _Walker(ast.NodeVisitor):
    def __init__(self, found: Survey, names: Names, definitions: _Definitions, runs: bool = True) -> None:
        self._found, self._names, self._definitions, self._runs = found, names, definitions, runs
        self._scoped: frozenset[str] = frozenset()  # packages whose changes an enclosing `with` undoes

    # Names

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self._names.take_import(node)
        if self._runs and not getattr(node, "level", 0):
            base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            self._found.imports.update({base[:-1]: True} if base else {})
            self._found.imports.update((base + alias.name, alias.asname is not None) for alias in node.names)

    visit_ImportFrom = visit_Import

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        path = self._names.path(node.value)
        for target in node.targets:
            self.visit(target)
            if isinstance(target, ast.Name):
                self._names.bound[target.id] = path

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._names.bound[node.id] = None
        elif not self._runs:
            return
        elif node.id in self._definitions.by_name:
            for function in self._definitions.by_name[node.id]:
                self._enter(function, runs=True)
        elif node.id not in self._names.bound and node.id in self._names.namespace:
            for live in _functions_of(self._names.namespace[node.id]):
                if (syntax := _syntax_of(live.__code__)) is not None:
                    self._enter(syntax, runs=True)

    def _enter(self, function: _Function, runs: bool) -> None:
        if (key := (function, runs, self._scoped)) not in self._definitions.entered:
            self._definitions.entered.add(key)
            parameters = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
            walker = _Walker(self._found, self._names.inside(parameters), self._definitions, runs)
            walker._scoped = self._scoped
            for node in function.body if isinstance(function.body, list) else [function.body]:
                walker.visit(node)

    def _decorate(self, decorators: list[ast.expr]) -> None:
        for decorator in decorators:
            self._call(decorator.func if isinstance(decorator, ast.Call) else decorator, is_dropped=True)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._decorate(node.decorator_list)
        self._names.bound[node.name] = None
        self._definitions.by_name[node.name] = [node]
        self._enter(node, runs=False)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._enter(node, self._runs)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._decorate(node.decorator_list)
        inner = _Definitions(entered=self._definitions.entered)
        walker = _Walker(self._found, self._names.inside([]), inner, self._runs)
        for statement in node.body:
            walker.visit(statement)
        self._names.bound[node.name] = None
        self._definitions.by_name[node.name] = [method for methods in inner.by_name.values() for method in methods]

    # Changes

    def visit_With(self, node: ast.With | ast.AsyncWith) -> None:
        outer = self._scoped
        for item in node.items:
            manager = item.context_expr
            for part in ast.iter_child_nodes(manager) if isinstance(manager, ast.Call) else [manager]:
                self.visit(part)
            if (path := self._names.path(manager)) is not None:
                for setters in setters_of(path.package):
                    if path.steps[-1] in setters.scopes:
                        self._scoped |= setters.packages
            if item.optional_vars is not None:
                self.visit(item.optional_vars)
        for statement in node.body:
            self.visit(statement)
        self._scoped = outer

    visit_AsyncWith = visit_With

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) and (path := self._names.path(node)) is not None:
            self._store(path)

    visit_Subscript = visit_Attribute

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call):
            self.visit_Call(node.value, is_dropped=True)
        else:
            self.visit(node.value)

    def visit_Call(self, node: ast.Call, is_dropped: bool = False) -> None:
        self.generic_visit(node)
        texts = [part.value if isinstance(part, ast.Constant) else None for part in node.args]
        if isinstance(node.func, ast.Name) and node.func.id in ("setattr", "delattr") and len(node.args) > 1:
            if (path := self._names.path(node.args[0])) is not None:
                self._store(path.then(texts[1] if isinstance(texts[1], str) else ...))
        elif isinstance(node.func, ast.Attribute) and node.func.attr == "run_line_magic" and len(texts) == 2:
            line = " ".join(map(str, texts))
            self._change(setters for setters in setters_of("IPython") if re.match(setters.magics or "(?!)", line))
        else:
            self._call(node.func, is_dropped)

    def _change(self, matches: Iterable[Setters]) -> bool:
        matches = list(matches)
        if self._runs:
            self._found.packages.update(*(setters.packages - self._scoped for setters in matches))
        return bool(matches)

    def _store(self, path: Path) -> None:
        if self._change(setters for setters in setters_of(path.package) if setters.holders.intersection(path.steps)):
            return
        is_machinery = path.package == "sys" and path.steps[1] in _OF_THE_PROCESS
        if path.is_direct and path.package not in _IGNORED and not is_machinery:
            self._follow(path.place())

    def _follow(self, place: attributes.Place) -> None:
        self._found.places[place] = None
        if self._runs:
            self._found.packages.add(place[0].partition(".")[0])

    def _call(self, function: ast.expr, is_dropped: bool) -> None:
        path = self._names.path(function)
        if path is None or path.package in _IGNORED or not isinstance(name := path.steps[-1], str):
            return
        if self._change(setters for setters in setters_of(path.package) if _is_setter(setters, path)):
            return
        if not path.is_direct:
            return
        if self._runs and self._names.namespace:
            self._note_state(path, ast.unparse(function))
        if name in CONTAINER_CHANGES and len(path.steps) > 2:
            holder = attributes.find(path.place()[:-1])[0]
            is_unseen = holder is ABSENT and is_dropped and path.steps[-2] != "config"
            if is_unseen or isinstance(holder, MutableMapping | MutableSequence | MutableSet):
                self._store(Path((*path.steps[:-1], ...)))
                return
        if is_dropped and _LOG_LEVELS.fullmatch(name) and "logging" in path.steps:
            self._change([Setters("logging")])
        elif is_dropped and (places := _globals_set_by(path)):
            for place in places:
                self._follow(place)
        elif self._runs and is_dropped and self._names.namespace and (inner := _survey_own_function(path)).packages:
            self._found.packages |= inner.packages - self._scoped
            self._found.unfollowed.update(inner.unfollowed)
        elif self._runs and (name in _RETURNS_THE_OLD or (is_dropped and _seems_to_configure(path))):
            self._found.unfollowed[attributes.spell(path.steps)] = ast.unparse(function)

    def _note_state(self, path: Path, call: str) -> None:
        called = attributes.find(path.place())[0]
        if isinstance(called, type | types.FunctionType):
            module, name = called.__module__, called.__qualname__.partition(".")[0]
            if not is_own_file(getattr(sys.modules.get(module), "__file__", None) or "<frozen"):
                return
        elif called is ABSENT:
            module, name = ".".join(map(str, path.steps[:-1])), path.steps[-1]
        else:
            return
        if (tree := _own_syntax(module)) is not None:
            self._found.stateful.update(((module, variable), call) for variable in _state_of(tree, name))


_state_of = functools.lru_cache(maxsize=256)(own_state.changed_by)


def _seems_to_configure(path: Path) -> bool:
    return bool(_CONFIGURES.fullmatch(path.steps[-1])) or path.steps[-2:] == ("config", "update")


def _is_setter(setters: Setters, path: Path) -> bool:
    name, is_held = path.steps[-1], bool(setters.holders.intersection(path.steps[:-1]))
    if name in setters.calls:
        return path.is_direct or is_held or bool(setters.owners.intersection(path.steps[:-1]))
    return is_held and name in CONTAINER_CHANGES


def _globals_set_by(path: Path) -> list[attributes.Place]:
    """What a function in one of the user's own modules assigns under `global`."""
    function = attributes.find(path.place())[0]
    if function is ABSENT:
        module = ".".join(map(str, path.steps[:-1]))
        code = _code_in_own_file(module, path.steps[-1])
    elif type(function) is types.FunctionType and is_own_file(function.__code__.co_filename):
        module = function.__globals__.get("__name__", "")
        code = function.__code__ if module in sys.modules else None
    else:
        return []
    steps = dis.get_instructions(code) if code and module not in _IGNORED else ()
    return [(module, step.argval) for step in steps if step.opname == "STORE_GLOBAL"]


def _survey_own_function(path: Path) -> Survey:
    """What a function in one of the user's own modules sets itself, as in `utils.set_plot_style()`.

    It is walked with no namespace, and such a walk enters no further module.
    """
    tree = _own_syntax(".".join(map(str, path.steps[:-1])))
    found = Survey()
    walker = _Walker(found, Names({}, {}), _Definitions())
    for node in tree.body if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            walker._names.take_import(node)
        elif isinstance(node, ast.FunctionDef) and node.name == path.steps[-1]:
            walker._enter(node, runs=True)
    return found


def _own_syntax(module: str) -> ast.Module | None:
    file = file_of(module)
    return _parsed(file, os.stat(file).st_mtime_ns) if file and is_own_file(file) and os.path.isfile(file) else None


@functools.lru_cache(maxsize=64)
def _parsed(file: str, modified: int) -> ast.Module | None:
    try:
        with open(file, "rb") as source, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the import will give them
            return ast.parse(source.read())
    except (OSError, SyntaxError, ValueError):
        return None


def _code_in_own_file(module: str, name: str) -> types.CodeType | None:
    """A function's, for a module that the cell has yet to import."""
    if (tree := _own_syntax(module)) is None:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the import will give them
        try:
            parts = compile(tree, module, "exec", dont_inherit=True).co_consts
        except SyntaxError:
            return None
    return next((part for part in parts if isinstance(part, types.CodeType) and part.co_name == name), None)
