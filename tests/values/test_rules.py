"""The contract that every library's file keeps."""

import re
import subprocess
import sys

import pytest
from support.value_samples import SAMPLES

from nbparallel._notebook.cache.inventory import digest_of_value
from nbparallel._notebook.transfer import parcels
from nbparallel._notebook.transfer.baseline import Baseline
from nbparallel._notebook.transfer.ledger import INPUTS, Arrival, Ledger
from nbparallel._notebook.transfer.outcomes import Packer
from nbparallel._pickling import Packed, dumps, loads
from nbparallel._values import libraries, library, walker
from nbparallel._values.rules import Extent
from nbparallel.tune._identity import Digests

SLOW = {"keras", "torch"}


def cases(field=None):
    return [
        pytest.param(sample, *extra, id=f"{package} {number} {extra}", marks=[pytest.mark.slow] * (package in SLOW))
        for package, samples in SAMPLES.items()
        for number, sample in enumerate(samples)
        for extra in ([(each,) for each in getattr(sample, field)] if field else [()])
    ]


def made(sample):
    namespace = {}
    exec(sample.make, namespace)
    return namespace


def shown(sample, value):
    return eval(sample.show, {"x": value})


def stored(value):
    """A copy that shares no memory with it, as the store makes."""
    packed = dumps(value)
    return loads(Packed([bytes(packed.joined())], [bytearray(buffer) for buffer in packed.buffers]))


def run_remotely(namespace, code):
    """The steps of a remote cell, in one process. Returns the arrival, and the objects that were replaced."""
    ledger, sent = Ledger(), []
    packing = parcels.pack([namespace["x"]], parcels.Origin(1, parcels.KERNEL, INPUTS).base, {})
    ledger.send(packing, walker.Region(), 0, sent.append)
    unpacking = parcels.Unpacking(stored(sent[0]), {}, {})
    baseline, inputs = Baseline(unpacking.objects, {}), {"x": unpacking.values[0]}
    exec(code, {**namespace, **inputs})
    arrival = Arrival(stored(Packer(1, 1, {}, baseline).outcome({}, baseline.compare(), inputs)), None, ledger, {})
    return arrival, arrival.set_changes(spared=())


def test_each_file_that_has_rules_has_samples():
    files = {name: library.library_of("builtins" if name == "standard" else name) for name in library.PACKAGES}
    assert SAMPLES.keys() == {name for name, file in files.items() if file.types or file.default is not library.UNKNOWN}


def test_the_files_that_are_needed_before_their_librarys_import_are_listed():
    files = {name: library.library_of(name) for name in library.PACKAGES}
    assert set(libraries.BEFORE_IMPORT) == {name for name, file in files.items() if file.pool or file.generator}


def test_a_file_does_not_import_its_library():
    code = """
import sys
from nbparallel._values import library
before = set(sys.modules)
for package in library.PACKAGES:
    library.library_of(package)
print(*library.PACKAGES & (sys.modules.keys() - before) - sys.stdlib_module_names)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split() == []


@pytest.mark.parametrize("package", SAMPLES)
def test_a_users_class_is_not_taken_for_a_librarys_of_the_same_name(package):
    names = [getattr(key, "__name__", key) for key in library.library_of(package).types] + ["Size"]
    for name in names:
        for module in ("__main__", "shapes", f"{package}_extras"):
            assert library.rules_of_type(type(name, (), {"__module__": module})) is library.UNKNOWN


@pytest.mark.parametrize("sample", cases())
def test_it_travels(sample):
    x = made(sample)["x"]
    in_a_cell = parcels.Unpacking(stored(parcels.pack([x], 0, {}).parcel), {}, {}).values[0]
    for copy in (stored(x), in_a_cell):
        assert type(copy) is type(x) and shown(sample, copy) == shown(sample, x)


@pytest.mark.parametrize(("sample", "call"), cases("reads"))
def test_reading_it_is_neither_foreseen_nor_found_as_a_change(sample, call):
    namespace = made(sample)
    x = namespace["x"]
    assert library.rules_of(x).extent(x, re.match(r"x\.(\w+)", call)[1]) is Extent.NONE
    assert not run_remotely(namespace, call)[0].changed()


@pytest.mark.parametrize(("sample", "statement"), cases("changes"))
def test_a_change_is_foreseen_and_found_and_set_on_the_original(sample, statement):
    namespace, local = made(sample), made(sample)
    x = namespace["x"]
    method = re.match(r"x\.(\w+)\(", statement)
    assert library.rules_of(x).extent(x, method[1] if method else "__setitem__") is not Extent.NONE
    reached = walker.reach([x])
    arrival, replaced = run_remotely(namespace, statement)
    assert reached.overlaps(walker.only(arrival.changed()))
    assert bool(replaced) == sample.is_replaced
    fresh = made(sample)
    exec(statement, fresh)
    assert shown(sample, replaced[0][1] if replaced else x) == shown(sample, fresh["x"]) != shown(sample, local["x"])


@pytest.mark.parametrize("sample", [case for case in cases() if case.values[0].has_digest])
def test_its_digest_follows_its_value(sample):
    digest = Digests().of(made(sample)["x"])
    assert digest == Digests().of(made(sample)["x"])
    for statement in sample.changes[:1]:
        namespace = made(sample)
        exec(statement, namespace)
        assert Digests().of(namespace["x"]) != digest


@pytest.mark.parametrize("sample", cases())
def test_its_cache_key_holds_through_a_journey_and_follows_every_change(sample):
    def sent(value):
        return parcels.Unpacking(stored(parcels.pack([value], 0, {}).parcel), {}, {}).values[0]

    def key(value):
        return digest_of_value(sent(value))

    x = made(sample)["x"]
    assert key(x) == key(x) == key(sent(x))
    for statement in sample.changes:
        namespace = made(sample)
        before = key(namespace["x"])
        exec(statement, namespace)
        assert key(namespace["x"]) != before


def test_a_long_walk_is_finished_only_when_a_question_needs_it():
    rows = [{"tags": [n]} for n in range(4 * walker.FIRST_LOOK)]
    remembered = {}
    region = walker.reach([rows], remembered=remembered)
    (rest,) = region.rests
    assert not region.overlaps(walker.Region([(1, "unmade")])) and "region" not in vars(rest)
    assert region.overlaps(walker.only([rows[-1]["tags"]])) and not region.overlaps(walker.only([[]]))
    assert walker.reach([rows], remembered=remembered).rests == {rest}


def test_a_frame_with_missing_values_is_pickled_once():
    import numpy
    import pandas

    class Counted:
        def __reduce__(self):
            calls.append(1)
            return int, ()

    calls, frame = [], pandas.DataFrame({"text": ["a", None], "number": [1.0, numpy.nan]})
    parcel = parcels.pack([frame, Counted()], 0, {}).parcel
    assert calls == [1] and parcels.Unpacking(parcel, {}, {}).values[0].equals(frame)
