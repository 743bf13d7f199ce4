"""The joblib backend. Each batch is a task, so a large array among its arguments is stored once."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib._parallel_backends import AutoBatchingMixin, ParallelBackendBase

from .._api import inspection
from .._api import options as checks
from .executor import Executor


def joblib_batch(batch: Callable[[], Any]) -> Any:
    return batch()


class EngineBackend(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """`options` are a task's: `parallel_config(backend="nbparallel", num_gpus=1)`."""

    default_n_jobs = -1  # whoever names this backend wants the engines used
    supports_retrieve_callback = True

    def __init__(self, nesting_level: int | None = None, **options: Any) -> None:
        super().__init__(nesting_level=nesting_level)
        self._options = options
        self._demand = checks.demand(checks.merged({}, checks.check(options, checks.TASK, "the backend")), cpus=1)
        self._executor: Executor | None = None

    def _slots(self) -> int:
        total = inspection.cluster_resources()
        counts = [int(total.get(name, 0) / amount + 1e-6) for name, amount in self._demand.amounts().items()]
        return max(1, min(counts, default=int(total.get("CPU", 1))))

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs == 0 in Parallel has no meaning")
        if n_jobs is not None and n_jobs > 0:
            return n_jobs
        return max(1, self._slots() + 1 + (n_jobs or -1))

    def configure(self, n_jobs: int | None = 1, parallel: Any = None, **_: Any) -> int:
        self.parallel, count = parallel, self.effective_n_jobs(n_jobs)
        # With no limit, a batch waits at the runtime, and starts the moment that an engine is free.
        self._executor = Executor(count if count < self._slots() else None, **self._options)
        # Told of one job, joblib runs it in this process, which has none of the resources that were asked for.
        return count if n_jobs == 1 and not self._options else max(count, 2)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None] | None = None) -> Future[Any]:
        self._executor = self._executor or Executor(**self._options)
        future = self._executor.submit(joblib_batch, func)
        if callback is not None:
            future.add_done_callback(callback)
        return future

    apply_async = submit  # its name before joblib 1.5

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        if self._executor is not None:
            self._executor._abort()

    def terminate(self) -> None:
        self.reset_batch_stats()
