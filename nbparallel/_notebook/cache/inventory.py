"""A cell's inputs by value, in a form that is equal in any kernel.

A pickle will not do. It differs with the order of sets, which strings are shared, a function's line numbers and
a class's random id. So each value is turned into a *term*, made of numbers, strings and lists:

- What cannot change stands for itself, however often it is met.
- Anything else gets a number, in the order in which a walk meets it, and is described once. So `[a, a]` differs from
  `[a, copy(a)]`, and an entry can say "object 7 was changed" to a later kernel.
- Arrays that share memory are hashed together, with their places in it.
- Code that travels by value is described by its bytecode. Any other is known by its name, and its module is noted.

Keys are made of these digests, so a change here turns stored entries into misses.
"""

from __future__ import annotations

import enum
import marshal
import os
import pickle
import re
import types
import typing
from collections import deque
from collections.abc import Iterable
from typing import Any

import cloudpickle
import xxhash
from cloudpickle.cloudpickle import _should_pickle_by_reference

from ..._api import objects as store
from ..._api.actors import ActorClass, ActorHandle
from ..._api.functions import RemoteFunction
from ..._pickling import Pickler
from ..._pickling.functions import global_reads
from ..._refs import ObjectRef
from ..._values import objects
from ..._values.libraries.standard import EMPTY, attributes_of_members, cell_value
from ..._values.memory import address_of
from ..._values.rules import Nature, Rules
from ..transfer import arrays
from ..transfer.baseline import rules_for
from ..transfer.parcels import without_collector

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, type(...)})
_NO_MEMBERS = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__firstlineno__", "__static_attributes__")
_HEAP_TYPE = 1 << 9
_TEXT = re.compile(rb"(?:[ -~]|[\xc2-\xdf][\x80-\xbf]){3,}")
_LONGEST_PLAN = 1 << 18  # bytes
_GLANCE = 20  # objects by which a set's member is told from the others


class Uncacheable(Exception):
    """Its text completes "not kept in the cache: "."""


def digest(term: object) -> str:
    return xxhash.xxh3_128_hexdigest(_encoded(term))


def _encoded(term: Any) -> bytes:
    return marshal.dumps(term, 2)  # later versions depend on reference counts


def digest_of_value(value: object) -> str:
    return digest(value) if type(value) in _ATOMS else Inventory({"": value}, {}).digests[""]


