"""Actors' classes, and `exit_actor`, where Ray has them."""

from ._api.actors import ActorClass, ActorClassInheritanceException, ActorHandle, ActorMethod, method
from ._execution.runner import exit_actor

ActorProxy = ActorHandle

__all__ = [
    "ActorClass",
    "ActorClassInheritanceException",
    "ActorHandle",
    "ActorMethod",
    "ActorProxy",
    "exit_actor",
    "method",
]
