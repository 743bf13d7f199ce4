"""Launching, with scripts that import no framework."""

import gzip
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import eventually, gone
from support.work import Gate

import nbparallel as nbp
from nbparallel.exceptions import ActorDiedError, NbparallelError, ResourceError
from nbparallel.train import run_pytorch_script, run_tensorflow_script

pytestmark = pytest.mark.slow

REPORT = """
import json, os, sys
import nbparallel as nbp
with open(f"{folder}/{os.getpid()}.json", "w") as file:
    json.dump({**os.environ, "argv": sys.argv, "name": __name__, "gpus": nbp.get_gpu_ids()}, file)
"""


@pytest.fixture(autouse=True)
def every_slot_comes_back(runtime):
    yield
    eventually(lambda: nbp.available_resources() == nbp.cluster_resources())


def reports(folder):
    return [json.loads(path.read_text()) for path in folder.glob("*.json")]


def test_every_role_gets_a_fresh_process_and_its_place_in_one_cluster(tmp_path):
    script = REPORT + "assert 'tensorflow' not in sys.modules and 'torch' not in sys.modules"
    result = run_tensorflow_script(script.encode(), 3, 2, {"folder": tmp_path}, True, ["--rate", 0.5], chief=True)
    assert result == {"status": "ok"}
    found = reports(tmp_path)
    configs = [json.loads(report["TF_CONFIG"]) for report in found]
    tasks = [(config["task"]["type"], config["task"]["index"]) for config in configs]
    assert sorted(tasks) == [("chief", 0), ("ps", 0), ("ps", 1), ("worker", 0), ("worker", 1), ("worker", 2)]
    assert all(config["cluster"] == configs[0]["cluster"] for config in configs)
    addresses = {address for job in configs[0]["cluster"].values() for address in job}
    assert len(addresses) == 6 and all(address.startswith("127.0.0.1:") for address in addresses)
    assert all(report["name"] == "__main__" and report["argv"][1:] == ["--rate", "0.5"] for report in found)
    assert [len(report["gpus"]) for report in found] == [job != "ps" for job, _ in tasks]
    assert sorted(gpu for report in found for gpu in report["gpus"]) == [0, 1, 2, 3]


@pytest.mark.parametrize(("gpu", "local_ranks", "local_size"), [(None, "012", "3"), (1, "000", "1")])
def test_ranks_get_torchruns_variables(tmp_path, gpu, local_ranks, local_size):
    run_pytorch_script(REPORT.encode(), 3, {"folder": tmp_path}, gpu, "--name 'a b'")
    found = sorted(reports(tmp_path), key=lambda report: report["RANK"])
    assert [(report["RANK"], report["LOCAL_RANK"]) for report in found] == list(zip("012", local_ranks, strict=True))
    shared = {(r["WORLD_SIZE"], r["LOCAL_WORLD_SIZE"], r["MASTER_ADDR"], r["MASTER_PORT"], r["argv"][2]) for r in found}
    assert shared == {("3", local_size, "127.0.0.1", found[0]["MASTER_PORT"], "a b")}


def test_data_holds_values_and_refs_even_of_tasks_that_need_the_groups_cpus():
    data = {"x": np.arange(4), "y": nbp.put("stored"), "z": nbp.remote(num_cpus=2)(lambda: 5).remote()}
    run_pytorch_script(b"x += 1\nassert (x.sum(), y, z) == (10, 'stored', 5)", 2, data, num_cpus=1)
    with pytest.raises(ZeroDivisionError):
        run_pytorch_script(b"", 1, {"x": data["y"], "bad": nbp.remote(lambda: 1 / 0).remote()})


@pytest.mark.parametrize(
    ("head", "encoding", "line_end"),
    [
        ("", "utf-8", "\n"),
        ("", "utf-8-sig", "\r\n"),
        ("# coding: latin-1, é\n", "latin-1", "\r\n"),
        ("#!/usr/bin/python\n# -*- coding: cp1252 -*-\n", "cp1252", "\r"),
    ],
)
def test_a_script_may_be_a_path_bytes_or_a_file_in_any_encoding(tmp_path, head, encoding, line_end):
    ran, path = Gate(tmp_path), tmp_path / "é script.py"
    text = head + 'assert """é\n""" == "\\xe9\\n"\nif True:\n    ran.sign()'
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    with open(path, "rb") as binary, open(path, encoding="ascii") as guessed, open(path, encoding=encoding) as told:
        sources = [path, str(path), path.read_bytes(), binary, binary, guessed, told, io.StringIO(text)]
        for source in sources:
            run_pytorch_script(source, 1, {"ran": ran})
    assert len(ran.visitors) == len(sources)


