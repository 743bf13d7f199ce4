"""Instances of the user's classes that pickle would not copy truly.

Pickle makes a subclass of a builtin through the subclass's own methods: it calls the constructor with the builtin's
arguments, and adds the items one by one. So whatever those methods do to a value is done twice. For some builtins,
such as `Counter`, it also drops the attributes. Here the builtin's own methods make the copy.

That is several times slower, so it is done only where pickle may go wrong. A class that says how it is pickled keeps
its way, and so does every class of an installed library.
"""

from __future__ import annotations

import collections
import contextlib
import copyreg
import functools
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._own_files import is_own_class
from .attributes import attributes_of, own_dict, replace_attributes

_HOOKS = frozenset(
    ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__", "__getnewargs_ex__")
)
Parts = tuple[Any, ...]
Reducer = Callable[[Any], Any]
_ATOMS = frozenset({type(None), bool, int, float, str, bytes})
_FLAT = _ATOMS | {tuple}  # which are filled before their holder is, and so hardly ever lead back to it
_LOOKUPS = ("__getattr__", "__getattribute__")  # pickle asks an empty instance for `__setstate__`


class _Builtin(NamedTuple):
    """Each function takes the builtin first."""

    spoilers: str  # the methods with which pickle goes wrong
    arguments: Callable[[Any, Any], Parts] | None = None  # of its `__new__`, if its content cannot change
    content: Callable[[Any, Any], Parts] = lambda base, value: ()  # if it can
    fill: Callable[[Any, Any, Parts], None] | None = None  # puts that in place of what an instance has
    drops_attributes: bool = False


def _elements(base: Any, value: Any) -> Parts:
    return tuple(base.__iter__(value))


def _keys_and_values(base: Any, value: Any) -> Parts:
    return (*base.keys(value), *base.values(value))


