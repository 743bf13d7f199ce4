"""The kernel's side of the global random generators of `random`, numpy and torch.

A global generator is a variable that any call may read and write, unseen. What is right depends on whether it
is *seeded*. If not, any fresh numbers will do: each cell draws from a stream of its own, and nothing waits.
If it is, the numbers are results like any other:

1. A cell starts from the notebook's exact state, and if it has drawn, its last state comes back.
2. Code that visibly draws comes After the pending cells that visibly draw or seed, and goes on from their state.
3. Code that seeds before it draws waits for nothing. It opens a new *stream*, and pending cells stay in the old.
4. Each cell reports the state that it began from. If the stream is elsewhere by the time the cell is applied,
   something overlapped and drew unseen, and a note says so.
5. A sweep's points, and ranks, have streams of their own, derived from that state. So has a cell with `--seed`,
   which takes no part in any of this.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._refs import ObjectRef
from ..._values.generators import GlobalGenerator, Randomness, derived_seed, digest_of
from ..._values.library import generators
from ..._values.settings import is_imported
from ..analysis.effects import World
from ..analysis.foresight import Analysis
from ..analysis.syntax import facts_of
from .drawing import Draw, Start, moved_on
from .work import Work


@dataclass(eq=False)
class Stream:
    """One generator's numbers, from one seed to the next."""

    package: str
    writers: list[Work] = field(default_factory=list)  # the pending cells that visibly move it, oldest first
    last_digest: bytes | None = None  # once a newer stream has taken over the kernel's generator: its state
    is_closed: bool = False
    drawers: list[tuple[int, str]] = field(default_factory=list)  # cells that drew while others were pending
    seeder: tuple[int, str] | None = None  # a cell that seeded it when nobody knew that it would


@dataclass
class Share:
    """A cell's part in one stream."""

    stream: Stream
    start: Start
    found: bytes | None  # the digest of the kernel's generator at submission
    reads: bool = False
    writes: bool = False
    opens: bool = False
    counts: bool = True  # False if the kernel's generator was moved on for it in advance


def opening_seeds(statements: list[ast.stmt], world: World) -> set[str]:
    """The generators that the code seeds for certain, before it visibly draws from them."""
    opened, used, preamble = set[str](), set[str](), list[ast.stmt]()
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
            preamble.append(statement)
            continue
        analysis, facts = Analysis(world), facts_of([*preamble, statement])
        used |= analysis.run(facts).randomness().draws
        opened |= analysis.certain_seeds(facts) - used
    return opened


def _digest(generator: GlobalGenerator) -> bytes | None:
    return generator.digest() if is_imported(generator.module_name) else None


def _is_seeded(generator: GlobalGenerator) -> bool:
    return is_imported(generator.module_name) and generator.is_seeded()


class Streams:
    def __init__(self) -> None:
        self._streams = {package: Stream(package) for package in generators()}

    # Before code runs

    def awaited_by(self, randomness: Randomness, opens: set[str]) -> set[Hashable]:
        """The streams that a local statement goes on with."""
        return {self._streams[package] for package in (randomness.draws | randomness.seeds) - opens}

    def open(self, stream: Stream) -> None:
        old = self._streams[stream.package]
        old.last_digest, old.is_closed = _digest(generators()[stream.package]), True
        self._streams[stream.package] = stream

    def shares(self, randomness: Randomness, opens: set[str], salt: str | None) -> dict[str, Share]:
        """For a remote cell. It changes nothing. `salt` is for one whose tasks each have a stream."""
        shares = {}
        for package, generator in generators().items():
            stream, is_seeded = self._streams[package], _is_seeded(generator)
            share = Share(stream, Start(generator.read() if is_seeded else None, salt=salt), _digest(generator))
            draws = package in randomness.draws and (is_seeded or bool(stream.writers))
            if package in opens and salt is None:
                share.stream, share.opens, share.writes = Stream(package), True, True
            elif salt is None:
                share.reads = share.writes = draws or package in randomness.seeds
            elif draws and package not in opens:
                # With nothing to wait for, a sweep need not hold up later draws either.
                share.reads = share.writes = share.counts = bool(stream.writers)
            if share.reads:
                share.start.follows = _last_refs(stream.writers)
            shares[package] = share
        return shares

    def submitted(self, shares: dict[str, Share], work: Work) -> None:
        for package, share in shares.items():
            if share.opens:
                self.open(share.stream)
            if share.writes:
                share.stream.writers.append(work)
            if not share.counts:
                moved_on(generators()[package], share.start.state)

    # After a cell

    @contextlib.contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Loading a result may draw, as Keras does to build a model. A local cell would have had no loading."""
        seeded = [(generator, generator.read()) for generator in generators().values() if _is_seeded(generator)]
        try:
            yield
        finally:
            for generator, state in seeded:
                generator.write(state)

    def apply(self, cell: int, label: str, share: Share, draws: list[Draw], warn: Callable[[str], None]) -> None:
        draw, stream = next((draw for draw in draws if draw.has_moved), None), share.stream
        if draw is None or not share.counts:
            return
        generator, is_exact = generators()[stream.package], share.start.salt is None
        others = [other for number, other in stream.drawers if number > cell or draw.first is not None]
        if draw.last is None:
            if stream.seeder is not None and stream.seeder[0] < cell and is_exact:
                warn(_overlap(stream.package, stream.seeder[1], [label]))
        else:
            present = stream.last_digest if stream.is_closed else _digest(generator)
            if share.found is None and not stream.is_closed and not _is_seeded(generator):
                present = None  # its module has been imported since, as by loading a result
            if draw.is_of_imports and present == digest_of(draw.last):
                return  # something else has made the same import meanwhile
            is_in_step = present == (share.found if share.opens or draw.first is None else draw.first)
            if draw.first is None and not share.writes:
                stream.seeder, is_in_step = (cell, label), is_in_step and not others
            if not is_in_step and is_exact and present is not None:
                warn(_overlap(stream.package, label, others[-1:]))
            self._move(stream, draw.last, clash=None if is_in_step else present)
        stream.drawers.append((cell, label))

    def _move(self, stream: Stream, state: Any, clash: bytes | None) -> None:
        """After a `clash` with that state, the stream goes on where it repeats neither side's numbers."""
        generator = generators()[stream.package]
        if stream.is_closed:
            stream.last_digest = digest_of(state)
            return
        importlib.import_module(generator.module_name)
        generator.write(state)
        if clash is not None:
            generator.seed(derived_seed(clash, generator.digest()))

    def ended(self, shares: dict[str, Share], work: Work, was_last: bool) -> None:
        for share in shares.values():
            if work in share.stream.writers:
                share.stream.writers.remove(work)
        for stream in self._streams.values() if was_last else ():
            stream.drawers, stream.seeder = [], None


def _last_refs(writers: list[Work]) -> list[ObjectRef]:
    return [work.refs[0] for work in reversed(writers) if work.refs]


def _overlap(package: str, label: str, others: list[str]) -> str:
    other = others[0] if others else "code in the notebook"
    return (
        f"{label} and {other} both used {package}'s global random generator while they overlapped, in a way that "
        "could not be foreseen. So the numbers are not those of a local run, and may repeat each other. Put `--wait` "
        "on the earlier cell, or give each remote cell its own stream with `--seed N`."
    )
