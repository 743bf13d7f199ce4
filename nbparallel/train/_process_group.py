"""A torch process group that outlasts a failed cell.

Gloo cannot abort a collective, so a rank that waits for a failed one would wait for half an hour. But
it does notice a closed connection. So the failed rank cuts its connections, and then all ranks form
a new group. Their variables stay.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import inspect
import json
import os
import socket
import time
from typing import Any, NamedTuple

from .._execution import context


class Standing(NamedTuple):
    """Where a rank stood at the end of a cell."""

    completed: bool
    collectives: int = 0  # how many it has begun; -1 if it has no process group
    has_cut: bool = False


def _connections() -> list[Any]:
    import psutil

    process = psutil.Process()
    listed = getattr(process, "net_connections", None) or process.connections
    return [connection for connection in listed("tcp") if connection.raddr]


class ProcessGroup:
    def __init__(self) -> None:
        import torch
        import torch.distributed

        self._torch: Any = torch
        dist = self._dist = self._torch.distributed
        self._store, self._rank, self._size = next(dist.rendezvous("env://"))
        self._init = dist.init_process_group
        self._formed = 0
        self._links: set[tuple[Any, Any]] = set()
        # NCCL refuses two ranks on one card.
        own_card = torch.cuda.is_available() and context.place is not None and context.place.demand.gpus >= 1
        self._options: dict[str, Any] = {"backend": "cpu:gloo,cuda:nccl" if own_card else "gloo"}
        self._form()
        dist.init_process_group = functools.wraps(self._init)(lambda *args, **kwargs: self._init_again(args, kwargs))

    def _init_again(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Code that was written for torchrun calls `init_process_group` itself, and its cell may run twice."""
        given = inspect.signature(self._init).bind(*args, **kwargs).arguments
        for name, own in (("rank", self._rank), ("world_size", self._size)):
            if given.get(name, -1) not in (-1, own):
                raise ValueError(f"init_process_group got {name}={given[name]}, but in this group it is {own}.")
        meeting = ("init_method", "store", "rank", "world_size")  # the ranks have met already
        options = {**self._options, **{k: v for k, v in given.items() if k not in meeting and v is not None}}
        if options != self._options or not self._dist.is_initialized():
            before, self._options = self._options, options
            try:
                self._form()
            except Exception:  # a backend that is not installed, say
                self._options = before
                self._form()
                raise

    def _form(self) -> None:
        dist = self._dist
        old = dist.group.WORLD
        if old is not None:
            dist.destroy_process_group()
        self._formed += 1
        store = dist.PrefixStore(f"nbparallel/{self._formed}", self._store)
        self._init(store=store, rank=self._rank, world_size=self._size, **self._options)
        self._find_links(store)
        wrapper = self._torch.nn.parallel.DistributedDataParallel
        for item in gc.get_objects() if old is not None else ():
            if issubclass(type(item), wrapper) and vars(item).get("process_group") is old and hasattr(item, "reducer"):
                item._update_process_group(dist.group.WORLD)

    def _find_links(self, store: Any) -> None:
        """The connections that end in another rank, but for those to the store."""
        port = int(os.environ["MASTER_PORT"])
        own = [c for c in _connections() if port not in (c.laddr.port, c.raddr.port)]
        store.set(f"ends/{self._rank}", json.dumps([(c.raddr, c.laddr) for c in own]))
        others = (json.loads(store.get(f"ends/{rank}")) for rank in range(self._size) if rank != self._rank)
        mirrored = {(tuple(near), tuple(far)) for pairs in others for near, far in pairs}
        self._links = {(c.laddr, c.raddr) for c in own} & mirrored

    def _cut(self) -> None:
        for connection in _connections():
            if (connection.laddr, connection.raddr) in self._links:
                with contextlib.suppress(OSError), socket.socket(fileno=os.dup(connection.fd)) as link:
                    link.shutdown(socket.SHUT_RDWR)

    def leave_cell(self, cell: int, completed: bool, patience: float) -> Standing:
        """A rank that failed gives the others some time to end by themselves, and then frees them."""
        key, deadline = f"nbparallel/left/{cell}", time.monotonic() + patience
        left = self._store.add(key, 1)
        while not completed and left < self._size and time.monotonic() < deadline:
            time.sleep(0.02)
            left = self._store.add(key, 0)
        if has_cut := not completed and left < self._size:
            self._cut()
        world = self._dist.group.WORLD
        return Standing(completed, -1 if world is None else world._get_sequence_number_for_group(), has_cut)

    def settle(self, standings: tuple[Standing, ...]) -> bool:
        """Ranks that are out of step would pair unrelated collectives, and get wrong numbers."""
        in_step = len({standing.collectives for standing in standings}) == 1
        if broken := any(s.has_cut or not (s.completed or in_step) for s in standings):
            self._cut()
            self._form()
        return broken
