"""PyTorch. A dense tensor travels as an array over its memory or, from a card, as a stand-in for that."""

from __future__ import annotations

import functools
import os
import pickle
import re
import sys
from collections.abc import Iterable, Set
from typing import Any

from .. import torch_cards, torch_draws, torch_optimizers
from ..generators import NO_RANDOMNESS, Called, GlobalGenerator, Randomness, draws, seeds
from ..library import Each, GpuMemory, Library
from ..memory import raw_bytes
from ..objects import set_attributes, standard_reduction
from ..rules import PREDICTIONS, Hasher, Model, Snapshot, words
from ..settings import Option, Options, Setters, attribute, functions
from ..threads import Pool
from .numpy import Array, Scalar, array_identity
from .standard import GlobalOrOwnGenerator

_SMALL = 65536  # bytes
_HOOKS = "_backward_hooks", "_post_accumulate_grad_hooks"


def _kind(tensor: Any) -> str:
    return torch_cards.cards.place_of(tensor)[0]


def _is_ordinary(cls: Any) -> bool:
    """Whether it holds its own data, and leaves its pickling to torch."""
    torch = sys.modules["torch"]
    if cls is torch.Tensor or cls is torch.nn.Parameter:
        return True
    own = [vars(base) for base in cls.__mro__ if base not in (*torch.Tensor.__mro__, torch.nn.Parameter)]
    special = "__torch_dispatch__", "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__slots__"
    return not any(name in members for members in own for name in special)


def _is_dense(tensor: Any) -> bool:
    torch = sys.modules["torch"]
    return bool(
        _is_ordinary(type(tensor))
        and (_kind(tensor) == "cpu" or _kind(tensor) in torch_cards.KINDS)
        and tensor.layout is torch.strided
        and not (tensor.is_quantized or tensor.is_nested or tensor.is_conj() or tensor.is_neg())
        and tensor.numel()
    )


def _class_of(tensor: Any) -> type | bool:
    """As it travels: False for `Tensor`, and True for `Parameter`."""
    torch, cls = sys.modules["torch"], type(tensor)
    return cls is torch.nn.Parameter or (cls is not torch.Tensor and cls)


def _is_lazy(tensor: Any) -> bool:
    """A weight of a `LazyLinear` or its like, before the first call."""
    return isinstance(tensor, sys.modules["torch"].nn.parameter.UninitializedTensorMixin)


def _data(tensor: Any) -> Any:
    """Detached, and no longer of an ordinary subclass."""
    torch = sys.modules["torch"]
    if _is_lazy(tensor):
        return tensor.data
    if type(tensor) in (torch.Tensor, torch.nn.Parameter) or not _is_ordinary(type(tensor)):
        return tensor.detach()
    with torch._C.DisableTorchFunctionSubclass():
        return tensor.detach()


def _grad(tensor: Any) -> Any:
    return tensor.grad if tensor.is_leaf else None


def _hooks(tensor: Any) -> dict[str, Any]:
    """The dicts that `register_hook` and its like have filled."""
    return {name: hooks for name in _HOOKS if (hooks := getattr(tensor, name, None)) is not None and tensor.is_leaf}


def _extras(tensor: Any) -> tuple[Any, dict[str, Any]]:
    """What `_finish` sets."""
    return _grad(tensor), {**vars(tensor), **_hooks(tensor)}


def _layout(tensor: Any) -> tuple[object, ...]:
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype


