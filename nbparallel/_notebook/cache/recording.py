"""A run's output, as it goes to its cell.

An *event* is "stdout" or "stderr" with a text, or the type of a Jupyter message with its content in JSON.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from typing import IO

from ..._execution import context, descriptors, output
from ..._threads import new_lock

Event = tuple[str, str]
Sink = Callable[[str, str], None]
_MOST = 64 << 20  # characters
_PERIOD = 0.05  # seconds


class Transcript:
    """The output that is worth showing again."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._size = 0

    def add(self, kind: str, text: str) -> None:
        if kind == "clear_output":
            self.events, self._size = [], 0
        if self._size <= _MOST:
            self._size += len(text) + 100
            is_last = self._size > _MOST
            self.events.append(("stderr", "nbparallel: the cache kept no more output.\n") if is_last else (kind, text))


def show(kind: str, text: str, count: int | None) -> None:
    """`count` is the number for an `Out[...]` prompt, where the cell is still open to take one."""
    if kind == "execute_result":
        content = {**json.loads(text), "execution_count": count}
        if count is None:
            kind = "display_data"
            del content["execution_count"]
        text = json.dumps(content)
    output.emit(kind, text)


@contextlib.contextmanager
def collecting(sink: Sink, new_file: Callable[[], IO[bytes]]) -> Iterator[Callable[[], None]]:
    """The sink gets all of this process's output, in place of the runtime.

    What goes straight to a descriptor comes before the next print, at the end, and when the given function is called.
    """
    lock = new_lock()

    def catch_up() -> None:
        with lock:
            for descriptor in (out, err):
                for text in descriptor.read() if descriptor.has_more() else ():
                    sink(descriptor.stream, text)

    def tap(kind: str, text: str) -> None:
        with lock:
            catch_up()
            sink(kind, text)

    with descriptors.captured("stdout", 1, new_file()) as out, descriptors.captured("stderr", 2, new_file()) as err:
        try:
            context.tap = tap
            yield catch_up
        finally:
            context.tap = None
            catch_up()


@contextlib.contextmanager
def recording(sink: Sink) -> Iterator[None]:
    """As `collecting`, but a thread catches up all the while."""
    ended = threading.Event()

    def follow() -> None:
        while not ended.wait(_PERIOD):
            catch_up()

    with collecting(sink, descriptors.file_on_disk) as catch_up, contextlib.ExitStack() as stack:
        thread = threading.Thread(target=follow, name="nbparallel-recording", daemon=True)
        stack.callback(ended.set)  # also if an interrupt lands in `start`
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
