"""Pickling values so that each object in them is paired with its copy.

A cell works on copies, but its changes must land on the originals, and its results must hold the originals.
So both sides need a name for each object. Pickle has one already: its memo numbers the objects alike when it
dumps and when it loads.

A *parcel* is one such pickle. A *token* is a number in its memo, plus the parcel's *base*, which says which
cell and task made it. A parcel can name an object of an older one by its token, in place of pickling it.

Strings, numbers and other values of a FIXED nature have no token. No Python code runs for a list, a dict or
a tuple, and the memo is read only on demand, so a million records cost about what plain pickle takes.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from ..._pickling import Packed, Pickler, dumps, functions, loads
from ..._pickling.watch import is_constant
from ..._values import nans
from ..._values.library import rules_of_type
from ..._values.objects import standard_reduction
from ..._values.rules import Nature, Rules
from ..._values.sentinels import attribute_of
from . import arrays, load_hooks

Token = int
Objects = dict[Token, Any]
KERNEL, GATHERED = 0, (1 << 24) - 1  # as a task's number: the kernel, and the lists that join all tasks' values
_NAN = -1  # in place of a token: `np.nan`, which only a slower pickler can tell from another float
_OWNING = 1 << 20  # bytes; a result below this gets memory of its own, so that it can be resized
_IN_BAND = 2048  # bytes; the same for any array, which would else lie on a bytearray with a token of its own


class Origin(NamedTuple):
    cell: int
    task: int  # from 1
    parcel: int

    @property
    def base(self) -> Token:
        return ((self.cell << 24 | self.task) << 24 | self.parcel) << 32


def origin_of(token: Token) -> Origin:
    return Origin(token >> 80, token >> 56 & 0xFFFFFF, token >> 32 & 0xFFFFFF)


def base_of(token: Token) -> Token:
    return token >> 32 << 32


class Parcel(NamedTuple):
    base: Token
    packed: Packed
    refers: list[Token]  # that it names, and the receiver must have
    bases: frozenset[Token]  # of those
    on_gpu: bool
    synonyms: dict[Token, Token]  # for an object that several parcels hold: from a token to its oldest


@contextlib.contextmanager
def without_collector() -> Iterator[None]:
    """Making many objects sets off collections that find nothing, and cost more than the making."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


class _ParcelPickler(Pickler):
    """A notebook function takes no globals along. The cell's analysis sends those by name."""

    def __init__(self, home: dict[str, Any], blocks: list[arrays.Blocks], owning: bool) -> None:
        super().__init__(home, omit=_Everything())
        self._blocks, self._owning = blocks, owning
        self.arrays: list[Any] = []  # those that lie in no known block
        self.on_gpu = False
        self.refers: list[Token] = []
        self.token_of: Callable[[int], Token | None] = dict[int, Token]().get
        self._met: set[int] = set()  # the ids of classes

    def reduce_by(self, rules: Rules, obj: Any) -> Any:
        self.on_gpu |= rules.device(obj) == "cuda"
        if rules.is_block(obj):
            return self._array(rules, obj)
        if rules.travels_apart:
            core, shared = rules.split(obj)
            return _joined, (dumps(core), *shared)
        reduced = rules.reduce_in_cell(obj)
        if id(type(obj)) in self._met or type(obj).__module__ != "__main__":
            return reduced
        self._met.add(id(type(obj)))
        return self._first_of_its_class(obj, reduced)

    def _first_of_its_class(self, obj: Any, reduced: Any) -> Any:
        assert self.home is not None
        wanted = load_hooks.globals_of(type(obj), self.home)
        wanted = {name: value for name, value in wanted.items() if self._can_bring(value)}
        if wanted and reduced is NotImplemented:
            reduced = standard_reduction(obj)
        return load_hooks.bringing(wanted, reduced) if wanted and isinstance(reduced, tuple) else reduced

    def _can_bring(self, value: object) -> bool:
        return is_constant(value) or self.token_of(id(value)) is not None or self._can_travel(value)

    def _array(self, rules: Rules, array: Any) -> Any:
        for blocks in self._blocks:
            if reduced := blocks.reduce(array):
                return reduced
        self.arrays.append(array)
        if arrays.needs_block(array) and len(self._blocks) < 2:
            return int, ()  # the second pass sends its block
        owning = array.nbytes < (_OWNING if self._owning else _IN_BAND)
        return arrays.whole, (*rules.reduce(array), owning, array.flags.writeable)


def _joined(packed: Packed, *shared: Any) -> Any:
    core = loads(packed)
    rules_of_type(type(core)).join(core, list(shared))
    return core


class _ReferringPickler(_ParcelPickler):
    nan: object

    def persistent_id(self, obj: object) -> Token | None:
        if obj is self.nan:
            return _NAN
        token = self.token_of(id(obj))
        if token is not None:
            self.refers.append(token)
        return token


