"""Importing this sends every CPU tensor down the path of a CUDA tensor. A notebook has two cards, an engine its own.

`torch.cuda` gets a driver too, with generators and a fault that lasts. torch's own code starts it.
"""

import os
import types
import weakref
from unittest import mock

import torch

from nbparallel._values import torch_cards


class Generator:
    """As CUDA's: a seed, which is random at first, and an offset."""

    def __init__(self):
        self.manual_seed(int.from_bytes(os.urandom(6), "big"))

    def manual_seed(self, seed):
        self._seed, self._offset = seed, 0

    def initial_seed(self):
        return self._seed

    def get_offset(self):
        return self._offset

    def set_offset(self, offset):
        self._offset = offset


driver = types.SimpleNamespace(has_failed=False)


def draw():
    """What `torch.rand((), device="cuda")` does to the generator."""
    torch.cuda.init()
    generator = torch.cuda.default_generators[0]
    generator.set_offset(generator.get_offset() + 4)
    return hash((generator.initial_seed(), generator.get_offset()))


def _start():
    torch.cuda.default_generators = tuple(Generator() for _ in range(torch.cuda.device_count()))


def _synchronize(number):
    if driver.has_failed:
        raise RuntimeError("CUDA error: device-side assert triggered")


def _install_driver(cards):
    cuda = torch.cuda
    cuda.init = mock.patch.multiple(torch._C, create=True, _cuda_init=_start, _cuda_getDeviceCount=int)(cuda.init)
    cuda._cudart, cuda._queued_calls, cuda.synchronize = object(), [], _synchronize
    cuda.device_count = cuda.random.device_count = lambda: cards.count("cuda")
    cuda.current_device = cuda.random.current_device = lambda: 0
    cuda.memory_allocated = cuda.memory_reserved = cuda.max_memory_reserved = lambda number=0: 512


class Pretended(torch_cards.Cards):
    def __init__(self):
        self._numbers = weakref.WeakKeyDictionary()

    def _visible(self):
        return list(filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "0,1").split(",")))

    def place_of(self, tensor):
        if torch.nn.parameter.is_lazy(tensor) or tensor.is_sparse:
            return super().place_of(tensor)
        return "cuda", self._numbers.get(tensor.untyped_storage(), 0)

    def count(self, kind):
        return len(self._visible())

    def uuid(self, kind, number):
        return f"GPU-{self._visible()[number]}" if torch.cuda.is_initialized() else ""

    def copy_to(self, tensor, kind, number):
        assert number < self.count(kind), "invalid device ordinal"
        self.wake(kind)
        copy = tensor.clone()
        self._numbers[copy.untyped_storage()] = number
        return copy


torch_cards.cards = Pretended()
_install_driver(torch_cards.cards)