def test_a_script_starts_and_ends_as_under_python(tmp_path):
    (tmp_path / "beside.py").write_text("word = 'beside'")
    (tmp_path / "main.py").write_text("""
import atexit, concurrent.futures, gzip, os, pickle, sys, threading, time
import beside
class Point: pass
assert type(pickle.loads(pickle.dumps(Point()))) is Point and sys.argv == [__file__]
log, packed = open(__file__ + ".log", "w"), gzip.open(__file__ + ".gz", "wt")
packed.write(beside.word)
idle = concurrent.futures.ThreadPoolExecutor()
idle.submit(int)
threading.Timer(0.2, log.write, ["thread "]).start()
atexit.register(log.write, "atexit")
sys.exit(0)
""")
    run_pytorch_script(tmp_path / "main.py", 1)
    assert (tmp_path / "main.py.log").read_text() == "thread atexit"
    assert gzip.decompress((tmp_path / "main.py.gz").read_bytes()) == b"beside"


def test_a_script_given_as_bytes_can_spawn_processes_and_submit_tasks():
    script = b"""
import multiprocessing, nbparallel as nbp
def square(x): return x * x
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(square, [3]).get(60) == nbp.get(nbp.remote(square).remote(3)) == 9
"""
    assert run_pytorch_script(script, 1) == {"status": "ok"}


def test_parameter_servers_end_when_the_workers_do(tmp_path):
    with Gate(tmp_path) as gate:
        script = b"import os\ngate.enter() if '\"type\": \"ps\"' in os.environ['TF_CONFIG'] else gate.reached()"
        assert run_tensorflow_script(script, 2, 1, {"gate": gate}) == {"status": "ok"}
        eventually(lambda: gone(gate.visitors[0]))


@pytest.mark.parametrize(
    ("failure", "kind", "words"),
    [
        ("raise KeyError('label')", KeyError, "label"),
        ("sys.exit(3)", NbparallelError, "status 3"),
        ("sys.exit('no data')", NbparallelError, "no data"),
        ("os.kill(os.getpid(), 9)", ActorDiedError, "SIGKILL"),
    ],
)
def test_a_failure_stops_the_rest_and_is_raised_with_its_rank(tmp_path, failure, kind, words):
    script = f"""
import os, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.environ["RANK"] == "1":
    gate.reached(2)
    {failure}
gate.enter()
"""
    with Gate(tmp_path) as gate:
        with pytest.raises(kind, match=words) as raised:
            run_pytorch_script(script.encode(), 3, {"gate": gate})
        assert "rank 1" in str(raised.value)
        eventually(lambda: all(map(gone, gate.visitors)))


def test_a_failed_parameter_server_fails_the_group(tmp_path):
    script = b"import os\n1 / ('\"type\": \"worker\"' in os.environ['TF_CONFIG'])\ngate.enter()"
    with Gate(tmp_path) as gate, pytest.raises(ZeroDivisionError, match="rank 1, ps 0"):
        run_tensorflow_script(script, 1, 1, {"gate": gate})


def test_the_real_error_wins_over_an_earlier_report_of_a_lost_peer(tmp_path):
    script = b"""
import os, time
if os.environ["RANK"] == "0":
    lost.sign()
    raise RuntimeError("Connection closed by peer")
lost.reached()
time.sleep(0.3)
raise ValueError("the cause")
"""
    with pytest.raises(ValueError, match=r"the cause.*rank 1"):
        run_pytorch_script(script, 2, {"lost": Gate(tmp_path)})


