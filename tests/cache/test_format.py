"""What a release has stored opens in every later one. A new format gets a new folder in `samples`.

The samples' entries are from real runs of the cells below. Of their conditions, those that name a machine's
paths and versions were taken out, and they were signed again.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.driver import Notebook

from nbparallel._notebook.cache.folder import FORMAT, Entry

SAMPLES = Path(__file__).parent / "samples"
SET_UP = """%load_ext nbparallel
import random, types
import numpy as np
random.seed(1); np.set_printoptions(precision=5)
rows = [1]; a = np.arange(600.0); part = a[2:4]; box = types.SimpleNamespace(n={'x', 'y'}); gone = 1
"""
DATA = """
rows.append(open('data.txt').read()); a *= 2; box.n = random.random(); del gone
held = {'rows': rows, 'view': a[1:3], 'own': np.ones(500)}
np.set_printoptions(precision=2)
print('some output')
len(rows)
"""
TENSOR = "import torch\nw = torch.nn.Parameter(torch.ones(2)); (w * 3).sum().backward()"
CODE = "class Made:\n    def size(self): return len(rows)\nmade = Made()"  # its entry has Python 3.11's bytecode


def test_the_present_format_has_a_sample():
    assert (SAMPLES / f"format_{FORMAT}").is_dir()


@pytest.fixture(params=sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def sample(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_every_entry_is_whole(sample):
    secret = (sample / "nbparallel_cache_secret").read_bytes()
    entries = [Entry(path, secret) for path in sample.glob("cache/entries/*/*")]
    assert len(entries) == 3 and all(entry.content()["parcels"] for entry in entries)


@pytest.mark.slow
def test_its_entries_are_hits(sample):
    places = {"JUPYTER_DATA_DIR": str(sample), "NBPARALLEL_CACHE_DIR": "cache"}
    with Notebook(sample, {**os.environ, **places}) as nb:

        def hit(body):
            cell = nb.run(f"%%remote --cache --wait\n{body}", timeout=120)
            assert nb.until(lambda: "cached, saved" in cell.text), cell.text
            return cell.text

        nb.run(SET_UP)
        assert "some output" in hit(DATA)
        assert nb.value("rows, part.tolist(), held['rows'] is rows, _, 'gone' in dir()") == (
            [1, "text"],
            [4, 6],
            True,
            2,
            False,
        )
        assert nb.value("np.shares_memory(held['view'], a), float(held['own'].sum())") == (True, 500)
        assert nb.value("box.n, random.random()") == nb.value("(again := random.Random(1)).random(), again.random()")
        assert nb.value("np.get_printoptions()['precision']") == 2
        hit(TENSOR)
        assert nb.value("w.grad.tolist()") == [3, 3]
        if sys.version_info[:2] == (3, 11):
            hit(CODE)
            assert nb.value("made.size()") == 2
