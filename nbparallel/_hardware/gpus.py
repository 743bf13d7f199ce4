"""The GPUs that this process may hand out, and their readings, through NVML. AMD's are only counted."""

from __future__ import annotations

import ctypes
import functools
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec import Struct

from . import amd

_T = TypeVar("_T")


class Gpu(Struct, frozen=True):
    id: int | str  # what `get_gpu_ids` reports
    token: str  # what goes into an engine's CUDA_VISIBLE_DEVICES; "" hides all cards
    uuid: str = ""  # NVML's name for the card; "" for a logical GPU


def _has_nvml() -> bool:
    try:
        ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return False
    return True


def _nvidia_devices() -> list[str]:
    """The device files of cards, and of a Jetson's built-in one."""
    return sorted(path.name for pattern in ("nvidia[0-9]*", "nvhost-gpu") for path in amd.ROOT.glob(f"dev/{pattern}"))


def has_driver() -> bool:
    """A quick look, which wakes no card."""
    return _has_nvml() or amd.has_driver() or bool(_nvidia_devices())


@functools.cache
def nvml() -> Any:
    """The initialised binding, or None where there is no working driver."""
    if not _has_nvml():  # spares such machines the binding's slow import
        return None
    try:
        import pynvml

        pynvml.nvmlInit()
    except Exception:
        return None
    return pynvml


def _ask(question: Callable[[], _T]) -> _T | None:
    """Any one field may be unsupported."""
    try:
        return question()
    except nvml().NVMLError:
        return None


def _cards() -> list[str]:
    """Each card's UUID, in NVML's order; "" where it does not say."""
    lib = nvml()
    if lib is None:
        return []

    def uuid(index: int) -> str:
        return _ask(lambda: lib.nvmlDeviceGetUUID(lib.nvmlDeviceGetHandleByIndex(index))) or ""

    return [uuid(index) for index in range(_ask(lib.nvmlDeviceGetCount) or 0)]


def _same_order(cards: list[str]) -> bool:
    """Whether CUDA numbers the cards as NVML does. Unless told otherwise, it puts the fastest first."""
    lib = nvml()

    def model(uuid: str) -> str | None:
        return _ask(lambda: str(lib.nvmlDeviceGetName(lib.nvmlDeviceGetHandleByUUID(uuid))))

    is_told = os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"
    return is_told or not any(cards) or len(set(map(model, cards))) < 2


def _visible(setting: str, cards: list[str]) -> list[Gpu]:
    """CUDA_VISIBLE_DEVICES as CUDA reads it: the list ends at the first invalid entry."""
    gpus: list[Gpu] = []
    for token in (part.strip() for part in setting.split(",")):
        matches = [uuid for uuid in cards if uuid.startswith(token)]
        if token.isdecimal() and (int(token) < len(cards) or not cards):
            uuid = cards[int(token)] if cards and _same_order(cards) else ""  # no readings, rather than another card's
        elif token.startswith("GPU-") and (len(matches) == 1 or not any(cards)):
            uuid = matches[0] if matches else ""
        elif token.startswith("MIG-"):
            uuid = token
        else:
            break
        if any(token == gpu.token or (uuid and uuid == gpu.uuid) for gpu in gpus):
            break
        gpus.append(Gpu(token, token, uuid))
    return gpus


def _choice(environment: Mapping[str, str]) -> tuple[list[str], str]:
    """The cards, and the variable that picks among them."""
    if cards := _cards():
        return cards, "CUDA_VISIBLE_DEVICES"
    variable = "HIP_VISIBLE_DEVICES" if "HIP_VISIBLE_DEVICES" in environment else "CUDA_VISIBLE_DEVICES"
    return [""] * amd.count(environment), variable


def ruled_out(tokens: list[str], environment: Mapping[str, str]) -> list[str]:
    """Those of a runtime's GPUs that the variables in `environment` do not allow."""
    cards, variable = _choice(environment)
    if variable in environment:
        allowed = _visible(environment[variable], cards)
    elif cards and "ROCR_VISIBLE_DEVICES" in environment and not any(cards):
        allowed = [Gpu(index, str(index)) for index in range(len(cards))]
    else:
        return []
    names = {name for gpu in allowed for name in (gpu.token, gpu.uuid) if name}
    uuids = {token: gpu.uuid for token in tokens for gpu in _visible(token, cards)}
    return [token for token in tokens if token not in names and uuids.get(token) not in names]


def by_uuid(indices: str) -> str:
    """A CUDA_VISIBLE_DEVICES of NVML's indices, in a form that holds in any CUDA_DEVICE_ORDER."""
    uuids = {str(index): uuid for index, uuid in enumerate(_cards())}
    return ",".join(uuids.get(index) or index for index in indices.split(","))


def warn_of_unseen_cards() -> None:
    """For a runtime that was left to find its GPUs, and has found none."""
    if (devices := _nvidia_devices()) and not _cards() and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"):
        warnings.warn(
            f"This machine has a GPU (/dev/{devices[0]}), but NVML cannot see it, so engines get none. "
            "Say how many there are, with init(num_gpus=1) or `%nbparallel start --gpus 1`.",
            stacklevel=2,
        )


def find_gpus(count: int | None) -> list[Gpu]:
    """`count` GPUs, logical ones where the machine has too few; with None, the real ones."""
    if count == 0:
        return []
    cards, variable = _choice(os.environ)
    if (setting := os.environ.get(variable)) is None:
        uuids = cards if count is None else (cards + [""] * count)[:count]
        return [Gpu(index, str(index), uuid) for index, uuid in enumerate(uuids)]
    gpus = _visible(setting, cards)
    if count is None:
        return gpus if cards else []
    if not gpus:
        return [Gpu(index, "") for index in range(count)]
    if count > len(gpus):
        raise ValueError(
            f"num_gpus is {count}, but {variable}={setting!r} allows {len(gpus)}. "
            "Lower num_gpus, or change the variable."
        )
    return gpus[:count]


def _temperature(lib: Any, card: Any) -> Any:
    """New drivers are dropping the old call, and old ones lack the new."""
    calls = filter(None, (getattr(lib, f"nvmlDeviceGetTemperature{version}", None) for version in ("V", "")))
    answers = (_ask(functools.partial(call, card, lib.NVML_TEMPERATURE_GPU)) for call in calls)
    return next((answer for answer in answers if answer is not None), None)


def read_gpu(uuid: str) -> dict[str, Any]:
    """One card's present readings. A field that NVML does not give is None, never 0."""
    lib: Any = nvml() if uuid else None
    card = lib and _ask(lambda: lib.nvmlDeviceGetHandleByUUID(uuid))
    questions: dict[str, Callable[[], Any]] = {
        "name": lambda: lib.nvmlDeviceGetName(card),
        "utilization": lambda: lib.nvmlDeviceGetUtilizationRates(card).gpu,
        "memory_used": lambda: lib.nvmlDeviceGetMemoryInfo(card).used,
        "memory_total": lambda: lib.nvmlDeviceGetMemoryInfo(card).total,
        "temperature": lambda: _temperature(lib, card),
        "power": lambda: lib.nvmlDeviceGetPowerUsage(card) / 1000,
    }
    return {field: _ask(question) if card else None for field, question in questions.items()}
