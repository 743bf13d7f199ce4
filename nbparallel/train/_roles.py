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


class Meeting(NamedTuple):
    """One start of a group."""

    roles: list[Role]
    run: str
    restarts: int = 0
    most_restarts: int = 0

    def variables(self, role: Role, addresses: Sequence[Address]) -> dict[str, str]:
        return self._tf_config(role, addresses) if role.job else self._torchrun(role.rank, addresses)

    def _tf_config(self, role: Role, addresses: Sequence[Address]) -> dict[str, str]:
        cluster: dict[str, list[str]] = {}
        for member, address in zip(self.roles, addresses, strict=True):
            cluster.setdefault(member.job, []).append(str(address))
        return {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": role.job, "index": role.task}})}

    def _torchrun(self, rank: int, addresses: Sequence[Address]) -> dict[str, str]:
        # A rank sees only its own GPUs. As a node to itself, it finds the first of them at cuda:LOCAL_RANK.
        nodes = [str(address) if address.has_gpus else address.host for address in addresses]
        node, distinct = nodes[rank], list(dict.fromkeys(nodes))
        variables = {
            "MASTER_ADDR": addresses[0].host,
            "MASTER_PORT": addresses[0].port,
            "RANK": rank,
            "WORLD_SIZE": len(nodes),
            "LOCAL_RANK": nodes[:rank].count(node),
            "LOCAL_WORLD_SIZE": nodes.count(node),
            "GROUP_RANK": distinct.index(node),
            "GROUP_WORLD_SIZE": len(distinct),
            "ROLE_NAME": "default",
            "ROLE_RANK": rank,
            "ROLE_WORLD_SIZE": len(nodes),
            "TORCHELASTIC_RUN_ID": self.run,
            "TORCHELASTIC_RESTART_COUNT": self.restarts,
            "TORCHELASTIC_MAX_RESTARTS": self.most_restarts,
            "TORCHELASTIC_USE_AGENT_STORE": False,
        }
        return {name: str(value) for name, value in variables.items()}


def loopback_defaults() -> dict[str, str]:
    """Left alone, torch's backends listen on whatever the machine's name resolves to."""
    return {f"{backend}_SOCKET_IFNAME": _LOOPBACK_INTERFACE for backend in ("GLOO", "NCCL", "TP")}