class Tensor(Array):
    is_data = False
    changing = Array.changing | words("backward register_hook register_post_accumulate_grad_hook")
    views = Array.views | words("detach numpy permute unsqueeze narrow t to cpu contiguous")
    sides = Array.sides | {"grad"}

    def parts(self, value: Any) -> Iterable[Any]:
        return [_grad(value), *_hooks(value).values()]

    def memory(self, value: Any) -> Any:
        if not _is_dense(value):
            return None
        if _kind(value) != "cpu":
            return torch_cards.stand_in(_data(value))
        return _data(value).view(getattr(sys.modules["torch"], torch_cards.carrier(value.element_size()))).numpy()

    def is_block(self, value: Any) -> bool:
        return False

    def device(self, value: Any) -> str:
        return _kind(value)

    def describe(self, value: Any) -> str:
        kind, number = torch_cards.cards.place_of(value)
        return super().describe(value) + ("" if kind == "cpu" else f" on {kind}:{number}")

    def reduce(self, value: Any) -> Any:
        if not _is_dense(value):
            return self._reduce_unusual(value)
        # Dimensions go in their order in memory, so a transposed or channels-last tensor stays one.
        order = sorted(range(value.dim()), key=lambda axis: -value.stride(axis))
        dense = _data(value).permute(order).contiguous().cpu()
        memory = pickle.PickleBuffer(raw_bytes(dense, dense.data_ptr(), dense.numel() * dense.element_size()))
        arguments = memory, value.dtype, tuple(dense.shape), order, _class_of(value), value.requires_grad
        return _tensor, (*arguments, *_card_of(value)), vars(value) or None, None, None, set_attributes

    def _reduce_unusual(self, value: Any) -> Any:
        """torch's own pickle would put a sparse or an empty one on the card with the sender's number."""
        if value.device.type not in torch_cards.KINDS or not _is_ordinary(type(value)):
            return NotImplemented
        arguments = _data(value).cpu(), _class_of(value), value.requires_grad, *_card_of(value)
        return _finished, arguments, _extras(value), None, None, _finish

    def reduce_in_cell(self, value: Any) -> Any:
        if (memory := self.memory(value)) is None:
            return self._reduce_with_grad(value)
        cls = _class_of(value)
        if not value.is_leaf:
            subclass = [cls] if isinstance(cls, type) else []
            return _severed, (memory, value.dtype, type(value.grad_fn).__name__, *subclass)
        return _tensor_on, (memory, value.dtype, cls, value.requires_grad), _extras(value), None, None, _finish

    def _reduce_with_grad(self, value: Any) -> Any:
        """torch's own pickle leaves out the gradient and the hooks."""
        if (reduced := self.reduce(value)) is not NotImplemented or (_grad(value) is None and not _hooks(value)):
            return reduced
        build, arguments, *state = standard_reduction(value)
        return NotImplemented if state else (build, arguments, (_grad(value), _hooks(value)), None, None, _finish)

    def essence(self, value: Any) -> Any:
        """torch's own pickle has the address of its storage."""
        if _kind(value) != "cpu" and self.memory(value) is not None:
            build, arguments, *rest = self.reduce_in_cell(value)
            return build, (*arguments, _kind(value)), *rest
        if _is_dense(value) or value.is_quantized or value.is_nested or value.is_meta:
            return self.reduce_in_cell(value)
        torch, data = sys.modules["torch"], value.detach().cpu()
        if data.layout is torch.strided:
            parts = [data.as_subclass(torch.Tensor)]
        else:
            data = data.to_sparse().coalesce()
            parts = [data.indices(), data.values()]
        content = [part.resolve_conj().resolve_neg() for part in parts if part.numel()]
        described = str(value.device), str(value.layout), value.dtype, tuple(value.shape), value.requires_grad
        return type(value), (content, described, _grad(value), dict(vars(value)))

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        data = _layout(value) if self.memory(value) is not None else hasher.deep(value.data)
        grad, attributes = _extras(value)
        return Snapshot([grad, *attributes.values()], values=(data, value.requires_grad))

    def state(self, value: Any) -> Any:
        return _data(value), value.requires_grad and value.is_leaf, *_extras(value)

    def restore(self, value: Any, state: Any) -> None:
        data, requires_grad, grad, attributes = state
        if _is_lazy(value):
            value.data = data
            if not data.numel():
                return
            value.__class__ = value.cls_to_become
        value.grad = None
        if self.memory(data) is None or _layout(value) != _layout(data):
            value.data = data
        if value.is_leaf:
            value.requires_grad_(requires_grad)
        _finish(value, (grad, attributes))


class Device(Scalar):
    def reduce(self, value: Any) -> Any:
        if value.type not in torch_cards.KINDS or value.index is None:
            return NotImplemented
        return torch_cards.device_for, (value.type, torch_cards.home_of(value.type, value.index))

    def essence(self, value: Any) -> Any:
        return NotImplemented


def _card_of(tensor: Any) -> tuple[Any, ...]:
    """Its kind and its home. Nothing for the CPU."""
    kind, number = torch_cards.cards.place_of(tensor)
    return () if kind == "cpu" else (kind, torch_cards.home_of(kind, number))


def _finished(tensor: Any, cls: type | bool, requires_grad: bool, *card: Any) -> Any:
    torch, tensor = sys.modules["torch"], (torch_cards.to_card(tensor, *card) if card else tensor).detach()
    if isinstance(cls, type):
        return torch.Tensor._make_subclass(cls, tensor, requires_grad)
    return torch.nn.Parameter(tensor, requires_grad) if cls else tensor.requires_grad_(requires_grad)


def _tensor(buffer: Any, dtype: Any, shape: tuple[int, ...], order: list[int], *traits: Any) -> Any:
    import torch

    tensor = torch.frombuffer(buffer, dtype=dtype).reshape(shape)
    if len(buffer) < _SMALL:
        tensor = tensor.clone()  # only a tensor that owns its memory can be resized
    return _finished(tensor.permute([order.index(axis) for axis in range(len(order))]), *traits)


