"""All that can be asked about a type.

`Rules` itself has the answers for a type that we know nothing of. They are the safe ones: it can change,
any method may change it to any depth, and it travels as pickle would have it. A library's file makes
subclasses that know better.

A change is found in three steps. On the engine, `snapshot` is taken before and after the cell. If the two
differ, `state` is sent. In the kernel, `restore` sets that on the original, so its aliases see it too.
"""

from __future__ import annotations

import enum
import functools
import inspect
import operator
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal, NamedTuple, Protocol

from . import objects
from .attributes import attributes_of
from .generators import NO_RANDOMNESS, Randomness
from .sentinels import attribute_of

# A step from a value into it, as the analysis of a cell sees one:
#   attr, key   the attribute or the constant key
#   any         some element, or a view
#   item        some element, if it is a builtin container
#   call        whatever the named method may return of it
#   model       itself, if it is the kind of thing that a wrapper would train
Step = tuple[Literal["attr", "key", "any", "item", "call", "model"], object]

ASSIGN = "__setitem__"  # as a method's name: any assignment to an item or an attribute, or `+=`


class Nature(enum.Enum):
    FIXED = enum.auto()  # it cannot change, and any equal copy will do
    FROZEN = enum.auto()  # it cannot change, but `is` tells it from a copy, and it may hold what can change
    CODE = enum.auto()  # a function or a class, which counts only where it travels by value
    MUTABLE = enum.auto()


class Extent(enum.Enum):
    """How far a call changes its receiver."""

    NONE = enum.auto()
    SHALLOW = enum.auto()  # the object, but not what it holds
    DEEP = enum.auto()


class Snapshot(NamedTuple):
    parts: Sequence[Any] = ()  # compared by identity
    attributes: Mapping[str, Any] = {}  # the same, by name
    values: object = None  # compared by equality
    frame: object = None  # the same; if this differs, the new state cannot be set on the original

    def has_content_of(self, other: Snapshot) -> bool:
        """Whether all but the attributes and the frame is the same."""
        return same_objects(self.parts, other.parts) and self.values == other.values

    def has_attributes_of(self, other: Snapshot) -> bool:
        ours, theirs = self.attributes, other.attributes
        return list(ours) == list(theirs) and all(map(operator.is_, ours.values(), theirs.values()))


