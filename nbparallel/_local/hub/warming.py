"""When an idle engine imports the kernel's libraries, so that the first cell that uses one need not.

The kernel says which modules it has imported. The hub hands them to the first choice for cells, a library at a
time. That is no task: it holds no CPU, is counted nowhere, and nothing can wait for it.

The rules:

- It starts only after a pause, and only while a CPU is free. So cells that run back to back keep their engine.
- A cell that comes meanwhile gets another engine, since an import cannot be cut short.
- If the engine dies or hangs in a library, that library is given up. Its successor imports the others.
"""

from __future__ import annotations

from ..._runtime import Demand
from .. import wire
from .engines import MOST_FAILED_STARTS, Engines
from .state import UP, Board, Engine

_PAUSE = 0.2  # seconds
_PATIENCE = 300.0  # seconds for one library
_ONE_CPU = Demand()


class Warming:
    def __init__(self, board: Board, engines: Engines) -> None:
        self.board = board
        self._engines = engines
        self._modules: dict[str, list[str]] = {}  # by library, in the kernel's order
        self._given_up: set[str] = set()
        self._surroundings = 0
        self._told_at = self._sent_at = 0.0

    def add(self, message: wire.Warm) -> None:
        for name in message.modules:
            self._modules.setdefault(name.partition(".")[0], []).append(name)
        self._surroundings, self._told_at = message.surroundings, self.board.now

    def finished(self, engine: Engine) -> None:
        engine.warming = ""
        self.advance()

    def engine_died(self, engine: Engine) -> None:
        if engine.warming:
            self._given_up.add(engine.warming)

    def advance(self) -> None:
        """Send the next library, if this is a good time."""
        board, engine = self.board, self.board.first_choice
        if engine is not None and engine.warming:
            if board.now - self._sent_at > _PATIENCE:
                self._engines.stop(engine, force=True)
            return
        library = self._next_library(engine)
        if library is None or not self._is_quiet():
            return
        if engine is None:
            if self._engines.failed_starts < MOST_FAILED_STARTS:
                self._engines.free_for_cells()
                self.advance()
        elif engine.state is UP and engine.lease is None and board.now - engine.since >= _PAUSE:
            self._send(engine, library)

    def _next_library(self, engine: Engine | None) -> str | None:
        for library, modules in self._modules.items():
            if library not in self._given_up and (engine is None or engine.warmed.get(library, 0) < len(modules)):
                return library
        return None

    def _is_quiet(self) -> bool:
        board = self.board
        if self._surroundings not in board.objects.entries or board.now - self._told_at < _PAUSE:
            return False
        return board.ledger.offer(_ONE_CPU) is not None

    def _send(self, engine: Engine, library: str) -> None:
        board, modules = self.board, self._modules[library]
        self._engines.send_code(engine, self._surroundings)
        board.orders.append((engine.id, wire.Threads(board.most_threads, board.most_threads)))
        board.orders.append((engine.id, wire.Warm(modules[engine.warmed.get(library, 0) :], self._surroundings)))
        engine.warming, engine.warmed[library], self._sent_at = library, len(modules), board.now