class _Walk:
    def __init__(self, namespace: dict[str, Any], is_glance: bool = False) -> None:
        self._namespace, self._is_glance = namespace, is_glance
        self.objects: list[Any] = []  # by number
        self.arrays: list[Any] = []
        self.strings: set[str] = set()  # among the values
        self.literals: set[str] = set()  # the strings in code
        self.words: set[str] = set()  # the names in code, those of attributes and imports too
        self.modules: set[str] = set()
        self.files: set[str] = set()  # that values are windows on
        self.uses_runtime = False
        self.terms: dict[int, Any] = {}  # by id
        self._kept: list[Any] = []  # so that no other object gets their ids
        self._waiting: deque[Any] = deque()
        self._name, self._first = "", 0

    def add(self, name: str, value: object) -> xxhash.xxh3_128:
        """Objects are counted from each name's first, so that a change to one name does not show in all."""
        self._name, self._first = name, len(self.objects)
        state = xxhash.xxh3_128(_encoded(self._term(value)))
        while self._waiting and not (self._is_glance and len(self.objects) - len(self._waiting) > _GLANCE):
            state.update(_encoded(self._describe(self._waiting.popleft())))
        return state

    def _terms(self, values: Iterable[Any], are_keys: bool = False) -> list[Any]:
        """A key such as "logs" is no hint at a folder."""
        values = list(values)
        kinds = set(map(type, values))
        if not kinds <= _ATOMS:
            return list(map(self._term, values))
        if str in kinds:
            self.strings.update(value for value in values if type(value) is str and (not are_keys or "." in value))
        return values

    def _term(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            if kind is str:
                self.strings.add(value)
            return value
        if (known := self.terms.get(id(value))) is not None:
            return known
        if kind in (tuple, frozenset) or _is_imported_code(value) or rules_for(value).nature is Nature.FIXED:
            term: list[Any] = [digest(self._describe(value))]
            self._kept.append(value)
        else:
            term = [self._name, len(self.objects) - self._first]
            self.objects.append(value)
            self._waiting.append(value)
        self.terms[id(value)] = term
        return term

    def _describe(self, value: Any) -> Any:
        kind = type(value)
        if kind is dict:
            return ["dict", self._terms(value, are_keys=True), self._terms(value.values())]
        if kind in (list, tuple):
            return [kind.__name__, self._terms(value)]
        if kind in (set, frozenset):
            return [kind.__name__, self._members(value)]
        if kind in (bytearray, memoryview, pickle.PickleBuffer):
            return [kind.__name__, xxhash.xxh3_128_digest(pickle.PickleBuffer(value).raw())]
        if _is_imported_code(value):
            self.modules.add(str(value.__module__))
            return ["imported", str(value.__module__), value.__qualname__]
        if kind is types.FunctionType:
            return self._function(value)
        if kind is types.CodeType:
            return self._code(value)
        if issubclass(kind, type):
            return self._class(value)
        if issubclass(kind, types.ModuleType) and _should_pickle_by_reference(value):
            self.modules.add(value.__name__)
            return ["module", value.__name__]
        if issubclass(kind, enum.Enum):
            return ["enum", self._terms([kind, value._name_, value._value_])]
        if kind is typing.TypeVar:
            return ["TypeVar", value.__name__]
        if kind in (ObjectRef, ActorHandle, RemoteFunction, ActorClass):
            return self._ours(value)
        return self._object(value, rules_for(value))

    def _members(self, members: Any) -> list[Any]:
        """Members that look alike at a glance keep the set's own order, which at worst is a miss."""
        if _ATOMS.issuperset(map(type, members)):
            return sorted(map(_encoded, self._terms(members)))
        if self._is_glance:
            return [len(members)]
        return self._terms(sorted(members, key=lambda member: _Walk(self._namespace, True).add("", member).digest()))

    def _code(self, code: types.CodeType) -> Any:
        """Without its file and its lines."""
        constants = (part for value in code.co_consts for part in (value if type(value) is tuple else [value]))
        self.literals.update(constant for constant in constants if type(constant) is str)
        self.words.update(code.co_names)
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        return [
            "code",
            counts,
            names,
            code.co_code,
            getattr(code, "co_exceptiontable", b""),
            self._term(code.co_consts),
        ]

    def _function(self, function: types.FunctionType) -> Any:
        """The notebook's globals are inputs under their own names."""
        scope = function.__globals__
        names = [] if scope is self._namespace else [name for name in global_reads(function.__code__) if name in scope]
        cells = [None if cell_value(cell) is EMPTY else cell for cell in function.__closure__ or ()]
        parts: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__, function.__doc__]
        parts += [*cells, *(scope[name] for name in names)]
        attributes = self._named({**function.__annotations__, **vars(function)})
        return ["function", function.__qualname__, names, self._terms(parts), attributes]

    def _class(self, cls: type) -> Any:
        members = {name: member for name, member in vars(cls).items() if name not in _NO_MEMBERS}
        if not members.get("__annotations__"):  # asking for them adds them
            members.pop("__annotations__", None)
        if of_members := _sent(attributes_of_members(cls)):
            members["__of_members__"] = list(of_members.items())
        return ["class", cls.__qualname__, self._terms([type(cls), *cls.__bases__]), self._named(members)]

    def _named(self, values: dict[str, Any]) -> Any:
        names = sorted(values)
        return [names, self._terms(values[name] for name in names)]

    def _ours(self, value: Any) -> Any:
        self.uses_runtime = True
        if type(value) is ActorHandle:
            raise Uncacheable("it uses an actor, whose state cannot be seen")
        if type(value) is ObjectRef:
            return ["ref", self._term(store.get(value))]
        return ["remote", self._terms([value.__wrapped__, value._options])]

    def _object(self, value: Any, rules: Rules) -> Any:
        if type(value) is types.CellType:
            return ["cell", self._term(cell_value(value))]
        if rules.is_block(value):
            self.arrays.append(value)
            return ["array", self._term(value.dtype), value.shape, value.flags.writeable]
        if (items := rules.object_array(value)) is not None:
            return ["objects", value.shape, self._terms(items)]
        if isinstance(value, os.PathLike):
            self.literals.add(os.fsdecode(value))
        if path := rules.file(value):
            self.files.add(path)
        core, shared = rules.split(value) if rules.travels_apart else (value, [])
        reduced = rules.essence(core)
        if reduced is NotImplemented:
            reducer = cloudpickle.Pickler.dispatch_table.get(type(core))
            reduced = reducer(core) if reducer else objects.standard_reduction(core)
        if isinstance(reduced, str):
            module = str(getattr(value, "__module__", None) or type(value).__module__)
            self.modules.add(module)
            return ["imported", module, reduced]
        added = [attributes] if (attributes := _sent(rules.added(value))) else []
        build, arguments, state, items, pairs, _ = objects.as_recipe(reduced)
        for packed in (state, *arguments):
            if type(packed) is bytes and len(packed) < _LONGEST_PLAN:
                self._note_texts(packed)
        if type(state) is dict and rules.caches:
            state = {name: part for name, part in state.items() if name not in rules.caches}
        return ["object", self._terms([build, arguments, state, items, pairs, *shared, *added])]

    def _note_texts(self, packed: bytes) -> None:
        """A lazy query has its files' paths in its own format, where a text's length may read as a letter."""
        for text in map(bytes.decode, _TEXT.findall(packed)):
            (self.literals if "*" in text else self.strings).update((text, text[1:]))


