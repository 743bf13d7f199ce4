"""Bokeh. Its state says where `show` sends a plot."""

from __future__ import annotations

from typing import Any

from ..library import Library
from ..settings import Option, Options, Setters


def _field(name: str) -> Option:
    return Option(lambda io: getattr(io.curstate(), name), lambda io, value: setattr(io.curstate(), name, value))


def _file(io: Any) -> tuple[Any, ...] | None:
    file = io.curstate().file
    return file and (file.filename, file.title, file.resources.mode)


def _set_file(io: Any, file: tuple[Any, ...] | None) -> None:
    if file is None:
        io.curstate()._file = None
    else:
        io.curstate().output_file(*file)


_OUTPUT = {"notebook": _field("_notebook"), "front end": _field("_notebook_type"), "file": Option(_file, _set_file)}

LIBRARY = Library(
    settings=[Options("bokeh.output", _OUTPUT, module="bokeh.io.state")],
    setters=[Setters("bokeh", "output_notebook output_file reset_output")],
)
