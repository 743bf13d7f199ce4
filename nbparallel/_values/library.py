"""What a library's file holds, and how a type finds its rules.

A file in `libraries/` is named after its package, and has a `LIBRARY`. It imports the package only inside its
functions, and uses it only once something else has imported it. `standard.py` stands for those of
Python's own modules that have no file.

A type is known by its package and its name, never by its name alone. It takes the rules of its nearest
base that has any, or else its own package's default, or else the safe ones.
"""

from __future__ import annotations

import functools
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from . import libraries
from .generators import NO_RANDOMNESS, Called, GlobalGenerator, Randomness
from .python_settings import SETTERS
from .rules import Nature, Rules, Singleton
from .sentinels import names_in_own_module
from .settings import Setters, Settings
from .threads import Pool

UNKNOWN = Rules()
WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_FILES = os.listdir(os.path.dirname(libraries.__file__))
PACKAGES = frozenset(name.removesuffix(".py") for name in _FILES if name.endswith(".py")) - {"__init__"}

Each = Callable[[Iterable[Any]], list[object]]  # the digests of some values


class GpuMemory:
    """A library's allocator, in bytes over all cards. To ask must not make the library start on a card."""

    def in_use(self) -> int:
        """By values, garbage included."""
        return 0

    def taken(self) -> int:
        """From the cards, whether in use or kept for later."""
        return 0

    def finish(self) -> None:
        """Wait for what it has queued on the cards. It raises if they are of no more use to this process."""

    def release(self) -> None:
        """Hand back what is taken but not in use, if the library can."""

    def has_taken_all(self) -> bool:
        """Whether it has started on a card, and took most of it in advance unless a variable forbade that."""
        return False


@dataclass(frozen=True)
class Library:
    types: Mapping[str | type, Rules] = field(default_factory=dict)  # by name, or the class itself
    default: Rules = UNKNOWN  # for its other types
    uses_gpus: bool = False
    gpu_memory: GpuMemory | None = None
    # What stands for one of its values in a digest that must hold in a later kernel. None to take it apart as
    # pickle would. Search folders keep these digests, so a change here makes old searches look changed.
    identity: Callable[[Any, Each], object] = lambda value, each: None
    settings: Sequence[Settings] = ()
    setters: Sequence[Setters] = ()
    generator: GlobalGenerator | None = None
    randomness: Callable[[Called], Randomness] = lambda call: NO_RANDOMNESS  # of a call that may be one of its own
    # Its calls that look up their caller's variables: a function's name, or a method's after a dot. With each,
    # how to find the variables' names in a string.
    names_in_strings: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    unpicklers: frozenset[str] = frozenset()  # its functions that may look for the notebook's classes in a file
    builds_on: tuple[str, ...] = ()  # the packages whose settings also bear on its results
    loads_by_settings: bool = False  # unpickling its values depends on them
    # What a remote cell must be told once, given its calls into this library and its strings. Or "".
    caution: Callable[[list[Called], Set[str]], str] = lambda calls, strings: ""
    pool: Pool | None = None
    is_heavy: bool = False  # slow to import, and does nothing else then. So an engine imports it ahead.

    @property
    def knows_values(self) -> bool:
        """False for a library of which we know only the settings."""
        return bool(self.types) or self.default is not UNKNOWN or self.uses_gpus


_NONE = Library()


def package_of(cls: type) -> str:
    """As "numpy". For Cython's function types, `__module__` is a descriptor and no string."""
    module = cls.__module__
    return module.partition(".")[0] if isinstance(module, str) else ""


@functools.cache
def library_of(package: str) -> Library:
    if package == "standard":  # a user's module of that name
        return _NONE
    if package not in PACKAGES:
        if package not in sys.stdlib_module_names:
            return _NONE
        package = "standard"
    library: Library = importlib.import_module(f"{libraries.__name__}.{package}").LIBRARY
    return library


@functools.cache
def generators() -> dict[str, GlobalGenerator]:
    return {package: found for package in libraries.BEFORE_IMPORT if (found := library_of(package).generator)}


def setters_of(package: str) -> Sequence[Setters]:
    """The package need not be imported."""
    return SETTERS.get(package) or library_of(package).setters


@functools.lru_cache(maxsize=4096)
def _rules_of_type(cls: type) -> Rules:
    found = []
    for base in cls.__mro__[:-1] or (object,):
        known = library_of(package_of(base)).types
        if type(base).__hash__ is not None and (rules := known.get(base, known.get(base.__name__))) is not None:
            found.append(rules)
    own = library_of(package_of(cls))
    for rules in found:
        if rules.covers_subclasses:
            return rules
    adds_attributes = not own.knows_values and cls.__dictoffset__ != 0
    if found and not (adds_attributes and found[0].nature in (Nature.FIXED, Nature.FROZEN)):
        return found[0]
    if own.default is UNKNOWN and (sentinels := names_in_own_module(cls)):
        return Singleton(sentinels)
    return own.default


def rules_of_type(cls: type) -> Rules:
    try:
        return _rules_of_type(cls)
    except TypeError:  # its metaclass is unhashable
        return _rules_of_type.__wrapped__(cls)


def rules_of(value: object) -> Rules:
    return rules_of_type(type(value))


def describe(value: object) -> str:
    """The type and shape. A user's subclass could run anything for its shape, so it gives only its name."""
    if not library_of(package_of(type(value))).knows_values:
        return type(value).__name__
    return rules_of(value).describe(value)
