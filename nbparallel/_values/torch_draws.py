"""torch's generators on CUDA's cards, read and set without starting CUDA.

Such a generator is a seed and an offset. Which card a cell gets is chance, so a process's cards count as one:
the furthest stands for all. Until CUDA starts, torch only keeps the latest call that is to seed them. We read
that call, and put ours in its place, so a later `torch.manual_seed` wins as it should.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple


class Position(NamedTuple):
    seed: int
    offset: int

    def __call__(self) -> None:
        for generator in sys.modules["torch"].cuda.default_generators:
            generator.manual_seed(self.seed)
            if self.offset:
                generator.set_offset(self.offset)


def _waiting_calls() -> Any:
    return getattr(sys.modules["torch"].cuda, "_lazy_seed_tracker", None)


def position() -> Position | None:
    """None if nothing has chosen one yet, or this version of torch does not tell."""
    torch = sys.modules["torch"]
    if not hasattr(torch.Generator, "get_offset"):
        return None
    if torch.cuda.is_initialized():
        positions = [Position(each.initial_seed(), each.get_offset()) for each in torch.cuda.default_generators]
        return max(positions, key=lambda each: each.offset, default=None)
    calls = [entry[0] for entry in getattr(_waiting_calls(), "call_order", ()) if entry]
    if not calls or isinstance(calls[-1], Position):
        return calls[-1] if calls else None
    variables = dict(zip(calls[-1].__code__.co_freevars, calls[-1].__closure__ or (), strict=True))
    return Position(variables["seed"].cell_contents % 2**64, 0) if "seed" in variables else None


def move_to(wanted: Position) -> None:
    cuda = sys.modules["torch"].cuda
    if cuda.is_initialized():
        wanted()
    elif hasattr(calls := _waiting_calls(), "queue_seed_all"):
        calls.queue_seed_all(wanted, [])
    else:
        cuda.manual_seed_all(wanted.seed)
