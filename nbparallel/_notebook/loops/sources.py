"""What a loop's source must be for it to be read ahead, and how two nested loops become one."""

from __future__ import annotations

import ast
import copy
import itertools
import math
from collections.abc import Container, Set
from typing import Any

from ..._api.items import is_array
from ..._values.library import package_of
from ..._values.rules import words
from ..._values.walker import Region, only, reach
from ..analysis.file_calls import called_name
from . import feeding, fresh, names, own_rows
from .feeding import Feed
from .messages import Entry, Refusal, Special
from .sight import FullSight
from .slicing import Slice
from .views import Views, has_rows

_FEW = 64  # items of an outer loop. It does not depend on the engines, as the random streams would then.
_WITH_KEYS = words("items iteritems iterrows itertuples keys ndenumerate nodes edges")


def flattened(loop: ast.For, source: Any, namespace: dict[str, Any]) -> tuple[ast.For, Feed]:
    """A short loop whose body is only another loop runs over all pairs."""
    total, is_settled, parts = feeding.count_of(source), feeding.is_settled(source), [source]
    made_from: set[str] = set()
    while is_settled and total and total < _FEW and not hasattr(source, "__next__"):
        inner = _inner_source(loop, namespace)
        if inner is None or not all(feeding.are_fixed(list(part)) for part in parts):
            break
        nested: Any = loop.body[0]
        earlier = loop.target.elts if len(parts) > 1 else [loop.target]  # type: ignore[attr-defined]
        target = ast.copy_location(ast.Tuple([*earlier, nested.target], ast.Store()), loop.target)
        loop = ast.copy_location(ast.For(target, loop.iter, nested.body, []), loop)
        parts.append(inner)
        made_from |= names.free(nested.iter)
        total = math.prod(map(len, parts))
    feed = Feed(itertools.product(*parts) if len(parts) > 1 else source, namespace, total, is_settled)
    feed.made_from = made_from
    return loop, feed


def _inner_source(loop: ast.For, namespace: dict[str, Any]) -> Any:
    """If that is the same for every item, and has items. Otherwise None."""
    match loop.body:
        case [ast.For(orelse=[]) as inner] if ast.Break not in names.jumps(ast.Module(inner.body, [])):
            pass
        case _:
            return None
    calls = [node for node in ast.walk(inner.iter) if isinstance(node, ast.Call)]
    if any(ast.unparse(call.func) not in ("range", "len") or ast.unparse(call.func) in namespace for call in calls):
        return None
    written = names.written_roots(inner)
    if names.free(inner.iter) & (names.binds(loop) | written) or names.binds(loop.target) & names.binds(inner):
        return None
    try:
        value = eval(compile(ast.Expression(inner.iter), "<loop>", "eval"), namespace)
    except Exception:
        return None  # the first item will raise it
    is_sequence = type(value) in (list, tuple, range) or is_array(value)
    is_small = is_sequence and 0 < len(value) < 1_000_000
    return value if is_small and feeding.are_fixed(list(value)) else None


def check(sliced: Slice, source: Any, held: Region) -> None:
    """Later items must not depend on what the loop does. An item may be stored over itself, as in `xs[i] = y`."""
    sight, loop = sliced.sight, sliced.loop
    values = {name: value for name, value in sight.used.items() if name in sliced.causes}
    shared = {
        name for name, value in values.items() if package_of(type(value)) != "tqdm" and held.overlaps(only([value]))
    }
    if not feeding.is_settled(source):
        lazy = [node for node in ast.walk(loop.iter) if isinstance(node, ast.GeneratorExp | ast.Lambda)]
        later = set().union(*map(_read_later, lazy)) | (sight.reads(_without_labels(loop.iter)) - names.free(loop.iter))
        if changed := sorted(later & (sliced.ordered | sight.assigned) - sight.modules):
            raise Refusal(f"its source reads {changed[0]}, which the loop changes.")
    if getattr(source, "__name__", "").lstrip("_f") == "walk" and isinstance(loop.target, ast.Tuple):
        folders = ast.unparse(loop.target.elts[1])
        if folders in names.written_roots(sight.body):
            raise Refusal(f"it changes {folders}, which tells its source where to go next.")
    if _reads_all_at_once(source):
        return
    can_tell = feeding.is_settled(source) or _gives_own_keys(loop.iter, sight.shadowed)  # see `turns.py` for the first
    for name in sorted(shared):
        if not (can_tell and _stores_over_itself(sliced, name, values[name], source)):
            raise Refusal(f"it changes {name}, which it also takes its items from.")


