"""`ObjectRef`, where Ray has it for annotations."""

from ._refs import ObjectRef

__all__ = ["ObjectRef"]
