"""The contract of every group of settings. A new group needs a sample here, which changes it as a user would."""
# ruff: noqa: E501

import pickle
import subprocess
import sys
import textwrap

import pytest

from nbparallel._values.library import PACKAGES, library_of

SHELL = "from IPython import InteractiveShell, get_ipython; shell = InteractiveShell.instance()"
PYPLOT = "import matplotlib, matplotlib.pyplot as plt"

# By the process that they share. Each has what it imports, its change, and an expression that shows the change.
LIGHT = {
    "decimal.context": ("import decimal", "decimal.getcontext().prec = 4", "str(decimal.Decimal(2) / 3)"),
    "logging.loggers": ("import logging", "logging.getLogger('a').setLevel(5)", "logging.getLogger('a.b').isEnabledFor(5)"),
    "sys.limits": ("import sys", "sys.setrecursionlimit(4321)", "sys.getrecursionlimit()"),
    "locale.categories": ("import locale", "locale.setlocale(locale.LC_TIME, 'C.UTF-8')", "locale.setlocale(locale.LC_TIME)"),
    "csv.limits": ("import csv", "csv.field_size_limit(7)", "csv.field_size_limit()"),
    "calendar.options": ("import calendar", "calendar.setfirstweekday(6)", "calendar.weekheader(2)"),
    "numpy.printoptions": ("import numpy as np", "np.set_printoptions(formatter={'int': lambda n: 'n'})", "str(np.arange(2))"),
    "numpy.errstate": ("import numpy as np", "np.seterr(over='raise')", "np.geterr()"),
    "scipy.errstate": ("import scipy.special", "scipy.special.seterr(all='raise')", "scipy.special.geterr()"),
    "pandas.options": ("import pandas as pd", "pd.options.display.float_format = '{:.1f}'.format", "str(pd.Series([1 / 3]))"),
    "pandas.extensions": (
        "import pandas as pd; from tqdm import tqdm",
        "tqdm.pandas(); pd.api.extensions.register_series_accessor('size2')(type('Size', (), {}))",
        "hasattr(pd.Series, 'size2'), hasattr(pd.DataFrame, 'progress_apply')",
    ),
    "matplotlib.rcParams": (PYPLOT, "plt.rcParams['font.serif'].insert(0, 'X')", "plt.rcParams['font.serif'][0]"),
    "matplotlib.colours": ("import matplotlib, seaborn as sns", "sns.set_color_codes()", "matplotlib.colors.to_hex('b')"),
    "matplotlib.colormaps": (PYPLOT, "matplotlib.colormaps.register(plt.cm.jet, name='mine')", "'mine' in plt.colormaps"),
    "matplotlib.styles": (PYPLOT, "plt.style.library['mine'] = {'font.size': 3}", "'mine' in plt.style.library"),
    "matplotlib.fonts": (
        f"{PYPLOT}; import shutil, os; from matplotlib import font_manager as fm",
        "fm.fontManager.addfont(os.path.abspath(shutil.copy(fm.findfont('DejaVu Sans'), 'mine.ttf')))",
        "[font.name for font in fm.fontManager.ttflist if font.fname.endswith('mine.ttf')]",
    ),
    "matplotlib.projections": (
        PYPLOT,
        "matplotlib.projections.register_projection(type('Mine', (plt.Axes,), {'name': 'mine'}))",
        "matplotlib.projections.get_projection_names()",
    ),
    "matplotlib.scales": (
        f"{PYPLOT}; from matplotlib import scale",
        "class Mine(scale.LinearScale):\n    name = 'mine'\n    def __init__(self): pass\nscale.register_scale(Mine)",
        "scale.get_scale_names()",
    ),
    "matplotlib.mode": (f"{PYPLOT}; import matplotlib_inline.backend_inline", "plt.ion()", "plt.isinteractive()"),
    "matplotlib.inline": (
        SHELL,
        "get_ipython().run_line_magic('config', 'InlineBackend.figure_format = \"svg\"')",
        "'svg' in str(shell.config.InlineBackend)",
    ),
    "IPython.formatters": (
        SHELL,
        "get_ipython().display_formatter.formatters['text/plain'].for_type(list, lambda o, p, _: p.text('a list'))",
        "shell.display_formatter.format([1])",
    ),
    "sklearn.config": ("import sklearn", "sklearn.set_config(display='text')", "sklearn.get_config()"),
    "polars.Config": ("import polars as pl", "pl.Config.set_float_precision(1)", "str(pl.Series([1 / 3]))"),
    "gymnasium.registry": ("import gymnasium as gym", "gym.register('Mine-v0', 'a:b')", "'Mine-v0' in gym.registry"),
    "mpmath.contexts": ("from mpmath import mp", "mp.dps = 30", "str(mp.pi)"),
    "sympy.unicode": ("import sympy", "sympy.pprint_use_unicode(False)", "sympy.pretty(sympy.pi)"),
    "sympy.printer": ("import sympy; from sympy.abc import x", "sympy.init_printing(order='old')", "sympy.sstr(x + 1)"),
    "sympy.printing": (
        f"{SHELL}; import sympy; from sympy.abc import x",
        "sympy.init_printing(use_latex='svg', ip=shell)",
        "x._repr_svg_.__name__",
    ),
    "plotly.templates": (
        "import plotly.io as pio, plotly.graph_objects as go",
        "pio.templates['mine'] = {'layout': {'font': {'size': 3}}}; pio.templates.default = 'mine'",
        "go.Figure().layout.template.layout.font.size",
    ),
    "plotly.renderers": ("import plotly.io as pio; pio.renderers", "pio.renderers.default = 'json'", "pio.renderers.default"),
    "bokeh.output": ("import bokeh.io.state", "bokeh.io.output_file('a.html')", "bokeh.io.state.curstate().file is None"),
    "loguru.logger": ("from loguru import logger", "logger.remove(); logger.add('a.log', level=30)", "repr(logger).count('30')"),
}  # fmt: skip
HEAVY = {
    "torch.options": ("import torch", "torch.set_default_dtype(torch.float64); torch.set_printoptions(precision=1)", "str(torch.ones(1) / 3)"),
    "torch.modes": ("import torch", "torch.set_grad_enabled(False)", "torch.is_grad_enabled()"),
    "jax.config": ("import jax", "jax.config.update('jax_enable_x64', True)", "str(jax.numpy.ones(1).dtype)"),
    "keras.options": ("import keras", "keras.config.set_floatx('float64')", "keras.config.floatx()"),
    "keras.modes": ("import keras", "keras.mixed_precision.set_global_policy('mixed_float16')", "keras.layers.Dense(1).compute_dtype"),
    "keras.custom_objects": (
        "import keras",
        "@keras.saving.register_keras_serializable()\ndef mine(x): return x",
        "[keras.saving.get_registered_name(f) for f in keras.saving.get_custom_objects().values()]",
    ),
    "tensorflow.options": ("import tensorflow as tf", "tf.config.run_functions_eagerly(True)", "tf.config.functions_run_eagerly()"),
}  # fmt: skip

