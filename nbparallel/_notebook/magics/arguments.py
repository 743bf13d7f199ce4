"""A magic's line: options first, then text that may be Python and so must not be split like a command."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from IPython.core.error import UsageError

from ... import _words

Converter = Callable[[str], Any] | None  # None for a flag. It raises ValueError with what it expects.
_OPTION = re.compile(r"\s*(--?[^\W\d][\w-]*)(=?)")
_VALUE = re.compile(r"""\s*((?:"[^"]*"|'[^']*'|,\s+(?!-|for\b)|[^\s"'])+)""")
_DURATION = re.compile(r"([\d.]+)\s*(ms|s|sec|m|min|h|d|)")
_SECONDS = {"ms": 0.001, "": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def amount(text: str) -> float:
    if not 0 <= _number(text) < math.inf:
        raise ValueError("a number, 0 or more")
    return float(text)


def gpus(text: str) -> float:
    if amount(text) > 1 and not float(text).is_integer():
        raise ValueError("a whole number, or a fraction below 1")
    return float(text)


def count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("a whole number")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ValueError("a whole number below 2**32")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError("a whole number, 1 or more")
    return int(text)


def duration(text: str) -> float:
    parts = _DURATION.findall(text)
    seconds = sum(_number(number) * _SECONDS[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != text or not seconds > 0:
        raise ValueError("a time such as 30s, 10m or 1h30m")
    return seconds


def size(text: str) -> int:
    match = re.fullmatch(r"([\d.]+)([kmgt]?)b?", text.lower())
    if match is None or not _number(match[1]) > 0:
        raise ValueError("a size such as 500MB or 8GB")
    return int(float(match[1]) * _BYTES[match[2]])


def name(text: str) -> str:
    if not text.isidentifier() or keyword.iskeyword(text):
        raise ValueError("a name")
    return text


def names(text: str) -> list[str]:
    try:
        return list(dict.fromkeys(name(part.strip()) for part in text.split(",")))
    except ValueError:
        raise ValueError("names, with commas between them") from None


def parse(magic: str, line: str, options: Mapping[str, Converter]) -> tuple[dict[str, Any], str]:
    """The leading options, by name without the dashes, and the rest of the line."""
    found: dict[str, Any] = {}
    while match := _OPTION.match(line):
        option, line = match[1], line[match.end() :]
        if option not in options:
            hint = _words.suggestion(option, list(options)) or f" Its options are {', '.join(options) or 'none'}."
            raise UsageError(f"{magic} has no option {option}.{hint}")
        if option[2:] in found:
            raise UsageError(f"{option} is given twice.")
        convert, value = options[option], _VALUE.match(line)
        if convert is None and match[2]:
            raise UsageError(f"{option} takes no value.")
        if convert is None:
            found[option[2:]] = True
            continue
        if value is None or value[1].startswith("--"):
            raise UsageError(f"{option} needs a value.")
        try:
            found[option[2:]] = convert(value[1].strip("'\""))
        except ValueError as expected:
            raise UsageError(f"{option} takes {expected}, not {value[1]!r}.") from None
        line = line[value.end() :]
    rest = line.strip()
    return found, "" if rest.startswith("#") else rest


def exclusive(found: Mapping[str, Any], *pairs: tuple[str, str]) -> None:
    for first, second in pairs:
        if first in found and second in found:
            raise UsageError(f"--{first} and --{second} cannot be used together.")


def misplaced(text: str) -> str:
    """A hint, if Python text that did not parse ends in an option."""
    late = re.search(r"\s(--[a-z]+)", text)
    return f" Options such as {late[1]} go first." if late else ""


def resources(found: Mapping[str, Any]) -> dict[str, Any]:
    return {f"num_{key}": found[key] for key in ("cpus", "gpus") if key in found}
