"""The cluster's nodes: whether they can run our engines, what fits on them, and their readings."""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from .. import __version__, _words
from .._runtime import Demand
from ..exceptions import ResourceError, RuntimeDiedError
from .faults import install_hint

Node = dict[str, Any]  # a row of `ray.nodes()`
_PROBE_SECONDS = 120
_RAYS_OWN = re.compile(r"^node:__|_group_(\d+_)?[0-9a-f]{20,}$")

# Source text, since neither our modules nor our bytecode can be counted on to work there.
_PROBE = """
import os, sys
try:
    import nbparallel
    version = nbparallel.__version__
    import nbparallel._ray.entry
    problem = ""
except Exception as error:
    version, problem = globals().get("version"), str(error)
import psutil
commands = (" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
scaled = any("monitor.py" in command and "--autoscaling-config" in command for command in commands)
scaled = scaled or "RAY_CLOUD_INSTANCE_ID" in os.environ
found = "%d.%d" % sys.version_info[:2], version, problem, scaled
"""


class _Probe:
    """Runs as it is unpickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, ("exec(source, scope) or scope['found']", {"source": _PROBE, "scope": {}})


def living() -> list[Node]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def label(node: Node) -> str:
    return f"{node['NodeManagerAddress']} ({node['NodeID'][:6]})"


def public(resources: dict[str, float]) -> dict[str, float]:
    """Without those that Ray makes up for placement groups and for its own use."""
    return {name: n for name, n in resources.items() if n > 0 and not _RAYS_OWN.search(name)}


def total(nodes: Iterable[Node]) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for node in nodes:
        amounts.update({name: amounts.get(name, 0) + n for name, n in public(node["Resources"]).items()})
    return amounts


def on_node(node_id: str) -> dict[str, Any]:
    return {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=False)}


def answers(node_id: str) -> bool:
    """Ray lists a node as alive for some seconds after its death, so only a task there can tell."""
    probe: Any = ray.remote(copy.copy)
    return not probe.options(**on_node(node_id)).remote(None).future().exception()


def inspect_all(options: dict[str, Any]) -> bool:
    """Raise if some node cannot run engines. Returns whether an autoscaler looks after the cluster."""
    python, nodes = "{}.{}".format(*sys.version_info), living()
    probe: Any = ray.remote(copy.copy)
    asked = [probe.options(**{**options, **on_node(node["NodeID"])}).remote(_Probe()) for node in nodes]
    ray.wait(asked, num_returns=len(asked), timeout=_PROBE_SECONDS)
    problems, autoscaling = [], False
    for node, answer in zip(nodes, asked, strict=True):
        try:
            its_python, version, problem, scaled = ray.get(answer, timeout=0)
        except ray.exceptions.RayError as error:
            if any(other["NodeID"] == node["NodeID"] for other in living()):
                problems.append(f"Node {label(node)} cannot run a task: {error}")
            continue
        autoscaling |= scaled
        if its_python != python:
            problems.append(f"Node {label(node)} has Python {its_python}.")
        elif version != __version__:
            problems.append(f"Node {label(node)} has {f'nbparallel {version}' if version else 'no nbparallel'}.")
        elif problem:
            problems.append(f"Node {label(node)} cannot import nbparallel: {problem}.")
    if problems:
        raise RuntimeDiedError("\n".join([*problems[:10], requirements()]))
    return autoscaling


def requirements() -> str:
    python = "{}.{}.{}".format(*sys.version_info)
    return f'Every node needs what this kernel has: Python {python}, and `{install_hint()} "ray=={ray.__version__}"`.'


def _fits(demands: Sequence[Demand], nodes: list[Node]) -> bool:
    """Each must fit some node, and all the cluster. Whether they can be packed is left to Ray."""
    wanted: dict[str, float] = {}
    for demand in demands:
        amounts = demand.amounts()
        if not any(all(node["Resources"].get(name, 0) >= n for name, n in amounts.items()) for node in nodes):
            return False
        wanted.update({name: wanted.get(name, 0) + n for name, n in amounts.items()})
    if len(set(demands)) == 1 and wanted:
        each = demands[0].amounts().items()
        room = (min(node["Resources"].get(name, 0) / n + 1e-6 for name, n in each) for node in nodes)
        return sum(map(int, room)) >= len(demands)
    return all(sum(node["Resources"].get(name, 0) for node in nodes) >= n - 1e-6 for name, n in wanted.items())


_seen: list[Node] = []  # asking Ray takes longer than a task does


def check_fit(name: str, demands: Sequence[Demand], autoscaling: bool) -> str:
    """Raise if the demands can never be met together. Returns a remark if they must wait for more nodes."""
    if _fits(demands, _seen):
        return ""
    nodes = _seen[:] = living()
    if _fits(demands, nodes):
        return ""
    asked = demands[0].amounts()
    most = {resource: max(node["Resources"].get(resource, 0) for node in nodes) for resource in asked}
    if len(demands) > 1:
        text = f"{name} asks for {len(demands)} engines with {_words.amounts(asked)}, which the nodes cannot hold"
    elif all(most[resource] >= amount for resource, amount in asked.items()):
        text = f"{name} asks for {_words.amounts(asked)}, but no one node has all of that"
    else:
        scarce = {resource: amount for resource, amount in most.items() if amount < asked[resource]}
        text = f"{name} asks for {_words.amounts(asked)}, but no node has more than {_words.amounts(scarce)}"
    if autoscaling:
        return f"{text}. It waits for the autoscaler, for ever if that cannot add such a node."
    raise ResourceError(f"{text}. Ask for less, or add a node to the cluster.")


def forget() -> None:
    _seen.clear()
