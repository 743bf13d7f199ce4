"""Outer objects that each item overwrites before it reads them, as in `model.fit(X[train])` or `config.lr = lr`.

No item needs what another has left there, so each worker may change its own copy. Each item is then a batch, and
the leader's object gets the item's state before its tail runs.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._pickling.watch import MISSING
from ..._values.library import rules_of
from ..._values.rules import words
from ..._values.walker import only
from ..analysis.file_calls import called_name
from ..transfer.baseline import rules_for
from . import names
from .choosing import slice_of
from .messages import Refusal
from .sight import FullSight, Sight
from .slicing import Slice, always_evaluated

_FITS = words("fit fit_transform fit_predict")
_CHANGES = words("set_params partial_fit set_output")


class Starred(NamedTuple):
    """Among the keys, for `set_params(**name)`: the parameters that every item must have there."""

    name: str
    parameters: frozenset[str]


class Reuse(NamedTuple):
    keys: set[Any]  # the items, attributes or parameters that each item sets
    first: ast.stmt  # at which an item begins to overwrite it
    last: ast.stmt  # of the body's own statements, the last that does
    is_model: bool
    is_fitted: bool  # a model need not be, as for `cross_val_score`


def sliced(sight: FullSight) -> tuple[Slice, dict[str, Reuse]]:
    """A model is reused if it can be. Another object is only if the loop would be refused, as that costs more."""
    found = _find(sight)
    models = {name: reuse for name, reuse in found.items() if reuse.is_model}
    refusals = []
    for chosen in (models, found, {}) if found else ({},):
        sight.reused = set(chosen)
        try:
            made = slice_of(sight)
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        if not any(_is_seen_too_early(name, reuse, made) for name, reuse in chosen.items()):
            return made, chosen
    raise refusals[0]


def by_syntax(sight: Sight) -> set[str]:
    """Those that may turn out to be reused, once their values are known."""
    body = sight.loop.body
    while len(body) == 1 and isinstance(body[0], ast.For):  # it may run over all pairs
        body = body[0].body
    return {name for name in sight.changed for each in body if _keys_set(each, name, True, sight)}


def _find(sight: FullSight) -> dict[str, Reuse]:
    found = {}
    for name in sight.outer(names.free(sight.body)) & sight.used.keys():
        reuse = _reuse_of(sight, name)
        if reuse is not None and not sight.others_reach(name, only(parts(sight.used[name]))):
            found[name] = reuse
    return found


def parts(value: Any) -> list[Any]:
    """The objects that an item may change."""
    return rules_of(value).refitted(value) or [value]


def _is_seen_too_early(name: str, reuse: Reuse, sliced: Slice) -> bool:
    """By the tail, which gets only the state at the end of an item."""
    for first, unit in sliced.units.items():
        moved = {node for part in unit.hoisted for node in ast.walk(part)}
        rest = (node for part in unit.statements for node in ast.walk(part) if node not in moved)
        is_read = any(isinstance(node, ast.Name) and name in sliced.sight.reads(node) for node in rest)
        if is_read and not names.is_after(first, reuse.last):
            return True
    return name in sliced.ordered


def _reuse_of(sight: FullSight, name: str) -> Reuse | None:
    value, body = sight.used[name], sight.loop.body
    is_model = bool(rules_of(value).refitted(value))
    if not (is_model or type(value) is dict or _is_plain_instance(value)):
        return None
    uses = [each for each in body if name in sight.reads(each)]
    if not uses:
        return None
    keys, first, last, rest = set[Any](), uses[0], None, list(uses)
    while rest and (more := _keys_set(rest[0], name, is_model, sight)):
        keys, last = keys | more, rest.pop(0)
    fits = [each for each in rest if _FITS.intersection(_methods(each, name))] if is_model else []
    if fits:
        more, rest[0] = _without_chained_keys(rest[0], name, sight)
        if not (path := _way_to_fit(rest[0], name, sight)):
            return None
        if skippable := [block for block in path[:-1] if _may_not_run(block, sight)]:
            if len(uses) > 1 or not _is_used_only_inside(skippable[-1], path[0], name, sight):
                return None
            first = path[-1]
        keys, last = keys | more, fits[-1]
    is_changed_later = any(
        name in map(names.root_of, names.stores(each)) or _CHANGES.intersection(_methods(each, name)) for each in rest
    )
    if last is None or is_changed_later or any(map(names.jumps, body[body.index(uses[0]) : body.index(last)])):
        return None
    if any(ast.Break in names.jumps(each) for each in body[: body.index(uses[0])]):
        return None  # the tail may take it, when the work has gone past it
    return Reuse(keys, first, last, is_model, bool(fits))


def _is_plain_instance(value: object) -> bool:
    return hasattr(value, "__dict__") and not callable(value) and rules_for(value).has_plain_state(type(value))


def _methods(node: ast.AST, name: str) -> Iterator[str]:
    return (called_name(call) for call in ast.walk(node) if isinstance(call, ast.Call) and names.root_of(call) == name)


def _keys_set(statement: ast.stmt, name: str, is_model: bool, sight: Sight) -> set[Any]:
    """If it only sets fixed parts of the object, to values that do not come from it."""
    keys: set[Any] = set()
    values: list[ast.expr] = []
    match statement:
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=holder), attr=key)], value=value) if holder == name:
            keys, values = {key}, [value]
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=holder), slice=ast.Constant() as index)], value=value):
            keys, values = ({index.value}, [value]) if holder == name else (keys, values)
        case ast.Expr(
            value=ast.Call(func=ast.Attribute(value=ast.Name(id=holder), attr="set_params"), args=[]) as call
        ):
            given = [{each.arg} if each.arg else _starred(each.value, sight) for each in call.keywords]
            if holder == name and is_model and all(given):
                keys = {key.rpartition("__")[2] if isinstance(key, str) else key for part in given for key in part}
                values = [each.value for each in call.keywords]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=holder), attr="update")) as call):
            if holder == name and type(sight.used.get(name, {})) is dict:
                keys, values = _keys_updated(call, sight), [*call.args, *(each.value for each in call.keywords)]
    return set() if any(name in sight.reads(value) for value in values) else keys


def _keys_updated(call: ast.Call, sight: Sight) -> set[Any]:
    """Of `update(a=x)`, `update({"a": x})` or `update(item)`. None, unless all are known."""
    given: list[set[Any]] = [{each.arg} if each.arg else _starred(each.value, sight) for each in call.keywords]
    for node in call.args:
        if isinstance(node, ast.Dict):
            given += [{key.value} if isinstance(key, ast.Constant) else set() for key in node.keys]
        else:
            given.append(_starred(node, sight))
    return set().union(*given) if all(given) else set()


def _starred(node: ast.expr, sight: Sight) -> set[Any]:
    """The keys of a dict that is the loop's item."""
    if not isinstance(node, ast.Name) or node.id in names.binds(sight.body) | names.written_roots(sight.body):
        return set()
    first = sight.first.get(node.id)
    return {*first, Starred(node.id, frozenset(first))} if isinstance(first, dict) else set()


