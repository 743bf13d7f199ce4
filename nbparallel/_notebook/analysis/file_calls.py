"""Which files a call visibly reads or writes."""

from __future__ import annotations

import ast
import os
from collections.abc import Collection

from . import knowledge
from .facts import FileUse

ANY_FILE = ""
_IMAGE_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "PDF")  # as in `image.save(path, "PNG")`
_PATH_KEYWORDS = ("file", "f", "fp", "path", "fname", "filename", "filepath", "filepath_or_buffer", "path_or_buf")


def called_name(call: ast.expr) -> str:
    function = call.func if isinstance(call, ast.Call) else None
    return (
        function.id if isinstance(function, ast.Name) else function.attr if isinstance(function, ast.Attribute) else ""
    )


def literal_text(node: ast.expr) -> str | None:
    if isinstance(node, ast.Call) and called_name(node) in ("Path", "str") and len(node.args) == 1:
        return literal_text(node.args[0])
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def file_use(call: ast.Call, handles: Collection[str], local: Collection[str]) -> FileUse | None:
    """`handles` are names of open files, already accounted for. `local` names have no value yet."""
    name = called_name(call)
    receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
    module = receiver.id if isinstance(receiver, ast.Name) else ""
    if name in knowledge.FILE_MODULES.get(module, ()) or (module == "subprocess" and name in knowledge.COMMANDS):
        return FileUse(writes=True)
    if not (name == "open" or name in knowledge.FILE_WRITERS | knowledge.FILE_READERS or name.startswith("read_")):
        return None
    arguments, candidates = _arguments(call), path_arguments(call)
    writes = name in knowledge.FILE_WRITERS
    if name == "open":
        modes = [*arguments[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
        writes = any(set(literal_text(mode) or "w") & set("wax+") for mode in modes)
    names = [node.id for node in candidates if isinstance(node, ast.Name)]
    if not candidates or any(called_name(node) == "open" for node in candidates) or set(names) & set(handles):
        return None
    if name in ("glob", "rglob", "copyfile", "copytree", "urlretrieve"):
        return FileUse(writes)
    if paths := tuple(filter(None, map(literal_text, candidates))):
        return FileUse(writes, paths)
    return FileUse(writes, (), tuple(name for name in names if name not in local))


def path_arguments(call: ast.Call) -> list[ast.expr]:
    """Those that may name its file. `dump(obj, path)` and `torch.save(obj, path)` have it second."""
    count = 2 if called_name(call) in ("save", "dump", "save_model", "save_file", "write_table") else 1
    if called_name(call) == "save" and call.args[1:] and (literal_text(call.args[1]) or "").upper() in _IMAGE_FORMATS:
        count = 1
    return [*_arguments(call)[:count], *(keyword.value for keyword in call.keywords if keyword.arg in _PATH_KEYWORDS)]


def _arguments(call: ast.Call) -> list[ast.expr]:
    match call.func:
        case ast.Attribute(value=receiver, attr=name) if name in knowledge.PATH_METHODS and _may_be_path(receiver):
            return [receiver, *call.args]
    return list(call.args)


def _may_be_path(receiver: ast.expr) -> bool:
    text = ast.unparse(receiver)
    return text not in ("os", "os.path", "glob", "io", "gzip", "bz2", "lzma", "codecs", "tarfile", "Image")


class Files:
    """The files that a cell reads and writes, as absolute paths."""

    def __init__(self) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()

    def add(self, use: FileUse, values: list[object]) -> None:
        known = [*use.paths, *(value for value in values if isinstance(value, str | os.PathLike))]
        paths = {os.path.abspath(os.path.expanduser(os.fsdecode(path))) for path in known} or {ANY_FILE}
        (self.written if use.writes else self.read).update(paths)

    def overlaps(self, other: Files) -> bool:
        """A prefix counts: it covers a folder, and a suffix that a library adds."""
        pairs = ((self.written, other.read | other.written), (self.read, other.written))
        return any(a.startswith(b) or b.startswith(a) for ours, theirs in pairs for a in ours for b in theirs)
