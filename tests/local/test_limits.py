"""Reading a container's limits."""

import os
from pathlib import Path

import pytest

from nbparallel._hardware.limits import container_memory, usable_cpus, usable_memory
from nbparallel._local.store.files import Files


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)

    def make(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode("latin-1"))
        return tmp_path, tmp_path / "membership"

    return make


@pytest.mark.parametrize(
    ("membership", "files", "cpus"),
    [
        ("", {}, 16),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "400000 100000"}, 4),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        ("0::/my job", {"my job/cpu.max": "300000 100000"}, 3),
        ("0::/not/mounted", {"cpu.max": "200000 100000"}, 2),
        ("3:cpu,cpuacct:/job", {f"cpu,cpuacct/job/cpu.cfs_{k}_us": v for k, v in [("quota", "5"), ("period", "1")]}, 5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
        *(("0::/", {"cpu.max": odd}, 16) for odd in ("", "100000", "1 0", "nan nan", "inf 1", "\xff\xfe")),
        ("nonsense", {"cpu.max/is a folder": ""}, 16),
    ],
)
def test_cpus_follow_the_tightest_quota_and_survive_odd_files(cgroups, membership, files, cpus):
    assert usable_cpus(*cgroups(membership, files)) == cpus


def test_memory_follows_the_tightest_limit(cgroups):
    whole = usable_memory(*cgroups("0::/", {"memory.max": "max", "memory/memory.limit_in_bytes": str(2**63 - 4096)}))
    assert whole == os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert usable_memory(*cgroups("0::/job/step", {"job/memory.max": "5000000"})) == 5_000_000


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "max", "memory.current": "700"}, None),
        ("0::/", {"memory.max": "1000", "memory.current": "700", "memory.stat": "anon 1\ninactive_file 200"}, 500),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "1000", "memory/memory.usage_in_bytes": "300"}, 300),
    ],
)
def test_a_containers_use_leaves_out_the_cache(cgroups, membership, files, expected):
    assert container_memory(*cgroups(membership, files)) == (expected and (expected, 1000))


def test_in_dockers_shared_memory_the_store_leaves_most_to_others(tmp_path, monkeypatch):
    def dockers(path):
        used = sum(file.stat().st_size for file in (tmp_path / "memory").iterdir())
        return os.statvfs_result((1, 1, 64 << 20, *[(64 << 20) - used] * 2, 0, 0, 0, 0, 255))

    for name in ("memory", "disk"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(os, "statvfs", dockers)
    files = Files(str(tmp_path / "memory"), str(tmp_path / "disk"), 1 << 30, reuse=True)
    paths = []
    for _ in range(20):
        paths.append(Path(files.allocate(4 << 20, b"", False)[0]))
        paths[-1].write_bytes(bytes(4 << 20))
    assert [path.parent.name for path in paths] == ["memory"] * 4 + ["disk"] * 16
