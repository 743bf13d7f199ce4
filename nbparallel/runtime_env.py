"""`RuntimeEnv`, where Ray has it."""

import typing as _typing

from ._api import options as _options

__all__ = ["RuntimeEnv"]


class RuntimeEnv(dict[str, _typing.Any]):
    """A `runtime_env` that is checked as it is made."""

    def __init__(self, **fields: _typing.Any) -> None:
        super().__init__({name: value for name, value in fields.items() if value is not None})
        _options.runtime_env("RuntimeEnv", self)
