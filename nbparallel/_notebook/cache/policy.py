"""The kernel's part: where the cache is, and what an engine must be told about a cell."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from ..._execution import jobs
from ..analysis.file_calls import Files
from .folder import Folder
from .inventory import digest


@dataclass
class Caching:
    folder: Folder
    code: str  # a digest of the cell's syntax tree
    title: str
    variables: set[str]  # of the environment, that the notebook names
    loop_variables: tuple[str, ...]
    has_gpus: bool
    refreshes: bool
    detaches: bool
    unheld: dict[str, Any] | None = None  # the resources that it asks for, if its task is to join a job without them
    # What the analysis of the cell adds:
    files: Files = field(default_factory=Files)
    draws: set[str] = field(default_factory=set)  # the generators that it visibly draws from
    opens: set[str] = field(default_factory=set)  # those that it seeds first
    incidental: set[str] = field(default_factory=set)  # names that it assigns, and that say nothing of which cell it is


def folder_of(start: str, limit: int) -> Folder:
    from jupyter_core.paths import jupyter_data_dir

    return Folder(Path(jobs.cache_folder(start)), limit, Path(jupyter_data_dir(), "nbparallel_cache_secret"))


def make_secret(path: Path) -> None:
    """Of two kernels that make one at once, both use the first."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as file, contextlib.suppress(FileExistsError):
        file.write(os.urandom(32))
        file.flush()
        os.link(file.name, path)


def code_digest(tree: ast.Module) -> str:
    """A comment, a blank line or another kind of quote is no change."""
    return digest(ast.unparse(tree))


def incidental_names(tree: ast.Module) -> set[str]:
    """Loop variables and imports."""
    loops = (node.target for node in ast.walk(tree) if isinstance(node, ast.For))
    aliases = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    variables = {node.id for target in loops for node in ast.walk(target) if isinstance(node, ast.Name)}
    return variables | {(alias.asname or alias.name).partition(".")[0] for alias in aliases}


def named_variables(cells: Iterable[str]) -> set[str]:
    """C code reads variables unseen, so all count that the notebook has set by name."""
    setting = (cell for cell in cells if "env" in cell)
    named = os.environ.keys() & {word for cell in setting for word in re.findall(r"\w+", cell)}
    inherited = psutil.Process().environ() if named else {}
    return {name for name in named if inherited.get(name) != os.environ[name]}
