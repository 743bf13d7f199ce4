"""Who is in a group, and the environment variables that tell each rank about the others."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"


class Role(NamedTuple):
    rank: int
    job: str = ""  # TensorFlow's "chief", "worker" or "ps"
    task: int = 0  # its index within that job

    def __str__(self) -> str:
        return f"rank {self.rank}, {self.job} {self.task}" if self.job else f"rank {self.rank}"


class Address(NamedTuple):
    host: str
    port: int
    has_gpus: bool

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def tensorflow_roles(workers: int, servers: int, chief: bool = False) -> list[Role]:
    jobs = {"chief": int(chief), "worker": workers, "ps": servers}
    tasks = [(job, task) for job, count in jobs.items() for task in range(count)]
    return [Role(rank, *task) for rank, task in enumerate(tasks)]


def torch_roles(workers: int) -> list[Role]:
    return [Role(rank) for rank in range(workers)]


def tensorflow_variables(roles: Sequence[Role], addresses: Sequence[Address]) -> list[dict[str, str]]:
    cluster: dict[str, list[str]] = {}
    for role, address in zip(roles, addresses, strict=True):
        cluster.setdefault(role.job, []).append(str(address))
    return [
        {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": role.job, "index": role.task}})}
        for role in roles
    ]


def torch_variables(addresses: Sequence[Address], run: str, restarts: int, most: int) -> list[dict[str, str]]:
    """What torchrun sets."""
    # A rank sees only its own GPUs. As a node to itself, it finds the first of them at cuda:LOCAL_RANK.
    nodes = [str(address) if address.has_gpus else address.host for address in addresses]
    distinct = list(dict.fromkeys(nodes))
    shared: dict[str, object] = {
        "MASTER_ADDR": addresses[0].host,
        "MASTER_PORT": addresses[0].port,
        "WORLD_SIZE": len(nodes),
        "GROUP_WORLD_SIZE": len(distinct),
        "ROLE_NAME": "default",
        "ROLE_WORLD_SIZE": len(nodes),
        "TORCHELASTIC_RUN_ID": run,
        "TORCHELASTIC_RESTART_COUNT": restarts,
        "TORCHELASTIC_MAX_RESTARTS": most,
        "TORCHELASTIC_USE_AGENT_STORE": False,
    }
    ranks = []
    for rank, node in enumerate(nodes):
        own = {"RANK": rank, "ROLE_RANK": rank, "GROUP_RANK": distinct.index(node)}
        own.update(LOCAL_RANK=nodes[:rank].count(node), LOCAL_WORLD_SIZE=nodes.count(node))
        ranks.append({name: str(value) for name, value in {**shared, **own}.items()})
    return ranks


def loopback_defaults() -> dict[str, str]:
    """Left alone, torch's backends listen on whatever the machine's name resolves to."""
    return {f"{backend}_SOCKET_IFNAME": _LOOPBACK_INTERFACE for backend in ("GLOO", "NCCL", "TP")}
