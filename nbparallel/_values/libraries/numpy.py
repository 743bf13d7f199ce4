"""numpy. Its arrays travel out of band, and come back writable."""

from __future__ import annotations

import functools
import gc
import io
import mmap
import os
import pickle
import sys
from collections.abc import Iterable
from typing import Any

import xxhash

from ..._own_files import is_own_class
from .. import nans
from ..attributes import own_dict
from ..generators import NO_RANDOMNESS, Called, GlobalGenerator, Randomness, draws, seeds
from ..library import Each, Library
from ..memory import address_of, as_bytes, span_of
from ..objects import restore_added
from ..own_classes import has_hooks
from ..rules import Extent, Fixed, Frozen, Hasher, MostlyRead, RandomGenerator, Rules, Snapshot, Step, words
from ..sentinels import attribute_of, module_that_has
from ..settings import ABSENT, Items, Option, Options, Setters, Settings, functions
from ..stand_ins import space_of
from .standard import GlobalOrOwnGenerator


class Array(MostlyRead):
    is_data = is_opaque = True
    views = words("reshape ravel view transpose squeeze swapaxes diagonal flatten")  # methods
    sides = words("T mT real imag flat data")  # attributes that are views

    def parts(self, value: Any) -> Iterable[Any]:
        cells = value.flat if value.dtype.kind == "O" else ()
        return [*cells, *added.values()] if (added := self.added(value)) else cells

    def memory(self, value: Any) -> Any:
        return value

    def is_block(self, value: Any) -> bool:
        return type(value) is sys.modules["numpy"].ndarray and bool(value.nbytes) and not value.dtype.hasobject

    def device(self, value: Any) -> str:
        space = space_of(value) if self.is_block(value) else None
        return space.device if space else "cpu"

    def object_array(self, value: Any) -> Any:
        return value.flatten() if _is_of_objects(value) else None

    def step(self, value: Any, step: Step) -> list[Any] | None:
        how, key = step
        if how in ("attr", "call"):
            return [value] if key in (self.sides if how == "attr" else self.views) else []
        return [] if how == "item" else [value]

    def reduce(self, value: Any) -> Any:
        if not self.is_block(value):
            return nans.reduce_array(value) if _is_of_objects(value) else NotImplemented
        if space := space_of(value):
            return space.reduce(value)
        if not value.flags.forc:
            value = value.copy()
        is_exportable = value.flags.writeable and value.dtype.kind in "biufc" and value.dtype.isnative
        buffer = pickle.PickleBuffer(value if is_exportable else as_bytes(value))
        return _array, (buffer, value.dtype, value.shape, "C" if value.flags.c_contiguous else "F")

    def added(self, value: Any) -> dict[str, Any]:
        """For a subclass that leaves its pickling to numpy."""
        cls, ndarray = type(value), sys.modules["numpy"].ndarray
        if cls is ndarray or not is_own_class(cls):
            return {}
        subclasses = (base for base in cls.__mro__ if base not in ndarray.__mro__)
        return {} if any(map(has_hooks, subclasses)) else dict(own_dict(value))

    def describe(self, value: Any) -> str:
        return f"{super().describe(value)} {value.dtype}" if value.shape else type(value).__name__

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        if self.is_block(value):
            return Snapshot(values=self.state(value), frame=(address_of(value), value.nbytes, value.dtype))
        frame = value.shape, value.dtype
        if (items := self.object_array(value)) is not None:
            return Snapshot(items.tolist(), frame=frame)
        return Snapshot(attributes=self.added(value), values=hasher.shallow(value.copy()), frame=frame)

    def state(self, value: Any) -> Any:
        if self.is_block(value):
            return value.shape, value.flags.writeable
        copy = value.copy()
        own_dict(copy).update(self.added(value))
        return copy

    def restore(self, value: Any, state: Any) -> None:
        if isinstance(state, tuple):
            shape, value.flags.writeable = state
            if value.shape != shape:
                value.shape = shape
        else:
            value[...] = state
            if (present := self.added(value)) | (new := self.added(state)):
                restore_added(value, present, new)


def _is_of_objects(value: Any) -> bool:
    return type(value) is sys.modules["numpy"].ndarray and value.dtype.kind == "O"


def _array(buffer: Any, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    import numpy

    return numpy.ndarray(shape, dtype, buffer, order=order)


def array_identity(value: Any, each: Each) -> object:
    """For any library's value that converts to an array. Generators move on by themselves."""
    if type(value).__name__ in ("RandomState", "Generator"):
        return type(value).__name__
    if not hasattr(value, "__array__"):
        return None
    import numpy

    array = numpy.asarray(value)
    if array.dtype.hasobject:
        return array.shape, each(array.ravel().tolist())
    content: Any = numpy.ravel(array).view(numpy.uint8)
    return array.shape, array.dtype.str, xxhash.xxh3_64_hexdigest(content)


class Scalar(Fixed):
    covers_subclasses = True

    def together(self, values: list[Any]) -> object:
        numpy, kind = sys.modules["numpy"], type(values[0])
        is_number = kind in numpy.sctypeDict.values() and numpy.dtype(kind).kind in "biufc"
        return _Listed(numpy.array(values, kind)) if is_number else values


class _Listed:
    def __init__(self, array: Any) -> None:
        self._array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._array,)


class PrintOptions(Settings):
    per_thread = True

    def read(self) -> Items:
        options: Items = self.module.get_printoptions()
        return {**options, "formatter": options["formatter"] and dict(options["formatter"])}

    def write(self, changes: Items) -> None:
        given = {name: value for name, value in changes.items() if value is not ABSENT}
        self.module.set_printoptions(**{**self.read(), **given})  # it resets a formatter that is not given


