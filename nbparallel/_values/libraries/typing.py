"""Annotations, such as `Optional[int]`, and the aliases and type variables that the notebook defines."""

from __future__ import annotations

import sys
import typing
from typing import Any

from ..library import Library
from ..rules import Fixed
from ..sentinels import called_in, is_in_a_module, once_in_each_process

_VARIANCES = "covariant", "contravariant", "infer_variance"
_meanings: dict[int, list[object]] = {}  # by the id of an alias that was made here


def _part(owner: Any, name: str) -> Any:
    """A part that is evaluated only on demand, and so may name what does not exist yet."""
    try:
        return getattr(owner, f"__{name}__", None)
    except NameError:
        if sys.version_info >= (3, 14):
            import annotationlib

            evaluate = getattr(owner, f"evaluate_{name}")
            return annotationlib.call_evaluate_function(evaluate, annotationlib.Format.FORWARDREF)
        raise


class Alias(Fixed):
    """What `type Vector = list[float]` makes."""

    def reduce(self, value: Any) -> Any:
        if is_in_a_module(value):
            return NotImplemented
        module, name, meaning = value.__module__, value.__name__, _part(value, "value")
        if parameters := value.__type_params__:
            options = {"type_params": parameters}
            return once_in_each_process(value, called_in, module, type(value), (name, meaning), options)
        return *once_in_each_process(value, _alias, module, name), [meaning], None, None, _set_meaning

    def essence(self, value: Any) -> Any:
        return type(value), (value.__module__, value.__name__, repr(_part(value, "value")))


def _alias(module: str, name: str) -> object:
    """Its meaning is set afterwards, since that may hold the alias itself."""
    meaning: list[object] = []
    scope: dict[str, Any] = {"__name__": module, "__meaning__": meaning}
    exec(f"type {name} = __meaning__[0]", scope)
    _meanings[id(scope[name])] = meaning
    return scope[name]


def _set_meaning(alias: object, meaning: list[object]) -> None:
    _meanings.pop(id(alias), []).extend(meaning)


class Variable(Fixed):
    """cloudpickle knows only a `TypeVar`, and only what one had in Python 3.11."""

    def _recipe_of(self, value: Any) -> tuple[Any, ...] | None:
        options = {name: True for name in _VARIANCES if getattr(value, f"__{name}__", False)}
        if hasattr(value, "has_default") and value.has_default():
            options["default"] = _part(value, "default")
        if is_in_a_module(value) or (type(value) is typing.TypeVar and not {"default", "infer_variance"} & {*options}):
            return None
        if (bound := _part(value, "bound")) not in (None, type(None)):
            options["bound"] = bound
        return value.__module__, type(value), (value.__name__, *(_part(value, "constraints") or ())), options

    def reduce(self, value: Any) -> Any:
        recipe = self._recipe_of(value)
        return NotImplemented if recipe is None else once_in_each_process(value, called_in, *recipe)

    def essence(self, value: Any) -> Any:
        recipe = self._recipe_of(value)
        return NotImplemented if recipe is None else (called_in, recipe)


class Arguments(Fixed):
    """`P.args` and `P.kwargs`."""

    def reduce(self, value: Any) -> Any:
        return type(value), (value.__origin__,)


LIBRARY = Library(
    types={
        "TypeAliasType": Alias(),
        **dict.fromkeys(("TypeVar", "ParamSpec", "TypeVarTuple"), Variable()),
        **dict.fromkeys(("ParamSpecArgs", "ParamSpecKwargs"), Arguments()),
    },
    default=Fixed(),
)
