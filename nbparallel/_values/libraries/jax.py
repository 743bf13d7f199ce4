"""JAX."""

from __future__ import annotations

from ..library import Library
from ..settings import ABSENT, Items, Setters, Settings
from .numpy import array_identity


class Config(Settings):
    per_thread = True  # its context managers are

    def read(self) -> Items:
        return dict(self.module.config.values)

    def write(self, changes: Items) -> None:
        known = self.read()  # some flags are defined by modules that load later
        for name, value in changes.items():
            if name in known and value is not ABSENT:
                self.module.config.update(name, value)


LIBRARY = Library(
    uses_gpus=True,
    identity=array_identity,
    settings=[Config("jax.config")],
    setters=[Setters("jax", holders="config Config")],
    is_heavy=True,
    loads_by_settings=True,
)
