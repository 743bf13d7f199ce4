"""What a run rests on besides its code and its inputs.

Much of it is known only afterwards: which modules it imported, which variables it read, whether it drew. So a
`Witness` is made before the run and asked after it. To check an entry, a witness of the present is asked what differs.

- **Own modules** count by their syntax trees, with all that they import.
- **Libraries** count by their version and their file, if the engine has loaded them.
- **A setting** is the same if the kernel sent the same bytes, or else if its value here is the same. The first needs
  no import. The second holds when one kernel had imported a library and the other had not yet.
- **A variable** of the environment counts if the run read it, if the code names it, or if the notebook has set it.
- **A global generator** counts if the run drew from it before seeding it. One that is not seeded is like any other
  that is not.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import importlib.util
import os
import platform
import re
import sys
from collections.abc import Iterable, Iterator, Set
from typing import Any, NamedTuple

import msgspec

from ..._execution import imports, modules
from ..._execution.settings import changes, parcels, process, registrars
from ..._execution.settings.keeper import keeper
from ..._own_files import is_own_file
from ..._values.generators import digest_of
from ..._values.settings import ABSENT
from ..cells.drawing import Start
from .inventory import Inventory, Uncacheable, digest, digest_of_value
from .signatures import FileConditions, signature_of

_REMEMBERING = re.compile(r"(?i)cache|memo|\bglobal ")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
# These differ between two kernels or two engines, and bear on no result.
_VOLATILE = re.compile(
    r"JPY_.*|.*_THREADS|(CUDA|HIP)_VISIBLE_DEVICES|MPLBACKEND|PYDEVD_.*|OLDPWD|SHLVL|COLUMNS|LINES|_"
)


class Library(NamedTuple):
    path: str
    version: str
    size: int
    modified: int


class Group(NamedTuple):
    """Of settings. Both dicts have digests, by the item's `repr`."""

    module: str
    sent: dict[str, str]
    values: dict[str, str]


class Conditions(msgspec.Struct):
    process: dict[str, str] = {}  # by how a message names each
    modules: dict[str, tuple[str, str]] = {}  # a path and a digest
    libraries: dict[str, Library] = {}
    settings: dict[str, Group] = {}
    variables: dict[str, str] = {}
    generators: dict[str, str] = {}
    absent: list[str] = []  # modules that it tried to import
    files: FileConditions = msgspec.field(default_factory=FileConditions)


# Modules


class Source(NamedTuple):
    digest: str
    imports: frozenset[str]  # all that may be the name of one, relative ones with their dots
    strings: frozenset[str]
    may_remember: bool  # what it has read from a file