def _paired(flat: Parts) -> Iterable[tuple[Any, Any]]:
    return zip(flat[: len(flat) // 2], flat[len(flat) // 2 :], strict=True)


def _fill_dict(base: Any, value: Any, content: Parts) -> None:
    base.clear(value)
    for key, item in _paired(content):
        base.__setitem__(value, key, item)


def _fill_defaultdict(base: Any, value: Any, content: Parts) -> None:
    base.default_factory.__set__(value, content[0])
    _fill_dict(base, value, content[1:])


def _fill_by_init(base: Any, value: Any, content: Parts) -> None:
    base.__init__(value, content)


_DICT = _Builtin("__setitem__ __iter__ items", content=_keys_and_values, fill=_fill_dict)
_SET = _Builtin("__init__ __iter__", content=_elements, fill=_fill_by_init)
_CONSTANT = _Builtin("__new__", lambda base, value: base.__getnewargs__(value))
_BUILTINS = {
    "builtins.object": _Builtin(""),
    "builtins.dict": _DICT,
    "collections.OrderedDict": _DICT._replace(spoilers=f"__init__ {_DICT.spoilers}"),
    "collections.Counter": _DICT._replace(spoilers="__init__ __setitem__ __iter__ update", drops_attributes=True),
    "collections.defaultdict": _Builtin(
        f"__init__ {_DICT.spoilers}",
        content=lambda base, value: (value.default_factory, *_keys_and_values(base, value)),
        fill=_fill_defaultdict,
        drops_attributes=True,
    ),
    "builtins.list": _SET._replace(spoilers="__iter__ append extend"),
    "builtins.set": _SET,
    "builtins.bytearray": _SET,
    "collections.deque": _Builtin(
        "__init__ __iter__ append extend",
        content=lambda base, value: (value.maxlen, *_elements(base, value)),
        fill=lambda base, value, content: base.__init__(value, content[1:], content[0]),
    ),
    "builtins.frozenset": _Builtin("__new__ __init__ __iter__", lambda base, value: (_elements(base, value),)),
    "builtins.tuple": _CONSTANT._replace(spoilers="__new__ __iter__"),
    **{f"builtins.{name}": _CONSTANT for name in ("str", "bytes", "int", "float", "complex")},
    **dict.fromkeys(
        ("datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta", "decimal.Decimal"),
        _Builtin("__new__ __init__", lambda base, value: base.__reduce_ex__(value, 5)[1], drops_attributes=True),
    ),
    "fractions.Fraction": _Builtin(
        "__new__ __init__", lambda base, value: (value._numerator, value._denominator), drops_attributes=True
    ),
}


def has_hooks(cls: type) -> bool:
    """The class itself, not counting its bases, says how it is pickled."""
    return not _HOOKS.isdisjoint(vars(cls))


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


class _Family(NamedTuple):
    base: Any  # its nearest ancestor among the builtins
    own: list[type]  # those that the user has written
    others: list[type]  # the rest of its ancestors


@functools.lru_cache(maxsize=4096)
def _family_of(cls: type) -> _Family | None:
    if not (cls is collections.Counter or is_own_class(cls)):
        return None
    base = next(each for each in cls.__mro__ if _name_of(each) in _BUILTINS)
    rest = [each for each in cls.__mro__ if each not in base.__mro__]
    written = [each for each in rest if not (base is tuple and "_field_defaults" in vars(each))]  # by `namedtuple`
    return _Family(base, list(filter(is_own_class, written)), [each for each in written if not is_own_class(each)])


def reducer_of(cls: type) -> Reducer | None:
    """What stands for the `__reduce__` of its instances, or None if pickle can have them."""
    family = _family_of(cls) if type(cls).__hash__ is not None else None
    if family is None or cls in copyreg.dispatch_table:
        return None
    builtin = _BUILTINS[_name_of(family.base)]
    defined = {name: member for each in reversed(family.own) for name, member in vars(each).items()}
    is_made_by_a_library = any("__new__" in vars(each) for each in family.others)
    may_be_singleton = "__new__" in defined and builtin.arguments is None
    if any(map(has_hooks, (*family.own, *family.others))) or is_made_by_a_library or may_be_singleton:
        return None
    is_frozen = getattr(defined.get("__dataclass_params__"), "frozen", False)
    may_be_in_graph = bool(defined.get("__hash__")) and builtin.arguments is None and not is_frozen
    reducer = functools.partial(_reduce, family.base, builtin, may_be_in_graph)
    if _is_spoiled(builtin, family.base, defined):
        return reducer
    if builtin.drops_attributes:
        return lambda value: reducer(value) if attributes_of(value) else value.__reduce_ex__(5)
    if may_be_in_graph and family.base is object and "__slots__" not in defined:
        return lambda value: value.__reduce_ex__(5) if _is_flat(value) else reducer(value)
    return reducer if may_be_in_graph else None


def _is_flat(value: object) -> bool:
    return _FLAT.issuperset(map(type, vars(value).values()))


def _is_spoiled(builtin: _Builtin, base: type, defined: dict[str, Any]) -> bool:
    constructor = defined.get("__init__")
    names = constructor.__code__.co_names if isinstance(constructor, types.FunctionType) else ()
    return (
        not defined.keys().isdisjoint((*builtin.spoilers.split(), *_LOOKUPS))
        or ("__setattr__" in defined and "__slots__" in defined)  # pickle sets slots through it
        or (issubclass(base, dict) and "__dict__" in names)  # as in `self.__dict__ = self`
    )


def _reduce(base: Any, builtin: _Builtin, may_be_in_graph: bool, value: Any) -> Parts:
    """Flat tuples are no objects for a cell to watch, and add little to the depth of pickle's recursion."""
    attributes = attributes_of(value) if own_dict(value) is not value else None
    flat = _flat(attributes or {})
    state = base, None if attributes is None else len(flat), *flat, *builtin.content(base, value)
    if builtin.arguments is not None:
        return _constant, (type(value), base, *builtin.arguments(base, value)), state, None, None, _fill
    # In a graph, it is hashed as a key of its neighbours before its state is complete.
    early = {name: part for name, part in (attributes or {}).items() if may_be_in_graph and _is_atom(part)}
    return _blank, (type(value), base, *_flat(early)), state, None, None, _fill


def _is_atom(value: Any) -> bool:
    return type(value) in _ATOMS or (type(value) in (tuple, frozenset) and all(map(_is_atom, value)))


def _flat(attributes: dict[str, Any]) -> Parts:
    return (*attributes, *attributes.values())


def _constant(cls: Any, base: Any, *arguments: Any) -> Any:
    """Its own `__new__` may keep one instance for each value. So that is taken, if it has the right value."""
    value = base.__new__(cls, *arguments)
    with contextlib.suppress(Exception):
        if type(kept := cls.__new__(cls, *arguments)) is cls and base.__eq__(kept, value) is True:
            return kept
    return value


def _blank(cls: type, base: Any, *early: Any) -> Any:
    value = base.__new__(cls)
    if early:
        replace_attributes(value, _paired(early))
    return value


def _fill(value: Any, state: Parts) -> None:
    base, count, rest = state[0], state[1], state[2:]
    if count is None:
        object.__setattr__(value, "__dict__", value)
    else:
        replace_attributes(value, _paired(rest[:count]))
    if (fill := _BUILTINS[_name_of(base)].fill) is not None:
        fill(base, value, rest[count:])
