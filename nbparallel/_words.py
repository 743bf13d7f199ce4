"""Sizes, times and amounts as messages spell them."""

import re
from collections.abc import Iterable, Mapping

_MOST_NAMES = 6
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """With the characters spelled out that a terminal or a page would act on. Tabs and line feeds stay."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - _MOST_NAMES
    return ", ".join(names) if rest <= 1 else f"{', '.join(names[:_MOST_NAMES])} and {rest} more"


def size(count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= (scale / 10 if unit == "MB" else scale):
            value = count / scale
            return f"{round(value, 1 if value < 10 else None):g} {unit}"
    return f"{count:.0f} B"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{round(seconds, 2 if seconds < 1 else 1 if seconds < 10 else None):g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def age(seconds: float) -> str:
    for unit, scale in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * scale:
            return f"{seconds // scale:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"


def amount(resource: str, count: float) -> str:
    if resource in ("CPU", "GPU"):
        return f"{count:g} {resource}{'' if count == 1 else 's'}"
    return f"{count:g} of {resource!r}"


def amounts(resources: Mapping[str, float]) -> str:
    return " and ".join(amount(name, count) for name, count in resources.items()) or "no resources"


def suggestion(word: str, choices: list[str]) -> str:
    """ " Did you mean ...?", or nothing."""
    import difflib

    close = difflib.get_close_matches(word, choices, n=1)
    return f" Did you mean {close[0]}?" if close else ""
