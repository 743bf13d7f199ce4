"""An outcome that another kernel can use.

An outcome names the cell's inputs by their tokens, which mean nothing outside its own run. So beside it goes a
parcel of *places*: for each such token, the number that its object has in the inventory. Equal inputs have equal
numbers, so a replay finds the objects to change and to hold.

The content is a dict of builtin types. Its keys are part of the format, and so are the names of our functions
that its pickles call.
"""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._execution.settings import changes
from ..._execution.settings.parcels import Parcel as Setting
from ..._pickling import Packed, classes
from ..._values.library import rules_of
from ..._values.walker import only
from ..transfer import outcomes, parcels
from ..transfer.outcomes import Outcome, Update
from ..transfer.parcels import Parcel, Token, Unpacking, base_of
from .inventory import Inventory, Uncacheable

Content = dict[str, Any]


def content_of(outcome: Outcome, table: Mapping[Token, Any], inventory: Inventory, home: dict[str, Any]) -> Content:
    if any(parcel.packed.refs for parcel in outcome.parcels.values()):
        raise Uncacheable("its results hold refs or actors, which end with the runtime")
    updates = [update for update in outcome.updates if not update.failure]
    held = {token for parcel in outcome.parcels.values() for token in parcel.refers}
    changed = {token for update in updates for token in update.objects | update.blocks | update.cached}
    tokens = sorted(token for token in held | changed if base_of(token) not in outcome.parcels)
    numbers = {id(obj): number for number, obj in enumerate(inventory.objects)} if tokens else {}
    for array in (table[token] for token in changed if rules_of(table[token]).is_block(table[token])):
        is_placed = id(array) in numbers or inventory.blocks.reduce(array)
        if not is_placed and only([array]).overlaps(only(inventory.arrays)):
            raise Uncacheable("it wrote to an array that shares memory with a pending cell's input")
    places = parcels.pack_once([table[token] for token in tokens], 0, home, [inventory.blocks], numbers.get).parcel
    return {
        "plain": outcome.plain,
        "bases": outcome.bases,
        "deleted": outcome.deleted,
        "missing": outcome.missing,
        "parcels": [_flat(parcel) for parcel in outcome.parcels.values()],
        "classes": [classes.token_of(cls) for parcel in outcome.parcels.values() for cls in parcel.packed.classes],
        "tokens": tokens,
        "places": _flat(places),
        "memory": {token: pickle.PickleBuffer(content) for token, content in outcome.memory.items()},
        "updates": [(update.base, list(update.objects), list(update.blocks)) for update in updates],
        "settings": [(tuple(key), tuple(setting)) for key, setting in outcome.settings.items()],
        "draws": {package: draw.last for package, draw in outcome.draws.items() if draw.has_moved},
        "has_last_value": outcome.has_last_value,
    }


def _flat(parcel: Parcel) -> tuple[Any, ...]:
    buffers = [pickle.PickleBuffer(buffer) for buffer in parcel.packed.buffers]
    return parcel.base, bytes(parcel.packed.joined()), buffers, list(parcel.bases)


def _parcel(base: Token, stream: bytes, buffers: list[Any], bases: list[Token]) -> Parcel:
    return Parcel(base, Packed([stream], buffers), [], frozenset(bases), False, {})


def settings_of(content: Content) -> changes.Changes:
    return {changes.Key(*key): Setting(*setting) for key, setting in content["settings"]}


class Loaded(NamedTuple):
    """Nothing of the inputs has changed yet, so the cell could still run."""

    content: Content
    values: dict[Token, Any]  # by base
    known: dict[Token, Any]


def load(content: Content, inventory: Inventory, namespace: dict[str, Any]) -> Loaded:
    changes.apply(changes.for_loading(settings_of(content)))
    places = Unpacking(_parcel(*content["places"]), namespace, inventory.objects).values
    known, values = dict(zip(content["tokens"], places, strict=True)), {}
    stored = [_parcel(*flat) for flat in content["parcels"]]
    referred = frozenset().union(*(parcel.bases for parcel in stored))
    with classes.made_anew(content["classes"]):
        for parcel in stored:
            unpacking = Unpacking(parcel, namespace, known)
            values[parcel.base] = unpacking.values[0]
            if parcel.base in referred:
                known.update(unpacking.objects)
    return Loaded(content, values, known)


def play(loaded: Loaded, namespace: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Do to the namespace and its objects what the run did. Returns the old and the new of those replaced."""
    import numpy

    content, values, known = loaded
    memory = {token: numpy.frombuffer(buffer, "u1") for token, buffer in content["memory"].items()}
    replaced = []
    for base, objects, blocks in content["updates"]:
        update = Update(base, frozenset(objects), frozenset(blocks), [])
        replaced += outcomes.set_changes(update, values[base], memory, known.get)
    outcomes.swap(namespace, replaced)
    namespace.update(content["plain"], **{name: values[base] for name, base in content["bases"].items()})
    for name in content["deleted"]:
        namespace.pop(name, None)
    return replaced
