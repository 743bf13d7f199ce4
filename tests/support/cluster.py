"""A real Ray cluster that talks to nothing but this machine. It lives in a process of its own.

The head has no CPU. Tests add the nodes that they need, so a whole test run starts only one cluster.
"""

import atexit
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

QUICK_TO_NOTICE = {"health_check_period_ms": 300, "health_check_initial_delay_ms": 0}  # that a node has died


class RayCluster:
    def __init__(self):
        self._home = tempfile.mkdtemp(prefix="r", dir="/tmp")
        # Without this file a head node asks cloud metadata addresses where it runs, even with statistics off.
        Path(self._home, "ray_bootstrap_config.yaml").write_text("{}\n")
        self.settings = {
            "HOME": self._home,
            "RAY_TMPDIR": self._home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray then uses 127.0.0.1, on Linux too
            "RAY_AUTH_MODE": "token",  # which the head writes into HOME
            "RAY_worker_niceness": "0",  # at its usual 15, workers starve while other tests keep the cores busy
        }
        # It outlasts each test file, so it must not carry the mark that the leak check looks for.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NBPARALLEL_")}
        self._process = subprocess.Popen(
            [sys.executable, __file__],
            env={**inherited, **self.settings, "TMPDIR": self._home},
            cwd=self._home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(self.stop)
        self.address = self._ask()

    def _ask(self, *request):
        if request:
            print(json.dumps(request), file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            if line.startswith("answer "):
                return json.loads(line.removeprefix("answer "))
        raise RuntimeError("the cluster's process has ended")

    @contextlib.contextmanager
    def node(self, env=None, **resources):
        """A further node, for the length of the block. Gives its id."""
        node_id = self._ask("add", resources, env or {})
        try:
            yield node_id
        finally:
            self.kill_node(node_id)

    def kill_node(self, node_id):
        self._ask("kill", node_id)

    def free(self):
        """What the cluster has free, and how many actors and placement groups live on it."""
        return self._ask("free")

    def environment(self):
        """For whoever connects. Enter it before importing Ray."""
        return mock.patch.dict(os.environ, self.settings)

    def stop(self):
        self._process.communicate()
        shutil.rmtree(self._home, ignore_errors=True)


shared_cluster = functools.cache(RayCluster)


def serve():
    from ray.cluster_utils import Cluster

    local = {"node_ip_address": "127.0.0.1", "object_store_memory": 300 << 20}
    cluster, nodes = Cluster(), {}
    idle_helpers = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}  # they poll
    cluster.add_node(num_cpus=0, _system_config=QUICK_TO_NOTICE, **idle_helpers, **local)
    known = cluster.global_state

    def add(resources, env):
        with mock.patch.dict(os.environ, env):
            node = cluster.add_node(**resources, **local)
        nodes[node.node_id] = node
        return node.node_id

    def kill(node_id):
        if node := nodes.pop(node_id, None):
            cluster.remove_node(node, allow_graceful=False)
        while any(row["Alive"] and row["NodeID"] == node_id for row in known.node_table()):
            time.sleep(0.05)

    def free():
        actors = sum(actor["State"] != "DEAD" for actor in known.actor_table(None).values())
        groups = sum(group["state"] != "REMOVED" for group in known.placement_group_table().values())
        return {"CPU": known.available_resources().get("CPU", 0), "actors": actors, "groups": groups}

    print("answer", json.dumps(cluster.address), flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print("answer", json.dumps({"add": add, "kill": kill, "free": free}[name](*arguments)), flush=True)
    cluster.shutdown()


if __name__ == "__main__":
    serve()
