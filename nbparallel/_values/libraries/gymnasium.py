"""Gymnasium."""

from ..library import Library
from ..settings import Setters, Table

LIBRARY = Library(
    settings=[Table("gymnasium.registry", "gymnasium", "envs.registration.registry", refuses_duplicates=True)],
    setters=[Setters("gymnasium", "register", holders="registry"), Setters("", "register_envs")],
)
