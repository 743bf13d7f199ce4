"""Search spaces, and drawing configs from them."""

from __future__ import annotations

import abc
import contextlib
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._api.options import number, whole
from .._pickling import hints
from ._plain import plain, plain_config

Config = dict[Any, Any]
Path = tuple[Any, ...]
_GRID = "grid_search"
_MOST_OPTIONS = 1_000_000


class Domain(abc.ABC):
    """The values that one key may take."""

    kind: str

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    @abc.abstractmethod
    def draw(self, rng: random.Random) -> Any: ...

    def sample(self) -> Any:
        """One value, to see what the domain gives."""
        return resolve({"": self}, str(random.random()))[""]

    def _search_identity(self) -> object:
        return self.kind, self.arguments

    def __repr__(self) -> str:
        return f"{self.kind}({', '.join(map(spell, self.arguments))})"


class Uniform(Domain):
    kind = "uniform"

    def draw(self, rng: random.Random) -> float:
        return rng.uniform(*self.arguments)


class LogUniform(Domain):
    kind = "loguniform"

    def draw(self, rng: random.Random) -> float:
        lower, upper = self.arguments
        return float(min(upper, max(lower, math.exp(rng.uniform(math.log(lower), math.log(upper))))))


class RandInt(Domain):
    kind = "randint"

    def draw(self, rng: random.Random) -> int:
        return rng.randrange(*self.arguments)


class Choice(Domain):
    kind = "choice"

    def draw(self, rng: random.Random) -> Any:
        return rng.choice(self.arguments[0])


class SampleFrom(Domain):
    kind = "sample_from"

    def draw(self, rng: random.Random, spec: object = None) -> Any:
        (function,) = self.arguments
        try:
            hints.signature(function).bind()
        except TypeError:
            return function(spec)
        except ValueError:  # a builtin that does not say, such as `np.random.rand`
            pass
        return function()


def _bounds(kind: str, lower: Any, upper: Any, check: Callable[[str, Any, Any], Any]) -> tuple[Any, Any]:
    low, high = check(f"{kind}'s lower", lower, -1e308), check(f"{kind}'s upper", upper, -1e308)
    if low >= high:
        raise ValueError(f"{kind}({lower!r}, {upper!r}) is empty: lower must be less than upper.")
    return low, high