def _tensor_on(memory: Any, dtype: Any, cls: type | bool, requires_grad: bool) -> Any:
    return _finished(torch_cards.tensor_over(memory, dtype), cls, requires_grad)


def _severed(memory: Any, dtype: Any, step: str, subclass: type | None = None) -> Any:
    """A graph cannot travel. Without one `backward` would quietly leave this part out, so it gets one that raises."""
    import torch

    with torch.inference_mode(False), torch.enable_grad():
        tensor = _dead_end(step).apply(torch.zeros((), requires_grad=True), [torch_cards.tensor_over(memory, dtype)])
        return tensor if subclass is None else tensor.as_subclass(subclass)


@functools.cache
def _dead_end(step: str) -> Any:
    def backward(context: Any, gradient: Any) -> None:
        raise RuntimeError(
            "This tensor has travelled to or from a remote cell, and its graph could not. Call backward() in the "
            "cell that computes it, or use .detach() if no gradient is to flow through it."
        )

    members = {"forward": staticmethod(lambda context, _, held: held[0]), "backward": staticmethod(backward)}
    function: Any = type("DeadEnd", (sys.modules["torch"].autograd.Function,), members)
    function._backward_cls.__name__ = step  # it prints as it did
    return function


def _finish(tensor: Any, state: tuple[Any, dict[str, Any]]) -> None:
    grad, attributes = state
    place_of = torch_cards.cards.place_of
    if grad is not None and place_of(grad) != place_of(tensor):  # inputs from several cards have met on one
        grad = torch_cards.cards.copy_to(grad, *place_of(tensor))
    tensor.grad = grad
    for name, part in attributes.items():
        if name not in _HOOKS:
            vars(tensor)[name] = part
        elif getattr(tensor, name) is not part:
            setattr(tensor, name, part)


class Network(Model):
    reading = PREDICTIONS | words("state_dict parameters named_parameters")


class Optimizer(Network):
    def reduce(self, value: Any) -> Any:
        return torch_optimizers.reduce(value)


def _identity(value: Any, each: Each) -> object:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return array_identity((value.double() if value.is_floating_point() else value).numpy(), each)
    return "Generator" if type(value) is sys.modules["torch"].Generator else None


def _default_device(torch: Any) -> str | None:
    """`get_default_device` would start CUDA to find a card's index."""
    mode = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
    return None if mode is None else str(mode.device)


def _set_determinism(torch: Any, value: tuple[bool, bool]) -> None:
    """The public call imports the compiler, which takes seconds."""
    torch._C._set_deterministic_algorithms(value[0], warn_only=value[1])
    if (compiler := sys.modules.get("torch._inductor.config")) is not None and hasattr(compiler, "deterministic"):
        compiler.deterministic = value[0]  # type: ignore[attr-defined]


_BACKENDS = "cudnn.enabled cudnn.benchmark cudnn.deterministic cudnn.allow_tf32 mkldnn.enabled"
_PRINTING = "precision threshold edgeitems linewidth sci_mode"
_OPTIONS = {
    "default dtype": functions("get_default_dtype", "set_default_dtype"),
    "determinism": Option(
        lambda torch: (
            torch.are_deterministic_algorithms_enabled(),
            torch.is_deterministic_algorithms_warn_only_enabled(),
        ),
        _set_determinism,
    ),
    "anomaly detection": Option(
        lambda torch: (torch.is_anomaly_enabled(), torch.is_anomaly_check_nan_enabled()),
        lambda torch, value: torch.set_anomaly_enabled(*value),
    ),
    "matmul precision": functions("get_float32_matmul_precision", "set_float32_matmul_precision"),
    "warn always": functions("is_warn_always_enabled", "set_warn_always"),
    **{name: attribute(f"backends.{name}") for name in _BACKENDS.split()},
    **{f"print {name}": attribute(f"_tensor_str.PRINT_OPTS.{name}") for name in _PRINTING.split()},
}
_MODES = {
    "grad": functions("is_grad_enabled", "set_grad_enabled"),
    "default device": Option(_default_device, lambda torch, device: torch.set_default_device(device)),
}
_CALLS = """
    set_default_dtype set_default_tensor_type set_default_device set_grad_enabled use_deterministic_algorithms
    set_deterministic_debug_mode set_detect_anomaly set_anomaly_enabled set_float32_matmul_precision
    set_warn_always set_printoptions
"""