def _on_error(kind: str) -> Option:
    return Option(lambda numpy: numpy.geterr()[kind], lambda numpy, value: numpy.seterr(**{kind: value}))


_ERRORS = {kind: _on_error(kind) for kind in ("divide", "over", "under", "invalid")}


class Generator(GlobalGenerator):
    module_name = "numpy.random"

    def is_seeded(self) -> bool:
        """The old way of seeding leaves its bit generator with no seed sequence."""
        return self.module.mtrand._rand._bit_generator._seed_seq is None

    def seed(self, number: int) -> None:
        self.module.seed(number)

    def scatter(self) -> None:
        self.module.set_bit_generator(self.module.MT19937())

    def read(self) -> Any:
        return _as_builtins(self.module.get_state(legacy=False))

    def write(self, state: Any) -> None:
        if not self.is_seeded() or type(self.module.get_bit_generator()).__name__ != state["bit_generator"]:
            self.module.set_bit_generator(getattr(self.module, state["bit_generator"])(0))
            self.module.seed(0)
        self.module.set_state(state)


def _as_builtins(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _as_builtins(part) for key, part in state.items()}
    return state.tolist() if hasattr(state, "tolist") else state


def _randomness(call: Called) -> Randomness:
    if not call.path.startswith("numpy.random.") or call.name == "default_rng" or call.name[0].isupper():
        return NO_RANDOMNESS
    return seeds("numpy", call) if call.name in ("seed", "set_state") else draws("numpy")


class MemoryMap(Array):
    """While its file is there, it travels as its place in that file. Writes then go straight to the file."""

    def file(self, value: Any) -> str:
        is_shared = value._mmap is not None and value.mode != "c" and value.size and value.filename
        return os.fspath(value.filename) if is_shared and os.path.isfile(value.filename) else ""

    def reduce(self, value: Any) -> Any:
        if not (path := self.file(value)):
            return NotImplemented
        whole = value
        while not isinstance(whole.base, mmap.mmap):
            whole = whole.base
        low, high = span_of(value)
        place = whole.offset + low - address_of(whole), high - low, address_of(value) - low
        return _memory_map, (path, value.mode, value.flags.writeable, *place, value.dtype, value.shape, value.strides)

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot(values=value.shape) if self.file(value) else super().snapshot(value, hasher)

    def state(self, value: Any) -> Any:
        return (value.shape, value.flags.writeable) if self.file(value) else super().state(value)


def _memory_map(
    path: str, mode: Any, writable: bool, offset: int, size: int, first: int, dtype: Any, *layout: Any
) -> Any:
    import numpy

    shape, strides = layout
    whole = numpy.memmap(path, "u1", "r" if mode == "r" else "r+", offset, size)
    view: Any = numpy.ndarray.__new__(numpy.memmap, shape, dtype, whole, first, strides)
    view.__array_finalize__(whole)
    view.mode, view.flags.writeable = mode, writable
    return view


class Archive(Frozen):
    """What `np.load` gives for a .npz file, which it keeps open."""

    is_leaf = True

    def reduce(self, value: Any) -> Any:
        if value.zip is None:
            raise pickle.PicklingError("it is an archive that has been closed")
        source = value.zip.fp
        if isinstance(name := getattr(source, "name", None), str) and os.path.isfile(name):
            return _archive, (name, os.path.abspath(name), value.allow_pickle)
        source.seek(0)
        return _archive, ("", io.BytesIO(source.read()), value.allow_pickle)


def _archive(name: str, source: Any, allow_pickle: bool) -> Any:
    import numpy

    return numpy.load(name if name and os.path.abspath(name) == source else source, allow_pickle=allow_pickle)


class Ufunc(Scalar):
    """One from `frompyfunc` has no name to be found by, and only the garbage collector knows its function."""

    def reduce(self, value: Any) -> Any:
        functions = [part for part in gc.get_referents(value) if callable(part)]
        if not (value.__name__.endswith(" (vectorized)") and functions):
            # pickle's own search for SciPy's can end in the notebook, under multiprocessing's name for it.
            home = "" if getattr(value, "__module__", None) else module_that_has(value, value.__name__)
            return (attribute_of, (home, value.__name__)) if home else NotImplemented
        identity = {} if value.identity is None else {"identity": value.identity}
        return functools.partial(sys.modules["numpy"].frompyfunc, **identity), (functions[0], value.nin, value.nout)


class Vectorized(Rules):
    caches = frozenset({"_ufunc"})

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.DEEP if method else Extent.NONE


LIBRARY = Library(
    types={
        "ndarray": Array(),
        "memmap": MemoryMap(),
        "NpzFile": Archive(),
        **dict.fromkeys(("dtype", "generic"), Scalar()),
        "ufunc": Ufunc(),
        "vectorize": Vectorized(),
        "RandomState": GlobalOrOwnGenerator("numpy.random.mtrand", "_rand"),
        **dict.fromkeys(("Generator", "SeedSequence"), RandomGenerator()),
    },
    identity=array_identity,
    settings=[
        PrintOptions("numpy.printoptions"),
        Options("numpy.errstate", {**_ERRORS, "call": functions("geterrcall", "seterrcall")}, per_thread=True),
    ],
    setters=[
        Setters("numpy", "set_printoptions seterr seterrcall", scopes="printoptions errstate"),
        Setters("", "set_state setdiff1d"),
    ],
    generator=Generator(),
    randomness=_randomness,
)
