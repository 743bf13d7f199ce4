"""The actor behind one rank of `%engine --ranks`."""

from __future__ import annotations

from typing import Any

from ...train._process_group import ProcessGroup, Standing
from .resident import Resident


class Rank(Resident):
    def __init__(self, rank: int, world_size: int) -> None:
        super().__init__({"rank": rank, "world_size": world_size})
        self._completed = False
        self._process_group: ProcessGroup | None = None
        self._server: object = None

    def start_torch(self) -> None:
        self._process_group = ProcessGroup()

    def start_tensorflow(self, is_server: bool) -> None:
        """A worker only imports it: a strategy starts the worker's server itself."""
        import tensorflow as tf

        if is_server:
            me = tf.distribute.cluster_resolver.TFConfigClusterResolver()
            self._server = tf.distribute.Server(me.cluster_spec(), me.task_type, me.task_id, "grpc")

    def finished(self, assigned: list[str], deleted: list[str], sent: dict[str, Any]) -> None:
        super().finished(assigned, deleted, sent)
        self._completed = True

    def leave_cell(self, cell: int, patience: float) -> Standing:
        completed, self._completed = self._completed, False
        if self._process_group is None:
            return Standing(completed)
        return self._process_group.leave_cell(cell, completed, patience)

    def settle(self, *standings: Standing) -> bool:
        """Whether the process group had to be formed again."""
        return self._process_group is not None and self._process_group.settle(standings)
