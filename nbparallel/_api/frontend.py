"""What the API asks of whatever it runs in. These defaults suit a script; a notebook replaces them."""

from __future__ import annotations

import contextlib
import contextvars
import os
import sys
from collections.abc import Callable, Iterator

from .. import _runtime
from .._execution import context
from .._refs import Source

# Set this to submit on behalf of a cell other than the running one, as background work must.
chosen_origin: contextvars.ContextVar[int] = contextvars.ContextVar("origin", default=0)


class Frontend:
    def __init__(self) -> None:
        self.on_start: list[Callable[[_runtime.Runtime], None]] = []
        self.while_waiting: list[Callable[[], None]] = []

    def started(self, runtime: _runtime.Runtime) -> None:
        """Called in the kernel with each runtime that has just started."""
        for hook in self.on_start:
            hook(runtime)

    def ending(self) -> contextlib.AbstractContextManager[None]:
        """Entered around the runtime's shutdown."""
        return contextlib.nullcontext()

    def meanwhile(self) -> None:
        """Called on a waiting thread, a few times a second, during every blocking call."""
        for hook in self.while_waiting:
            hook()

    def origin(self, runtime: _runtime.Runtime) -> int:
        """The cell run that new work belongs to."""
        return 0

    def starting_folder(self) -> str:
        try:
            return os.getcwd()
        except FileNotFoundError:
            return os.sep

    def stopped(self, runtime: Source) -> None:
        """The user has interrupted a wait."""

    def look_at(self, function: object, name: str) -> None:
        """Called with each version of a function that tasks are going to run."""

    def note(self, text: str) -> None:
        print(f"nbparallel: {text}", file=sys.stderr)

    @contextlib.contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with the number done so far."""
        if context.place is not None or not sys.stderr.isatty():
            yield lambda done: None
            return
        from tqdm import tqdm

        with tqdm(desc=label, total=total, delay=0.5) as bar:

            def show(done: int) -> None:
                bar.update(done - bar.n)

            yield show


active = Frontend()


def origin(runtime: _runtime.Runtime) -> int:
    if context.place is not None:
        call = context.current_call()
        return call.origin if call else 0
    return chosen_origin.get() or active.origin(runtime)
