"""Joining a cluster, failing to, and leaving it as it was."""

import socket

import pytest
from support import CHECKOUT, eventually, programs

pytestmark = pytest.mark.slow


def refusal(address, prelude=""):
    return programs.run(f"""
        {prelude}
        try:
            nbp.init({address!r})
        except Exception as error:
            print(type(error).__name__, error, nbp.is_initialized())
    """)


def test_with_no_ray_the_error_names_the_extra():
    assert "nbparallel[ray]" in refusal("auto", "sys.modules['ray'] = None")


def test_an_address_that_cannot_be_reached_is_named(cluster):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert refusal(address).startswith(f"ConnectionError No Ray cluster answers at address={address!r}")
    assert "Ray Client is not supported" in refusal("ray://127.0.0.1:10001")


@pytest.mark.parametrize(
    ("start_up", "words"),
    [
        ("import sys; sys.modules['nbparallel'] = None", "has no nbparallel"),
        ("import nbparallel; nbparallel.__version__ = '0.0.1'", "has nbparallel 0.0.1"),
    ],
)
def test_a_node_that_cannot_run_engines_is_named_with_what_to_install(cluster, tmp_path, start_up, words):
    (tmp_path / "sitecustomize.py").write_text(start_up)
    with cluster.node(num_cpus=1, env={"PYTHONPATH": f"{tmp_path}:{CHECKOUT}"}) as node:
        said = refusal(cluster.address)
    assert f"({node[:6]}) {words}" in said and 'pip install "nbparallel[ray]' in said and said.endswith("False")


def test_an_oversized_request_waits_for_an_autoscaler_and_shutdown_leaves_the_cluster(cluster):
    source = f"""
        import contextlib
        nbp.init({cluster.address!r})
        kept = nbp.remote(Tally).options(num_cpus=1, lifetime="detached").remote()
        nbp.get(kept.add.remote())
        with contextlib.redirect_stderr(sys.stdout):
            ref = nbp.remote(num_cpus=3)(abs).remote(-7)
        print(flush=True)
        print(nbp.get(ref), flush=True)
        nbp.shutdown()
        input()
    """
    with cluster.node(num_cpus=1, env={"RAY_CLOUD_INSTANCE_ID": "made-up"}), programs.started(source) as program:
        assert "It waits for the autoscaler" in program.stdout.readline() + program.stdout.readline()
        with cluster.node(num_cpus=3):
            assert program.stdout.readline() == "7\n"
            eventually(lambda: cluster.free() == {"CPU": 4, "actors": 0, "groups": 0})
            assert program.poll() is None
