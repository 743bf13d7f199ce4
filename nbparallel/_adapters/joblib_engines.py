"""The joblib backend. Each batch is a task, so a large array among its arguments is stored once."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib._parallel_backends import AutoBatchingMixin, ParallelBackendBase

from .._api import options as checks
from . import workers
from .executor import Executor

# What joblib tells every backend, about processes and memory maps that we do not have.
_NOT_FOR_US = {
    "context",
    "idle_worker_timeout",
    "max_nbytes",
    "mmap_mode",
    "prefer",
    "require",
    "temp_folder",
    "verbose",
}
_OF_THE_POOL = ("initializer", "initargs", "max_tasks_per_child")


class _Jobs(Executor):
    _is_awaited_at_exit = False  # what is unfinished then belongs to a generator that nobody reads


def _split(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The pool's arguments, and the tasks' options."""
    options = {name: value for name, value in given.items() if name not in _NOT_FOR_US}
    options.update(options.pop("ray_remote_args", None) or {})
    if "maxtasksperchild" in options:
        options["max_tasks_per_child"] = options.pop("maxtasksperchild")
    pool = {name: options.pop(name) for name in _OF_THE_POOL if name in options}
    checks.check(options, checks.TASK, "the backend")
    return pool, options


def joblib_batch(batch: Callable[[], Any]) -> Any:
    return batch()


class NbparallelBackend(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """`options` are a task's: `parallel_config(backend="nbparallel", num_gpus=1)`."""

    default_n_jobs = -1  # whoever names this backend wants the engines used
    supports_retrieve_callback = True
    supports_inner_max_num_threads = True

    def __init__(
        self, nesting_level: int | None = None, inner_max_num_threads: int | None = None, **given: Any
    ) -> None:
        super().__init__(nesting_level=nesting_level, inner_max_num_threads=inner_max_num_threads)
        self._given = given
        self._pool, self._options = _split(given)
        self._executor: Executor | None = None

    def _slots(self) -> int:
        return workers.slots_for(checks.merged({}, checks.check(self._options, checks.TASK, "the backend")))

    def _make_executor(self, limit: int | None) -> Executor:
        options = dict(self._options)
        if self.inner_max_num_threads is not None:
            count = str(checks.whole("inner_max_num_threads", self.inner_max_num_threads, least=1))
            own = dict(checks.runtime_env("runtime_env", options.get("runtime_env")))
            options["runtime_env"] = {"env_vars": {**dict.fromkeys(self.MAX_NUM_THREADS_VARS, count), **own}}
        return _Jobs(limit, **self._pool, **options)

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs == 0 in Parallel has no meaning")
        if n_jobs is not None and n_jobs > 0:
            return n_jobs
        return max(1, self._slots() + 1 + (n_jobs or -1))

    def configure(self, n_jobs: int | None = 1, parallel: Any = None, **given: Any) -> int:
        self._pool, self._options = _split({**self._given, **given})
        self.parallel, count = parallel, self.effective_n_jobs(n_jobs)
        # With no limit, a batch waits at the runtime, and starts the moment that an engine is free.
        self._executor = self._make_executor(count if self._pool or count != self._slots() else None)
        # Told of one job, joblib runs it in this process, which has none of the resources that were asked for.
        return count if n_jobs == 1 and not (self._options or self._pool) else max(count, 2)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None] | None = None) -> Future[Any]:
        self._executor = self._executor or self._make_executor(None)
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
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(wait=False)
        self.reset_batch_stats()
