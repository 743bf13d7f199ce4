"""A checkpoint in transit is the contents of its files, since an engine may share no disk with the kernel."""

from __future__ import annotations

import io
import os
import pickle
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle

from .._pickling import diagnose

Files = dict[str, bytes]  # by relative path; that of an empty folder ends in "/"
OBJECT_FILE = "checkpoint.pkl"
FOLDER_MARK = ".checkpoint"  # an empty file, in one that was reported as a `Checkpoint`


def read_files(folder: str | os.PathLike[str], linked_folders: bool = True) -> Files:
    """A checkpoint takes in the folders that it links to, since those may not last."""

    def contents(parent: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, bytes]]:
        entries = list(parent.iterdir())
        if prefix and not entries:
            yield prefix, b""
        for entry in entries:
            if entry.is_file():
                yield prefix + entry.name, entry.read_bytes()
            elif entry.is_dir() and (linked_folders or not entry.is_symlink()) and entry.resolve() not in above:
                yield from contents(entry, f"{prefix}{entry.name}/", (*above, entry.resolve()))

    root = Path(folder)
    return dict(contents(root, "", (root.resolve(),))) if root.is_dir() else {}


def write_files(folder: str | os.PathLike[str], files: Files) -> None:
    os.makedirs(folder, exist_ok=True)
    for name, content in files.items():
        path = Path(folder, name)
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


class _Durable(cloudpickle.Pickler):  # type: ignore[misc]
    """Saves the notebook's classes and functions by name, as plain pickle does, and only the rest by value.

    So a file holds none of the globals that they read, and is loaded with the classes of its reader.
    """

    def reducer_override(self, obj: Any) -> Any:
        is_code = isinstance(obj, type | types.FunctionType) and obj.__module__ == "__main__"
        if is_code and getattr(sys.modules["__main__"], obj.__qualname__, None) is obj:
            return NotImplemented
        return super().reducer_override(obj)


def to_pickle(value: object, what: str) -> bytes:
    file = io.BytesIO()
    try:
        _Durable(file, protocol=5).dump(value)
    except Exception as error:
        raise diagnose.explain(error, f"The {what}", [(what, value)]) from None
    return file.getvalue()


def object_in(files: Files) -> Any:
    return pickle.loads(files[OBJECT_FILE])
