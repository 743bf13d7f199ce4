"""Cancels and Stop at awkward moments. Each test is a program, as a fault here aborts or wedges its process."""

import pytest
from support import programs

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("submitter", ["race()", "nbp.get(nbp.remote(race, num_cpus=0, max_retries=0).remote())"])
def test_a_call_that_is_cancelled_as_it_ends_has_its_result_or_is_cancelled(cluster, submitter):
    source = f"""
        nbp.init({cluster.address!r})
        negate = nbp.remote(lambda n: -n)

        def race():
            nbp.get([negate.remote(n) for n in range(20)])
            endings = set()
            for turn in range(500):
                refs = [negate.remote(n) for n in range(4)]
                nbp.wait(refs, timeout=turn % 20 / 5000)
                for ref in refs:
                    nbp.cancel(ref)
                for n, ref in enumerate(refs):
                    try:
                        endings.add("right" if nbp.get(ref) == -n else "wrong")
                    except nbp.exceptions.TaskCancelledError:
                        endings.add("cancelled")
            return endings

        print(*{submitter})
    """
    with cluster.node(num_cpus=2):
        endings = set(programs.run(source).split())
    assert "cancelled" in endings and endings <= {"cancelled", "right"}


def test_rays_own_shutdown_amid_cancels_neither_hangs_nor_starts_ray_again(cluster):
    source = f"""
        import ray
        from support import eventually
        ray.init({cluster.address!r})
        nbp.init("auto")
        nap = nbp.remote(time.sleep)
        refs = [nap.remote(999) for _ in range(3000)]
        starts = []
        ray.init = lambda: starts.append(1)
        nbp._ray.cancelling._PATIENCE = 0
        refs[0]._runtime.cancel_origin(0)
        ray.shutdown()
        eventually(lambda: refs[0]._runtime.ended, 60)
        print("starts:", len(starts))
    """
    with cluster.node(num_cpus=1):
        assert programs.run(source).endswith("starts: 0")


def test_stop_at_every_step_of_a_call_and_its_cancel_leaves_the_runtime_whole(cluster):
    source = f"""
        import itertools
        from support.interrupting import is_interrupted_at
        nbp.init({cluster.address!r})
        task = nbp.remote(echo)
        nbp.cancel(task.remote(1))
        for step in itertools.count():
            if not is_interrupted_at(step, lambda: nbp.cancel(task.remote(1))):
                break
            assert nbp.get(task.remote(2), timeout=60) == 2, step
        print(step)
    """
    with cluster.node(num_cpus=2):
        assert int(programs.run(source).split()[-1]) > 100
