"""This process's settings: what it sends with its work, and on an engine, what it takes on and undoes.

The hard part is that imports change settings too, and an import happens once, at a moment that depends on
the engine. So an engine looks before and after each import that its work makes:

- A library that has just arrived takes on what was waiting for it, before the work goes on.
- If the submitter has made the same import, its settings are the later word. What the import did is
  overruled. Tables that refuse duplicates are emptied of the submitter's entries meanwhile.
- Otherwise what the import did becomes the engine's own, and outlasts the work.
- Either way, it is not a change made by the work.

A set-up counts as an import that the submitter has not made, but the submitter's items still win.
"""

from __future__ import annotations

import array
import contextlib
import sys
import threading
import types
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import xxhash

from ..._threads import new_lock
from ..._values.library import PACKAGES
from ..._values.settings import ABSENT, Items, differences
from .. import imports, interrupts
from . import attributes, process, registrars, setups
from .attributes import Place
from .catalogue import Catalogue
from .setups import Setup
from .track import NOTHING, Given, Parcels, Track, rebase

_SETUP = ""  # in place of a module's name
_PATIENCE = 5  # seconds


class Snapshot(NamedTuple):
    groups: dict[str, Given]
    places: tuple[Place, ...]
    modules: bytes  # a checksum of the name of each that is imported
    setups: dict[str, Setup]


EMPTY = Snapshot({}, (), b"", {})


class Mark:
    """The settings at some moment, but for what imports have done since."""

    def __init__(self, groups: dict[Track, Items]) -> None:
        self.groups = groups


def _checksum(name: str) -> int:
    return xxhash.xxh32_intdigest(name.encode(errors="replace"))