class Packing:
    """A parcel, and on its maker's side the objects that went into it."""

    def __init__(self, values: list[Any], base: Token, pickler: _ParcelPickler) -> None:
        self._pickler = pickler
        self.arrays, self.functions = pickler.arrays, pickler.functions
        with without_collector():
            pickler.dump([*values])
        self._code = [*pickler.functions, *pickler.classes]
        packed = pickler.pack(self._code)
        packed.generators = ()  # their state comes back
        refers = list(set(pickler.refers))
        self.parcel = Parcel(base, packed, refers, frozenset(map(base_of, refers)), pickler.on_gpu, {})

    @functools.cached_property
    def objects(self) -> Objects:
        with without_collector():
            return _with_tokens(dict(self._pickler.memo.copy().values()), self.parcel.base, self._code)


def _with_tokens(memo: dict[int, Any], base: Token, code: list[Any]) -> Objects:
    """Of functions and classes, only `code` travelled by value. The rest are the same in each process."""
    del memo[len(memo) - 1], memo[0]  # our own two lists, of the values and of the code
    classes = list(map(type, memo.values()))
    natures = {cls: rules_of_type(cls) for cls in set(classes)}
    wanted = {cls for cls, rules in natures.items() if rules.nature in (Nature.MUTABLE, Nature.FROZEN)}
    singly = {cls for cls, rules in natures.items() if rules.nature is Nature.CODE or rules.is_generator}
    chosen = list(map((wanted - singly).__contains__, classes))
    tokens = map(base.__add__, itertools.compress(memo, chosen))
    found = dict(zip(tokens, itertools.compress(memo.values(), chosen), strict=True))
    by_value = set(map(id, code))
    for number, obj in itertools.compress(memo.items(), map(singly.__contains__, classes)):
        rules = natures[type(obj)]
        if id(obj) in by_value or (rules.is_generator and rules.is_followed(obj, with_code=False)):
            found[base + number] = obj
    return found


def pack_once(
    values: list[Any],
    base: Token,
    home: dict[str, Any],
    blocks: list[arrays.Blocks],
    token_of: Callable[[int], Token | None] | None = None,
) -> Packing:
    """`token_of` gives, by id, the tokens of objects that the receiver has.

    Arrays that lie in one of the `blocks` travel as views of it.
    """
    is_result = origin_of(base).task != KERNEL
    if token_of is None:
        packing = Packing(values, base, _ParcelPickler(home, blocks, owning=is_result))
        if not nans.may_be_in(packing.parcel.packed.stream):
            return packing
    pickler = _ReferringPickler(home, blocks, owning=is_result)
    pickler.token_of, pickler.nan = token_of or pickler.token_of, nans.numpys()
    return Packing(values, base, pickler)


def pack(
    values: list[Any],
    base: Token,
    home: dict[str, Any],
    token_of: Callable[[int], Token | None] | None = None,
    blocks: Iterable[Any] = (),
) -> Packing:
    """A second pass is needed if the first finds arrays that share memory."""
    known = arrays.Blocks(blocks)
    packing = pack_once(values, base, home, [known], token_of)
    if (shared := arrays.shared_blocks(packing.arrays)) or any(map(arrays.needs_block, packing.arrays)):
        return pack_once(values, base, home, [known, arrays.Blocks(shared)], token_of)
    return packing


class Known(Protocol):
    def __getitem__(self, token: Token, /) -> Any: ...


class _Unpickler(pickle.Unpickler):
    def __init__(self, parcel: Parcel, known: Known, copy: bool) -> None:
        buffers = [bytearray(buffer) for buffer in parcel.packed.buffers] if copy else parcel.packed.buffers
        super().__init__(io.BytesIO(parcel.packed.joined()), buffers=buffers)
        self.known = known

    def persistent_load(self, token: Token) -> Any:
        return attribute_of("numpy", "nan") if token == _NAN else self.known[token]


class Unpacking:
    """A parcel's values, and the objects that were made for it. With `copy`, none of them looks into the store."""

    def __init__(self, parcel: Parcel, namespace: dict[str, Any], known: Known, copy: bool = False) -> None:
        self._base, unpickler = parcel.base, _Unpickler(parcel, known, copy)
        with functions.rebuilding_on(namespace), load_hooks.lending_to(namespace), without_collector():
            self.values: list[Any] = unpickler.load()
            self._code = unpickler.load()
        self._memo = unpickler.memo
        unpickler.known = {}  # its memo keeps it alive

    @functools.cached_property
    def objects(self) -> Objects:
        with without_collector():
            return _with_tokens(self._memo.copy(), self._base, self._code)
