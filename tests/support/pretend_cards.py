"""Importing this sends every CPU tensor down the path of a CUDA tensor. A notebook has two cards, an engine its own."""

import os
import weakref

from nbparallel._values import torch_cards


class Pretended(torch_cards.Cards):
    def __init__(self):
        self._numbers = weakref.WeakKeyDictionary()

    def _visible(self):
        return list(filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "0,1").split(",")))

    def place_of(self, tensor):
        return "cuda", self._numbers.get(tensor.untyped_storage(), 0)

    def count(self, kind):
        return len(self._visible())

    def uuid(self, kind, number):
        return f"GPU-{self._visible()[number]}"

    def wake(self, kind):
        pass

    def copy_to(self, tensor, kind, number):
        assert number < self.count(kind), "invalid device ordinal"
        copy = tensor.clone()
        self._numbers[copy.untyped_storage()] = number
        return copy


torch_cards.cards = Pretended()