def watched(sliced: Slice, sight: FullSight, source: Any, iterator: object) -> Views:
    """What `check` cannot tell. The loop may still store over each item's own row."""
    loop, written = sliced.loop, list[tuple[str, Any]]()
    if feeding.is_settled(source) or _reads_all_at_once(source):
        return Views(loop, sight.reads, iterator, written)
    namespace = sight.world.namespace
    in_source = reach([namespace.get(name) for name in names.free(loop.iter)], with_code=False).objects
    for name in sorted(sliced.causes & sight.used.keys()):
        value = sight.used[name]
        for part in [value] if has_rows(value) else _tables_in(value, in_source):
            if not own_rows.are_all_it_writes(loop, name, part):
                written.append((name if part is value else f"a table in {name}", part))
    return Views(loop, sight.reads, iterator, written)


def _tables_in(holder: object, ids: Container[int]) -> list[Any]:
    return [part for key, part in reach([holder], with_code=False).objects.items() if key in ids and has_rows(part)]


def _reads_all_at_once(source: Any) -> bool:
    """A group-by, and `KFold().split(X, y)` or the like, have all that they need when they give their first item."""
    if type(source) is enumerate:
        return _reads_all_at_once(source.__reduce__()[1][0])
    if fresh.gives_groups(source):
        return True
    is_splitter = fresh.module_behind(source) == "sklearn.model_selection._split"
    if is_splitter and source.__qualname__.startswith("_RepeatedSplits"):
        return source.gi_frame.f_locals["y"] is None  # each repeat reads that again
    return is_splitter


def _without_labels(source: ast.expr) -> ast.expr:
    """A text that is one word, as in `df["city"]`, is no query that names a variable."""
    texts = (node for node in ast.walk(source) if isinstance(node, ast.Constant) and str(node.value).isidentifier())
    return copy.deepcopy(source, {id(node): ast.Constant(None) for node in texts})


def _read_later(node: ast.GeneratorExp | ast.Lambda) -> set[str]:
    if isinstance(node, ast.Lambda):
        return names.free(node)
    first, *rest = node.generators
    emptied = ast.comprehension(first.target, ast.Tuple([], ast.Load()), first.ifs, 0)
    return names.free(ast.GeneratorExp(node.elt, [emptied, *rest]))


def _gives_own_keys(source: ast.expr, own: Set[str]) -> bool:
    """The first part of each item says where the item lies. `own` are the notebook's functions."""
    match source:
        case ast.Call(func=ast.Name(id="enumerate"), args=parts, keywords=[]) if len(parts) == 1:
            pass
        case ast.Call(func=ast.Name(id="zip"), args=[ast.Attribute() | ast.Name() | ast.Call(args=[] | [_]), *parts]):
            pass
        case ast.Call():
            return called_name(source) in _WITH_KEYS
        case _:
            return True
    nodes = [node for part in parts for node in ast.walk(part)]
    calls = {called_name(node) for node in nodes if isinstance(node, ast.Call)}
    return not (calls & {"reversed", "islice", *own} or any(isinstance(node, ast.Slice) for node in nodes))


def _stores_over_itself(sliced: Slice, name: str, value: Any, source: Any) -> bool:
    body, target = sliced.sight.body, sliced.loop.target
    if any(names.root_of(call) == name for call in names.method_statements(body)):
        return False
    if (
        isinstance(target, ast.Name)
        and value is source
        and not isinstance(value, dict)
        and not hasattr(value, "columns")
    ):
        return False  # its items are not its indices
    key = ast.unparse(target.elts[0] if isinstance(target, ast.Tuple) else target)
    stores = [store for store in names.stores(body) if names.root_of(store) == name]
    return bool(stores) and all(key in _first_indices(store) for store in stores)


def _first_indices(store: ast.AST) -> list[str]:
    indices = (node.slice for node in ast.walk(store) if isinstance(node, ast.Subscript))
    return [ast.unparse(index.elts[0] if isinstance(index, ast.Tuple) else index) for index in indices]


def insert_output(outputs: dict[int, list[tuple[str, str]]], first: int, log: list[Entry], ends: list[int]) -> None:
    """What the source printed goes into the log, before the item that it then gave."""
    for number in sorted((number for number in outputs if first <= number < first + len(ends)), reverse=True):
        index, entries = number - first, [(Special.OUTPUT, *event) for event in outputs.pop(number)]
        start = ends[index - 1] if index else 0
        log[start:start] = entries
        ends[index:] = [end + len(entries) for end in ends[index:]]
