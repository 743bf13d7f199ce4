"""A model's variables as arrays: what is the same for every framework."""

from __future__ import annotations

import abc
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _words

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Array = NDArray[Any]


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any  # numpy's


class Weights(abc.ABC):
    """Arrays are copied both ways, and all are checked before the first is written."""

    sess: Any = None

    @abc.abstractmethod
    def _layouts(self) -> dict[str, Layout]:
        """By name, in the order of the flat vector."""

    @abc.abstractmethod
    def get_weights(self) -> dict[str, Array]:
        """A copy of each variable's value, by name."""

    @abc.abstractmethod
    def _write(self, arrays: dict[str, Array]) -> None: ...

    def _to_array(self, value: Any) -> Array:
        import numpy

        return numpy.asarray(value)

    def set_session(self, sess: Any) -> None:
        """Use this session from now on. Only a `tf.compat.v1` graph needs one."""
        self.sess = sess

    def set_weights(self, new_weights: Mapping[str, ArrayLike]) -> None:
        """Set the named variables. The others keep their values."""
        if not isinstance(new_weights, Mapping):
            raise TypeError(f"set_weights() takes a dictionary from name to array, not {type(new_weights).__name__}.")
        layouts = self._layouts()
        for name in new_weights:
            if name not in layouts:
                listed = ", ".join([*layouts][:10] + ["..."] * (len(layouts) > 10)) or "none"
                hint = _words.suggestion(str(name), list(layouts)) or f" Its variables are: {listed}."
                raise ValueError(f"The model has no variable {name!r}.{hint}")
        self._write({name: self._fitted(name, value, layouts[name]) for name, value in new_weights.items()})

    def _fitted(self, name: str, value: object, layout: Layout) -> Array:
        import numpy

        try:
            array = self._to_array(value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The value for {name!r} is not an array: {error}") from None
        if array.shape != layout.shape:
            raise ValueError(f"{name!r} has the shape {layout.shape}, but the value for it has {array.shape}.")
        if array.dtype.kind in "OSUMm" and layout.dtype.kind != "O":
            raise ValueError(f"{name!r} holds {layout.dtype}, but the value for it holds {array.dtype}.")
        if array.dtype.kind == "c" and layout.dtype.kind != "c":  # the flat vector of a partly complex model
            if array.imag.any():
                raise ValueError(f"{name!r} holds {layout.dtype}, but the value for it is complex.")
            array = array.real
        if layout.dtype.kind not in "biu":
            return numpy.array(array, layout.dtype)
        # A step counter that was averaged along with the weights.
        array = numpy.rint(array) if array.dtype.kind == "f" else array
        with numpy.errstate(invalid="ignore"):
            whole = numpy.array(array, layout.dtype)
        if not numpy.array_equal(whole, array):
            raise ValueError(f"{name!r} holds {layout.dtype}, and the value for it is outside that range.")
        return whole

    def get_flat_size(self) -> int:
        """The length of the flat vector."""
        return sum(math.prod(layout.shape) for layout in self._layouts().values())

    def get_flat(self) -> Array:
        """All variables in one vector, of a type that holds each of them."""
        import numpy

        arrays = [array.ravel() for array in self.get_weights().values()]
        # numpy cannot promote bfloat16 and its kin, and takes them for raw bytes.
        arrays = [array.astype("float32") if array.dtype.kind == "V" else array for array in arrays]
        return numpy.concatenate(arrays) if arrays else numpy.empty(0, "float32")

    def set_flat(self, new_weights: ArrayLike) -> None:
        """Set all variables from a vector like that of `get_flat`."""
        flat, size = self._to_array(new_weights), self.get_flat_size()
        if flat.shape != (size,):
            raise ValueError(f"set_flat() takes a vector of the shape ({size},), but this one has {flat.shape}.")
        pieces, start = {}, 0
        for name, (shape, _) in self._layouts().items():
            pieces[name] = flat[start : start + math.prod(shape)].reshape(shape)
            start += math.prod(shape)
        self.set_weights(pieces)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self._layouts())} variables, {self.get_flat_size():,} numbers>"
