"""Each system behind one small interface. Making a peer imports the system and starts 2 engines."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

ENGINES = 2


class Peer:
    """The defaults suit a `concurrent.futures` executor, which has tasks and nothing else."""

    features: frozenset[str] = frozenset()
    share = 1.0  # of each burst; the slowest systems get less, and figures are per task
    system: Any

    def task(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(self.system.submit, function)

    def get(self, ref: Any) -> Any:
        return ref.result()

    def gather(self, refs: list[Any]) -> list[Any]:
        return [self.get(ref) for ref in refs]

    def actor(self, cls: type) -> Callable[[], Any]:
        """A function that starts an actor."""
        raise NotImplementedError

    def method(self, actor: Any, name: str) -> Callable[..., Any]:
        raise NotImplementedError

    def put(self, value: Any) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        self.system.shutdown()


class RayLike(Peer):
    features = frozenset({"chain", "actors", "put", "wait"})

    def __init__(self, module: str) -> None:
        self.system = importlib.import_module(module)
        self.system.init(address="local", num_cpus=ENGINES, include_dashboard=False)

    def task(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return self.system.remote(function).remote

    def get(self, ref: Any) -> Any:
        return self.system.get(ref)

    gather = get

    def actor(self, cls: type) -> Callable[[], Any]:
        return self.system.remote(cls).remote

    def method(self, actor: Any, name: str) -> Callable[..., Any]:
        return lambda *args: getattr(actor, name).remote(*args)

    def put(self, value: Any) -> Any:
        return self.system.put(value)


class Dask(Peer):
    features = frozenset({"chain", "actors", "put"})
    share = 0.1

    def __init__(self) -> None:
        from distributed import Client

        self.system = Client(
            n_workers=ENGINES,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )

    def task(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(self.system.submit, function, pure=False)

    def gather(self, refs: list[Any]) -> list[Any]:
        from distributed import Future

        return self.system.gather(refs) if isinstance(refs[0], Future) else super().gather(refs)

    def actor(self, cls: type) -> Callable[[], Any]:
        return lambda: self.system.submit(cls, actor=True).result()

    def method(self, actor: Any, name: str) -> Callable[..., Any]:
        return getattr(actor, name)

    def put(self, value: Any) -> Any:
        return self.system.scatter(value, hash=False)

    def close(self) -> None:
        self.system.close()


class Ipyparallel(Peer):
    share = 0.05

    def __init__(self) -> None:
        import ipyparallel

        self._cluster = ipyparallel.Cluster(n=ENGINES, controller_ip="127.0.0.1", log_level=40)
        self.system = self._cluster.start_and_connect_sync().load_balanced_view().executor

    def close(self) -> None:
        self._cluster.stop_cluster_sync()


class Pool(Peer):
    def __init__(self, module: str) -> None:
        self.system = importlib.import_module(module).ProcessPoolExecutor(ENGINES)


PEERS: dict[str, Callable[[], Peer]] = {
    "nbparallel": lambda: RayLike("nbparallel"),
    "ray": lambda: RayLike("ray"),
    "dask": Dask,
    "ipyparallel": Ipyparallel,
    "loky": lambda: Pool("loky"),
    "ProcessPoolExecutor": lambda: Pool("concurrent.futures"),
}
