"""The contract suite runs on every runtime. Each has 2 CPUs, 4 logical GPUs and one "licence" in all."""

import pytest

import nbparallel


@pytest.fixture(scope="module", params=["local", "portable"])
def runtime_kind(request):
    """For the few tests of a documented difference between runtimes."""
    return request.param


@pytest.fixture(scope="module")
def api(runtime_kind):
    """The package, with a runtime that the tests of one file share."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NBPARALLEL_PORTABLE", "1" if runtime_kind == "portable" else "0")
        with nbparallel.init(num_cpus=2, num_gpus=4, resources={"licence": 1}):
            yield nbparallel
