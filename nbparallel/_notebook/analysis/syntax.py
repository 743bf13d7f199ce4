"""The facts of a cell or a function, from its syntax tree after IPython's transforms."""

from __future__ import annotations

import ast
import functools
import linecache
import re
import types
from collections.abc import Iterable, Sequence

from ..._pickling.functions import global_reads
from ..._values.libraries.standard import CONTAINER_CHANGES
from ..._values.library import WORD
from . import knowledge
from .expressions import Expressions
from .facts import NOTHING, SET_PART, Call, Facts, FileUse, Source, Sources, stepped
from .file_calls import called_name, literal_text

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_EXPANSION = re.compile(r"\{([^{}]*)\}|\$(\w[\w.]*)")
_OPTION = re.compile(r"\s*--?[\w-]+(\s+\d+)?\s+")


class _Walk(Expressions):
    def block(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def whole(self, statements: Iterable[ast.stmt]) -> None:
        """The block that is all of a cell or a function."""
        is_sure = True
        for statement in statements:
            self._statement(statement)
            if is_sure and isinstance(statement, ast.Expr | ast.Assign) and isinstance(statement.value, ast.Call):
                self.facts.surely_called.add(self.called(statement.value))
            if is_sure and self.facts.own:
                is_sure = not any(isinstance(node, ast.Return) for node in ast.walk(statement))

    def _branches(self, *blocks: Sequence[ast.stmt]) -> None:
        """Exactly one of them runs."""
        before, aliases, ends = self.defined, self.facts.aliases, []
        merged: dict[str, Sources] = {}
        for block in blocks:
            self.defined, self.facts.aliases = set(before), dict(aliases)
            self.block(block)
            if not (block and isinstance(block[-1], ast.Raise)):
                ends.append(self.defined)
            for name, sources in self.facts.aliases.items():
                merged[name] = merged.get(name, NOTHING) | sources
        self.defined, self.facts.aliases = set.intersection(*ends or [before]), merged

    def _statement(self, node: ast.stmt) -> None:
        facts = self.facts
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                self._define(name, self.function(function))
            case ast.Assign():
                self._assignment(node.targets, node.value)
            case ast.AnnAssign():
                self.value(node.annotation)
                if node.value is not None:
                    self._assignment([node.target], node.value)
            case ast.AugAssign():
                target, added = self.value(node.target), self.value(node.value)
                self.record(Call(target, "__iadd__", (added,)))
                self.assign(node.target, target | added.intersection(s for s in added if s.depth))
            case ast.Delete():
                for target_node in node.targets:
                    self._delete(target_node)
            case ast.If():
                self.value(node.test)
                self._branches(node.body, node.orelse)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                inner = self.function(node)
                self._define(node.name, inner, node.decorator_list)
            case ast.ClassDef():
                self._class(node)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Match():
                self._match(node)
            case ast.Nonlocal():
                facts.rebinds_enclosed = True
            case _ if hasattr(node, "handlers"):
                self._try(node)  # type: ignore[arg-type]
            case _ if type(node).__name__ == "TypeAlias":
                self._assignment([node.name], node.value)  # type: ignore[attr-defined]
            case _:
                for child in ast.iter_child_nodes(node):
                    self.value(child if isinstance(child, ast.expr) else None)

    def _assignment(self, targets: list[ast.expr], value: ast.expr) -> Sources:
        sources = self.value(value)
        for target in targets:
            self.assign(target, sources)
            if isinstance(target, ast.Name) and called_name(value) == "open":
                self.handles.add(target.id)
            if called_name(value) in knowledge.MAKES_FIGURES:
                for name in (node.id for node in ast.walk(target) if isinstance(node, ast.Name)):
                    if name in self.facts.aliases:
                        self.facts.figures.add(name)
                        self.facts.aliases[name] |= {Source("#figures")}
        return sources

    def _bind(self, name: str, sources: Sources = NOTHING) -> None:
        facts = self.facts
        facts.assigns.add(name)
        facts.aliases[name] = sources
        facts.imports.pop(name, None)
        facts.import_paths.pop(name, None)
        self.defined.add(name)

    def assign(self, target: ast.expr, sources: Sources) -> None:
        match target:
            case ast.Name():
                self._bind(target.id, sources)
            case ast.Tuple() | ast.List():
                made = frozenset(source for source in sources if source.root[0] == "#" and not source.depth)
                for index, part in enumerate(target.elts):  # the parts of a new tuple are taken to be distinct
                    own = frozenset(source._replace(root=f"{source.root}.{index}") for source in made)
                    self.assign(part, stepped(sources - made, ("any", None)) | own)
            case ast.Starred():
                self.assign(target.value, frozenset(source.wrapped() for source in sources))
            case ast.Subscript(value=ast.Call(args=[]) as scope) if called_name(scope) == "globals" and (
                key := literal_text(target.slice)
            ):
                self._bind(key, sources)
            case ast.Attribute() | ast.Subscript():
                self.value(getattr(target, "slice", None))
                self.record(Call(self.value(target.value), SET_PART, (sources,)))

    def record(self, call: Call) -> None:
        super().record(call)
        if call.method == SET_PART or call.method in CONTAINER_CHANGES:
            # What goes into a container that this code made can be reached through it from now on.
            inserted = frozenset(source.wrapped() for sources in call.arguments for source in sources)
            made = {source.root for source in call.receiver if source.root[0] == "#"}
            for name, sources in self.facts.aliases.items() if made and inserted else ():
                if any(source.root in made for source in sources):
                    self.facts.aliases[name] = sources | inserted

    def _delete(self, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            if target.id not in self.defined:
                self.facts.deletes.add(target.id)
            self._bind(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                self._delete(part)
        else:
            self.assign(target, NOTHING)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        before, aliases = set(self.defined), dict(self.facts.aliases)
        items = stepped(self.value(node.test if isinstance(node, ast.While) else node.iter), ("any", None))
        nested = any(isinstance(n, ast.For | ast.While) for part in node.body for n in ast.walk(part))
        for _ in range(1 if nested else 2):  # the second round sees aliases that the first has made
            if not isinstance(node, ast.While):
                self.assign(node.target, items)
            self.block(node.body)
        if not any(isinstance(n, ast.Break | ast.Continue) for part in node.body for n in ast.walk(part)):
            self.looped |= self.defined - before
        self.defined = before
        for name, sources in aliases.items():
            self.facts.aliases[name] = self.facts.aliases.get(name, NOTHING) | sources
        self._branches(node.orelse, [])

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            sources = self._assignment([item.optional_vars] if item.optional_vars else [], item.context_expr)
            if not isinstance(item.context_expr, ast.Call):
                self.record(Call(sources, "__enter__"))
        if any(called_name(item.context_expr) in ("suppress", "raises") for item in node.items):
            self._branches(node.body, [])
        else:
            self.block(node.body)

    def _try(self, node: ast.Try) -> None:
        def handler(clause: ast.ExceptHandler) -> list[ast.stmt]:
            self.value(clause.type)
            if clause.name:
                self.facts.unbinds.add(clause.name)
            bound = [ast.Assign([ast.Name(clause.name)], ast.Constant(None))] if clause.name else []
            return [*bound, *clause.body]

        self._branches([*node.body, *node.orelse], *map(handler, node.handlers))
        self.block(node.finalbody)

    def _match(self, node: ast.Match) -> None:
        subject, blocks = node.subject, []
        self.value(subject)
        for case in node.cases:
            block: list[ast.stmt] = []
            for part in ast.walk(case.pattern):
                if name := getattr(part, "name", None) or getattr(part, "rest", None):
                    block.append(ast.Assign([ast.Name(name)], subject))
                self.value(getattr(part, "cls", None) or (part.value if isinstance(part, ast.MatchValue) else None))
            blocks.append([*block, ast.Expr(case.guard or ast.Constant(None)), *case.body])
        self._branches(*blocks, [])

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            module = alias.name if isinstance(node, ast.Import) else node.module or ""
            name = alias.asname or alias.name.partition(".")[0]
            self.facts.modules.add(module)
            if name == "*":
                self.facts.writes_anything = True
            else:
                self._bind(name)
                self.facts.imports[name] = module
                whole = f"{module}.{alias.name}" if isinstance(node, ast.ImportFrom) else module
                self.facts.import_paths[name] = whole if alias.asname or isinstance(node, ast.ImportFrom) else name

    def _define(self, name: str, inner: Facts, decorators: Sequence[ast.expr] = ()) -> None:
        for decorator in decorators:
            self.value(decorator)
        self._bind(name)
        self.facts.functions[name] = inner

    def _class(self, node: ast.ClassDef) -> None:
        for base in (*node.bases, *(keyword.value for keyword in node.keywords)):
            self.value(base)
        body, methods = _Walk(), _Walk()
        body.block(node.body)
        body.facts.own, body.facts.assigns = body.facts.assigns - body.facts.reads, set()
        self.inline(body.facts, {})
        for method in body.facts.latent:
            methods.inline(method, {})
        for base in node.bases:  # an instance can run its bases' methods too
            methods.value(base)
        self.facts.latent.append(methods.facts)
        self._define(node.name, methods.facts, node.decorator_list)

    def function(self, node: _Function) -> Facts:
        arguments = node.args
        annotations = [part.annotation for part in ast.walk(arguments) if isinstance(part, ast.arg)]
        for part in (*arguments.defaults, *arguments.kw_defaults, *annotations, getattr(node, "returns", None)):
            self.value(part)
        self.facts.latent.append(facts := _function_facts(node))
        return facts

    def magic(self, method: str, texts: list[str]) -> None:
        facts = self.facts
        name, *parts = texts if method.startswith("run_") and method != "run_cell" else ["", *texts]
        facts.uses_shell = True
        if name in knowledge.OWN_MAGICS or method == "run_cell":
            facts.submits_cells = True
            return
        if name in knowledge.INSPECTING_MAGICS:
            facts.inspects = True
            return
        if method in ("system", "getoutput") or name in knowledge.SHELL_MAGICS:
            facts.files.add(FileUse(writes=True))
            parts = [" ".join(a or b for a, b in _EXPANSION.findall(part)) for part in parts[:1]]
        facts.reads_anything |= name in knowledge.WHOLE_NAMESPACE_MAGICS
        facts.writes_anything |= name in knowledge.WHOLE_NAMESPACE_MAGICS
        facts.resets |= name == "reset" and "".join(parts).strip() in ("-f", "-sf", "-fs")
        if name == "capture" and parts and (words := WORD.findall(_OPTION.sub(" ", parts[0] + " "))):
            self._bind(words[-1])
            parts = parts[1:]
        for part in parts:
            if not (name in knowledge.PYTHON_MAGICS and self._python(part, scoped=name == "timeit")):
                facts.hinted |= set(WORD.findall(part)) - self.defined

    def _python(self, text: str, scoped: bool) -> bool:
        from IPython.core.inputtransformer2 import TransformerManager

        while option := _OPTION.match(text):
            text = text[option.end() :]
        try:
            tree = ast.parse(TransformerManager().transform_cell(text))
        except (SyntaxError, ValueError):
            return False
        if scoped:
            self.inline(_scope_facts(tree.body, ()), {})
        else:
            self.block(tree.body)
        return True


def _scope_facts(body: list[ast.stmt], parameters: tuple[str, ...]) -> Facts:
    walk = _Walk()
    facts = walk.facts
    facts.parameters, facts.own = parameters, {name.lstrip("*") for name in parameters} | {"<function>"}
    walk.whole(body)
    nodes = [node for statement in body for node in ast.walk(statement)]
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    enclosed = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
    facts.own |= facts.assigns - shared - enclosed
    facts.reads = (facts.reads | facts.presumed | facts.deletes) - facts.own
    facts.hinted -= facts.own
    facts.assigns &= shared
    facts.presumed = set()
    return facts


def _function_facts(node: _Function) -> Facts:
    given = node.args
    names = [a.arg for a in (*given.posonlyargs, *given.args)] + [f"*{given.vararg.arg if given.vararg else '_'}"]
    names += [a.arg for a in (*given.kwonlyargs, given.kwarg) if a is not None]
    return _scope_facts([ast.Expr(node.body)] if isinstance(node, ast.Lambda) else node.body, tuple(names))


def facts_of(statements: Iterable[ast.stmt]) -> Facts:
    walk = _Walk()
    walk.whole(statements)
    walk.facts.definite = walk.defined
    walk.facts.presumed -= walk.facts.reads
    return walk.facts


def may_show_value(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Expr):
        return False
    return called_name(statement.value) not in ("print", "sleep", "run_cell_magic", "run_line_magic", "system")


@functools.lru_cache(maxsize=64)
def _functions_in(source: str) -> list[_Function]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, _Function)]
    except (SyntaxError, ValueError):
        return []


@functools.lru_cache(maxsize=4096)
def _facts_of_code(code: types.CodeType, filename: str) -> Facts:
    found = [
        node
        for node in _functions_in("".join(linecache.getlines(filename)))
        if getattr(node, "name", "<lambda>") == code.co_name
        and min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) == code.co_firstlineno
    ]
    walk = _Walk()
    for node in found if len(found) > 1 else ():  # several lambdas on one line
        walk.inline(_function_facts(node), {})
    facts = _function_facts(found[0]) if len(found) == 1 else walk.facts
    facts.reads = (facts.reads - set(code.co_freevars)) | set(global_reads(code))
    return facts


def facts_of_function(function: types.FunctionType) -> Facts:
    """Without its source, only what it reads is known."""
    return _facts_of_code(function.__code__, function.__code__.co_filename)
