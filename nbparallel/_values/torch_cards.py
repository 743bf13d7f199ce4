"""torch's tensors on a card: their stand-ins (`stand_ins.py`) and their homes (`devices.py`)."""

from __future__ import annotations

import pickle
import sys
import weakref
from typing import Any

from . import devices, stand_ins
from .devices import Home
from .memory import address_of, as_bytes

KINDS = frozenset({"cuda", "mps", "xpu"})
_ALIGNMENT = 16  # bytes; a copy keeps its offset from this, so that views of wider types still fit


class Cards:
    """All that is asked of torch about cards. A test with no card puts its own in this one's place."""

    def place_of(self, tensor: Any) -> tuple[str, int]:
        """The kind of device, and its number."""
        return tensor.device.type, tensor.device.index or 0

    def count(self, kind: str) -> int:
        module = getattr(sys.modules["torch"], kind)
        return int(module.device_count()) if module.is_available() else 0

    def uuid(self, kind: str, number: int) -> str:
        cuda = sys.modules["torch"].cuda
        is_known = kind == "cuda" and cuda.is_initialized() and number < cuda.device_count()
        return str(getattr(cuda.get_device_properties(number), "uuid", "")) if is_known else ""

    def wake(self, kind: str) -> None:
        if kind == "cuda":
            sys.modules["torch"].cuda.init()

    def copy_to(self, tensor: Any, kind: str, number: int) -> Any:
        return tensor.to(sys.modules["torch"].device(kind, number), copy=True)


cards = Cards()


def home_of(kind: str, number: int) -> Home:
    return devices.home_of(number, lambda each: cards.uuid(kind, each))


def _number_for(kind: str, home: Home, count: int) -> int:
    return devices.number_for(home, count, lambda each: cards.uuid(kind, each))


def to_card(tensor: Any, kind: str, home: Home) -> Any:
    if not (count := cards.count(kind)):
        raise RuntimeError(
            f"A tensor on a GPU ({kind}) has come to a process that has none. Move it to the CPU before it "
            "travels, or give the work that takes it a GPU."
        )
    cards.wake(kind)
    return cards.copy_to(tensor, kind, _number_for(kind, home, count))


def device_for(kind: str, home: Home) -> Any:
    """A `torch.device` with a number follows its card."""
    import torch

    count = cards.count(kind)
    if count > 1 and home.uuid and devices.homes is None:  # only then can the kernel tell its cards apart
        cards.wake(kind)
    return torch.device(kind, _number_for(kind, home, count) if count else home.number)


def _tensor_in(storage: Any, offset: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    """The offset and the strides are in bytes."""
    tensor = sys.modules["torch"].empty(0, dtype=dtype, device=storage.device)
    size = tensor.element_size()
    return tensor.set_(storage, offset // size, shape, [stride // size for stride in strides])


class _Space(stand_ins.Space):
    def __init__(self, storage: Any, kind: str, home: Home | None, number: int) -> None:
        super().__init__(storage.nbytes())
        self._storage, self.device, self._home, self._number = weakref.ref(storage), kind, home, number

    def tensor(self, array: Any, dtype: Any) -> Any:
        return _tensor_in(self._storage(), address_of(array) - self.start, dtype, array.shape, array.strides)

    def _items(self, array: Any) -> Any:
        array = as_bytes(array) if array.flags.forc else array
        return self.tensor(array, getattr(sys.modules["torch"], array.dtype.name))

    def read(self, array: Any) -> Any:
        return as_bytes(self._items(array).contiguous().to("cpu", copy=True).numpy())

    def write(self, array: Any, content: Any) -> None:
        items, torch = self._items(array), sys.modules["torch"]
        items.copy_(torch.from_numpy(as_bytes(content)).view(items.dtype).reshape(items.shape))

    def reduce(self, array: Any) -> tuple[Any, tuple[Any, ...]]:
        order = "F" if array.flags.fnc else "C"
        layout = (address_of(array) - self.start) % _ALIGNMENT, array.dtype, array.shape, order
        home = self._home or home_of(self.device, self._number)
        return _arrive, (pickle.PickleBuffer(self.read(array)), *layout, self.device, *home)


_spaces: weakref.WeakKeyDictionary[Any, _Space] = weakref.WeakKeyDictionary()  # by storage


def _all_of(tensor: Any, home: Home | None = None) -> Any:
    """A stand-in for its storage."""
    storage = tensor.untyped_storage()
    if (space := _spaces.get(storage)) is None or space.size != storage.nbytes():
        kind, number = cards.place_of(tensor)
        space = _spaces[storage] = _Space(storage, kind, home, number)
    return space.whole(storage)


def _arrive(
    buffer: Any, offset: int, dtype: Any, shape: tuple[int, ...], order: Any, kind: str, number: int, uuid: str | None
) -> Any:
    import numpy
    import torch

    content, home = as_bytes(numpy.frombuffer(buffer, numpy.uint8)), Home(number, uuid)
    padded = numpy.concatenate([numpy.zeros(offset, numpy.uint8), content]) if offset else content
    tensor = to_card(torch.from_numpy(padded), kind, home)
    whole = _all_of(tensor, None if devices.homes is None else home)
    return numpy.ndarray(shape, dtype, whole, offset, order=order)


def carrier(size: int) -> str:
    """A type with items of so many bytes that both libraries have. numpy lacks some of torch's."""
    return "complex128" if size == 16 else f"int{8 * size}"


def stand_in(tensor: Any) -> Any:
    import numpy

    size = tensor.element_size()
    strides = [size * stride for stride in tensor.stride()]
    return numpy.ndarray(tensor.shape, carrier(size), _all_of(tensor), size * tensor.storage_offset(), strides)


def tensor_over(memory: Any, dtype: Any) -> Any:
    """`memory` is an ordinary array, or a stand-in."""
    import torch

    space = stand_ins.space_of(memory)
    return space.tensor(memory, dtype) if isinstance(space, _Space) else torch.from_numpy(memory).view(dtype)