def test_a_retry_starts_the_whole_group_again_a_bounded_number_of_times(tmp_path, capsys):
    starts, failures = Gate(tmp_path, "starts"), Gate(tmp_path, "failures")
    script = b"import os\nassert os.environ['TORCHELASTIC_RESTART_COUNT'] == '1'\nstarts.sign()"
    assert run_pytorch_script(script, 2, {"starts": starts}, retry_when_fail=True) == {"status": "ok"}
    assert len(starts.visitors) == 2 and "again (1 of 3) after AssertionError" in capsys.readouterr().err
    with pytest.raises(ZeroDivisionError):
        run_tensorflow_script(b"failures.sign() / 0", 1, data={"failures": failures}, retry_when_fail=2)
    assert len(set(failures.visitors)) == 3


def test_two_groups_that_each_need_all_slots_both_finish(tmp_path):
    def launch(name):
        return run_pytorch_script(b"met.sign(); met.reached(2)", 2, {"met": Gate(tmp_path, name)}, gpu=2, num_cpus=1)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(launch, "abcd")) == [{"status": "ok"}] * 4


def test_a_task_can_launch_a_group():
    assert nbp.get(nbp.remote(lambda: run_pytorch_script(b"", 2)).remote()) == {"status": "ok"}


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"n_workers": 0}, ValueError, "n_workers"),
        ({"n_workers": 1.5}, ValueError, "n_workers"),
        ({"n_ps": -1}, ValueError, "n_ps"),
        ({"gpu": "yes"}, TypeError, "gpu"),
        ({"gpu": 3}, ResourceError, "2 ranks with gpu=3"),
        ({"num_cpus": 3}, ResourceError, "num_cpus=3"),
        ({"data": {"a b": 1}}, ValueError, "'a b'"),
        ({"data": [1]}, TypeError, "data must be"),
        ({"data": {"x": (n for n in [])}}, TypeError, r"data\['x'\]"),
        ({"command_argv": 3}, TypeError, "command_argv"),
        ({"script": "absent.py"}, FileNotFoundError, "absent.py"),
        ({"script": "import os\nos.sync()"}, ValueError, r"source\.encode"),
        ({"script": None}, TypeError, "a path, bytes or an open file"),
        ({"script": b"x = 1\ndef"}, SyntaxError, "line 2"),
        ({"script": b"\nx = '\xe9'"}, SyntaxError, "not valid utf-8 in line 2"),
        ({"script": "x = 1".encode("utf-16")}, SyntaxError, "UTF-16"),
    ],
)
def test_bad_input_is_named(change, kind, words):
    with pytest.raises(kind, match=words):
        run_tensorflow_script(**{"script": b"", "n_workers": 2, **change})


def test_in_a_notebook_output_is_labelled_tracebacks_have_the_source_and_stop_ends_the_group(nb):
    script = b"import os\nprint('one\\ntwo', os.environ['RANK'])\nos.system('echo from C $RANK >&2')"
    lines = nb.run(f"nbp.train.run_pytorch_script({script!r}, 2);").text.splitlines()
    for rank in (0, 1):
        assert {f"[rank {rank}] {text}" for text in ("one", f"two {rank}", f"from C {rank}")} <= set(lines)

    nb.run("script = b'def step():\\n    return 1 / 0\\nstep()'")
    shown = nb.run("nbp.train.run_pytorch_script(script, 1)", fails=True).text
    assert "----> 2     return 1 / 0" in shown and "----> 3 step()" in shown
    assert "rank 0" in shown and "nbparallel/" not in shown

    script = b"import os, signal, time\nsignal.signal(2, signal.SIG_IGN)\nprint(os.getpid(), 'up')\ntime.sleep(600)"
    cell = nb.start(f"nbp.train.run_tensorflow_script({script!r}, 1, 1, retry_when_fail=True)")
    assert nb.until(lambda: cell.text.count(" up\n") == 2, 60)
    pids = [int(line.split()[-2]) for line in cell.text.splitlines() if line.endswith(" up")]
    assert "[rank 1, ps 0] " in cell.text
    nb.interrupt()
    assert nb.until(lambda: cell.done, 30) and cell.error == "KeyboardInterrupt"
    eventually(lambda: all(map(gone, pids)))


def test_no_framework_is_imported_until_it_is_used():
    code = "import sys, nbparallel as n; n.env, n.experimental; assert not {'torch', 'tensorflow'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
