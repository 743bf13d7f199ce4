"""The half of the syntax walk that handles expressions: what they read, call and may evaluate to."""

from __future__ import annotations

import abc
import ast

from ..._values.generators import Called
from ..._values.library import WORD
from . import knowledge
from .facts import IN_PLACE, NOTHING, PASSED, Call, Facts, Source, Sources, stepped, wrapped
from .file_calls import called_name, file_use, literal_text

_SYMPY_VAR = ("var", "sympy.var", "sp.var", "sym.var", ":sympy.var")
_MOST_SOURCES = 64
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def fresh(node: ast.expr) -> Sources:
    return frozenset([Source(f"#{node.lineno}:{node.col_offset}")])


class Expressions(abc.ABC):
    def __init__(self) -> None:
        self.facts = Facts()
        self.defined: set[str] = set()  # names that the code has certainly bound by now
        self.looped: set[str] = set()  # names that it has bound unless a loop was empty
        self.handles: set[str] = set()
        self.active: list[Facts] = []  # functions being inlined
        self.lambdas: dict[ast.expr, Facts] = {}

    @abc.abstractmethod
    def function(self, node: ast.Lambda) -> Facts: ...

    @abc.abstractmethod
    def assign(self, target: ast.expr, sources: Sources) -> None: ...

    @abc.abstractmethod
    def magic(self, method: str, texts: list[str]) -> None: ...

    def name(self, name: str) -> Sources:
        facts = self.facts
        sources = facts.aliases.get(name, NOTHING)
        if name in facts.functions:
            self.inline(facts.functions[name], {})
        if name in self.defined:
            return sources
        (facts.presumed if name in self.looped else facts.reads).add(name)
        return sources | {Source(name)}

    def inline(self, inner: Facts, bound: dict[str, Sources]) -> None:
        """Take on the facts of a function that this code defines, since it may run now."""
        if any(inner is function for function in self.active) or len(self.active) > 6:
            return
        self.active.append(inner)
        facts = self.facts
        outer = {name: self.name(name) for name in inner.reads | inner.presumed}

        def translate(sources: Sources) -> Sources:
            found: set[Source] = set()
            for source in sources:
                bases = bound.get(source.root, NOTHING) if source.root in inner.own else outer.get(source.root, NOTHING)
                for step in source.path:
                    bases = stepped(bases, step)
                found.update(base.wrapped(source.depth) for base in bases)
            return frozenset(found)

        for receiver, method, arguments, keywords in inner.calls:
            named = tuple((name, translate(sources)) for name, sources in keywords)
            self.record(Call(translate(receiver), method, tuple(map(translate, arguments)), named))
        facts.hinted |= inner.hinted - self.defined
        facts.assigns |= inner.assigns
        facts.files |= inner.files
        facts.dotted |= inner.dotted
        facts.called |= inner.called
        facts.strings |= inner.strings
        for flag in ("reads_anything", "writes_anything", "uses_shell", "rebinds_enclosed", "asks_is_nan"):
            setattr(facts, flag, getattr(facts, flag) or getattr(inner, flag))
        self.active.pop()

    def record(self, call: Call) -> None:
        for source in call.receiver if not call.method else ():
            if not source.path and source.root in self.facts.functions:
                inner = self.facts.functions[source.root]
                self.inline(inner, inner.bind(call))
        if call.receiver:
            self.facts.calls.add(call)

    def value(self, node: ast.expr | None) -> Sources:
        sources = NOTHING if node is None else self._value(node)
        return sources if len(sources) <= _MOST_SOURCES else frozenset(Source(source.root) for source in sources)

    def _union(self, *nodes: ast.expr | None) -> Sources:
        return NOTHING.union(*map(self.value, nodes))

    def _value(self, node: ast.expr) -> Sources:
        match node:
            case ast.Constant():
                if isinstance(node.value, str):
                    self.facts.strings.add(node.value)
                return NOTHING
            case ast.Name():
                return self.name(node.id)
            case ast.Attribute():
                if node.attr == "plot":  # as in `df.plot.bar()`
                    self.facts.called.add(Called(".plot", frozenset(), has_arguments=False))
                self._note_chain(node)
                return stepped(self.value(node.value), ("attr", node.attr))
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call():
                return self._call(node) | fresh(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return wrapped(self._union(*node.elts)) | fresh(node)
            case ast.Dict():
                spread = [value for key, value in zip(node.keys, node.values, strict=True) if key is None]
                held = self._union(*node.keys, *(value for value in node.values if value not in spread))
                return wrapped(held | stepped(self._union(*spread), ("item", None))) | fresh(node)
            case ast.Starred():
                return stepped(self.value(node.value), ("any", None))
            case ast.BinOp():
                return wrapped(stepped(self._union(node.left, node.right), ("item", None))) | fresh(node)
            case ast.BoolOp():
                return self._union(*node.values)
            case ast.IfExp():
                self.value(node.test)
                return self._union(node.body, node.orelse)
            case ast.NamedExpr():
                sources, was_defined = self.value(node.value), node.target.id in self.defined
                self.assign(node.target, sources)
                if not was_defined:  # it may sit in a branch that is not taken
                    self.defined.discard(node.target.id)
                return sources
            case ast.Lambda():
                self.lambdas[node] = self.function(node)
                self.inline(self.lambdas[node], {})
                return NOTHING
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return wrapped(self._comprehension(node)) | fresh(node)
            case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[right]):
                if any(_is_nan(side) for side in (node.left, right)):
                    self.facts.asks_is_nan = True
        self._union(*(child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)))
        return fresh(node)

    def _note_chain(self, node: ast.expr) -> None:
        chain: list[str] = []
        while isinstance(node, ast.Attribute):
            chain.append(node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            self.facts.dotted.add((node.id, *reversed(chain)))

    def _subscript(self, node: ast.Subscript) -> Sources:
        key = literal_text(node.slice)
        if key is not None and called_name(node.value) in ("globals", "locals", "vars") and not node.value.args:  # type: ignore[attr-defined]
            return self.name(key)
        whole = self.value(node.value)
        self.value(node.slice)
        if isinstance(node.slice, ast.Constant):
            return stepped(whole, ("key", node.slice.value))
        if isinstance(node.slice, ast.Compare | ast.List):  # a mask or a list of indices makes a copy
            return stepped(whole, ("item", None))
        part = stepped(whole, ("any", None))
        return part | wrapped(stepped(whole, ("item", None))) if isinstance(node.slice, ast.Slice) else part

    def _comprehension(self, node: _Comprehension) -> Sources:
        facts = self.facts
        own = {n.id for loop in node.generators for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
        kept = self.defined & own, facts.assigns & own, {n: facts.aliases[n] for n in own & facts.aliases.keys()}
        for loop in node.generators:
            self.assign(loop.target, stepped(self.value(loop.iter), ("any", None)))
            self._union(*loop.ifs)
        sources = self._union(node.key, node.value) if isinstance(node, ast.DictComp) else self.value(node.elt)
        self.defined, facts.assigns = (self.defined - own) | kept[0], (facts.assigns - own) | kept[1]
        facts.aliases = {name: value for name, value in facts.aliases.items() if name not in own} | kept[2]
        return sources

    def _call(self, node: ast.Call) -> Sources:
        name, function = called_name(node), node.func
        if isinstance(function, ast.Attribute) and called_name(function.value) == "get_ipython":
            texts = [literal_text(argument) for argument in node.args]
            if None not in texts:
                self.magic(name, [text for text in texts if text is not None])
                return NOTHING
        method = name if isinstance(function, ast.Attribute) else ""
        if isinstance(function, ast.Attribute):
            self._note_chain(function)
        receiver = self.value(function.value if isinstance(function, ast.Attribute) else function)
        arguments = tuple(map(self.value, node.args))
        keywords = tuple((keyword.arg or "", self.value(keyword.value)) for keyword in node.keywords)
        call = Call(receiver, method, arguments, keywords)
        if not method and name in self.facts.functions:
            self.inline(self.facts.functions[name], self.facts.functions[name].bind(call))
        self.record(call)
        self._note_call(node)
        self._known_changes(node, name, call)
        self._callbacks(node, call)
        self._hidden_reads(node, name, bool(method))
        if use := file_use(node, self.handles, self.facts.assigns | self.facts.own):
            self.facts.files.add(use)
        return self._result(name, call)

    def called(self, node: ast.Call) -> Called:
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        has_arguments = any(not (isinstance(part, ast.Constant) and part.value is None) for part in given)
        keywords = frozenset(keyword.arg or "" for keyword in node.keywords)
        return Called(self._path(node.func), keywords, has_arguments)

    def _note_call(self, node: ast.Call) -> None:
        """A function that is passed may be called too."""
        self.facts.called.add(self.called(node))
        for part in (*node.args, *(keyword.value for keyword in node.keywords)):
            if isinstance(part, ast.Name | ast.Attribute) and not (path := self._path(part)).startswith("."):
                self.facts.called.add(Called(path, frozenset({PASSED}), has_arguments=True))

    def _path(self, node: ast.expr) -> str:
        """With a name that the code has imported spelled out, after a colon."""
        if isinstance(node, ast.Attribute):
            start = self._path(node.value)
            return f".{node.attr}" if start.startswith(".") else f"{start}.{node.attr}"
        if isinstance(node, ast.Name) and node.id in self.facts.import_paths:
            return f":{self.facts.import_paths[node.id]}"
        return node.id if isinstance(node, ast.Name) and node.id not in self.facts.own else "."

    def _known_changes(self, node: ast.Call, name: str, call: Call) -> None:
        changed = [sources for keyword, sources in call.keywords if keyword in ("out", "file")]
        is_put = name == "put" and len(call.arguments) < 3  # a queue's, or our own
        if (name in knowledge.CHANGES_FIRST_ARGUMENT and not is_put) or (name.endswith("_") and name[0] != "_"):
            is_tensor_method = name.endswith("_") and "init" not in ast.unparse(node.func) and "clip" not in name
            changed += () if is_tensor_method else call.arguments[:1]
        for keyword in node.keywords:
            if keyword.arg == "inplace" and getattr(keyword.value, "value", True) is not False:
                changed.append(call.receiver)
        for sources in changed:
            self.record(Call(sources, IN_PLACE, call.arguments[1:] if name.startswith(("set", "heap")) else ()))

    def _callbacks(self, node: ast.Call, call: Call) -> None:
        """As in `map(grow, rows)`, a function that is passed may be given the other arguments or their elements."""
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        given = [*call.arguments, *(sources for _, sources in call.keywords)]
        for index, argument in enumerate(nodes):
            if isinstance(argument, ast.Name | ast.Attribute | ast.Lambda):
                others = NOTHING.union(*given[:index], *given[index + 1 :])
                passed = Call(given[index], PASSED, (others | stepped(others, ("item", None)),))
                inner = self.facts.functions.get(argument.id) if isinstance(argument, ast.Name) else None
                if inner := self.lambdas.get(argument, inner):
                    self.inline(inner, inner.bind(passed))
                self.record(passed)

    def _hidden_reads(self, node: ast.Call, name: str, is_method: bool) -> None:
        facts = self.facts
        if not is_method and name in ("eval", "exec") and len(node.args) == 1:
            if (literal := literal_text(node.args[0])) is not None:
                self.magic("run_line_magic", ["time", literal])
            else:
                facts.reads_anything = True
                facts.writes_anything |= name == "exec"
        elif not is_method and not node.args and (name == "globals" or (name in ("locals", "vars") and not facts.own)):
            facts.reads_anything = facts.writes_anything = True
        elif name == "var" and self._path(node.func) in _SYMPY_VAR and node.args:  # it assigns the symbols
            facts.assigns.update(WORD.findall(literal_text(node.args[0]) or ""))
        elif not is_method and name == "dir" and not node.args:
            facts.inspects = True

    @staticmethod
    def _result(name: str, call: Call) -> Sources:
        given = NOTHING.union(*call.arguments, *(sources for keyword, sources in call.keywords if keyword))
        found = wrapped(stepped(given, ("model", None)))
        found = frozenset(s if s.path[-1:] == (("model", None),) else _only_models(s) for s in found)
        if call.method in knowledge.CONTAINER_COPIES:
            elements = wrapped(stepped(call.receiver, ("item", None)))
            found |= wrapped(elements) if call.method == "items" else elements
        elif call.method:
            found |= stepped(call.receiver, ("call", call.method))
        if name in knowledge.KEEPS_ELEMENTS:
            found |= wrapped(stepped(NOTHING.union(*call.arguments), ("item", None)))
            found |= wrapped(NOTHING.union(*(sources for _, sources in call.keywords if name == "dict")))
        elif name in knowledge.PAIRS_ELEMENTS:
            found |= wrapped(wrapped(stepped(given, ("any", None))))
        elif name in knowledge.RETURNS_ELEMENT:
            found |= stepped(given, ("item", None))
        elif name in knowledge.RETURNS_ARGUMENT:
            found |= NOTHING.union(*call.arguments[:1])
        return found


def _only_models(source: Source) -> Source:
    return source._replace(path=(*source.path, ("model", None)))


def _is_nan(node: ast.expr) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lower() == "nan"
    return False
