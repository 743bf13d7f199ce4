"""joblib and scikit-learn on the engines."""

import os
import subprocess
import sys

import joblib
import numpy as np
import pytest
from joblib import Parallel, delayed
from support import eventually
from support.work import Gate, held, pid

pytestmark = pytest.mark.slow


@pytest.fixture
def on_engines(runtime):
    runtime.register_joblib()
    with joblib.parallel_config(backend="nbparallel"):
        yield


def test_jobs_run_on_engines_in_order(on_engines):
    assert os.getpid() not in Parallel()(delayed(pid)() for _ in range(4))
    assert Parallel(n_jobs=-1)(delayed(pow)(n, 2) for n in range(500)) == [n**2 for n in range(500)]
    assert list(Parallel(n_jobs=2, return_as="generator")(delayed(abs)(-n) for n in range(5))) == [0, 1, 2, 3, 4]
    assert Parallel(n_jobs=1)([delayed(pid)()]) == [os.getpid()]
    assert joblib.effective_n_jobs(-1) == 2


def test_n_jobs_run_at_once_even_on_fewer_cpus(on_engines, gate):
    results = Parallel(n_jobs=3, return_as="generator")(delayed(held)(gate, n) for n in range(3))
    try:
        gate.reached(3)
    finally:
        gate.open()
    assert list(results) == [0, 1, 2]


def test_a_grid_search_scores_as_it_does_on_loky(on_engines):
    from joblib.externals.loky import get_reusable_executor
    from sklearn.datasets import load_digits
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    def scores():
        search = GridSearchCV(SVC(), {"C": [0.1, 1], "gamma": [1e-3, 1e-4]}, cv=2, n_jobs=2)
        return search.fit(*load_digits(return_X_y=True)).cv_results_["mean_test_score"].tolist()

    ours = scores()
    with joblib.parallel_config(backend="loky"):
        assert ours == scores()
    get_reusable_executor().shutdown(kill_workers=True)


def test_a_large_array_is_stored_once(runtime, on_engines, tmp_path):
    array = np.ones(5_000_000)
    with Gate(tmp_path) as gate:
        sums = Parallel(return_as="generator")(delayed(lambda a: gate.enter(a.sum()))(array) for _ in range(4))
        gate.reached(2)
        assert array.nbytes <= runtime.status()["store"]["used"] < 1.5 * array.nbytes
    assert list(sums) == [5_000_000] * 4


def test_an_error_is_raised_and_ends_the_other_jobs(runtime, on_engines, tmp_path):
    with Gate(tmp_path) as gate:
        with pytest.raises(ZeroDivisionError):
            Parallel()([delayed(held)(gate), delayed(lambda: len(gate.reached()) / 0)()])
        eventually(lambda: runtime.available_resources().get("CPU") == 2)


def test_jobs_take_a_tasks_options_even_one_at_a_time(runtime):
    runtime.register_joblib()
    with joblib.parallel_config(backend="nbparallel", num_gpus=4):
        assert Parallel()(delayed(runtime.get_gpu_ids)() for _ in range(2)) == [[0, 1, 2, 3]] * 2
    with pytest.raises(ValueError, match="num_gpu"):
        joblib.parallel_config(backend="nbparallel", num_gpu=1)


def test_a_task_can_name_the_backend(runtime, on_engines):
    @runtime.remote
    def outer():
        with joblib.parallel_config(backend="nbparallel"):
            return os.getpid() in Parallel()(delayed(pid)() for _ in range(3))

    assert runtime.get(outer.remote(), timeout=90) is False


def test_loading_the_extension_registers_it_without_importing_joblib():
    program = """
import sys, IPython
IPython.InteractiveShell.instance().run_line_magic("load_ext", "nbparallel")
assert "joblib" not in sys.modules
import joblib
joblib.parallel_config(backend="nbparallel")
assert not sys.modules["nbparallel"].is_initialized()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_jobs_have_their_initializer_and_thread_limit(runtime):
    runtime.register_joblib()
    with joblib.parallel_config("nbparallel", inner_max_num_threads=3, initializer=os.putenv, initargs=("A", "1")):
        assert Parallel(n_jobs=2)([delayed(os.system)('test "$A $OMP_NUM_THREADS" = "1 3"')]) == [0]
