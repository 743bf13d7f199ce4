"""The store: mapping, reuse, sharing, spilling, and running out of room."""

import contextlib
import gc
import os
import stat
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import eventually, programs
from support.work import Gate, Tally, echo

import nbparallel as nbp
from nbparallel._local.store.files import Files
from nbparallel._local.store.mapping import map_private
from nbparallel.exceptions import ObjectLostError, ObjectStoreFullError

MB = 1_000_000


@pytest.fixture(scope="module")
def description():
    with nbp.init(num_cpus=2, object_store_memory=200 * MB) as description:
        yield description


@pytest.fixture
def store(description):
    """The folders in memory and on disk. The test starts with nothing in use."""
    gc.collect()
    eventually(lambda: usage() == (0, 0))
    return Path(description["store_dir"]), Path(description["temp_dir"])


def usage():
    row = nbp.status()["store"]
    return row["used"] // MB, row["spilled"] // MB


def filled(value, size=MB):
    return np.full(size, value, np.uint8)


def mapped_file(array):
    """The file whose pages this array looks at, if any."""
    address = array.__array_interface__["data"][0]
    for region in psutil.Process().memory_maps(grouped=False):
        start, end = (int(part, 16) for part in region.addr.split("-"))
        if start <= address < end:
            return Path(region.path)


@contextlib.contextmanager
def full(*folders):
    """Every write to a new store file in these folders fails as on a full device."""
    eventually(lambda: not [path for folder in folders for path in folder.glob("*.value")])
    links = [folder / f"{number}.value" for folder in folders for number in range(2000)]
    for link in links:
        link.symlink_to("/dev/full")
    yield
    for link in links:
        link.unlink(missing_ok=True)


def test_get_maps_the_file_here_and_in_tasks(store):
    ref = nbp.put({"a": filled(1, 20 * MB + 1), "b": np.arange(MB)})
    tracemalloc.start()
    try:
        value = nbp.get(ref)
        assert tracemalloc.get_traced_memory()[1] < MB
    finally:
        tracemalloc.stop()
    assert mapped_file(value["a"]) == mapped_file(value["b"])
    assert mapped_file(value["a"]).parent == store[0]
    assert value["b"].ctypes.data % 64 == 0
    assert nbp.get(nbp.remote(lambda value: mapped_file(value["a"])).remote(ref)) == mapped_file(value["a"])


def test_frames_and_awkward_arrays_come_back_equal_and_writable(store):
    import pandas as pd

    grid = np.arange(MB, dtype=float).reshape(1000, -1)
    for array in (grid.T, grid[::2, ::3], grid.astype("datetime64[s]"), grid.astype(">i4"), grid.astype("U3")):
        back = nbp.get(nbp.remote(echo).remote(array))
        assert back.dtype == array.dtype
        assert (back == array).all()
        back[0] = back[1]
    ref = nbp.put(pd.DataFrame(grid))
    frame = nbp.get(ref)
    frame.iloc[0, 0] = -1
    assert nbp.get(ref).equals(pd.DataFrame(grid))


def test_a_freed_file_is_used_again(store):
    files = {mapped_file(nbp.get(nbp.put(filled(value)))) for value in range(20)}
    assert len(files) < 10


def test_an_array_outlives_its_ref_here_and_in_an_actor(store):
    @nbp.remote
    class Keeper:
        def keep(self, array=None):
            self.array = self.array if array is None else array
            return int(self.array.min()), int(self.array.max())

    array, keeper = nbp.get(nbp.put(filled(1))), Keeper.remote()
    nbp.get(keeper.keep.remote(nbp.put(filled(2))))
    for value in range(10, 30):
        nbp.put(filled(value))
    assert (array == 1).all()
    assert nbp.get(keeper.keep.remote()) == (2, 2)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_file_is_not_used_again_under_a_forked_childs_mapping(store, tmp_path):
    array = nbp.get(nbp.put(filled(1)))
    with Gate(tmp_path) as gate:
        if not (child := os.fork()):
            os._exit(int((gate.enter(array) != 1).any()))
        del array
        eventually(lambda: usage() == (0, 0))
        for value in range(10, 30):
            nbp.put(filled(value))
    assert os.waitpid(child, 0)[1] == 0


def test_files_are_reused_only_when_unmapped_and_never_on_the_portable_path(tmp_path):
    def freed_file(files):
        path, _ = files.allocate(100, b"", on_disk=False)
        files.retain([path], written=True)
        Path(path).write_bytes(bytes(100))
        files.release([path])
        return path

    files = Files(str(tmp_path), str(tmp_path), MB, reuse=True)
    first = freed_file(files)
    assert freed_file(files) == first
    view = map_private(first, None)
    assert freed_file(files) != first
    del view
    assert freed_file(files) == first
    portable = Files(str(tmp_path), str(tmp_path), MB, reuse=False)
    assert freed_file(portable) != freed_file(portable)


def test_a_large_argument_is_stored_once(store, tmp_path):
    array, task = filled(3, 10 * MB), nbp.remote(lambda gate, array, number: gate.enter(int(array[-1]) + number))
    with Gate(tmp_path) as gate:
        refs = [task.remote(gate, array.copy(), number) for number in range(8)]
        assert usage() == (10, 0)
    assert nbp.get(refs) == list(range(3, 11))