def _options(kind: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{kind}() takes a list of values, not {values!r}.")
    if getattr(values, "ndim", 0) == 1 and hasattr(values, "tolist"):
        array: Any = values
        values = array[: _MOST_OPTIONS + 1].tolist()
    options = list(itertools.islice(values, _MOST_OPTIONS + 1))
    if len(options) > _MOST_OPTIONS:
        raise ValueError(f"{kind}() takes at most {_MOST_OPTIONS:,} values. For a range, use randint() or uniform().")
    if isinstance(values, set | frozenset):
        options.sort(key=spell)
    if not options:
        raise ValueError(f"{kind}() needs at least one value.")
    return options


def uniform(lower: float, upper: float) -> Domain:
    """A float between the bounds."""
    return Uniform(*_bounds("uniform", lower, upper, number))


def loguniform(lower: float, upper: float, base: float | None = None) -> Domain:
    """A float between the bounds, with each order of magnitude as likely. `base` makes no difference."""
    bounds = _bounds("loguniform", lower, upper, number)
    if lower <= 0:
        raise ValueError(f"loguniform() takes the bounds themselves, which must be above 0, not {lower!r}.")
    return LogUniform(*bounds)


def randint(lower: int, upper: int) -> Domain:
    """An integer from `lower` up to, but not including, `upper`."""
    return RandInt(*_bounds("randint", lower, upper, whole))


def choice(categories: Iterable[Any]) -> Domain:
    """One of these, which may be spaces themselves."""
    return Choice(_options("choice", categories))


def sample_from(func: Callable[..., Any]) -> Domain:
    """What `func(spec)` returns. It finds the trial's other values as `spec.config.lr` or `spec["lr"]`."""
    if not callable(func):
        raise TypeError(f"sample_from() takes a function, not {func!r}.")
    return SampleFrom(func)


def grid_search(values: Iterable[Any]) -> dict[str, list[Any]]:
    """Each of these. The whole grid is run `num_samples` times."""
    return {_GRID: _options(_GRID, values)}


def is_grid(node: object) -> bool:
    return type(node) is dict and len(node) == 1 and _GRID in node


def grid_values(node: dict[str, Any]) -> list[Any]:
    return _options(_GRID, node[_GRID])


def children(node: Any) -> Iterable[tuple[Any, Any]]:
    """The parts of a container that may hold domains."""
    if isinstance(node, dict):
        return node.items()
    return enumerate(node) if type(node) in (list, tuple) else ()


def rebuilt(node: Any, changes: Mapping[Any, Any]) -> Any:
    """A copy of a container with some parts replaced."""
    if isinstance(node, dict):
        copy = node.copy() if type(node.copy()) is type(node) else type(node)(node)
        copy.update(changes)
        return copy
    return type(node)(changes.get(index, item) for index, item in enumerate(node))


def own_copy(node: Any) -> Any:
    """New containers round the same objects."""
    changes = {key: own_copy(child) for key, child in children(node)}
    return rebuilt(node, changes) if changes else node


def walk(node: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every node of a space, the options of its choices included."""
    yield path, node
    for key, child in enumerate(node.arguments[0]) if isinstance(node, Choice) else children(node):
        yield from walk(child, (*path, key))


def label(path: Path) -> str:
    return "/".join(str(plain(key)) for key in path)


def spell(node: Any) -> str:
    """A space, much as it was typed."""
    if is_grid(node):
        return f"{_GRID}({spell(node[_GRID])})"
    if isinstance(node, dict):
        return "{" + ", ".join(f"{spell(key)}: {spell(item)}" for key, item in node.items()) + "}"
    if isinstance(node, list | tuple):
        return "[" + ", ".join([*map(spell, node[:20]), *["..."] * (len(node) > 20)]) + "]"
    return repr(node) if isinstance(node, Domain | str) else str(plain_config(node))


def varies(node: Any) -> bool:
    return any(isinstance(part, Domain) or is_grid(part) for _, part in walk(node))


def overlay(config: Config, searched: Mapping[Any, Any]) -> Config:
    """`config`, with the searched keys in place of its own at every depth."""

    def merged(old: Any, new: Any) -> Any:
        return overlay(old, new) if isinstance(old, dict) and not is_grid(old) and isinstance(new, dict) else new

    return {**config, **{key: merged(config.get(key), new) for key, new in searched.items()}}


@contextlib.contextmanager
def global_seed(seed: str | None) -> Iterator[None]:
    """Seed the global generators for a user's function, and then put them back as they were."""
    if seed is None:
        yield
        return
    import numpy as np

    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(random.getrandbits(32))
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class _Draw:
    """One config. Each value has a generator of its own, so the order of keys changes nothing."""

    def __init__(self, root: Config, seed: str, seed_globals: bool) -> None:
        self.root, self._seed, self._seed_globals = root, seed, seed_globals
        self._values: dict[Path, Any] = {}
        self._open: list[Path] = []

    def value(self, node: Any, path: Path) -> Any:
        if not isinstance(node, Domain):
            changes = {key: self.value(child, (*path, key)) for key, child in children(node) if varies(child)}
            return rebuilt(node, changes) if changes else node
        if path not in self._values:
            if path in self._open:
                cycle = " -> ".join(map(label, [*self._open[self._open.index(path) :], path]))
                raise ValueError(f"These sample_from() functions need each other: {cycle}.")
            self._open.append(path)
            self._values[path] = self._draw(node, path)
            self._open.pop()
        return self._values[path]

    def _draw(self, node: Any, path: Path) -> Any:
        seed = f"{self._seed}/{label(path)}"
        rng = random.Random(seed)
        while isinstance(node, Domain):
            if isinstance(node, SampleFrom):
                with global_seed(seed if self._seed_globals else None):
                    node = node.draw(rng, _Spec(self, self.root, ()))
            else:
                node = node.draw(rng)
        if is_grid(node):
            raise ValueError(f"sample_from() for {label(path)} returned a grid_search(). Put the grid in the config.")
        return self.value(node._whole() if isinstance(node, _Spec) else node, path)


class _Spec(Mapping[Any, Any]):
    """What `sample_from` functions see: the config, drawn as it is read, by key or by attribute."""

    def __init__(self, draw: _Draw, node: Config, path: Path) -> None:
        self._draw, self._node, self._path = draw, node, path

    def _whole(self) -> Any:
        return self._draw.value(self._node, self._path)

    def __getitem__(self, key: Any) -> Any:
        if key == "config" and not self._path and key not in self._node:
            return self
        node, path = self._node[key], (*self._path, key)
        value = node if isinstance(node, dict) else self._draw.value(node, path)
        return _Spec(self._draw, value, path) if isinstance(value, dict) else value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (name in self._node or (name == "config" and not self._path)):
            raise AttributeError(f"The config has no key {label((*self._path, name))!r}.")
        return self[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._node)

    def __len__(self) -> int:
        return len(self._node)


def resolve(point: Config, seed: str, seed_globals: bool = False) -> Config:
    """Draw a value for each domain at one point of a grid."""
    config: Config = _Draw(point, seed, seed_globals).value(point, ())
    return config
