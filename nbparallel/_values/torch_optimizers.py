"""How torch's optimizers travel.

Their own pickle leaves out their hooks, and whatever a subclass adds, such as all that LBFGS works on.
"""

from __future__ import annotations

import functools
import sys
import weakref
from typing import Any

from .objects import standard_reduction
from .rules import words

_LEFT_OUT = words("step _zero_grad_profile_name _warned_capturable_if_run_uncaptured")


def reduce(optimizer: Any) -> Any:
    """NotImplemented where torch's own way loses nothing, or the class has chosen another."""
    if type(optimizer).__getstate__ is not sys.modules["torch"].optim.Optimizer.__getstate__:
        return NotImplemented
    state, attributes = optimizer.__getstate__(), vars(optimizer)
    others = {name: part for name, part in attributes.items() if name not in state and name not in _LEFT_OUT}
    others = {name: part for name, part in others.items() if not name.startswith("_optimizer_") or part}  # hooks
    is_scheduled = hasattr(attributes.get("step"), "_wrapped_by_lr_sched")
    if not others and not is_scheduled:
        return NotImplemented
    build, arguments, *_ = standard_reduction(optimizer)
    return build, arguments, {**state, **others}, None, None, _set_scheduled if is_scheduled else None


def _set_scheduled(optimizer: Any, state: dict[str, Any]) -> None:
    """A scheduler wraps `step` in a function that cannot travel, and warns if it finds none."""
    optimizer.__setstate__(dict(state))
    held = weakref.ref(optimizer)

    @functools.wraps(type(optimizer).step)
    def step(*arguments: Any, **options: Any) -> Any:
        owner: Any = held()
        owner._opt_called = True
        return type(owner).step(owner, *arguments, **options)

    vars(step)["_wrapped_by_lr_sched"] = True
    vars(optimizer).setdefault("step", step)
