"""JSON files that a kill cannot leave half written, and that are read as editors may have saved them."""

from __future__ import annotations

import json
import os
import warnings
from pathlib import Path
from typing import Any

from .. import _words
from ..exceptions import NbparallelWarning


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def replace(path: Path, content: bytes) -> None:
    draft = draft_of(path)
    draft.write_bytes(content)
    os.replace(draft, path)


def to_json(value: object) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"


def to_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _text(path: Path) -> str:
    content = path.read_bytes()
    return content.decode(json.detect_encoding(content), errors="replace")


def read_json(path: Path) -> dict[str, Any]:
    """A ValueError names the file, whatever is wrong with it."""
    try:
        value = json.loads(_text(path))
    except (FileNotFoundError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} is {'missing' if isinstance(error, OSError) else f'damaged ({error})'}") from None
    if not isinstance(value, dict):
        raise ValueError(f"{path} is damaged (it holds no JSON object)")
    return value


def read_lines(path: Path, counter: str, is_complete: bool = False) -> tuple[list[dict[str, Any]], bool]:
    """The objects in a file of JSON lines, in the order of their key `counter`, and whether it has warned.

    A bad line loses only itself. Unless the file `is_complete`, an unended last line is being written, or was.
    """
    if not path.exists():
        return [], False
    lines = _text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    found, damaged = {}, []
    for number, line in enumerate(lines, 1):
        try:
            value = json.loads(line)
            if type(value[counter]) is not int:
                raise TypeError
            found[value[counter]] = value
        except (ValueError, TypeError, KeyError, RecursionError):
            if line.strip() and (number < len(lines) or is_complete):
                damaged.append(str(number))
    if damaged:
        which = f"line {damaged[0]}" if len(damaged) == 1 else f"{len(damaged)} lines, from line {damaged[0]} on"
        warn(f"{path} is damaged: skipped {which}. Each line must be one result, as JSON.")
    return [found[key] for key in sorted(found)], bool(damaged)


def warn(text: str) -> None:
    warnings.warn(_words.inert(text), NbparallelWarning, stacklevel=2)
