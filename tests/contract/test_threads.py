"""Libraries use a thread for each CPU of their task, or for each that is spare if the task asks for that."""

import os

import psutil
import pytest
from support import eventually
from support.work import held

LIBRARIES = ["numpy", "polars", "pyarrow", "numexpr", "numba", "lightgbm", "torch"]


def threads_of(library):
    module = __import__(library)
    if library == "numpy":
        import threadpoolctl

        return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
    if library == "lightgbm":
        return module.LGBMRegressor(n_estimators=1, verbose=-1).fit([[0], [1]], [0, 1]).booster_.params["num_threads"]
    return getattr(module, {"polars": "thread_pool_size", "pyarrow": "cpu_count"}.get(library, "get_num_threads"))()


def spare(api, function):
    return api.RemoteFunction(function, {"spare_threads": True})


def one_thread(runtime_kind):
    """Ray's figures may not yet hold the task's own CPU, and then it takes another's for its own."""
    return (1, 2) if runtime_kind == "ray" else (1,)


def two_threads(library):
    """Some libraries count physical cores, and two CPUs may be the halves of one."""
    return (1, 2) if library in ("torch", "lightgbm") and psutil.cpu_count(logical=False) < 2 else (2,)


def free_cpus(api, count):
    eventually(lambda: api.available_resources().get("CPU", 0) == count)


@pytest.mark.parametrize("library", [LIBRARIES[0], *(pytest.param(n, marks=pytest.mark.slow) for n in LIBRARIES[1:])])
def test_a_library_has_the_threads_of_its_task(api, gate, library, runtime_kind):
    cell, task = spare(api, threads_of), api.remote(threads_of)
    other = api.remote(held).remote(gate)
    gate.reached()
    free_cpus(api, 1)
    beside_another = api.get(cell.remote(library))
    if library == "polars":  # its pool could not grow later
        assert beside_another == 2
    else:
        assert beside_another in one_thread(runtime_kind)
    gate.open()
    api.get(other)
    free_cpus(api, 2)
    if runtime_kind == "ray":  # its figures lag, and may still hold the CPU of a task that has ended
        eventually(lambda: api.get(cell.remote(library)) in two_threads(library))
    else:
        assert api.get(cell.remote(library)) in two_threads(library)
    first, wide, last = (api.get(task.options(num_cpus=count).remote(library)) for count in (1, 2, 1))
    assert first == last == 1 and wide in two_threads(library)
    assert api.get(cell.options(num_cpus=1).remote(library)) == 1


def test_two_tasks_with_spare_threads_run_side_by_side(api, gate, runtime_kind):
    cell = spare(api, lambda: gate.enter(threads_of("numpy")))
    free_cpus(api, 2)
    first = cell.remote()
    gate.reached()
    free_cpus(api, 1)
    second = cell.remote()
    gate.reached(2)
    free_cpus(api, 0)
    gate.open()
    assert api.get(first) == 2
    assert api.get(second) in one_thread(runtime_kind)


@pytest.mark.parametrize("pattern", ["OMP_NUM_THREADS", "{}_NUM_THREADS"])
def test_the_users_own_variable_wins(api, monkeypatch, pattern):
    def blas_threads():
        """numpy's wheels come with OpenBLAS, and conda's may have MKL."""
        import numpy  # noqa: F401
        import threadpoolctl

        pools = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
        kind = min(pool["internal_api"] for pool in pools)
        variable = pattern.format(kind.upper())
        return variable, {pool["num_threads"] for pool in pools if pool["internal_api"] == kind}, os.environ[variable]

    cell = spare(api, blas_threads)
    free_cpus(api, 2)
    variable = api.get(cell.remote())[0]
    monkeypatch.setenv(variable, "1")
    assert api.get(cell.remote()) == (variable, {1}, "1")
    monkeypatch.delenv(variable)
    free_cpus(api, 2)
    assert api.get(cell.remote()) == (variable, {2}, "2")
