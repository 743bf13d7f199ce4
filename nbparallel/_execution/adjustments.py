"""What a library must do differently in an engine than in the kernel."""

from __future__ import annotations

import sys
import time
import types

from . import context
from .imports import after_import


def _tqdm(module: types.ModuleType) -> None:
    """Widgets cannot live in an engine. The kernel draws text bars in place."""
    text_bars = sys.modules["tqdm.std"]
    vars(module).update(tqdm=text_bars.tqdm, tqdm_notebook=text_bars.tqdm, trange=text_bars.trange)


def _multiprocessing(module: types.ModuleType) -> None:
    """From Python 3.14 on, a pool's workers start afresh, and would wait for ever for the notebook's functions."""
    if sys.platform == "linux":
        module._default_context._default_context = module._concrete_contexts["fork"]


def _torch_hooks(module: types.ModuleType) -> None:
    """Each process numbers its hooks from 0, so one that a cell adds would take the place of one of the notebook's.

    The kernel counts on from any handle that comes back, so an engine has to move on after each call.
    """
    handle = module.RemovableHandle

    def move_on() -> None:
        handle.next_id = max(handle.next_id, time.time_ns())

    move_on()
    context.after_call.append(move_on)


def install() -> None:
    after_import("tqdm.notebook", _tqdm)
    after_import("multiprocessing.context", _multiprocessing)
    after_import("torch.utils.hooks", _torch_hooks)
