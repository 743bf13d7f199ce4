"""Finding and reading GPUs, through the real binding and a fake library."""

import importlib.util
import json
import subprocess
import sys

import pytest
from support.fake_nvml import UNSUPPORTED, card

from nbparallel._hardware import gpus

A, B, C = "GPU-aa11", "GPU-aa22", "GPU-cc33"
FOUND = "[[gpu.token, gpu.uuid] for gpu in find_gpus({})]"


@pytest.fixture
def evaluate(nvml):
    """In a new process, since the loader reads its path once."""
    nvml.show(card(A), card(B), card(C))

    def evaluate(expression, before="", **variables):
        code = f"import json\nfrom nbparallel._hardware.gpus import *\n{before}\nprint(json.dumps({expression}))"
        run = subprocess.run([sys.executable, "-c", code], env=nvml.environment | variables, capture_output=True)
        return json.loads(run.stdout) if run.returncode == 0 else run.stderr.decode()

    return evaluate


def test_all_cards_are_found(evaluate):
    assert evaluate(FOUND.format(None)) == [["0", A], ["1", B], ["2", C]]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("2,0", [["2", C], ["0", A]]),
        (" 1 , 2", [["1", B], ["2", C]]),
        (f"{B},GPU-c", [[B, B], ["GPU-c", C]]),
        ("MIG-1234,0", [["MIG-1234", "MIG-1234"], ["0", A]]),
        ("0,-1,1", [["0", A]]),
        ("1,7,0", [["1", B]]),
        ("1,junk,0", [["1", B]]),
        (f"0,{A},1", [["0", A]]),
        ("GPU-aa", []),
        ("GPU-ff", []),
        ("-1", []),
        ("", []),
        ("NoDevFiles", []),
    ],
)
def test_visible_devices_are_read_as_cuda_reads_them(evaluate, setting, expected):
    assert evaluate(FOUND.format(None), CUDA_VISIBLE_DEVICES=setting) == expected


def test_a_count_never_reaches_outside_the_visible_devices(evaluate):
    assert evaluate(FOUND.format(1), CUDA_VISIBLE_DEVICES="2,0") == [["2", C]]
    assert evaluate(FOUND.format(2), CUDA_VISIBLE_DEVICES="-1") == [["", ""], ["", ""]]
    assert "CUDA_VISIBLE_DEVICES='2' allows 1" in evaluate(FOUND.format(2), CUDA_VISIBLE_DEVICES="2")


def test_an_index_among_unlike_cards_is_not_taken_for_nvmls(evaluate, nvml):
    nvml.show(card(A, name="Slow"), card(B, name="Fast"))
    assert evaluate(FOUND.format(None), CUDA_VISIBLE_DEVICES="0") == [["0", ""]]
    assert evaluate(FOUND.format(None), CUDA_VISIBLE_DEVICES="0", CUDA_DEVICE_ORDER="PCI_BUS_ID") == [["0", A]]


def test_with_no_driver_there_are_only_logical_gpus(evaluate, tmp_path):
    absent = {"FAKE_NVML": str(tmp_path / "absent")}
    assert evaluate(FOUND.format(None), CUDA_VISIBLE_DEVICES="0", **absent) == []
    assert evaluate(FOUND.format(2), **absent) == [["0", ""], ["1", ""]]
    assert set(evaluate(f"read_gpu({A!r})", **absent).values()) == {None}


def test_a_card_is_read_by_its_uuid(evaluate, nvml):
    nvml.show(card(A), card(B, name="Fake A100", use=87, used=5, total=80, heat=66, milliwatts=251_500))
    expected = {"name": "Fake A100", "utilization": 87, "memory_used": 5, "memory_total": 80}
    assert evaluate(f"read_gpu({B!r})") == {**expected, "temperature": 66, "power": 251.5}
    assert set(evaluate("read_gpu('GPU-gone')").values()) == {None}


@pytest.mark.parametrize(
    ("broken", "missing"),
    [
        ({"name": "-"}, {"name"}),
        ({"use": UNSUPPORTED}, {"utilization"}),
        ({"used": UNSUPPORTED}, {"memory_used", "memory_total"}),
        ({"heat": UNSUPPORTED}, {"temperature"}),
        ({"milliwatts": UNSUPPORTED}, {"power"}),
    ],
)
def test_an_unsupported_field_is_none_and_spares_the_others(evaluate, nvml, broken, missing):
    nvml.show(card(A, **broken))
    assert {field for field, value in evaluate(f"read_gpu({A!r})").items() if value is None} == missing


def test_tasks_run_on_a_card_that_says_nothing_of_itself(evaluate, nvml):
    nvml.show(card("-", name="-", use=UNSUPPORTED, used=UNSUPPORTED))
    before = "import os, nbparallel as nbp\ntask = nbp.remote(num_gpus=1)(lambda: os.environ['CUDA_VISIBLE_DEVICES'])"
    assert evaluate("[nbp.get(task.remote()), nbp.status()['gpus'][0]['utilization']]", before) == ["0", None]


def test_the_sampler_reads_the_machine_and_its_cards(evaluate, nvml):
    nvml.show(card(A), card(B, use=12))
    before = f"from nbparallel._hardware.sampler import Sampler\nsampler = Sampler([{B!r}])\n"
    before += "while (r := sampler.read()).cpu is None: pass"
    cpu, used, total, use = evaluate("[r.cpu, r.memory_used, r.memory_total, r.gpus[0]['utilization']]", before)
    assert 0 <= cpu <= 100 and 0 < used < total and use == 12


