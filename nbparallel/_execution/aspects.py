"""The state of a process that a call can change, other than settings: how to read each part, and to put it back."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would make an enum of each answer
import _tracemalloc
import contextlib
import faulthandler
import gc
import os
import resource
import signal
import socket
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

_CHOOSING_CARDS = b"CUDA_VISIBLE_DEVICES", b"HIP_VISIBLE_DEVICES", b"ROCR_VISIBLE_DEVICES"
_MONITORING_TOOLS = 6


class Aspect(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], object] | None  # None if there is no way back
    is_ours: bool = False  # not even an import may keep its change


def _attributes(owner: object, names: str) -> list[Aspect]:
    return [Aspect(partial(getattr, owner, name, None), partial(setattr, owner, name)) for name in names.split()]


def _switch(is_on: Callable[[], bool], on: Callable[[], object], off: Callable[[], object]) -> Aspect:
    return Aspect(is_on, lambda was_on: on() if was_on else off())


def _handler(number: int) -> Aspect:
    def write(handler: object) -> None:
        _signal.signal(number, _signal.SIG_DFL if handler is None else handler)

    return Aspect(partial(_signal.getsignal, number), write, is_ours=number == signal.SIGINT)


def _timer(which: int) -> Aspect:
    return Aspect(lambda: signal.getitimer(which)[0] > 0, lambda _: signal.setitimer(which, 0))


def _wakeup_descriptor() -> int:
    """A signal writes a byte to it, even once another file has that number."""
    descriptor = signal.set_wakeup_fd(-1)
    if descriptor != -1:
        with contextlib.suppress(OSError, ValueError):  # it has been closed
            signal.set_wakeup_fd(descriptor)
    return descriptor


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


def _stack_size() -> int:
    size = threading.stack_size()  # to ask resets it
    threading.stack_size(size)
    return size


def _start_method() -> Any:
    """Only one choice is allowed in a process, and the first pool makes it too."""
    module = sys.modules.get("multiprocessing.context")
    return getattr(getattr(module, "_default_context", None), "_actual_context", None)


def _set_start_method(chosen: Any) -> None:
    sys.modules["multiprocessing.context"]._default_context._actual_context = chosen


def _loop_holder() -> Any:
    policy = getattr(sys.modules.get("asyncio.events"), "_event_loop_policy", None)
    return getattr(policy, "_local", None)


def _event_loop() -> dict[str, Any]:
    """After one is closed, or after `asyncio.run`, `get_event_loop` gives none that works."""
    return dict(getattr(_loop_holder(), "__dict__", ()))


def _set_event_loop(before: dict[str, Any]) -> None:
    held = getattr(_loop_holder(), "__dict__", {})
    held.clear()
    held.update(before)


def _set_arguments(arguments: list[str]) -> None:
    sys.argv = list(arguments)


# Timers come first: one may go off at any moment, and its handler must still be there.
ASPECTS = [
    *map(_timer, (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)),
    *map(_handler, sorted(map(int, signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}))),
    Aspect(partial(_signal.pthread_sigmask, signal.SIG_BLOCK, ()), partial(signal.pthread_sigmask, signal.SIG_SETMASK)),
    Aspect(_wakeup_descriptor, signal.set_wakeup_fd),
    *(
        Aspect(partial(resource.getrlimit, kind), partial(resource.setrlimit, kind))
        for kind in {getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")}
    ),
    *_attributes(sys, "stdin __stdin__ __stdout__ __stderr__ excepthook displayhook breakpointhook unraisablehook"),
    *_attributes(threading, "excepthook _trace_hook _profile_hook"),
    *_attributes(warnings, "warn showwarning formatwarning"),
    *_attributes(sys, "tracebacklimit"),
    *_attributes(tempfile, "tempdir"),
    Aspect(_stack_size, threading.stack_size),
    Aspect(lambda: list(sys.argv), _set_arguments),
    Aspect(sys.gettrace, sys.settrace),
    Aspect(sys.getprofile, sys.setprofile),
    Aspect(sys.getswitchinterval, sys.setswitchinterval),
    _switch(gc.isenabled, gc.enable, gc.disable),
    Aspect(gc.get_threshold, lambda thresholds: gc.set_threshold(*thresholds)),
    Aspect(gc.get_debug, gc.set_debug),
    _switch(_tracemalloc.is_tracing, _tracemalloc.start, _tracemalloc.stop),
    _switch(faulthandler.is_enabled, partial(faulthandler.enable, 2), faulthandler.disable),
    Aspect(_umask, os.umask),
    Aspect(partial(os.getpriority, os.PRIO_PROCESS, 0), partial(os.setpriority, os.PRIO_PROCESS, 0)),
    Aspect(socket.getdefaulttimeout, socket.setdefaulttimeout),
    Aspect(_start_method, _set_start_method),
    Aspect(_event_loop, _set_event_loop),
    Aspect(lambda: [getattr(stream, "closed", True) for stream in (sys.stdin, sys.__stdout__, sys.__stderr__)], None),
    # A driver reads these once, so the process may be stuck with the task's choice.
    Aspect(lambda: list(map(vars(os.environ)["_data"].get, _CHOOSING_CARDS)), None),
]
if sys.platform == "linux":
    ASPECTS.append(Aspect(partial(os.sched_getaffinity, 0), partial(os.sched_setaffinity, 0)))
if sys.version_info >= (3, 12):  # a profiler that was left on
    ASPECTS.append(Aspect(lambda: list(map(sys.monitoring.get_tool, range(_MONITORING_TOOLS))), None))

_READERS = [aspect.read for aspect in ASPECTS]


def read_all() -> list[Any]:
    return [read() for read in _READERS]