# The first run makes each change, and packs it. The second, in a new process, has only what was packed.
PROGRAM = """
import ast, pickle, sys
from nbparallel._execution.settings import parcels
from nbparallel._notebook.configuration.follower import Configuration
from nbparallel._values.library import PACKAGES, library_of
from nbparallel._values.settings import differences

groups = {group.name: group for package in [*PACKAGES, "builtins"] for group in library_of(package).settings}
samples, sent = pickle.load(open("in", "rb"))
report = {}
for name, (imports, change, probe) in samples.items():
    group, names = groups[name], {"__name__": "__main__"}
    exec(imports, names)
    assert group.is_ready(), name
    old, before = eval(probe, names), group.read()
    assert group.read() == before, f"two reads of {name} differ"
    assert set(getattr(group, "_options", ())) <= before.keys(), f"{name} lacks some of its options"
    foreseen = Configuration(names).before_remote_cell(ast.parse(change)).packages
    if sent is None:
        exec(change, names)
    else:
        group.write({item: parcels.load(parcel) for item, parcel in sent[name]["parcels"].items()})
    new, after = eval(probe, names), group.read()
    packed = {item: parcels.pack(value)[0] for item, value in differences(before, after).items()}
    group.write(differences(after, before))
    left = list(differences(before, group.read()))
    report[name] = dict(old=old, new=new, parcels=packed, undone=eval(probe, names), left=left, foreseen=foreseen)
pickle.dump(report, open("out", "wb"))
"""


def run(folder, samples, sent):
    (folder / "in").write_bytes(pickle.dumps((samples, sent)))
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(PROGRAM)], cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-3000:]
    return pickle.loads((folder / "out").read_bytes())


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    made = {}

    def of(name):
        if name not in made:
            samples, folder = LIGHT if name in LIGHT else HEAVY, tmp_path_factory.mktemp("settings")
            made.update(dict.fromkeys(samples))
            here = run(folder, samples, None)
            there = run(folder, samples, here)
            made.update({name: (here[name], there[name]) for name in samples})
        assert made[name], "the program failed, as the first of these tests shows"
        return made[name]

    return of


def test_every_group_has_a_sample():
    groups = [group.name for package in [*PACKAGES, "builtins"] for group in library_of(package).settings]
    assert sorted(groups) == sorted([*LIGHT, *HEAVY])


@pytest.mark.slow
@pytest.mark.parametrize("name", [*LIGHT, *(pytest.param(name, marks=pytest.mark.slow) for name in HEAVY)])
def test_a_change_is_foreseen_is_seen_travels_and_is_undone(reports, name):
    here, there = reports(name)
    assert name.partition(".")[0] in here["foreseen"]
    assert here["parcels"] and not [parcel.problem for parcel in here["parcels"].values() if parcel.problem]
    assert there["new"] == here["new"] != here["old"]
    for side in here, there:
        assert (side["undone"], side["left"]) == (side["old"], [])
