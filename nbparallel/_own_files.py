"""Telling the user's own code from Python's and from installed packages."""

from __future__ import annotations

import os
import sys

_INSTALLED = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_own_file(path: str) -> bool:
    """False for the standard library and for installed packages."""
    return not (path.startswith((_STANDARD_LIBRARY, "<frozen")) or any(part in path for part in _INSTALLED))


def is_own_class(cls: type) -> bool:
    """The notebook has defined it, or a module in one of the user's files."""
    name = cls.__module__
    if name == "__main__":
        return True
    if not isinstance(name, str) or name.partition(".")[0] == "nbparallel":
        return False
    path = getattr(sys.modules.get(name), "__file__", None)
    return isinstance(path, str) and path.endswith(".py") and is_own_file(path)