@functools.lru_cache(maxsize=1024)
def read_source(text: str | bytes) -> Source:
    tree, imports, strings = ast.parse(text), set[str](), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (f"{node.module}." if node.module else "")
            imports.update(base + alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
    code = ast.unparse(tree)
    return Source(digest(code), frozenset(imports), frozenset(strings), bool(_REMEMBERING.search(code)))


def _own_source(name: str, path: str) -> Source | None:
    try:
        return read_source(modules.text_of(name, path))
    except (OSError, SyntaxError, ValueError):
        return None


def _reached(names: Iterable[str], own: dict[str, str]) -> dict[str, Source]:
    """Those of the own modules that these names lead to. One that imports by a computed name leads to all."""
    found: dict[str, Source] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        waiting += [parent] if (parent := name.rpartition(".")[0]) else []
        if name.partition(".")[0] in ("importlib", "__import__") and not found.keys() >= own.keys():
            waiting += [other for other in own if other not in found and _own_source(other, own[other])]
        if name in own and name not in found and (source := _own_source(name, own[name])):
            found[name] = source
            package = name if own[name].endswith("__init__.py") else parent
            waiting += source.strings & own.keys()
            for imported in source.imports:
                with contextlib.suppress(ImportError, ValueError):
                    waiting.append(importlib.util.resolve_name(imported, package))
    return found


def _file_of(module: object) -> str:
    try:
        path = object.__getattribute__(module, "__dict__").get("__file__")  # does not wake a lazy module
    except AttributeError:
        return ""
    return path if isinstance(path, str) and os.path.isabs(path) else ""


@functools.lru_cache(maxsize=64)
def _versions(folder: str, modified: int) -> dict[str, str]:
    found = (re.fullmatch(r"([^-]+)-(.+)\.dist-info", name) for name in sorted(os.listdir(folder)))
    return {match[1].lower(): match[2] for match in found if match}


def _library(name: str, path: str) -> Library | None:
    folder = os.path.dirname(os.path.dirname(path) if path.endswith("__init__.py") else path)
    try:
        status, versions = os.stat(path), _versions(folder, os.stat(folder).st_mtime_ns)
    except OSError:
        return None
    return Library(path, versions.get(name.lower(), ""), status.st_size, status.st_mtime_ns)


def _loaded_libraries(own: Set[str]) -> dict[str, Library]:
    """Of a namespace package, such as `google`, each part counts."""
    paths = {name: _file_of(module) for name, module in list(sys.modules.items())}
    skipped, found = sys.stdlib_module_names | {"nbparallel"}, {}
    for name, path in paths.items():
        if not path or name in own or name.partition(".")[0] in skipped:
            continue
        is_top = not paths.get(name.rpartition(".")[0])
        is_on_path = is_top and path.startswith(tuple(os.path.join(entry, *name.split(".")) for entry in sys.path))
        if (is_on_path or is_own_file(path)) and (library := _library(name, path)):
            found[name] = library
    return found


def _is_found_at(name: str, path: str) -> bool:
    """Another folder may have come before its own. This imports nothing, so it trusts a submodule's place."""
    if name in sys.modules:
        return _file_of(sys.modules[name]) == path
    spec = None if "." in name else importlib.util.find_spec(name)
    return spec is None or spec.origin == path


def _is_outdated(name: str, path: str) -> bool:
    """This process has loaded it from a file that has changed since."""
    found = signature_of(path)
    return found is not None and not modules.was_sent(name) and modules.loaded_at(name) < found.changed


def _is_absent(name: str) -> bool:
    return name.isidentifier() and name not in sys.modules and importlib.util.find_spec(name) is None


# Settings


def _value_digest(value: object) -> str:
    try:
        return digest_of_value(value)
    except Uncacheable:
        return type(value).__name__


def _followed(name: str) -> bool:
    return name != registrars.NAME and all(name != group.name for group in process.GROUPS)


def _setups() -> str:
    def inputs(values: bytes) -> str:
        namespace: dict[str, Any] = {"__name__": "__main__"}
        return digest(Inventory(parcels.load(parcels.Parcel(b"", bare=values), namespace), namespace).digests)

    return digest([(read_source(setup.source).digest, inputs(setup.values)) for setup in keeper.setups])


def _error_filters() -> str:
    """Libraries add filters for their own classes when they are imported."""
    filters = [entry for entry in process.FILTERS.read() if entry[0] == "error" and entry[2][0] == "builtins"]
    return digest(repr(filters))


def _start_of(start: Start, task: int) -> str:
    if start.seed is None and start.state is None:
        return ""
    return digest([start.seed if start.state is None else digest_of(start.state), start.salt, start.salt and task])


class Witness:
    def __init__(self, starts: dict[str, Start], task: int, earlier: changes.Changes, named: Set[str]) -> None:
        """`earlier` are pending cells' settings that this one starts from. `named` are variables in the notebook."""
        self._named = {name for name in named if not _VOLATILE.fullmatch(name)}
        self._process = {
            "Python": f"{platform.python_version()} {platform.machine()}",
            "the working folder": os.getcwd(),
            "a set-up cell": _setups(),
            "a warning filter": _error_filters(),
        }
        self._starts = {package: _start_of(start, task) for package, start in starts.items()}
        self._environment, self._read_variables = dict(os.environ), set[str]()
        self._mark, self._imported = keeper.mark(), set(sys.modules)
        self._values: dict[str, dict[str, str]] = {}
        self._given = {name: dict(items) for name, items in keeper.given().items()}
        for key, setting in earlier.items():
            self._given.setdefault(key.group, {})[key.item] = setting

    def _sent(self, group: str) -> dict[str, str]:
        return {repr(item): digest(setting.data) for item, setting in self._given.get(group, {}).items()}

    def _groups(self, wanted: str = "") -> dict[str, Group]:
        """Each value as it was when first asked for. The mark gains those of libraries that are imported later."""
        groups = {}
        for track, items in list(self._mark.groups.items()):
            if track.group is not None and _followed(name := track.group.name) and wanted in ("", name):
                values = self._values.setdefault(name, {})
                new = {repr(item): value for item, value in items.items() if repr(item) not in values}
                values.update((item, _value_digest(value)) for item, value in new.items() if value is not ABSENT)
                groups[name] = Group(track.group.module_name, self._sent(name), values)
        return groups

    def _variable(self, name: str) -> str:
        return digest(self._environment.get(name))

    def own_modules(self, names: Iterable[str]) -> dict[str, tuple[str, Source]]:
        """Those that the names lead to, and those that have been imported since this witness was made."""
        own = modules.own_paths()
        reached = _reached([*names, *(sys.modules.keys() - self._imported) & own.keys()], own)
        return {name: (own[name], source) for name, source in sorted(reached.items())}

    # Making conditions

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Around the run. To copy the environment for a subprocess is not to read it."""
        self._groups()
        read, usual = self._read_variables, type(os.environ)

        class Watched(usual):  # type: ignore[misc, valid-type]
            def __getitem__(self, name: str) -> str:
                is_copied = sys._getframe(1).f_code.co_name in ("copy", "__iter__")
                if name not in read and not is_copied and not imports.is_importing():
                    read.add(name)
                return str(super().__getitem__(name))

        os.environ.__class__ = Watched
        try:
            yield
        finally:
            os.environ.__class__ = usual

    def conditions(self, names: Set[str], strings: Set[str], drawn: Iterable[str]) -> Conditions:
        """`names` may be those of modules that the cell uses, and `strings` those of variables."""
        own = self.own_modules(names)
        libraries = _loaded_libraries(modules.own_paths().keys())
        imported = {name.partition(".")[0] for _, source in own.values() for name in source.imports}
        absent = filter(_is_absent, imported.union(filter(modules.was_sought, names)))
        variables = self._read_variables.union(
            filter(_VARIABLE.fullmatch, strings), strings & self._environment.keys(), self._named
        )
        return Conditions(
            self._process,
            {name: (path, "" if _is_outdated(name, path) else source.digest) for name, (path, source) in own.items()},
            dict(sorted(libraries.items())),
            self._groups(),
            {name: self._variable(name) for name in sorted(variables) if not _VOLATILE.fullmatch(name)},
            {package: self._starts[package] for package in sorted(drawn) if package in self._starts},
            sorted(absent),
        )

    def doubts(self, conditions: Conditions) -> Iterator[str]:
        for name, found in (*conditions.modules.items(), *conditions.libraries.items()):
            if _is_outdated(name, str(found[0])):
                yield f"{name} has changed on disk since it was imported. Restart the kernel"

    # Checking them

    def broken(self, then: Conditions) -> Iterator[str]:
        """What differs now, the cheapest to find first."""
        yield from (f"{name} changed" for name, value in then.process.items() if self._process.get(name) != value)
        for package, start in then.generators.items():
            if self._starts.get(package) != start:
                yield f"the seed or the state of {package}'s random generator changed"
        for name in sorted({*then.variables, *self._named}):
            if self._variable(name) != then.variables.get(name):
                yield f"the environment variable {name} changed"
        for name, (path, expected) in then.modules.items():
            source = _own_source(name, path)
            if source is None or source.digest != expected or not _is_found_at(name, path):
                yield f"the module {name} changed"
        yield from (f"the module {name} is new" for name in then.absent if not _is_absent(name))
        for name, library in then.libraries.items():
            now = _library(name, library.path)
            if now is not None and now.version != library.version:
                yield f"{name}'s version changed from {library.version} to {now.version}"
            elif now != library or not _is_found_at(name, library.path):
                yield f"the installed version of {name} changed"
        yield from then.files.broken()
        for name, group in then.settings.items():
            yield from (f"the setting {label} changed" for label in self._differing(name, group))

    def _differing(self, name: str, then: Group) -> list[str]:
        sent = self._sent(name)
        suspects = [item for item in {**then.sent, **sent} if then.sent.get(item) != sent.get(item)]
        if not suspects:
            return []
        with contextlib.suppress(ImportError):
            importlib.import_module(then.module)
        values = now.values if (now := self._groups(name).get(name)) else {}
        items = [item for item in suspects if then.values.get(item) != values.get(item)]
        group = next((track.group for track in self._mark.groups if track.group and track.group.name == name), None)
        labels = {repr(item): group.label(item) for item in self._given.get(name, ())} if group and items else {}
        return [labels.get(item, f"{name}[{item}]") for item in items]
