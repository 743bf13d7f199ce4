"""The weights of a torch module."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._weights import Layout, Weights

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._weights import Array


def _numpy(tensor: Any) -> Array:
    """It may share the tensor's memory. Floats that numpy lacks become float32, which holds them exactly."""
    torch = sys.modules["torch"]
    if tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float32, torch.float64):
        tensor = tensor.detach().float()
    array: Array = tensor.numpy(force=True)
    return array


class TorchVariables(Weights):
    """The parameters and buffers of a module, under their names in its `state_dict`."""

    def __init__(self, module: Any) -> None:
        torch = sys.modules.get("torch")
        if torch is None or not isinstance(module, torch.nn.Module):
            raise TypeError(f"TorchVariables() takes a torch.nn.Module, not {type(module).__name__}.")
        wrappers = (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel)
        while isinstance(module, wrappers) or "_orig_mod" in module._modules:  # the second is torch.compile's
            module = module.module if isinstance(module, wrappers) else module._orig_mod
        self._module = module

    def _tensors(self) -> dict[str, Any]:
        """Looked up each time, since `module.to(...)` replaces buffers."""
        torch = sys.modules["torch"]
        tensors = {name: t for name, t in self._module.state_dict(keep_vars=True).items() if torch.is_tensor(t)}
        for name, tensor in tensors.items():
            if torch.nn.parameter.is_lazy(tensor):
                raise ValueError(f"{name!r} has no shape yet. Call the module once on some input first.")
        return tensors

    @property
    def variables(self) -> dict[str, Any]:
        """The live tensors by name. One that is tied to several names is under the first."""
        first: dict[int, tuple[str, Any]] = {}
        for name, tensor in self._tensors().items():
            first.setdefault(id(tensor), (name, tensor))
        return dict(first.values())

    def _layouts(self) -> dict[str, Layout]:
        return {name: Layout(tuple(t.shape), _numpy(t.new_empty(0)).dtype) for name, t in self.variables.items()}

    def get_weights(self) -> dict[str, Array]:
        return {name: _numpy(tensor).copy() for name, tensor in self.variables.items()}

    def _to_array(self, value: Any) -> Array:
        return _numpy(value) if sys.modules["torch"].is_tensor(value) else super()._to_array(value)

    def set_weights(self, new_weights: Mapping[str, ArrayLike]) -> None:
        super().set_weights(self._untied(new_weights) if isinstance(new_weights, Mapping) else new_weights)

    def _untied(self, weights: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
        """A `state_dict` has a tied tensor under each of its names."""
        import numpy

        listed = {id(tensor): name for name, tensor in self.variables.items()}
        usual = {name: listed.get(id(tensor), name) for name, tensor in self._tensors().items()}
        given_as: dict[str, str] = {}
        for name, value in weights.items():
            other = given_as.setdefault(usual.get(name, name), name)
            if other != name and not numpy.array_equal(self._to_array(value), self._to_array(weights[other]), True):
                raise ValueError(f"{other!r} and {name!r} are one tied tensor, but their values differ.")
        return {name: weights[given] for name, given in given_as.items()}

    def _write(self, arrays: dict[str, Array]) -> None:
        torch, variables = sys.modules["torch"], self.variables
        with torch.no_grad():  # in place, so that an optimizer keeps hold of its parameters
            for name, array in arrays.items():
                variables[name].copy_(torch.from_numpy(array))
