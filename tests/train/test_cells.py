"""`%engine --ranks`, in one real kernel."""

import pytest
from support import eventually, gone
from support.driver import Notebook


@pytest.fixture(scope="module")
def nb(tmp_path_factory, offline):
    with Notebook(cwd=tmp_path_factory.mktemp("cells")) as notebook:
        notebook.run("%load_ext nbparallel\nimport json, os, signal, time\nimport nbparallel as nbp")
        notebook.run("nbp.init(num_cpus=2, num_gpus=2);")
        yield notebook


def on(nb, body, fails=False):
    return nb.run(f"%%remote --on g --wait\n{body}", fails=fails, timeout=120)


def by_rank(nb, expression):
    nb.run(f"%%remote --on g --out answer\nanswer = {expression}", timeout=120)
    return nb.value("answer", timeout=120)


def start(nb, flags):
    nb.run(f"%engine g {flags}", timeout=170)


def test_plain_ranks_keep_names_and_show_the_first_ranks_output_and_all_errors(nb):
    start(nb, "--ranks 2 --gpus 1")
    shown = on(nb, "import sys\nmine = 10 * rank\nprint('out', rank)\nprint('err', rank, file=sys.stderr)").text
    assert "out 0" in shown and "out 1" not in shown and "err 0" in shown and "[rank 1] err 1" in shown
    assert by_rank(nb, "mine, world_size, nbp.get_gpu_ids()") == [(0, 2, [0]), (10, 2, [1])]
    shown = on(nb, "raise ValueError(f'bad {rank}')", fails=True).text
    assert all(text in shown for text in ("bad 0", "bad 1", "rank 0 failed", "rank 1 failed"))
    assert by_rank(nb, "mine") == [0, 10]


def test_a_rank_that_raises_ends_the_cell_on_the_others(nb):
    start(nb, "--ranks 3")
    on(nb, "mine = rank")
    cell = on(nb, "1 / (rank - 1)\ntime.sleep(600)", fails=True)
    assert cell.error == "ZeroDivisionError" and "rank 1 failed" in cell.text
    assert by_rank(nb, "mine") == [0, 1, 2]


def test_cancelling_a_queued_cell_leaves_the_running_one_and_the_group_alone(nb):
    start(nb, "--ranks 2")
    nb.run("%%remote --on g\nwhile not os.path.exists('go'): time.sleep(0.01)\nmine = rank")
    nb.run("%%remote --on g\nother = 1")
    nb.run("get_ipython().run_line_magic('nbparallel', f'cancel {len(In) - 2}')")
    (nb.cwd / "go").touch()
    assert by_rank(nb, "mine") == [0, 1]


def test_after_a_rank_dies_the_next_cell_starts_the_group_afresh_and_says_what_is_gone(nb):
    start(nb, "--ranks 2")
    on(nb, "precious = 1")
    pids = by_rank(nb, "os.getpid()")
    cell = on(nb, "if rank: os.kill(os.getpid(), 9)\ntime.sleep(600)", fails=True)
    assert cell.error == "ActorDiedError" and "rank 1 failed" in cell.text
    cell = on(nb, "precious", fails=True)
    assert cell.error == "NameError" and "Starting g afresh" in cell.text and "gone: answer, precious" in cell.text
    assert by_rank(nb, "rank") == [0, 1]
    eventually(lambda: all(map(gone, pids)))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--torch", "--torch needs --ranks"),
        ("--ranks 0", "--ranks takes"),
        ("--ranks 2 --ps 1", "needs --tensorflow"),
        ("--ranks 2 --torch --tensorflow", "cannot be used together"),
        ("--ranks 3 --gpus 1", "for each rank"),
    ],
)
def test_wrong_flags_are_named(nb, flags, words):
    assert words in nb.run(f"%engine other {flags}", fails=True).message


