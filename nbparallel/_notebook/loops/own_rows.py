"""Whether a loop stores into an array or a frame only at the row that its item has come from."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from typing import Any

from . import names
from .views import is_table


def are_all_it_writes(loop: ast.For, name: str, value: Any) -> bool:
    """A count is no label, and a label may come twice."""
    body = ast.Module(loop.body, [])
    stores = [store for store in names.stores(body) if names.root_of(store) == name]
    if not stores or name in map(names.root_of, names.method_statements(body)) or name not in names.free(loop.iter):
        return False
    found = _with_aliases(dict(_keys(loop.iter, loop.target, name)), loop)
    if not is_table(value):
        return all(found.get(_index_of(store)) == "place" for store in stores)
    are_alike = value.index.equals(sys.modules["pandas"].RangeIndex(len(value)))

    def is_own(store: ast.expr) -> bool:
        kind = found.get(_index_of(store))
        is_by_place = any(getattr(node, "attr", "") in ("iloc", "iat") for node in ast.walk(store))
        if are_alike or kind is None:
            return kind is not None
        return kind == "place" if is_by_place else kind == "label" and bool(value.index.is_unique)

    return all(map(is_own, stores))


def _index_of(store: ast.expr) -> str:
    """The row's, as in `df.loc[i, "x"]`, `df["x"][i]` and `a[i, j]`."""
    if not isinstance(store, ast.Subscript):
        return ""
    is_of_pandas = isinstance(store.value, ast.Attribute) and isinstance(store.slice, ast.Tuple)
    return ast.unparse(store.slice.elts[0] if is_of_pandas else store.slice)  # type: ignore[attr-defined]


def _keys(source: ast.expr, target: ast.expr, name: str) -> Iterator[tuple[str, str]]:
    """The texts that stand for the item's own row, each a "label" or a "place"."""
    match source, target:
        case ast.Call(ast.Name("enumerate"), [inner], []), ast.Tuple([count, rest]):
            yield from [(ast.unparse(count), "place")] if _is_whole(inner) else []
            yield from _keys(inner, rest, name)
        case ast.Call(ast.Name("zip"), parts), ast.Tuple(targets) if all(map(_is_whole, parts)):
            for part, inner in zip(parts, targets, strict=False):
                yield from _keys(part, inner, name)
        case ast.Call(ast.Name("range"), [_]), _:
            yield ast.unparse(target), "place"
        case ast.Attribute(ast.Name(holder), "index"), _ if holder == name:
            yield ast.unparse(target), "label"
        case ast.Call(ast.Attribute(_, "itertuples"), [], keywords), _ if "index" not in [k.arg for k in keywords]:
            row = ast.unparse(target.elts[0] if isinstance(target, ast.Tuple) else target)
            yield from (
                (key, "label") for key in ([row] if isinstance(target, ast.Tuple) else [f"{row}.Index", f"{row}[0]"])
            )
        case ast.Call(ast.Attribute(_, "items" | "iterrows")), ast.Tuple([label, _]):
            yield ast.unparse(label), "label"
        case ast.Call(ast.Attribute(_, "ndenumerate"), [ast.Name() | ast.Subscript(_, ast.Constant(str()))]), ast.Tuple(
            [place, _]
        ):
            yield ast.unparse(place), "place"


def _is_whole(source: ast.expr) -> bool:
    """It gives every row, in order."""
    match source:
        case ast.Name() | ast.Call(ast.Name("range"), [_]):
            return True
        case ast.Attribute(inner) | ast.Subscript(inner, ast.Constant(str()) | ast.Name()):
            return _is_whole(inner)
        case ast.Call(ast.Attribute(inner, "itertuples" | "iterrows" | "items" | "to_numpy")):
            return _is_whole(inner)
        case ast.Call(ast.Name("zip"), parts):
            return all(map(_is_whole, parts))
    return False


def _with_aliases(keys: dict[str, str], loop: ast.For) -> dict[str, str]:
    """With `i` after `i = row.Index`, and without what the body assigns again."""
    assigned = names.binds(*loop.body)
    found = {text: kind for text, kind in keys.items() if not names.free(ast.parse(text)) & assigned}
    for statement in loop.body:
        match statement:
            case ast.Assign([ast.Name(alias)], value) if ast.unparse(value) in found:
                if alias not in names.binds(loop.target, *(each for each in loop.body if each is not statement)):
                    found[alias] = found[ast.unparse(value)]
    return found
