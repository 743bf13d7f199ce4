"""What a leader and a worker tell each other.

A *log* is a list of entries, each a tuple. One that begins with a unit's number has the values for that unit.
One that begins with a `Special` is for the leader's own code.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._execution.asking import AnyLine
from ..._execution.errors import PackedError
from ..._execution.settings import changes
from ..cells.homes import Homes
from ..transfer.parcels import Parcel, Token
from .counting import Count
from .handles import STAND_IN

if TYPE_CHECKING:
    from ..._api.seeding import ItemSeeds
    from ..cache.files import FileWatch

Entry = tuple[Any, ...]


class Refusal(Exception):
    """The loop would not give what it gives without the magic."""

    def for_user(self) -> Exception:
        from IPython.core.error import UsageError

        why = STAND_IN.sub(r"\1", str(self))
        return UsageError(f"%%parallel cannot run this loop: {why} With %%remote it runs in order, in the background.")


class Special(enum.IntEnum):
    OUTPUT = -1  # a kind and a text
    GUESS = -2  # its number, the values of its private names, and a digest of what it gave
    WATCH = -3  # a unit's number, and by name the values that the tail must not change before the next CHECK
    CHECK = -4
    PAUSE = -5  # a unit that may break comes next: the index of the private values at that point
    DRAWS = -6  # a package, the state of its generator, and whether this item has sent one before
    TURN = -7  # an item's entries come next: its number, and the item
    HANDLED = -8  # within a unit's entry: the packed error that the work is handling
    GENERATORS = -9  # a unit that may break is coming: the states of the seeded generators


class Act(enum.Enum):
    """What an item does that would concern the figures of those before it."""

    REACH = 0  # for the current figure, or one with a number
    SHOW = 1
    CLOSE_ALL = 2


class Handing(NamedTuple):
    """The care that a unit's values need, where more work follows it, or it may break or draw."""

    labels: list[str]  # of its values
    looked_at: list[int]  # those that the work must not change afterwards
    watched: list[str]  # names that the work goes on using, so the tail must not change them
    pauses: bool
    may_draw: bool  # from a generator that the item has seeded
    text: str
    has_work_after: bool = True  # in the same item
    caught: tuple[str, ...] = ()  # the names of the handlers that it is in, which a `break` deletes


class Task(NamedTuple):
    """All that is the same for every batch."""

    code: bytes  # marshalled
    filename: str
    source: str
    shared: Parcel  # the names, and then the values, that all items read
    targets: list[str]
    private: list[str]
    unsure: list[str]
    spared: list[str]  # private names that every item assigns, so only the last batch need send them
    ordered: list[str]
    counts: dict[str, Count]  # of those that the work has too
    reused: dict[str, tuple[set[Any], bool]]  # the keys that each item sets on one, and whether it then fits it
    handings: dict[int, Handing]
    seeds: ItemSeeds | None
    watched: changes.Watched
    homes: Homes
    line: AnyLine
    seeds_itself: bool
    evaluates: bool
    uses_shell: bool
    opens_figures: bool
    watches_files: bool


class Order(NamedTuple):
    load: list[Any]  # items, among which a parcel stands for all of its own
    first: int
    budget: float
    may_be_last: bool


class Values(NamedTuple):
    """Of the private names."""

    assigned: dict[str, Any]
    deleted: list[str]
    lost: list[str]  # they cannot be sent


class Content(NamedTuple):
    """The part of a report that holds the user's objects."""

    figures: list[Any]  # that are still open
    log: list[Entry]
    last: Values
    pauses: list[Values]
    states: dict[Token, Any]  # of the objects in items that have changed
    caches: dict[Token, dict[str, Any]]  # the cached properties that have been filled in


@dataclass
class Report:
    content: Parcel | None = None
    ends: list[int] = field(default_factory=list)  # where each item's entries end
    memory: dict[Token, Any] = field(default_factory=dict)  # of the arrays in items that have changed
    has_broken: bool = False  # its last item did
    was_stopped: bool = False
    error: PackedError | None = None  # of its last item
    refusal: str = ""
    settings: changes.Changes = field(default_factory=dict)
    drew: set[str] = field(default_factory=set)  # from the seeded generators of these packages
    generators: dict[str, Any] = field(default_factory=dict)  # the last states of the seeded ones
    files: FileWatch | None = None
    acts: list[Act] = field(default_factory=list)  # of its last item, on figures


def digest_of_guess(value: object) -> str:
    """The same in every process."""
    from ..cache.inventory import digest_of_value

    return f"={digest_of_value(value)}"