class Keeper:
    def __init__(self) -> None:
        self._attributes, self._registrars = attributes.Attributes(), registrars.Registrars()
        self._catalogue = Catalogue([*process.GROUPS, self._registrars, self._attributes])
        self._tracks: dict[str, Track] = {}
        self._live: list[Track] = []  # those whose library is imported
        self._fresh: list[Track] = []  # on an engine: live, but yet to take on what they were given
        self._marks: weakref.WeakSet[Mark] = weakref.WeakSet()
        self._lock = new_lock()
        self._notes: dict[str, bool] = {}  # whether each has been handed out
        self._followed: Snapshot | None = None  # None in the kernel
        self._submitters_modules: frozenset[int] = frozenset()
        self._modules = 0, b""
        self._captured = EMPTY
        self._setups_run: set[str] = set()
        self._setups: dict[str, Setup] = {}  # by key; replaced, never changed
        self.revision = 0  # counts what we do ourselves that must end a burst
        self.setup_variables: dict[str, str] = {}  # what set-ups have put in the environment, but not in the kernel's

    # In any process

    def _track(self, name: str) -> Track:
        if name not in self._tracks:
            self._tracks[name] = Track(self.note)
        return self._tracks[name]

    def note(self, text: str) -> None:
        self._notes.setdefault(text, False)

    def take_notes(self) -> list[str]:
        """Each is handed out once."""
        new = [text for text, is_said in self._notes.items() if not is_said]
        self._notes.update(dict.fromkeys(new, True))
        return new

    def _discover(self, module: object = None) -> None:
        for group in self._catalogue.arrivals():
            track = self._track(group.name)
            track.group = group
            self._catalogue.accept(group)
            self._live = [*self._live, track]
            if self._followed is not None:
                track.own = track.read()
                self._fresh.append(track)
        if self._followed is not None:
            for group in self._catalogue.coming():
                if group.module_name not in sys.modules:
                    imports.after_import(group.module_name, self._discover)

    def _sent_ahead(self) -> list[Track]:
        return [track for track in self._live if track.group not in process.GROUPS]

    def words(self) -> set[str]:
        """The names by which code visibly changes a setting."""
        steps = {step for place in self._attributes.places for step in place[1:][-2:] if isinstance(step, str)}
        return self._catalogue.words | steps | {"setattr"}

    def follow_code(self, places: Iterable[Place], imported: Iterable[registrars.Registrar] = ()) -> None:
        """From now on, these are settings too."""
        with self._lock:
            self._discover()
            self.revision += 1
            self._registrars.follow(imported)
            if new := [place for place in places if place not in self._attributes.places]:
                track = self._track(attributes.NAME)
                before = track.read()
                self._attributes.follow(new)
                after = track.read()
                if self._followed is not None:
                    rebase(track.own, before, after)
                    if track.expected is not None:
                        rebase(track.expected, before, after)
                self._rebase_marks(track, before, after)

    def _rebase_marks(self, track: Track, before: Items, after: Items) -> None:
        for mark in self._marks:
            if track in mark.groups:
                rebase(mark.groups[track], before, after)

    def mark(self) -> Mark:
        with self._lock:
            self._discover()
            mark = Mark({track: track.read() for track in self._live})
            self._marks.add(mark)
            return mark

    def changed_since(self, mark: Mark) -> dict[Track, Items]:
        with self._lock:
            found = {track: differences(before, track.read()) for track, before in list(mark.groups.items())}
            return {track: changes for track, changes in found.items() if changes}

    def take(self, groups: Mapping[str, Parcels], home: dict[str, Any] | None) -> None:
        """Set these items, each now or when its library is imported."""
        with self._lock:
            self.follow_code(groups.get(attributes.NAME, ()))
            for name, wanted in groups.items():
                self._track(name).home = home
                self._track(name).take(wanted)
            if process.ENVIRONMENT.name in groups:
                self.reread_environment()
            if self._followed is None:
                self._attend_while_waiting()

    def reread_environment(self) -> None:
        for track in self._live:
            assert track.group is not None
            track.group.reread_environment()

    def package_of_variable(self, name: str) -> str:
        groups = (track.group for track in self._live if track.group and track.group.variables)
        return next((group.package for group in groups if name.startswith(group.variables)), "os")

    def differs_from_new(self, name: str) -> bool:
        """For a group that reads as empty until something is set: whether this process has been given any."""
        track = self._track(name)
        return bool(track.waiting or track.parcels())

    # In a submitter

    def capture(self) -> Snapshot:
        """The same object for as long as nothing has changed."""
        with self._lock:
            self._discover()
            is_main = threading.current_thread() is threading.main_thread()
            groups = {}
            for name, track in list(self._tracks.items()):
                if track.group not in process.GROUPS:
                    given = track.pack(reads=is_main or not (track.group and track.group.per_thread))
                    if given is not NOTHING:
                        groups[name] = given
            snapshot = Snapshot(groups, tuple(self._attributes.places), self._imported(), self._setups)
            if snapshot != self._captured:
                self._captured = snapshot
            return self._captured

    def functions(self) -> list[types.FunctionType]:
        """Those that the settings hold and that travel by value, with those that they name."""
        with self._lock:
            self.capture()
            return [function for track in self._live for function in track.functions()]

    def keep_setup(self, key: str, setup: Setup | None) -> None:
        """It replaces the one with that key, in that one's place in the order. None removes that."""
        replaced = {**self._setups, key: setup}
        self._setups = {name: kept for name, kept in replaced.items() if kept is not None}
        self.revision += 1

    def excuse_changes(self, mark: Mark) -> None:
        """A set-up has made them, so it is no loss if they cannot travel."""
        with self._lock:
            self._discover()
            for track in self._live:
                track.excused.update(differences(mark.groups.get(track, {}), track.read()))

    def _imported(self) -> bytes:
        if self._modules[0] != (count := len(sys.modules)):
            inert = sys.stdlib_module_names | {"nbparallel"}
            names = (name for name in list(sys.modules) if name.partition(".")[0] not in inert)
            checksums = self._submitters_modules.union(map(_checksum, names))
            self._modules = count, array.array("I", sorted(checksums)).tobytes()
        return self._modules[1]

    def _attend_while_waiting(self) -> None:
        is_waiting = any(track.waiting for track in self._tracks.values())
        imports.around_imports(self._around_kernels_import if is_waiting else None)

    @contextlib.contextmanager
    def _around_kernels_import(self, name: str) -> Iterator[None]:
        with imports.as_one_import():
            yield
        with self._locked_for_import():
            self._discover()
            for track in self._live:
                track.take_waiting()
            self._attend_while_waiting()
            self._say_notes()

    # On an engine

    def follow(self, wanted: Snapshot, keeps_own: bool) -> bool:
        """Take on the submitter's settings, or with `keeps_own` only its changes. True if anything was set."""
        with self._lock:
            last = self._followed
            is_changed = self._take_on(wanted, keeps_own)
            if new := [setup for setup in wanted.setups.values() if setup.serial not in self._setups_run]:
                self._run_setups(new)
            if is_changed or last is not wanted:
                self._say_notes()
            return is_changed

    @interrupts.uncut
    def _take_on(self, wanted: Snapshot, keeps_own: bool) -> bool:
        """It records what is in force as it goes, so nothing would finish a half that a cancel had left."""
        last, self._followed = self._followed, wanted
        if last is None:
            self._start_following()
        if last is not wanted:
            self._receive(wanted, last, keeps_own)
        if not keeps_own:
            self._forget_changes()
        self._discover()
        is_changed = self._welcome()
        if not keeps_own and self._conform():
            is_changed = True
        return is_changed

    def given(self) -> dict[str, Parcels]:
        """What the submitter sent, by group."""
        return {name: track.parcels() for name, track in list(self._tracks.items())}

    @property
    def setups(self) -> list[Setup]:
        return list(self._setups.values())

    def _start_following(self) -> None:
        for track in self._live:
            track.own = track.read()
        for package in PACKAGES:
            imports.after_import(package, self._discover)
        imports.around_imports(self._around_engines_import)

    def _receive(self, wanted: Snapshot, last: Snapshot | None, keeps_own: bool) -> None:
        if last is None or last.modules != wanted.modules:
            self._submitters_modules = frozenset(array.array("I", wanted.modules))
            self._modules = 0, b""
        self._setups = wanted.setups
        self.follow_code(wanted.places)
        for name in dict.fromkeys([*self._tracks, *wanted.groups]):
            track, given = self._track(name), wanted.groups.get(name, NOTHING)
            if keeps_own and track not in self._fresh:
                track.catch_up(given)
            else:
                track.given = given

    def _forget_changes(self) -> None:
        """Drop what an earlier cell's changes left waiting. What was given and still waits is found again."""
        for track in self._tracks.values():
            if track.waiting and (track.group is None or not track.waiting.items() <= track.parcels().items()):
                track.waiting, track.expected = {}, None

    def _conform(self) -> bool:
        wrong = [track for track in self._sent_ahead() if not track.conforms()]
        if not wrong:
            return False
        for track in wrong:
            track.waiting = {}
            track.conform(self._submitter_has)
        for track in self._sent_ahead():  # all, since an attribute may be in two groups
            track.expected = track.read()
        return True

    def _submitter_has(self, module: str) -> bool:
        return module != _SETUP and _checksum(module) in self._submitters_modules

    def _welcome(self) -> bool:
        """Give the libraries that have just arrived what was waiting for them."""
        had_any = bool(self._fresh)
        while self._fresh:
            track = self._fresh.pop(0)
            changes, track.waiting = track.waiting, {}
            if track.group not in process.GROUPS:
                track.conform(self._submitter_has)
                track.expected = track.read()
            track.take(changes)
            for mark in self._marks:
                mark.groups[track] = track.read()
        return had_any

    def welcome_shell(self) -> None:
        """The shell's groups become ready when it is made, which no import tells."""
        if self._followed is not None:
            with self._locked_for_import():
                earlier, self._fresh = self._fresh, []  # those are in the middle of an import
                self._discover()
                self._welcome()
                self._fresh = earlier

    @contextlib.contextmanager
    def _locked_for_import(self) -> Iterator[None]:
        """The thread that has our lock may be waiting for the lock of the module that this one imports."""
        has_it = self._lock.acquire(timeout=_PATIENCE)
        try:
            yield
        finally:
            if has_it:
                self._lock.release()

    @contextlib.contextmanager
    def _around_engines_import(self, name: str) -> Iterator[None]:
        with self._locked_for_import():
            start, withdrawn = {track: track.read() for track in self._live if track not in self._fresh}, {}
            for track in start:
                assert track.group is not None
                repeats = track.group.refuses_duplicates and self._submitter_has(name)
                if repeats or (name == _SETUP and track.given.is_complete):
                    withdrawn[track] = track.withdraw()
        try:
            with imports.as_one_import():
                yield
        finally:
            with self._locked_for_import():
                self._after_import(name, start, withdrawn)

    def _after_import(self, name: str, start: dict[Track, Items], withdrawn: dict[Track, Items]) -> None:
        self._discover()
        for track, before in start.items():
            taken = withdrawn.get(track, {})
            changes = differences({item: before[item] for item in before if item not in taken}, track.read())
            self._judge(name, track, before, changes)
            track.write(taken)
        lasting: list[tuple[Track, Items]] = []  # to outlast the welcome, as the work has made them
        for track in self._fresh:
            changes = differences(track.own, track.read())
            track.adopt(changes, name)
            if name != _SETUP and not self._submitter_has(name):
                lasting.append((track, changes))
        for track, before in start.items():
            track.take_waiting()
            if track.group is not self._registrars:  # that a module is imported is a change that goes back
                self._rebase_marks(track, before, track.read())
        self._welcome()
        for track, changes in lasting:
            before = track.read()
            track.write(changes)
            self._rebase_marks(track, before, track.read())
        self._say_notes()

    def _judge(self, name: str, track: Track, before: Items, changes: Items) -> None:
        """Keep or overrule what an import did to a library that was there before it."""
        is_known = self._submitter_has(name)
        if track.group not in process.GROUPS:
            track.adopt(changes, name)
            if is_known:
                track.overrule(before, changes)
        elif is_known and track.group is process.FILTERS:
            track.write({item: before.get(item, ABSENT) for item in changes})
        elif is_known and track.group is process.ENVIRONMENT:
            track.overrule(before, changes)
        elif name == _SETUP and track.group is process.ENVIRONMENT:
            self.setup_variables.update((key, value) for key, value in changes.items() if value is not ABSENT)

    def _run_setups(self, new: list[Setup]) -> None:
        """Of a variable that a set-up has also set in the kernel, the kernel has the later word, even to remove it."""
        before = process.ENVIRONMENT.read()
        try:
            for setup in new:
                with self._around_engines_import(_SETUP):
                    setups.run(setup)
                self._setups_run.add(setup.serial)
        finally:
            shared = {name for setup in new for name in setup.variables}
            self.setup_variables = {name: text for name, text in self.setup_variables.items() if name not in shared}
            changes = differences(process.ENVIRONMENT.read(), before)
            if undone := {name: value for name, value in changes.items() if name in shared}:
                process.ENVIRONMENT.write(undone)
                self.reread_environment()

    def _say_notes(self) -> None:
        for text in self.take_notes():
            print(f"nbparallel: {text}", file=sys.stderr)
            if self._followed is not None:
                del self._notes[text]


keeper = Keeper()
