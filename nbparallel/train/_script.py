"""Reading a script as Python would."""

from __future__ import annotations

import codecs
import contextlib
import io
import linecache
import os
import re
import tokenize
from typing import IO, Any, NamedTuple

import xxhash

ScriptSource = str | os.PathLike[str] | bytes | bytearray | IO[bytes] | IO[str]

_LINE_END = re.compile(rb"\r\n?")


class Script(NamedTuple):
    text: str
    filename: str  # an absolute path, or a name in angle brackets

    @property
    def is_file(self) -> bool:
        return not self.filename.startswith("<")

    @property
    def name(self) -> str:
        return os.path.basename(self.filename) if self.is_file else "the script"

    def compile(self) -> Any:
        if not (self.is_file and os.path.isfile(self.filename)):  # tracebacks need the lines
            linecache.cache[self.filename] = len(self.text), None, io.StringIO(self.text).readlines(), self.filename
        return compile(self.text, self.filename, "exec", dont_inherit=True)


def read(source: ScriptSource) -> Script:
    """A syntax error is raised here, before any process starts."""
    content: str | bytes
    path: object = None
    if isinstance(source, bytes | bytearray):
        content = bytes(source)
    elif isinstance(source, str | os.PathLike):
        if isinstance(source, str) and "\n" in source:
            raise ValueError("A string is taken as the script's path. To pass its source, use source.encode().")
        path = os.path.expanduser(source)
        with open(path, "rb") as file:
            content = file.read()
    elif hasattr(source, "read"):
        content, path = _read_file(source), getattr(source, "name", None)
    else:
        raise TypeError(f"The script must be a path, bytes or an open file, not {type(source).__name__}.")
    filename = os.path.abspath(path) if isinstance(path, str) and os.path.isfile(path) else ""
    text = content if isinstance(content, str) else _decode(content, filename or "The script")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    script = Script(text, filename or f"<script-{xxhash.xxh32_hexdigest(text.encode(errors='replace'))}>")
    script.compile()
    return script


def _read_file(file: Any) -> str | bytes:
    """A file that stands at its end, because it has just been written or used, is read from its start."""
    seekable = getattr(file, "seekable", lambda: False)()
    if seekable and file.tell():
        if rest := file.read():
            return rest  # type: ignore[no-any-return]
        file.seek(0)
    if not hasattr(file, "buffer") or not seekable:
        return file.read()  # type: ignore[no-any-return]
    # `open(path)` takes its encoding from the locale. It counts only where Python's own rule fails.
    data: bytes = file.buffer.read()
    try:
        return _decode(data, "The script")
    except SyntaxError:
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode(file.encoding)
        raise


def _decode(data: bytes, name: str) -> str:
    fix = "Save it as UTF-8, or declare its encoding in its first line, as in `# coding: cp1252`."
    if b"\0" in data:
        raise SyntaxError(f"{name} has null bytes, as UTF-16 does, which Python does not run. Save it as UTF-8.")
    data = _LINE_END.sub(b"\n", data)
    # Only the declaration is looked for here. Other text in those two lines is in the declared encoding.
    head = data if data.startswith(codecs.BOM_UTF8) else re.sub(rb"[\x80-\xff]", b"?", data)
    try:
        return data.decode(tokenize.detect_encoding(io.BytesIO(head).readline)[0])
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SyntaxError(f"{name} is not valid {error.encoding} in line {line}. {fix}") from None
