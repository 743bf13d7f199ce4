"""`RemoteFunction`, where Ray has it."""

from ._api.functions import RemoteFunction

__all__ = ["RemoteFunction"]
