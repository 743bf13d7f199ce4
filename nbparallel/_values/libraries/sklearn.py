"""scikit-learn."""

from __future__ import annotations

from ..library import Library
from ..rules import Model
from ..settings import ABSENT, Items, Setters, Settings


class Config(Settings):
    per_thread = True

    def read(self) -> Items:
        return dict(self.module.get_config())

    def write(self, changes: Items) -> None:
        self.module.set_config(**{name: value for name, value in changes.items() if value is not ABSENT})


LIBRARY = Library(
    default=Model(),
    settings=[Config("sklearn.config")],
    setters=[Setters("sklearn", "set_config", scopes="config_context")],
)