def test_a_missing_framework_is_an_error_of_the_engine_line(nb, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('No module named torch')")
    nb.run(f"import sys; sys.path.insert(0, {str(tmp_path)!r})")
    cell = nb.run("%engine other --ranks 2 --torch", fails=True)
    nb.run("del sys.path[0]")
    assert cell.error == "ModuleNotFoundError" and "other" not in nb.run("%engine").text


@pytest.mark.slow
class TestTorch:
    STEP = "model.zero_grad()\nmodel(torch.tensor([[1.0 + 2 * rank]])).sum().backward()\n"

    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def group(nb):
        start(nb, "--ranks 2 --torch")
        on(nb, "import torch, torch.distributed as dist")
        on(nb, "model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))")

    def assert_gradients_are_averaged(self, nb):
        on(nb, self.STEP * 2)
        assert by_rank(nb, "model.module.weight.grad.item()") == [2, 2]

    def test_ranks_start_in_a_process_group_that_listens_on_loopback_alone(self, nb):
        self.assert_gradients_are_averaged(nb)
        on(nb, "import psutil\nlistening = [c for c in psutil.Process().net_connections() if c.status == 'LISTEN']")
        assert by_rank(nb, "{c.laddr.ip for c in listening}") == [{"127.0.0.1"}] * 2

    @pytest.mark.parametrize(("failing", "wait"), [(1, "dist.barrier()"), (0, STEP)])
    def test_a_rank_that_raises_frees_the_others_and_all_keep_their_model(self, nb, failing, wait):
        cell = on(nb, f"if rank == {failing}: raise KeyError('alone')\n{wait}", fails=True)
        assert cell.error == "KeyError" and f"rank {failing} failed" in cell.text
        self.assert_gradients_are_averaged(nb)
        assert "stopped at different points" in cell.text

    def test_a_queued_cell_is_never_paired_with_a_collective_of_the_failed_one(self, nb):
        nb.run("%%remote --on g\nif rank: raise KeyError\ndist.all_reduce(torch.tensor(100), async_op=True)")
        nb.run("%%remote --on g\ntotal = torch.tensor(1)\ndist.all_reduce(total)")
        assert by_rank(nb, "total.item()") == [2, 2]

    def test_stop_frees_a_rank_at_a_barrier(self, nb):
        cell = nb.start("%%remote --on g --wait\nprint('in')\ntime.sleep(600) if rank else dist.barrier()")
        assert nb.until(lambda: "in\n" in cell.text, 60)
        nb.interrupt()
        assert nb.until(lambda: cell.done, 30)
        self.assert_gradients_are_averaged(nb)

    def test_code_written_for_torchrun_may_start_and_end_the_process_group_itself(self, nb):
        on(nb, "dist.init_process_group('gloo', rank=rank, world_size=world_size)")
        self.assert_gradients_are_averaged(nb)
        assert "world_size=3" in on(nb, "dist.init_process_group(world_size=3)", fails=True).message
        on(nb, "dist.destroy_process_group()")
        on(nb, "dist.init_process_group('gloo')\ntotal = torch.tensor(1)\ndist.all_reduce(total)")
        assert by_rank(nb, "total.item()") == [2, 2]


@pytest.mark.slow
def test_tensorflow_workers_share_a_parameter_server_and_one_that_is_stuck_ends_the_group(nb):
    start(nb, "--ranks 2 --tensorflow --ps 1")
    build = """
import tensorflow.compat.v1 as tf
me = tf.distribute.cluster_resolver.TFConfigClusterResolver()
server = tf.distribute.Server(me.cluster_spec(), me.task_type, me.task_id)
with tf.Graph().as_default(), tf.device("/job:ps/task:0"):
    shared = tf.Variable(0)
    add, never = shared.assign_add(rank + 1), tf.FIFOQueue(1, "int32").dequeue()
    session = tf.Session(server.target)
session.run(shared.initializer)
"""
    on(nb, build)
    on(nb, "session.run(add)")
    assert by_rank(nb, "int(session.run(shared)), me.task_id, world_size") == [(3, 0, 2), (3, 1, 2)]
    pids = by_rank(nb, "os.getpid()")
    cell = on(nb, "1 / (1 - rank)\nsession.run(never)", fails=True)
    assert cell.error == "ZeroDivisionError" and nb.until(lambda: "g was ended" in cell.text, 60)
    eventually(lambda: all(map(gone, pids)))
    eventually(lambda: nb.value("[a for a in nbp.status()['actors'] if a['state'] != 'dead']") == [])