def test_values_past_the_capacity_go_to_disk(store):
    refs = [nbp.put(filled(value, 60 * MB)) for value in range(4)]
    assert usage() == (180, 60)
    assert [mapped_file(nbp.get(ref)).parent for ref in refs] == [store[0]] * 3 + [store[1]]
    assert nbp.get(nbp.remote(lambda array: int(array.min())).remote(refs[-1])) == 3
    del refs
    eventually(lambda: not [*store[0].glob("*.value"), *store[1].glob("*.value")])


@pytest.mark.slow
def test_a_gigabyte_passes_through_a_fifth_of_that(store):
    make, check = nbp.remote(filled), nbp.remote(lambda array: (int(array.min()), int(array.max())))
    refs = [make.remote(value, 50 * MB) for value in range(20)]
    assert nbp.get([check.remote(ref) for ref in refs]) == [(value, value) for value in range(20)]
    assert sum(path.stat().st_size for path in store[0].glob("*.value")) <= 200 * MB
    assert sum(usage()) == 1000


@pytest.mark.slow
def test_an_object_of_three_gigabytes(store):
    array = np.zeros(3000 * MB, np.uint8)  # untouched pages take no memory
    places = [0, 2**31 - 1, 2**31, len(array) - 1]
    array[places] = 1, 2, 3, 4
    look = nbp.remote(lambda array: (len(array), array[places].tolist()))
    assert nbp.get(look.remote(nbp.put(array))) == (len(array), [1, 2, 3, 4])


def test_a_full_shared_memory_sends_values_to_disk(store):
    with full(store[0]):
        for ref in (nbp.put(filled(7)), nbp.remote(filled).remote(7), nbp.remote(echo).remote(filled(7))):
            assert mapped_file(nbp.get(ref)).parent == store[1]
            assert (nbp.get(ref) == 7).all()


def test_a_full_disk_is_an_ordinary_exception(store):
    tally = nbp.remote(Tally).remote()
    with full(*store):
        for attempt in (
            lambda: nbp.put(filled(1)),
            lambda: nbp.remote(echo).remote(filled(1)),
            lambda: nbp.get(nbp.remote(filled).remote(1)),
            lambda: nbp.get(tally.call.remote(filled, 1)),
        ):
            with pytest.raises(ObjectStoreFullError, match=r"1,000,\d+ bytes.*TMPDIR") as caught:
                attempt()
            assert isinstance(caught.value, OSError)
            eventually(lambda: usage() == (0, 0))
        assert nbp.get(tally.add.remote()) == 1
    assert (nbp.get(nbp.put(filled(1))) == 1).all()


def test_a_deleted_file_is_a_lost_object(store):
    ref = nbp.put(filled(1))
    mapped_file(nbp.get(ref)).unlink()
    for lost in (ref, nbp.remote(echo).remote(ref)):
        with pytest.raises(ObjectLostError):
            nbp.get(lost)


def test_an_engines_share_is_released_when_it_dies(store):
    @nbp.remote
    class Hoarder:
        def __init__(self):
            self.ref = nbp.put(filled(1, 5 * MB))

    hoarder = Hoarder.remote()
    eventually(lambda: usage() == (5, 0))
    nbp.kill(hoarder)
    eventually(lambda: usage() == (0, 0))


def test_other_users_are_shut_out_whatever_the_umask():
    source = """
        import glob, psutil
        os.umask(0)
        description = nbp.init(num_cpus=1, object_store_memory=300_000)
        refs = [nbp.put(bytes(200_000)) for _ in range(2)]
        for folder in description["store_dir"], description["temp_dir"]:
            print(os.stat(folder).st_mode, *(os.stat(path).st_mode for path in glob.glob(folder + "/*.value")))
        for process in psutil.Process().children(recursive=True):
            assert not getattr(process, "net_connections", None) or not process.net_connections("inet")
        assert os.path.exists(description["temp_dir"] + "/hub")
    """
    assert [stat.S_IMODE(int(mode)) for mode in programs.run(source).split()] == [0o700, 0o600] * 2


def test_a_refilled_file_has_the_new_value_and_spares_readers_of_the_old(store):
    kept = nbp.get(nbp.put(filled(99, 8 * MB)))
    for value in range(8):
        assert (nbp.get(nbp.put(filled(value, 8 * MB))) == value).all()
    assert (kept == 99).all()
    del kept
    eventually(lambda: not [region for region in psutil.Process().memory_maps() if ".value" in region.path])


@pytest.mark.parametrize("count", [300, 5000, 100_000])
def test_an_array_comes_back_aligned(store, count):
    assert nbp.get(nbp.put(np.ones(count))).ctypes.data % 64 == 0


def test_a_huge_number_in_many_calls_is_stored_once_and_not_kept_with_each(store, gate):
    huge, task = 1 << (8 << 20), nbp.remote(lambda number: gate.enter(number.bit_length()))
    length = nbp.remote(lambda number: number.bit_length())
    nbp.get(length.remote(1))
    holders = [task.remote(1) for _ in range(2)]
    gate.reached(2)
    refs = [length.remote(huge) for _ in range(20)]
    assert usage() == (1, 0)
    gate.open()
    assert nbp.get([*holders, *refs]) == [1, 1] + [huge.bit_length()] * 20