SEEN = """
import os, nbparallel as nbp
def seen(*names, **options):
    return nbp.get(nbp.remote(**options)(lambda: [os.environ.get(name) for name in names]).remote())
"""
GROWTH = "'TF_FORCE_GPU_ALLOW_GROWTH', 'XLA_PYTHON_CLIENT_PREALLOCATE'"
AMD = """
import pathlib, nbparallel._hardware.amd as amd
amd.ROOT = root = pathlib.Path({root!r})
for path, text in {files!r}.items():
    (root / path).parent.mkdir(parents=True, exist_ok=True); (root / path).write_text(text)
"""


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ["true", "false"]),
        ({"TF_FORCE_GPU_ALLOW_GROWTH": "false", "XLA_PYTHON_CLIENT_PREALLOCATE": "true"}, ["false", "true"]),
        ({"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.5"}, ["true", None]),
    ],
)
def test_neither_side_takes_a_card_in_advance_unless_the_user_says_so(evaluate, variables, expected):
    here = f"list(map(os.environ.get, [{GROWTH}]))"
    before = f"{SEEN}from IPython import InteractiveShell\nthere = seen({GROWTH}, num_gpus=1)\n"
    before += "InteractiveShell.instance().run_line_magic('load_ext', 'nbparallel')"
    assert evaluate(f"[there, {here}]", before, **variables) == [expected, expected]


def test_a_choice_of_cards_after_the_start_is_refused_if_it_rules_one_out(evaluate):
    before = f"{SEEN}nbp.init(num_cpus=1); os.environ['CUDA_VISIBLE_DEVICES'] = '2'"
    assert "CUDA_VISIBLE_DEVICES='2' rules out GPU 0, 1" in evaluate("seen(num_gpus=1)", before)
    assert evaluate("seen('CUDA_VISIBLE_DEVICES')", before) == [""]


def test_amds_cards_are_found_and_each_task_gets_its_own(evaluate, tmp_path):
    files = {"dev/kfd": ""}
    for node, cores in enumerate([0, 64, 64, 64]):
        files[f"sys/class/kfd/kfd/topology/nodes/{node}/properties"] = f"simd_count {cores}\ndrm_render_minor {node}"
        files[f"dev/dri/renderD{node}"] = ""
    before = AMD.format(root=str(tmp_path), files=files) + SEEN
    before += "class Holder:\n    def card(self): return os.environ['HIP_VISIBLE_DEVICES']\n"
    before += "holders = [nbp.remote(num_gpus=1)(Holder).remote() for _ in range(2)]"
    found = "[sorted(nbp.get([each.card.remote() for each in holders])), seen('HIP_VISIBLE_DEVICES')]"
    no_nvidia = {"FAKE_NVML": str(tmp_path / "absent")}
    assert evaluate(found, before, HIP_VISIBLE_DEVICES="2,1", **no_nvidia) == [["1", "2"], ["-1"]]


def test_a_card_that_nvml_cannot_see_is_not_hidden_without_a_word(evaluate, tmp_path):
    before = AMD.format(root=str(tmp_path), files={"dev/nvidia0": ""}) + SEEN
    said = evaluate("nbp.init()", before + "import warnings; warnings.simplefilter('error')", FAKE_NVML="absent")
    assert "NVML cannot see it" in said


@pytest.fixture
def real_cards():
    return gpus.find_gpus(None) or pytest.skip("there is no GPU")


@pytest.mark.gpu
def test_a_real_card_reads_as_nvidia_smi_says(real_cards):
    command = ["nvidia-smi", "--query-gpu=uuid,name,memory.total", "--format=csv,noheader,nounits"]
    listed = dict(line.split(", ", 1) for line in subprocess.check_output(command, text=True).splitlines())
    whole = [gpu for gpu in real_cards if gpu.uuid in listed] or pytest.skip("there are only parts of cards")
    for gpu in whole:
        reading, (name, mebibytes) = gpus.read_gpu(gpu.uuid), listed[gpu.uuid].split(", ")
        assert reading["name"] == name
        assert reading["memory_total"] == (pytest.approx(int(mebibytes) << 20, 0.01) if mebibytes.isdigit() else None)


@pytest.mark.gpu
def test_a_task_sees_the_real_card_that_it_is_shown_on_and_others_see_none(real_cards):
    import nbparallel as nbp

    def look():
        import ctypes
        import uuid

        cuda, count, name = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.create_string_buffer(16)
        if cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count)) or cuda.cuDeviceGetUuid_v2(name, 0):
            return 0, None, None
        return count.value, str(uuid.UUID(bytes=name.raw)), [g["uuid"] for g in nbp.status()["gpus"] if g["engines"]]

    with nbp.init(num_cpus=1):
        count, seen, (shown,) = nbp.get(nbp.remote(num_gpus=1)(look).remote())
        assert count == 1 and (shown is None or shown.endswith(seen))
        assert nbp.get(nbp.remote(look).remote())[0] == 0


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("package", "use"),
    [("tensorflow", "tensorflow.ones(8) + 1"), ("jax", "jax.numpy.ones(8) + 1")],
)
def test_the_kernel_and_an_engine_share_a_real_card(real_cards, nb, package, use):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"there is no {package} here")
    nb.run(f"import {package}\nhere = float(({use})[0])", timeout=150)
    nb.run(f"%%remote --gpus 1 --wait\nthere = float(({use})[0]); card = nbp.status()['gpus'][0]", timeout=150)
    here, there, card = nb.value("here, there, card")
    assert here == there == 2 and card["memory_used"] < card["memory_total"] / 2
