"""numpy. Its arrays travel out of band, and come back writable."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Iterable
from typing import Any

import xxhash

from ..generators import NO_RANDOMNESS, Called, GlobalGenerator, Randomness, draws, seeds
from ..library import Each, Library
from ..memory import address_of, as_bytes
from ..rules import Fixed, Hasher, MostlyRead, RandomGenerator, Snapshot, Step, words
from ..settings import ABSENT, Items, Option, Options, Setters, Settings, functions
from .standard import GlobalOrOwnGenerator


class Array(MostlyRead):
    is_data = is_opaque = True
    views = words("reshape ravel view transpose squeeze swapaxes diagonal flatten")  # methods
    sides = words("T mT real imag flat data")  # attributes that are views

    def parts(self, value: Any) -> Iterable[Any]:
        return value.flat if value.dtype.kind == "O" else ()

    def memory(self, value: Any) -> Any:
        return value

    def is_block(self, value: Any) -> bool:
        return type(value) is sys.modules["numpy"].ndarray and bool(value.nbytes) and not value.dtype.hasobject

    def object_array(self, value: Any) -> Any:
        return value.flatten() if type(value) is sys.modules["numpy"].ndarray and value.dtype.kind == "O" else None

    def step(self, value: Any, step: Step) -> list[Any] | None:
        how, key = step
        if how in ("attr", "call"):
            return [value] if key in (self.sides if how == "attr" else self.views) else []
        return [] if how == "item" else [value]

    def reduce(self, value: Any) -> Any:
        if not self.is_block(value):
            return NotImplemented
        if not value.flags.forc:
            value = value.copy()
        is_exportable = value.flags.writeable and value.dtype.kind in "biufc" and value.dtype.isnative
        buffer = pickle.PickleBuffer(value if is_exportable else as_bytes(value))
        return _array, (buffer, value.dtype, value.shape, "C" if value.flags.c_contiguous else "F")

    def describe(self, value: Any) -> str:
        return f"{super().describe(value)} {value.dtype}" if value.shape else type(value).__name__

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        if self.is_block(value):
            return Snapshot(values=self.state(value), frame=(address_of(value), value.nbytes, value.dtype))
        frame = value.shape, value.dtype
        if (items := self.object_array(value)) is not None:
            return Snapshot(items.tolist(), frame=frame)
        return Snapshot(values=hasher.shallow(value.copy()), frame=frame)

    def state(self, value: Any) -> Any:
        return (value.shape, value.flags.writeable) if self.is_block(value) else value.copy()

    def restore(self, value: Any, state: Any) -> None:
        if isinstance(state, tuple):
            shape, value.flags.writeable = state
            if value.shape != shape:
                value.shape = shape
        else:
            value[...] = state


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


LIBRARY = Library(
    types={
        "ndarray": Array(),
        **dict.fromkeys(("dtype", "generic", "ufunc"), Scalar()),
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
