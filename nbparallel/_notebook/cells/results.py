"""What the end of a remote cell does to the notebook's objects, and to the cells that are still pending."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable
from typing import Any

from ... import _words
from ..._execution.settings import changes
from ..._values.library import rules_of
from ..._values.walker import Mark, Region, only, reach
from ..analysis.file_calls import Files
from ..transfer import outcomes
from ..transfer.ledger import Arrival, Gathering
from ..transfer.outcomes import Outcome
from . import history
from .frames import SharedMemory
from .graph import Graph, State
from .names import Names
from .outside import Outside
from .remote_cell import RemoteCell


def load(remote: RemoteCell, namespace: dict[str, Any]) -> Arrival:
    """Unpickle its results. Of the notebook, this changes only the settings that loading them needs."""
    if not remote.binds:
        return Arrival(Outcome(), None, remote.ledger, namespace)
    for outcome in remote.work.outcomes:
        changes.apply(changes.for_loading(outcome.settings), namespace)
    for module in remote.facts.modules:  # `import a.b` binds `a`, which alone would not have `b`
        if "." in module and remote.facts.imports.get(module.partition(".")[0]):
            with contextlib.suppress(ImportError):
                importlib.import_module(module)
    parts = list(zip(remote.work.outcomes, (ref for _, ref in sorted(remote.work.stored.items())), strict=True))
    if remote.shared is None:
        return Arrival(*parts[0], remote.ledger, namespace)
    gathering = Gathering(remote.id, parts, remote.shared, remote.ledger, namespace)
    if not parts:
        gathering.values = {name: [] for name in remote.effects.sure - remote.shared}
    return gathering


def set_changes(
    remote: RemoteCell, arrival: Arrival, graph: Graph, names: Names, namespace: dict[str, Any], later: list[RemoteCell]
) -> None:
    arrival.missing.pop(history.NAME, None)
    for objects, reason in arrival.lost:
        present, lost = names.public_values().items(), only(objects)
        aliases = (name for name, value in present if name not in arrival.values and reach([value]).overlaps(lost))
        arrival.missing = {**dict.fromkeys(aliases, reason), **arrival.missing}
    remote.missing = {name: outcomes.missing_result(name, reason) for name, reason in arrival.missing.items()}
    if unloaded := arrival.missing.keys() - {name for outcome in remote.work.outcomes for name in outcome.missing}:
        remote.status.unloaded = sorted(unloaded)
        remote.status.refresh(remote.work)
    changed = arrival.changed()
    shared = SharedMemory(changed, names.public_values() if changed else {})
    restored = [names.value(name) for name in remote.spoilt - graph.cells[remote.id].claims]
    replaced = arrival.set_changes(_spared(remote, arrival, graph) | outcomes.inside(reach(restored), changed))
    if missed := shared.out_of_step(remote.effects.reads.union(*(use.names for use in graph.cells[remote.id].uses))):
        warn(
            remote,
            f"{remote.label} wrote to memory that a data frame shares with {_words.listed(missed)}. A frame is one "
            "value there, so the write was not seen on both sides. Make a copy, or run the cell locally.",
        )
    if not replaced:
        return
    for other in later:
        other.ledger.swap(replaced)
    outcomes.swap(namespace, replaced)
    outcomes.swap(names.aside, replaced)
    old = only(old for old, _ in replaced)
    values = {name: value for name, value in names.public_values().items() if name not in arrival.values}
    if holders := [name for name, value in values.items() if reach([value]).overlaps(old)]:
        kinds = _words.listed({type(old).__name__: None for old, _ in replaced})
        text = f"a {kinds} that {remote.label} changed cannot be changed in place, so it was replaced."
        warn(remote, f"{text} The old one is still in {_words.listed(holders)}.")


def _spared(remote: RemoteCell, arrival: Arrival, graph: Graph) -> set[int]:
    """Warn of changes that nobody waited for. Returns the ids of the objects that were changed here as well."""
    uses, changed = graph.cells[remote.id].uses, arrival.changed()
    written = Region()
    for use in uses:
        if isinstance(use.written, Region):
            written.update(use.written)
    spared = outcomes.inside(written, arrival.cached())
    if uses and changed and (late := graph.uses_of(remote.id, only(changed))):
        lost = {id(obj) for obj in changed if only([obj]).overlaps(written)} if written else set()
        names = _words.listed(remote.work.outcomes[0].changed_names) or "one of its inputs"
        remark = " It was changed here too, so the remote change is not applied." if lost else ""
        warn(
            remote,
            f"{remote.label} changed {names} in place in a way that could not be foreseen, and "
            f"{_again(use.user for use in late)}{remark} With `--out` and its name, later cells wait for it.",
        )
        spared |= lost
    return spared


def set_settings(remote: RemoteCell, graph: Graph, namespace: dict[str, Any]) -> None:
    for outcome in remote.work.outcomes:
        for note in changes.apply(outcome.settings, namespace):
            warn(remote, note)
        # A filter that only shows or hides warnings changes no result.
        bearing = (key for key in outcome.settings if key.package != "warnings" or "'error'" in key.label)
        unforeseen = [key for key in bearing if key.package not in remote.sets]
        topics = Outside(Files(), writes={key.package for key in unforeseen})
        if users := [use.user for use in graph.cells[remote.id].uses if unforeseen and topics.overlaps(use.outside)]:
            labels = _words.listed(key.label for key in unforeseen)
            warn(remote, f"{remote.label} set {labels} in a way that could not be foreseen, and {_again(users)}")


def set_last_value(remote: RemoteCell, arrival: Arrival, graph: Graph) -> None:
    value = arrival.values.pop(history.NAME, history.LeftBehind(remote.label))
    if any(outcome.has_last_value for outcome in remote.work.outcomes):
        history.record(remote.cell.outputs.shell, remote.cell.count, value, graph.writers)


def pass_on(remote: RemoteCell, arrival: Arrival, graph: Graph, later: list[RemoteCell], touches: int) -> None:
    """Let the cells that needed this one know the objects that its marks and tokens stood for."""
    heirs = [other for other in later if remote.id in graph.cells[other.id].ancestors]
    if changed := arrival.changed():
        for other in later:
            if other.id > remote.id and other not in heirs and other.effects.read.marks:
                other.missed.append((remote, only(changed)))
    if not heirs:
        return
    made: dict[Mark, Region] = {(remote.id, ""): reach(changed, with_code=False)}
    for name, region in remote.effects.holds.items():
        actual = reach([arrival.values.get(name)], with_code=False)
        for mark in region.marks:
            if mark[0] == remote.id:
                made.setdefault(mark, Region()).update(actual)
    arrival.stored_as_of(touches)
    for heir in heirs:
        taken = heir.effects.reads | heir.effects.optional if remote.id in graph.cells[heir.id].edges.needs else ()
        heir.ledger.keep([*arrival.update_sheets, *(arrival.sheets[name] for name in arrival.sheets.keys() & taken)])
        for region in heir.effects.regions():
            for mark in made.keys() & region.marks:
                region.update(made[mark])
        # Only now can it be seen that a value which the heir took holds what another cell changed.
        for entry in [entry for entry in heir.missed if entry[1].overlaps(heir.effects.read)]:
            heir.missed.remove(entry)
            text = f"{entry[0].label} changed an object that {remote.label}'s results hold, which could not be foreseen"
            warn(heir, f"{text}, and {_again([heir.label])}")


def spoilt_names(remote: RemoteCell, names: Names) -> set[str]:
    """The names of what a cell that did not succeed has changed in place, or was going to."""
    effects, ending = remote.effects, remote.work.ending
    seen = list(remote.work.remains.values()) if ending and ending.state is State.FAILED else []
    region = only(remote.ledger.find(token) for remains in seen for token in remains.changed)
    if not seen:  # nobody saw what it changed. Data that a model merely holds is hardly ever written.
        foreseen = (obj for piece in effects.written.pieces() for obj in piece.objects.values())
        region.update(only(obj for obj in foreseen if not rules_of(obj).is_data)).update(effects.direct)
    values = names.public_values()
    spoilt = {name for name in effects.changes & values.keys() if reach([values[name]]).overlaps(effects.written)}
    region.update(only(values[name] for name in spoilt))
    for name, value in values.items():
        if region and not isinstance(value, type) and reach([value], with_code=False).overlaps(region):
            spoilt.add(name)
    return spoilt | ({name for remains in seen for name in remains.assigned} - effects.assigns)


def keep_remains(remote: RemoteCell) -> None:
    """Of a cell that has failed. The points of a sweep that had finished are among them."""
    work, remote.has_run = remote.work, bool(remote.work.refs)
    for remains in work.remains.values():
        remote.why_no_remains = remains.why_not or remote.why_no_remains
    finished = {task: work.stored[task] for task, result in work.results.items() if isinstance(result, Outcome)}
    refs = {**{task: remains.outcome for task, remains in work.remains.items()}, **finished}
    if remote.can_recover and any(refs.values()):
        remote.remains = [refs.get(task) for task in range(remote.status.spread.count)]


def warn_of_name(remote: RemoteCell, name: str, users: list[str]) -> None:
    warn(remote, f"{remote.label} assigned {name} in a way that could not be foreseen, and {_again(users)}")


def warn(remote: RemoteCell, text: str) -> None:
    """Under that cell, and under the latest one, where the user is looking."""
    remote.cell.write("stderr", f"nbparallel: {text}\n")
    latest = remote.cell.outputs.latest
    if latest.header != remote.cell.header and latest.attended:
        latest.write("stderr", f"nbparallel: {text}\n")


def _again(users: Iterable[str]) -> str:
    names = list(dict.fromkeys(users))
    return f"{_words.listed(names)} already used the old value. Run {'it' if len(names) == 1 else 'them'} again."
