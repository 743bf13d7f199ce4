"""Instances of the user's classes that pickle would not copy truly.

Pickle makes a subclass of a builtin through the subclass's own methods: it calls the constructor with the builtin's
arguments, and adds the items one by one. So whatever those methods do to a value is done twice. For some builtins,
such as `Counter`, it also drops the attributes. Here the builtin's own methods make the copy, and none of the user's.

A class that says how it is pickled keeps its way, and so does every class of an installed library.
"""

from __future__ import annotations

import collections
import copyreg
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._own_files import is_own_class
from .attributes import attributes_of, own_dict, replace_attributes

HOOKS = frozenset(
    ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__", "__getnewargs_ex__")
)
Parts = tuple[Any, ...]
_ATOMS = frozenset({type(None), bool, int, float, str, bytes})
_LOOKUPS = frozenset({"__getattr__", "__getattribute__"})  # pickle asks an empty instance for `__setstate__`


class _Builtin(NamedTuple):
    """Each function takes the builtin first."""

    arguments: Callable[[Any, Any], Parts] = lambda base, value: ()  # of its `__new__`
    content: Callable[[Any, Any], Parts] = lambda base, value: ()  # that can change
    fill: Callable[..., None] | None = None  # puts such content in place of what an instance has
    spoilers: frozenset[str] | None = None  # the methods with which pickle goes wrong, or None if it does anyway


def _pairs(base: Any, value: Any) -> Parts:
    return tuple(base.keys(value)), tuple(base.values(value))


def _fill_dict(base: Any, value: Any, keys: Parts, items: Parts) -> None:
    base.clear(value)
    for key, item in zip(keys, items, strict=True):
        base.__setitem__(value, key, item)


def _fill_defaultdict(base: Any, value: Any, keys: Parts, items: Parts, factory: Any) -> None:
    _fill_dict(base, value, keys, items)
    base.default_factory.__set__(value, factory)


def _refill(base: Any, value: Any, *arguments: Any) -> None:
    base.__init__(value, *arguments)


def _elements(base: Any, value: Any) -> Parts:
    return (tuple(base.__iter__(value)),)


_MAPPING = _Builtin(content=_pairs, fill=_fill_dict)
_COLLECTION = _Builtin(content=_elements, fill=_refill)
_SIMPLE = _Builtin(lambda base, value: base.__getnewargs__(value), spoilers=_LOOKUPS | {"__new__"})
_BUILTINS: dict[str, _Builtin] = {
    "builtins.object": _Builtin(spoilers=_LOOKUPS | {"__new__", "__hash__"}),
    **dict.fromkeys(("builtins.dict", "collections.OrderedDict"), _MAPPING),
    "collections.defaultdict": _Builtin(
        content=lambda base, value: (*_pairs(base, value), value.default_factory), fill=_fill_defaultdict
    ),
    **dict.fromkeys(("builtins.list", "builtins.set"), _COLLECTION),
    "collections.deque": _Builtin(content=lambda base, value: (*_elements(base, value), value.maxlen), fill=_refill),
    "builtins.bytearray": _Builtin(content=lambda base, value: (bytes(memoryview(value)),), fill=_refill),
    "builtins.frozenset": _Builtin(_elements),
    "builtins.tuple": _SIMPLE._replace(spoilers=_LOOKUPS | {"__new__", "__iter__"}),
    **{f"builtins.{name}": _SIMPLE for name in ("str", "bytes", "int", "float", "complex")},
    **dict.fromkeys(
        ("datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta", "decimal.Decimal"),
        _Builtin(lambda base, value: base.__reduce_ex__(value, 5)[1]),
    ),
    "fractions.Fraction": _Builtin(lambda base, value: (value._numerator, value._denominator)),
}


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


class _Family(NamedTuple):
    base: Any  # its nearest ancestor among the builtins
    own: list[type]  # those that the user has written
    others: list[type]  # the rest, but for those whose ways we know


@functools.lru_cache(maxsize=4096)
def _family_of(cls: type) -> _Family | None:
    if not (cls is collections.Counter or is_own_class(cls)):
        return None
    base = next(each for each in cls.__mro__ if _name_of(each) in _BUILTINS)
    rest = [each for each in cls.__mro__ if not (each in base.__mro__ or each is collections.Counter)]
    written = [each for each in rest if not (base is tuple and "_field_defaults" in vars(each))]  # by `namedtuple`
    return _Family(base, list(filter(is_own_class, written)), [each for each in written if not is_own_class(each)])


def reducer_of(cls: type) -> Callable[[Any], Any] | None:
    """What stands for the `__reduce__` of its instances, or None if pickle can have them."""
    family = _family_of(cls) if type(cls).__hash__ is not None else None
    if family is None or cls in copyreg.dispatch_table:
        return None
    defined = {name for each in family.own for name in vars(each)}
    inherited = {name for each in family.others for name in vars(each)}
    if HOOKS & (defined | inherited) or "__new__" in inherited or ("__new__" in defined and _keeps_instances(cls)):
        return None
    if cls.__hash__ is None or getattr(vars(cls).get("__dataclass_params__"), "frozen", False):
        defined -= {"__hash__"}  # it is no key, or cannot be made to lead back to itself
    builtin, has_setter = _BUILTINS[_name_of(family.base)], {"__setattr__", "__slots__"} <= defined
    if builtin.spoilers is not None and builtin.spoilers.isdisjoint(defined) and not has_setter:
        return None
    return functools.partial(_reduce, family.base, builtin, "__hash__" in defined)


def _keeps_instances(cls: type) -> bool:
    """Its `__new__` looks at a table or at an instance. So it may give one that exists, which only it can find."""
    code, scope = getattr(cls.__new__, "__code__", None), getattr(cls.__new__, "__globals__", {})
    named = (getattr(cls, name, scope.get(name)) for name in (code.co_names if code else ()))
    return any(isinstance(value, Mapping) or cls in type(value).__mro__ for value in named)


def _reduce(base: Any, builtin: _Builtin, has_own_hash: bool, value: Any) -> tuple[Any, ...]:
    arguments, attributes = builtin.arguments(base, value), attributes_of(value)
    # In a graph, it is hashed as a key of its neighbours before its state is complete.
    early = {name: part for name, part in attributes.items() if _is_atom(part)} if has_own_hash else {}
    state = base, builtin.content(base, value), None if own_dict(value) is value else _flat(attributes)
    return _blank, (type(value), base, arguments, () if arguments else _flat(early)), state, None, None, _fill


def _is_atom(value: Any) -> bool:
    return type(value) in _ATOMS or (type(value) in (tuple, frozenset) and all(map(_is_atom, value)))


def _flat(attributes: dict[str, Any]) -> Parts:
    """A dict would be one more object for a cell to watch."""
    return (*attributes, *attributes.values())


def _unflat(flat: Parts) -> Iterable[tuple[Any, Any]]:
    return zip(flat[: len(flat) // 2], flat[len(flat) // 2 :], strict=True)


def _blank(cls: type, base: Any, arguments: Parts, early: Parts) -> Any:
    value = base.__new__(cls, *arguments)
    if early:
        replace_attributes(value, _unflat(early))
    return value


def _fill(value: Any, state: tuple[Any, Parts, Parts | None]) -> None:
    """With no attributes, it is a dict that is its own `__dict__`."""
    base, content, attributes = state
    if attributes is None:
        object.__setattr__(value, "__dict__", value)
    else:
        replace_attributes(value, _unflat(attributes))
    if (fill := _BUILTINS[_name_of(base)].fill) is not None:
        fill(base, value, *content)
