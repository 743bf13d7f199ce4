"""Scripts that use the real frameworks. The notebooks cover mirrored workers and graphs on a parameter server."""

import pytest
from support import eventually, gone
from support.work import Gate

from nbparallel.train import run_pytorch_script, run_tensorflow_script

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("runtime")]


def test_torch_ranks_meet_on_loopback_and_a_failure_is_not_blamed_on_those_at_the_barrier(tmp_path):
    script = b"""
import os, psutil, time, torch, torch.distributed as dist
ranks.sign()
dist.init_process_group("gloo")
total = torch.tensor(dist.get_rank() + 1)
dist.all_reduce(total)
assert total == 3
assert {c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
dist.barrier()
try:
    if dist.get_rank() == 1:
        raise KeyError("the cause")
    dist.barrier()
finally:
    dist.destroy_process_group()
    time.sleep(0.5 * int(os.environ["RANK"]))  # so that the error of rank 0 comes first
"""
    ranks = Gate(tmp_path)
    with pytest.raises(KeyError, match=r"the cause.*rank 1"):
        run_pytorch_script(script, 2, {"ranks": ranks})
    eventually(lambda: all(map(gone, ranks.visitors)))


def test_under_parameter_server_strategy_the_group_ends_with_the_chief(tmp_path):
    script = b"""
import tensorflow as tf
ranks.sign()
me = tf.distribute.cluster_resolver.TFConfigClusterResolver()
if me.task_type != "chief":
    tf.distribute.Server(me.cluster_spec(), job_name=me.task_type, task_index=me.task_id, protocol="grpc").join()
    raise AssertionError("join returned")
strategy = tf.distribute.ParameterServerStrategy(me)
with strategy.scope():
    steps = tf.Variable(0)
coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
step = tf.function(lambda: steps.assign_add(1))
for _ in range(5):
    coordinator.schedule(step)
coordinator.join()
result.write_text(f"{int(steps)} steps on {steps.device}")
"""
    ranks, result = Gate(tmp_path), tmp_path / "result"
    assert run_tensorflow_script(script, 1, 1, {"ranks": ranks, "result": result}, chief=True) == {"status": "ok"}
    assert result.read_text().startswith("5 steps on /job:ps/")
    eventually(lambda: all(map(gone, ranks.visitors)))
