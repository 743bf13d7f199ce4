"""Which card a value goes to. Each process numbers only the cards that it sees, so a value travels with its *home*.

On an engine a value goes to the engine's own card. What that card then makes has the home of the first value that
came to it, so that an optimizer's state ends up beside its weights. If none came, the card itself is the home.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Home(NamedTuple):
    number: int  # of a card in the kernel or, with a `uuid`, in the engine that made the value
    uuid: str | None = None


homes: dict[int, Home] | None = None  # in an engine, by its own numbers: of what has come for the running work


def start_with(known: dict[int, Home]) -> None:
    global homes
    homes = known.copy()


def so_far() -> dict[int, Home]:
    return dict(homes or {})


def home_of(number: int, uuid_of: Callable[[int], str]) -> Home:
    if homes is None:
        return Home(number)
    return homes.get(number) or Home(number, uuid_of(number))


def number_for(home: Home, count: int, uuid_of: Callable[[int], str]) -> int:
    """This process has `count` cards."""
    if homes is not None:
        homes.setdefault(home.number % count, home)
    elif home.uuid and count > 1:  # a cluster's card is none of the kernel's
        return next((number for number in range(count) if uuid_of(number) == home.uuid), 0)
    return home.number % count