def _is_imported_code(value: Any) -> bool:
    kind = type(value)
    if issubclass(kind, type) and not value.__flags__ & _HEAP_TYPE:
        return True
    return (kind is types.FunctionType or issubclass(kind, type)) and bool(_should_pickle_by_reference(value))


class Inventory(_Walk):
    """`digests` has one for each name. Take it before the cell runs."""

    def __init__(self, values: dict[str, Any], namespace: dict[str, Any]) -> None:
        super().__init__(namespace)
        states = {}
        with without_collector():
            for name in sorted(values):
                try:
                    states[name] = self.add(name, values[name])
                except Uncacheable:
                    raise
                except Exception as error:
                    raise Uncacheable(f"{name} cannot be compared by value ({type(error).__name__})") from error
        order = {id(array): number for number, array in enumerate(self.arrays)}
        stretches = sorted(arrays.stretches(self.arrays), key=lambda pair: min(order[id(each)] for each in pair[1]))
        for block, members in stretches:
            content = _encoded([_content(block), [self._place(member, block) for member in members]])
            for name in {self.terms[id(member)][0] for member in members}:
                states[name].update(content)
            self.objects.append(block)
        self.blocks = arrays.Blocks(block for block, _ in stretches)
        self.digests = {name: state.hexdigest() for name, state in states.items()}

    def _place(self, array: Any, block: Any) -> Any:
        strides = [stride for stride, length in zip(array.strides, array.shape, strict=True) if length > 1]
        return [self.terms[id(array)], address_of(array) - address_of(block), strides]


def _content(block: Any) -> Any:
    """The gaps between the fields of a record hold anything."""
    if block.dtype.names:
        return [_content(block[name].copy()) for name in block.dtype.names]
    return xxhash.xxh3_128_digest(arrays.content_of(block))


def _sent(attributes: dict[str, Any]) -> dict[str, Any]:
    return Pickler().able_to_travel(attributes) if attributes else {}
