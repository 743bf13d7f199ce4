"""Ray's `Checkpoint`: a folder of files."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_METADATA_FILE = ".metadata.json"


def local_path(path: str | os.PathLike[str]) -> Path:
    text = os.fspath(path).removeprefix("file://")
    if "://" in text:
        raise ValueError(f"Searches and checkpoints are kept in local folders, not at {text}. Mount it, and use that.")
    return Path(os.path.abspath(os.path.expanduser(text)))


class Checkpoint:
    """A folder that holds a trial's state. `report` copies it, so it may be a temporary one."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = str(local_path(path))

    @classmethod
    def from_directory(cls, path: str | os.PathLike[str]) -> Checkpoint:
        return cls(path)

    def _folder(self) -> str:
        if not os.path.isdir(self.path):
            raise FileNotFoundError(f"A checkpoint is a folder, and there is none at {self.path}.")
        return self.path

    @contextlib.contextmanager
    def as_directory(self) -> Iterator[str]:
        """The folder itself, to be read and not changed."""
        yield self._folder()

    def to_directory(self, path: str | os.PathLike[str] | None = None) -> str:
        """Copy it into the folder, by default a new temporary one, and return that."""
        source = self._folder()
        target = tempfile.mkdtemp(prefix="checkpoint_") if path is None else os.path.expanduser(path)
        return shutil.copytree(source, target, dirs_exist_ok=True)

    def get_metadata(self) -> dict[str, Any]:
        file = Path(self._folder(), _METADATA_FILE)
        return dict(json.loads(file.read_bytes())) if file.exists() else {}

    def set_metadata(self, metadata: dict[str, Any]) -> None:
        Path(self._folder(), _METADATA_FILE).write_text(json.dumps(metadata))

    def update_metadata(self, metadata: dict[str, Any]) -> None:
        self.set_metadata(self.get_metadata() | metadata)

    def __fspath__(self) -> str:
        return self.path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Checkpoint) and other.path == self.path

    def __hash__(self) -> int:
        return hash(self.path)

    def __repr__(self) -> str:
        return f"Checkpoint(path={self.path!r})"
