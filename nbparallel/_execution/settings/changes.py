"""The way back: what a cell has set on its engine, to be set in the kernel and for cells queued behind it.

    mark = watch(watched)           # on the engine, before the cell
    changes = changed_since(mark)   # after it
    apply(changes, namespace)       # in the kernel, or on a later cell's engine

Changes are single items, so `{**earlier, **later}` merges two cells', and what the kernel has set meanwhile
stays. What the cell's imports did is left out, as each process makes those imports itself.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ..._values.library import library_of
from . import parcels, process, registrars
from .attributes import Place
from .keeper import Mark, keeper
from .parcels import Parcel
from .registrars import Registrar
from .track import Parcels


class Watched(NamedTuple):
    """What a cell's code shows that it may set, besides the libraries' declared settings."""

    places: tuple[Place, ...] = ()
    registrars: tuple[Registrar, ...] = ()


class Key(NamedTuple):
    package: str  # whose results it bears on
    group: str
    item: Any
    label: str  # for messages


Changes = dict[Key, Parcel]


def watch(watched: Watched) -> Mark:
    keeper.follow_code(watched.places, watched.registrars)
    mark = keeper.mark()
    for track, items in mark.groups.items():
        if track.group is not None and track.group.name == registrars.NAME:
            for registrar in watched.registrars:  # it counts, even if an earlier cell has imported it here
                items.pop(registrar, None)
    return mark


def changed_since(mark: Mark, namespace: dict[str, Any] | None = None) -> Changes:
    """`namespace` is the cell's, so that the functions among the changes can land on the notebook's."""
    changes: Changes = {}
    for track, items in keeper.changed_since(mark).items():
        group = track.group
        assert group is not None
        for item, value in items.items():
            parcel = parcels.pack(value, group.waits_for(item), namespace)[0]
            if not (parcel.problem and group.is_made_anew(item)):
                package = keeper.package_of_variable(item) if group is process.ENVIRONMENT else group.package_of(item)
                changes[Key(package, group.name, item, group.label(item))] = parcel
    return changes


def left_behind(changes: Changes) -> list[str]:
    """A note for each change that could not travel."""
    return [
        f"{key.label} was set on the engine, but could not be brought back: {parcel.problem}. "
        "Set it in a cell with `%%remote --setup`."
        for key, parcel in changes.items()
        if parcel.problem
    ]


def for_loading(changes: Changes) -> Changes:
    """Those that bear on how a value is loaded, such as the path."""
    return {
        key: parcel
        for key, parcel in changes.items()
        if key.package in ("os", "sys") or library_of(key.package).loads_by_settings
    }


def apply(changes: Changes, namespace: dict[str, Any] | None = None) -> list[str]:
    """Set them in this process. Returns a note for each that failed, or could not travel.

    Give the notebook's `namespace` in the kernel. On an engine give none: functions then bring their globals.
    """
    groups: dict[str, Parcels] = {group.name: {} for group in process.GROUPS}  # first, as imports need them
    for key, parcel in changes.items():
        if not parcel.problem:
            groups.setdefault(key.group, {})[key.item] = parcel
    if changes:
        keeper.take({name: wanted for name, wanted in groups.items() if wanted}, namespace)
    return [*left_behind(changes), *keeper.take_notes()]
