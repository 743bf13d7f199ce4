"""The contract suite runs on every runtime. Each has 2 CPUs, 4 logical GPUs and one "licence" in all."""

import pytest
from support.cluster import shared_cluster

import nbparallel

RESOURCES = {"num_cpus": 2, "num_gpus": 4, "resources": {"licence": 1}}


@pytest.fixture(scope="module", params=["local", "portable", pytest.param("ray", marks=pytest.mark.slow)])
def runtime_kind(request):
    """For the few tests of a documented difference between runtimes."""
    return request.param


@pytest.fixture(scope="module")
def api(runtime_kind):
    """The package, with a runtime that the tests of one file share. On Ray, every engine is on the other node."""
    if runtime_kind == "ray":
        cluster = shared_cluster()
        with cluster.environment(), cluster.node(**RESOURCES), nbparallel.init(cluster.address):
            yield nbparallel
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NBPARALLEL_PORTABLE", "1" if runtime_kind == "portable" else "0")
        with nbparallel.init(**RESOURCES):
            yield nbparallel