def same_objects(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


class Hasher(Protocol):
    """Its results are comparable only with its own."""

    def shallow(self, value: object) -> bytes:
        """Down to the next objects that have snapshots of their own."""

    def deep(self, value: object) -> bytes: ...


class Rules:
    nature = Nature.MUTABLE
    covers_subclasses = False  # for an immutable type: also those that add attributes
    is_container = False  # a builtin one
    is_data = False  # an array or a frame, which a model that holds it hardly ever writes
    is_generator = False  # of random numbers
    changes_when_used = False  # whatever the code does with it
    caches: frozenset[str] = frozenset()  # attributes that only remember what can be computed again
    may_draw = False  # from a global generator, when it is used. `randomness` says whether it does.
    is_opaque = False  # `parts` says what it leads to. For all others the garbage collector does, far faster.
    is_leaf = False  # it leads to nothing, and the walker need not look at it
    travels_apart = False  # it shares no memory with the other values of a cell

    # What it leads to

    def is_followed(self, value: Any, with_code: bool) -> bool:
        """False for an opaque value that belongs to a library, and not to the notebook."""
        return True

    def parts(self, value: Any) -> Iterable[Any]:
        return ()

    def memory(self, value: Any) -> Any:
        """A numpy array over an opaque value's memory, if other values may share that. Otherwise None."""
        return None

    def is_block(self, value: Any) -> bool:
        """An array whose content is its memory and no more. That is watched apart from its snapshot."""
        return False

    def object_array(self, value: Any) -> Any:
        """If it is an array of Python objects and no more, a flat copy of it. Otherwise None."""
        return None

    def hidden_memory(self, value: Any) -> list[Any]:
        """For one that travels apart: arrays over memory that it may share with others, and will not when it has."""
        return []

    def copies_on_write(self, value: Any) -> bool:
        """Whether a write to another value on its hidden memory leaves it as it is."""
        return False

    def file(self, value: Any) -> str:
        """The path of the file that it is a window on, or ""."""
        return ""

    def device(self, value: Any) -> str:
        return "cpu"

    # What code may do to it

    def extent(self, value: Any, method: str) -> Extent:
        """`method` is "" for a call of the value itself."""
        return Extent.DEEP

    def step(self, value: Any, step: Step) -> list[Any] | None:
        """Where a step may lead, found without running its code. None for anywhere in it."""
        how, key = step
        if how == "attr":
            found = inspect.getattr_static(value, str(key), value)
            return [value if inspect.isdatadescriptor(found) else found]
        return [] if how == "item" or (how == "call" and key in PREDICTIONS) else [value]

    def refitted(self, value: Any) -> list[Any]:
        """If it is a model whose `fit` forgets every earlier one: the objects that a fit changes."""
        return []

    def randomness(self, value: Any, called: Set[str]) -> Randomness:
        """`called` are the last names of all that the code calls."""
        return NO_RANDOMNESS

    # How it travels

    def together(self, values: list[Any]) -> object:
        """For a list of values of one type: something that is unpickled as an equal list, and may be quicker."""
        return values

    def reduce(self, value: Any) -> Any:
        """As `__reduce__`, or NotImplemented to leave it to pickle."""
        return NotImplemented

    def added(self, value: Any) -> dict[str, Any]:
        """Attributes that the user has put on an opaque value, and that its pickle lacks. They travel if they can."""
        return {}

    def reduce_in_cell(self, value: Any) -> Any:
        """The same, where the value goes on sharing its memory with the others that travel with it."""
        return self.reduce(value)

    def essence(self, value: Any) -> Any:
        """The same, with nothing in it that differs between two kernels, such as a time. It is only ever hashed."""
        return self.reduce_in_cell(value)

    def without_caches(self, value: Any) -> Any:
        """As `reduce`, for one whose pickle would change with merely being read. It is only ever hashed."""
        return NotImplemented

    def split(self, value: Any) -> tuple[Any, list[Any]]:
        """For one that travels apart: what does so, and the parts that it goes on sharing with other values."""
        return value, []

    def join(self, core: Any, shared: list[Any]) -> None:
        """Give those parts back to a copy of the first."""

    def describe(self, value: Any) -> str:
        """A few words, found without running the user's code."""
        return type(value).__name__

    # Its own state

    def has_plain_state(self, cls: type) -> bool:
        """Whether its state is only that of `objects.plain_state`. Such objects are compared many at a time."""
        return type(self).snapshot is Rules.snapshot and self._plain_base(cls) is not None

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        if (base := self._plain_base(type(value))) is not None:
            return Snapshot([type(value), *objects.content_of(value, base)], attributes_of(value))
        try:
            recipe = self._recipe(value)
        except Exception:
            return Snapshot(frame="it cannot be reduced")
        names = sorted(set(map(str, getattr(value, "__dict__", ()))) - self.caches)
        if self.caches and isinstance(recipe.state, dict):
            recipe = recipe._replace(state={key: part for key, part in recipe.state.items() if key not in self.caches})
        frame = hasher.shallow((recipe.build, recipe.arguments, recipe.items, recipe.pairs))
        return Snapshot(values=(hasher.shallow(recipe.state), names), frame=frame)

    def is_cache(self, value: Any, name: str, is_new: bool) -> bool:
        """Whether an attribute may have been set by merely reading the value, as SciPy does to a matrix."""
        if is_new and isinstance(inspect.getattr_static(type(value), name, None), functools.cached_property):
            return True
        return name in self.caches or (is_new and name.startswith("_") and type(value).__module__ != "__main__")

    def state(self, value: Any) -> Any:
        if (base := self._plain_base(type(value))) is not None:
            return objects.plain_state(value, base)
        recipe = self._recipe(value)
        return objects.ReducedState(recipe.state, recipe.set_state, list(getattr(value, "__dict__", ())))

    def restore(self, value: Any, state: Any) -> None:
        if isinstance(state, objects.PlainState):
            objects.restore_plain(value, self._plain_base(type(value)), state)
            return
        try:
            present = self._recipe(value)
        except Exception:  # its parts may be restored already, and make a state that it refuses to pickle
            present = objects.Recipe()
        objects.restore_reduced(value, present, state)

    def _plain_base(self, cls: Any) -> Any:
        return objects.plain_base(cls) if type(self).reduce is Rules.reduce else None

    def _recipe(self, value: Any) -> objects.Recipe:
        reduced = self.reduce(value)
        return objects.as_recipe(objects.standard_reduction(value) if reduced is NotImplemented else reduced)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# By scikit-learn's convention, which most models follow, these return nothing that is part of the model.
PREDICTIONS = words("""
    predict predict_proba predict_log_proba decision_function score score_samples transform inverse_transform
    get_params get_feature_names_out
""")


class Fixed(Rules):
    nature = Nature.FIXED
    is_leaf = True

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.NONE

    def step(self, value: Any, step: Step) -> list[Any] | None:
        return []


class Frozen(Rules):
    nature = Nature.FROZEN

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.NONE


class Singleton(Rules):
    """For a class whose module holds stateless instances of it. Those travel by name."""

    def __init__(self, names: dict[int, str]) -> None:
        self._names = names

    def reduce(self, value: Any) -> Any:
        name = self._names.get(id(value))
        is_still = name is not None and getattr(sys.modules.get(type(value).__module__), name, None) is value
        return (
            (attribute_of, (type(value).__module__, name)) if is_still and not attributes_of(value) else NotImplemented
        )

    def _plain_base(self, cls: Any) -> Any:
        return objects.plain_base(cls)


class MostlyRead(Rules):
    """Its methods only read it, but for `changing`, and those that end in an underscore."""

    changing = words("fill sort put partition resize itemset setfield setflags byteswap setdiag")

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.DEEP if method in self.changing or method.endswith("_") else Extent.NONE

    def describe(self, value: Any) -> str:
        shape = getattr(value, "shape", None)
        return f"{type(value).__name__} {tuple(shape)}" if isinstance(shape, tuple) and shape else type(value).__name__


class Model(Rules):
    """Its methods change it, but for `reading`."""

    reading = PREDICTIONS

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.NONE if method in self.reading else Extent.DEEP


class RandomGenerator(Rules):
    is_generator = changes_when_used = True