class Generator(GlobalGenerator):
    """The CPU's and the cards' as one. A state has the cards' position too, unless that is the CPU's seed, unused."""

    module_name = "torch"

    def is_seeded(self) -> bool:
        """Its own seeds have 64 random bits, and people's are short."""
        return bool(self.module.default_generator.initial_seed() < 1 << 40)

    def seed(self, number: int) -> None:
        self.module.default_generator.manual_seed(number)
        torch_draws.move_to(torch_draws.Position(number, 0))

    def scatter(self) -> None:
        self.seed(int.from_bytes(os.urandom(8), "big") | 1 << 63)

    def read(self) -> Any:
        state, position = self.module.get_rng_state().numpy().tobytes(), torch_draws.position()
        if position is None or (not position.offset and (position == self._start() or not self.is_seeded())):
            return state
        return state, *position

    def write(self, state: Any) -> None:
        own, *position = [state] if isinstance(state, bytes) else state
        self.module.set_rng_state(self.module.frombuffer(bytearray(own), dtype=self.module.uint8))
        if (wanted := torch_draws.Position(*position) if position else self._start()) != torch_draws.position():
            torch_draws.move_to(wanted)

    def _start(self) -> torch_draws.Position:
        """Where `torch.manual_seed` has put the cards."""
        return torch_draws.Position(self.module.default_generator.initial_seed(), 0)


_DRAWING = words("""
    rand rand_like randn randn_like randint randint_like randperm normal bernoulli multinomial poisson dropout
    random_split DataLoader svd_lowrank pca_lowrank
""")
_DRAWING_METHODS = words("normal_ uniform_ bernoulli_ random_ exponential_ multinomial rsample reset_parameters")
_HAS_WEIGHTS = re.compile("Linear|Conv|Embedding|RNN|LSTM|GRU|Transformer|Attention|Dropout")


def _randomness(call: Called) -> Randomness:
    if call.path in ("torch.manual_seed", "torch.random.manual_seed") or call.name == "set_rng_state":
        return seeds("torch", call)
    if call.path.startswith("."):
        does = call.name in _DRAWING_METHODS or (call.name == "sample" and not call.keywords)
    else:
        does = call.name in _DRAWING or ".init." in call.path or bool(_HAS_WEIGHTS.search(call.name))
    is_drawer = call.name == "DataLoader" or "dropout" in call.name.lower() or "dropout" in call.keywords
    return draws("torch", lingers=is_drawer) if does and "generator" not in call.keywords else NO_RANDOMNESS


class Drawer(Network):
    """Dropout draws while it trains, and a data loader whenever it is gone through."""

    may_draw = True

    def randomness(self, value: Any, called: Set[str]) -> Randomness:
        is_on = getattr(value, "training", True) or "train" in called
        return draws("torch") if is_on and getattr(value, "generator", None) is None else NO_RANDOMNESS


class Allocator(GpuMemory):
    def _sum(self, question: str) -> int:
        cuda = sys.modules["torch"].cuda
        return sum(map(getattr(cuda, question), range(cuda.device_count()))) if cuda.is_initialized() else 0

    def in_use(self) -> int:
        return self._sum("memory_allocated")

    def taken(self) -> int:
        return self._sum("memory_reserved")

    def finish(self) -> None:
        cuda = sys.modules["torch"].cuda
        for number in range(cuda.device_count() if cuda.is_initialized() else 0):
            if cuda.max_memory_reserved(number):  # to ask a card that it has not used would take memory there
                cuda.synchronize(number)

    def release(self) -> None:
        sys.modules["torch"].cuda.empty_cache()


def _physical_cores() -> int:
    import psutil

    return psutil.cpu_count(logical=False) or sys.maxsize


LIBRARY = Library(
    types={
        "Tensor": Tensor(),
        "device": Device(),
        "Optimizer": Optimizer(),
        **dict.fromkeys(("dtype", "layout", "Size"), Scalar()),
        **dict.fromkeys(("_DropoutNd", "DataLoader"), Drawer()),
        "Generator": GlobalOrOwnGenerator("torch", "default_generator"),
    },
    default=Network(),
    uses_gpus=True,
    gpu_memory=Allocator(),
    unpicklers=words("load"),
    identity=_identity,
    settings=[Options("torch.options", _OPTIONS), Options("torch.modes", _MODES, per_thread=True)],
    setters=[Setters("torch", _CALLS), Setters("", "set_num_threads set_num_interop_threads set_rng_state")],
    generator=Generator(),
    randomness=_randomness,
    is_heavy=True,
    pool=Pool(
        "torch",
        "MKL_NUM_THREADS",
        falls_back=True,
        resize=lambda torch, count: torch.set_num_threads(count),
        own_limit=_physical_cores,
    ),
)
