"""Keras. A model travels as an archive, so one that has changed is replaced and not set in place."""

from __future__ import annotations

from typing import Any

from ..library import Library
from ..rules import Hasher, Rules, Snapshot
from .numpy import array_identity


class Saveable(Rules):
    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        """Its archive has the time in it, and so says nothing of a change."""
        weights = hasher.deep([variable.numpy() for variable in value.variables])
        return Snapshot(frame=(weights, id(getattr(value, "optimizer", None)), getattr(value, "trainable", None)))


LIBRARY = Library(
    dict.fromkeys(("Layer", "BaseOptimizer", "Metric"), Saveable()), uses_gpus=True, identity=array_identity
)
