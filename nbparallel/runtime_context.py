"""The runtime context, where Ray has it."""

from ._api.inspection import RuntimeContext, get_runtime_context

__all__ = ["RuntimeContext", "get_runtime_context"]