def _without_chained_keys(statement: ast.stmt, name: str, sight: Sight) -> tuple[set[Any], ast.stmt]:
    """`model.set_params(alpha=a).fit(X)` is taken for the keys that it sets, and `model.fit(X)`."""
    node = statement.value if isinstance(statement, ast.Assign | ast.Expr) else None
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if keys := _keys_set(ast.Expr(node), name, True, sight):
            return keys, copy.deepcopy(statement, {id(node): node.func.value})
        node = node.func.value
    return set(), statement


def _way_to_fit(statement: ast.stmt, name: str, sight: FullSight) -> list[ast.stmt]:
    """If the first thing that it does with a model is to fit it: the blocks around that, and then the fit."""
    if isinstance(statement, ast.For | ast.With | ast.If):
        inner = [each for each in statement.body if name in sight.reads(each)]
        is_in_header = any(name in sight.reads(part) for part in names.header_of(statement))
        may_skip = any(map(names.jumps, statement.body))
        way = _way_to_fit(inner[0], name, sight) if inner and not (is_in_header or may_skip) else []
        return [statement, *way] if way else []
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr):
        return []
    is_in_target = isinstance(statement, ast.AugAssign) and name in sight.reads(statement.target)
    return [statement] if not is_in_target and _is_fitted_first(statement.value, name, sight) else []


def _may_not_run(block: ast.stmt, sight: Sight) -> bool:
    """For some items."""
    return isinstance(block, ast.If) or (isinstance(block, ast.For) and bool(sight.reads(block.iter) & sight.assigned))


def _is_used_only_inside(block: Any, whole: ast.stmt, name: str, sight: Sight) -> bool:
    """Of the block's body, within `whole`. An item that skips that body has another item's fit."""
    inside = {node for statement in block.body for node in ast.walk(statement)}
    return all(node in inside for node in ast.walk(whole) if isinstance(node, ast.Name) and name in sight.reads(node))


def _is_fitted_first(node: ast.AST, name: str, sight: Sight) -> bool:
    """Whether the first thing that an expression does with a model, on every path, is to fit it."""
    match node:
        case ast.Call(ast.Attribute(ast.Name(id=holder), method), arguments, keywords) if holder == name:
            return method in _FITS and not any(name in sight.reads(each) for each in (*arguments, *keywords))
        case ast.ListComp(element, [ast.comprehension(iter=ast.Tuple([ast.Name(id="__each__")]), ifs=[])]):
            parts: list[ast.AST] = [element]  # one item of a comprehension
        case ast.Dict():
            parts = [part for pair in zip(node.keys, node.values, strict=True) for part in pair if part is not None]
        case _:
            parts = always_evaluated(node)
    first = next((part for part in parts if name in sight.reads(part)), None)
    return first is not None and _is_fitted_first(first, name, sight)


class Copy:
    """A worker's. What no item sets must stay as it was, or the next item would start from it."""

    def __init__(self, value: Any, keys: set[Any], is_fitted: bool) -> None:
        self._value, self._keys, self._is_fitted = value, keys, is_fitted
        self._before = self._rest()

    def _rest(self) -> dict[Any, Any]:
        value = self._value
        if self._is_fitted:
            given = {key: part for key, part in value.get_params().items() if type(part) is not list}
            return {key: part for key, part in given.items() if key.rpartition("__")[2] not in self._keys}
        held = {id(each): each if type(each) is dict else vars(each) for each in parts(value)}
        return {(owner, key): part for owner in held for key, part in held[owner].items() if key not in self._keys}

    def keeps_nothing(self, namespace: dict[str, Any]) -> bool:
        if any(set(namespace[key.name]) != key.parameters for key in self._keys if isinstance(key, Starred)):
            return False
        now, before = self._rest(), self._before
        return all(now.get(key, MISSING) is before.get(key, MISSING) for key in (*now, *before))
