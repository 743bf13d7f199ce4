"""Libraries' settings go to tasks and actors, are undone after a task, and come back from a cell."""

import ast
import itertools
import os
import textwrap

import pytest
from support.cluster import shared_cluster
from support.driver import Notebook

from nbparallel._notebook.configuration.follower import Configuration

pytestmark = pytest.mark.slow

_numbers = itertools.count()


class Kernel(Notebook):
    """It has one engine, so each task meets what the last one left."""

    def __init__(self, cwd):
        super().__init__(cwd)
        self.run("%load_ext nbparallel\nimport os, sys, nbparallel as nbp\nnbp.init(num_cpus=1);")

    def run(self, source, **options):
        return super().run(textwrap.dedent(source).strip(), **{"timeout": 120, **options})

    def in_task(self, expression, first="pass"):
        work = f"def work():\n    {first}\n    return {expression}"
        cell = self.run(f"{work}\nresult = nbp.get(nbp.remote(work).remote())")
        assert "nbparallel:" not in cell.text
        return self.value("result")

    def elsewhere(self, source, line="--wait"):
        """The cell, without its status line."""
        cell = self.run(f"%%remote {line}\n{textwrap.dedent(source).strip()}")
        cell.outputs[:] = [output for output in cell.outputs if not str(output.get("data")).count("done in ")]
        return cell

    def set_up(self, cell_id, source):
        return self.run(f"%%remote --setup\n{textwrap.dedent(source).strip()}", cell_id=cell_id)

    def module(self, text):
        name = f"own{next(_numbers)}"
        (self.cwd / f"{name}.py").write_text(textwrap.dedent(text))
        self.run("import importlib; importlib.invalidate_caches()")
        return name


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("settings")) as shared:
        yield shared


@pytest.fixture
def new_kernel(tmp_path):
    with Kernel(tmp_path) as own:
        yield own


def shown(cell):
    return [(output["data"], output["metadata"]) for output in cell.outputs if "data" in output]


# What to import, a statement that sets `{}`, and an expression that gives it back.
SETTINGS = {
    "numpy": ("import numpy as np", "np.set_printoptions(precision={})", "np.get_printoptions()['precision']"),
    "pandas": ("import pandas as pd", "pd.options.display.max_colwidth = {}", "pd.get_option('max_colwidth')"),
    "matplotlib": ("import matplotlib as mpl", "mpl.rc('lines', markersize={})", "mpl.rcParams['lines.markersize']"),
    "decimal": ("import decimal", "decimal.getcontext().prec = {}", "decimal.getcontext().prec"),
    "logging": ("import logging", "logging.getLogger('a').setLevel({})", "logging.getLogger('a').level"),
    "polars": ("import polars as pl", "pl.Config.set_tbl_rows({})", "str(pl.Series(range(700, 799))).count('\\t7')"),
    "attribute": ("import json", "json.LIMIT = {}", "json.LIMIT"),
    "table": ("import mimetypes", "mimetypes.suffix_map['a' * 2] = {}", "mimetypes.suffix_map['aa']"),
    "class": ("from fractions import Fraction", "setattr(Fraction, 'n', lambda self: {})", "Fraction(1).n()"),
    "environment": ("import os", "os.environ['SHADE'] = '{}'", "int(os.environ['SHADE'])"),
}


@pytest.mark.parametrize("imports, change, probe", SETTINGS.values(), ids=SETTINGS)
def test_a_setting_goes_out_ends_with_a_task_and_comes_back_from_a_cell(kernel, imports, change, probe):
    kernel.run(f"{imports}\n{change.format(3)}")
    assert kernel.in_task(probe) == 3
    assert kernel.in_task(probe, change.format(4)) == 4
    assert kernel.in_task(probe) == kernel.value(probe) == 3
    kernel.elsewhere(f"{imports}\n{change.format(5)}", "--background")
    assert kernel.elsewhere(f"{imports}\nprint(int({probe}))").text.strip() == "5"
    assert kernel.in_task(probe) == kernel.value(probe) == 5


@pytest.mark.parametrize(
    ("module", "table", "key", "value"),
    [("os", "environ", "NBP_NAMED", "z"), ("matplotlib", "rcParams", "font.size", 3)],
)
def test_a_table_of_settings_under_its_own_name_is_each_processs_own(new_kernel, module, table, key, value):
    new_kernel.run(f"import {module}\nfrom {module} import {table}\ncopied = {table}.copy()")
    new_kernel.elsewhere(f"copied['font.size'] = 7\n{table}[{key!r}] = {value!r}\nseen = {module}.{table}[{key!r}]")
    assert new_kernel.value(f"seen, {module}.{table}[{key!r}], copied['font.size']") == (value, value, 7)
    assert new_kernel.value(f"{table} is {module}.{table}")


def test_mpmaths_context_is_each_processs_own(kernel):
    kernel.run("import mpmath\nfrom mpmath import matrix, mp, pi, quad, sqrt")
    kernel.elsewhere("mp.dps = 30", "--background")
    assert kernel.value("mp.dps") == 30
    results = "[mp.sqrt(2), sqrt(3), +pi, matrix([[1, 2], [3, 4]]) * matrix([1, pi]), quad(sqrt, [0, 1])]"
    kernel.elsewhere(f"from mpmath import iv\nfound = {results}")
    assert kernel.value(f"found == {results}, mp is mpmath.mp, iv is mpmath.iv") == (True, True, True)


@pytest.mark.parametrize("start", ["", "%%remote --wait\n"])
def test_decimals_context_is_each_processs_own(kernel, start):
    kernel.run("import decimal\ndecimal.getcontext().prec = 28")
    kernel.run(f"{start}context = decimal.getcontext()")
    kernel.elsewhere("context.prec = 5", "--background")
    assert kernel.value("str(decimal.Decimal(1) / 3), context is decimal.getcontext()") == ("0.33333", True)


def test_an_actor_keeps_its_own_and_gets_what_the_kernel_changes(kernel):
    kernel.run("""
        import numpy as np
        class Printer:
            def set(self): np.set_printoptions(edgeitems=7, linewidth=33)
            def get(self): return [np.get_printoptions()[name] for name in ("edgeitems", "linewidth")]
        actor = nbp.remote(Printer).remote()
        nbp.get(actor.set.remote())
        np.set_printoptions(linewidth=99)
    """)
    assert kernel.value("nbp.get(actor.get.remote())") == [7, 99]
    kernel.run("del actor")


def test_a_pending_cells_changes_and_later_local_ones_come_in_order(kernel):
    kernel.run("import matplotlib as mpl, warnings")
    source = """
        import matplotlib as mpl, os, sys, warnings
        mpl.rcParams['lines.linewidth'] = 7
        sys.path.insert(0, 'first'); sys.path.append('last')
        warnings.filterwarnings('error', 'remote')
        os.mkdir('below'); os.chdir('below')
    """
    kernel.elsewhere(source, "--background")
    kernel.run("mpl.rcParams['grid.linewidth'] = 8; sys.path.append('local'); warnings.filterwarnings('error', 'here')")
    assert kernel.value("mpl.rcParams['lines.linewidth'], mpl.rcParams['grid.linewidth']") == (7, 8)
    assert kernel.value("sys.path[0], sys.path[-2:], os.getcwd()[-5:]") == ("first", ["last", "local"], "below")
    assert kernel.value("[entry[1].pattern for entry in warnings.filters[:2]]") == ["here", "remote"]
    kernel.run("os.chdir('..')")


def test_a_task_of_a_task_has_settings_that_the_first_never_used(new_kernel):
    new_kernel.run("import mpmath\nmpmath.mp.dps = 40")
    assert new_kernel.in_task("nbp.get(nbp.remote(lambda: __import__('mpmath').mp.dps).remote())") == 40


def test_no_process_imports_a_library_to_configure_it(new_kernel):
    new_kernel.run("import pandas as pd, seaborn as sns, logging\nsns.set_theme()\npd.set_option('display.width', 9)")
    assert new_kernel.in_task("[name for name in ('pandas', 'matplotlib', 'IPython') if name in sys.modules]") == []
    assert new_kernel.in_task("pandas.get_option('display.width')", "import pandas") == 9
    new_kernel.elsewhere("import mpmath, wave\nmpmath.mp.dps = 40\nmpmath.libmp.SHADE = 1\ndel mpmath")
    assert new_kernel.value("'mpmath' in sys.modules") is False
    assert new_kernel.in_task("mpmath.mp.dps, mpmath.libmp.SHADE", "import mpmath") == (40, 1)
    new_kernel.run("import mpmath")
    assert new_kernel.value("mpmath.mp.dps, mpmath.libmp.SHADE") == (40, 1)


def test_a_change_between_two_calls_is_seen_also_in_a_burst(kernel):
    kernel.run("""
        import numpy as np
        digits = nbp.remote(lambda: np.get_printoptions()["precision"])
        def burst(): return [digits.remote() for _ in range(100)]
        def choose(n): np.set_printoptions(precision=n)
        refs = []
        for n in (1, 2, 3):
            choose(n)
            refs += burst()
        choose(4)
        refs += burst()
        choose(5)
        refs += burst()
    """)
    assert kernel.value("nbp.get(refs)") == [n for n in (1, 2, 3, 4, 5) for _ in range(100)]
    kernel.run("""
        @nbp.remote
        def spoil(i):
            found = np.get_printoptions()["precision"]
            if i == 150: choose(9)
            return found
    """)
    assert kernel.value("set(nbp.get([spoil.remote(i) for i in range(300)]))") == {5}


def test_a_burst_does_not_read_the_settings_at_each_call(kernel):
    kernel.run("""
        from nbparallel._execution.settings.keeper import keeper
        from unittest import mock
        nothing = nbp.remote(lambda: None)
        with mock.patch.object(keeper, "capture", wraps=keeper.capture) as capture:
            refs = [nothing.remote() for _ in range(3000)]
        nbp.get(refs);
    """)
    assert kernel.value("capture.call_count") < 1000


def test_what_an_import_sets_or_registers_is_neither_lost_nor_doubled(kernel):
    text = """
        import logging, matplotlib as mpl
        mpl.colormaps.register(mpl.colormaps["jet"], name=__name__)
        mpl.rcParams["font.size"] = 21
        logging.getLogger(__name__).addHandler(logging.StreamHandler())
    """
    known, unknown = kernel.module(text), kernel.module(text)
    kernel.run(f"import logging, matplotlib as mpl, {known}\nmpl.rcParams['font.size'] = 10")
    probe = "'{0}' in mpl.colormaps, len(logging.getLogger('{0}').handlers)"
    for name in known, known, unknown, unknown:
        assert kernel.in_task(probe.format(name), f"import {name}") == (True, 1)
        assert kernel.in_task("mpl.rcParams['font.size']", f"import {known}") == 10


def test_an_import_on_the_engine_does_not_override_what_the_notebook_set_after_it(kernel):
    name = kernel.module("""
        import os, warnings
        warnings.filterwarnings("error", "loud")
        os.environ["TONE"] = "loud"
        def tone():
            warnings.warn("loud")
            return os.environ["TONE"]
    """)
    kernel.run(f"import warnings, {name}\nwarnings.filterwarnings('ignore', 'loud')\nos.environ['TONE'] = 'soft'")
    assert kernel.in_task(f"{name}.tone()") == "soft"


def test_a_module_imported_for_what_it_registers_is_imported_with_its_host(kernel):
    host = kernel.module("MODELS = {}\ndef register(f): MODELS[f.__name__] = f")
    local, remote = (kernel.module(f"import {host}\n@{host}.register\ndef {name}(): pass") for name in "ab")
    kernel.run(f"import {host}, {local}")
    assert kernel.in_task(f"'{local}' in sys.modules") is False
    assert kernel.in_task(f"list({host}.MODELS)") == ["a"]
    kernel.elsewhere(f"import {remote}")
    assert kernel.value(f"list({host}.MODELS)") == ["a", "b"]


def test_a_modules_state_is_followed_however_the_code_sets_it(kernel):
    name = kernel.module("""
        import types
        RATE, SEEN, TABLE, cfg = 1, [], {"a": 1, "b": 2}, types.SimpleNamespace(size=1)
        def set_rate(rate):
            global RATE
            RATE = rate
        def state(): return RATE, SEEN, TABLE, cfg.size
    """)
    kernel.run(f"import {name} as own\nfrom {name} import cfg")
    kernel.run("own.set_rate(2); own.SEEN.append(3); own.TABLE.update(c=4); own.TABLE.pop('a'); cfg.size = 5")
    assert kernel.in_task("own.state()") == (2, [3], {"b": 2, "c": 4}, 5)
    kernel.run("own.hook = lambda: factor\nfactor = 1")
    assert kernel.in_task("own.hook()") == 1
    kernel.run("factor = 2")
    assert kernel.in_task("own.hook()") == 2
    kernel.elsewhere(f"import {name}\nfactor = 0\n{name}.hook = lambda: -factor")
    kernel.run("factor += 7")
    assert kernel.value("own.hook(), factor") == (-7, 7)


def test_an_edit_that_autoreload_sees_reaches_the_next_task(kernel):
    name = kernel.module("SIZE = 1\ndef answer(): return 1 * SIZE\n")
    kernel.run(f"%load_ext autoreload\n%autoreload 1\n%aimport {name}\nfrom {name} import answer")
    assert kernel.in_task("answer()") == 1
    for step, (text, expected) in enumerate([("SIZE = 1", 20), ("SIZE = 3", 60)], 1):
        path = kernel.cwd / f"{name}.py"
        path.write_text(f"{text}\ndef answer(): return 20 * SIZE\n")
        os.utime(path, (path.stat().st_atime, path.stat().st_mtime + 2 * step))
        assert kernel.in_task("answer()") == kernel.value("answer()") == expected
    kernel.run("%autoreload 0")


def test_a_cython_cell_is_there_for_tasks(kernel):
    kernel.run("%load_ext Cython")
    kernel.run("%%cython\ndef triple(long n):\n    return 3 * n")
    assert kernel.in_task("triple(5)") == 15


@pytest.mark.colab
def test_a_log_file_gets_records_from_both_sides_in_order(kernel):
    kernel.run("""
        import logging
        log, handler = logging.getLogger("fit"), logging.FileHandler("fit.log", "w")
        log.addHandler(handler); log.warning("one")
    """)
    kernel.in_task("log.warning('two')")
    kernel.run("log.warning('three')")
    kernel.elsewhere("""
        import logging
        log = logging.getLogger("fit")
        log.handlers[0].setFormatter(logging.Formatter("<%(message)s>"))
        log.addHandler(logging.FileHandler("second.log", "w")); log.warning("four")
    """)
    kernel.run("log.warning('five'); log.removeHandler(handler)")
    kernel.in_task("log.warning('six')")
    assert (kernel.cwd / "fit.log").read_text().split() == ["one", "two", "three", "<four>", "<five>"]
    assert (kernel.cwd / "second.log").read_text().split() == ["four", "five", "six"]


def test_logurus_sinks_get_remote_records(kernel):
    kernel.run("import loguru\nloguru.logger.remove()\nloguru.logger.add('guru.log', format='{message}', mode='w');")
    assert "one" not in kernel.run("nbp.get(nbp.remote(lambda: loguru.logger.info('one')).remote())").text
    kernel.elsewhere("import sys\nfrom loguru import logger\nlogger.add(sys.stdout, format='[{message}]');")
    assert "[two]" in kernel.run("loguru.logger.info('two')").text
    assert (kernel.cwd / "guru.log").read_text().split() == ["one", "two"]


@pytest.mark.colab
def test_what_cannot_travel_is_named_in_either_direction(kernel):
    change = "import io, logging\nlogging.getLogger('{}').addHandler(logging.StreamHandler(io.StringIO()))"
    kernel.run(change.format("here"))
    texts = [kernel.run("nbp.get(nbp.remote(abs).remote(1));").text for _ in range(2)]
    assert "StreamHandler of the logger 'here' does not reach" in texts[0] and not texts[1]
    assert "StreamHandler of the logger 'there' was set on the engine" in kernel.elsewhere(change.format("there")).text


@pytest.mark.colab
def test_a_setup_runs_once_on_each_engine_and_is_replaced(new_kernel):
    name = new_kernel.module("calls = []\ndef set_mode(mode): calls.append(mode)")
    new_kernel.run(f"import {name} as own\nmode = 'fast'\nown.set_mode('lost')")
    told = [new_kernel.elsewhere("pass").text for _ in range(2)]
    assert "`own.set_mode(...)`" in told[0] and "--setup" in told[0] and not told[1]
    body = """
        import io, logging, threading
        print("setting up")
        lock = threading.Lock()
        with lock: own.set_mode(mode)
        logging.getLogger("kept").handlers[:] = [logging.StreamHandler(io.StringIO())]
    """
    new_kernel.set_up("a", body)
    probe = "own.calls, len(__import__('logging').getLogger('kept').handlers)"
    assert [new_kernel.in_task(probe) for _ in range(2)] == [(["fast"], 1)] * 2
    new_kernel.run("mode = 'exact'")
    new_kernel.set_up("a", body)
    assert new_kernel.in_task(probe) == (["fast", "exact"], 1)
    cell = new_kernel.run("class Late:\n    def calls(self): return own.calls\nlate = nbp.remote(Late).remote()")
    assert new_kernel.value("nbp.get(late.calls.remote())") == ["exact"] and not cell.text
    new_kernel.set_up("b", f"assert os.getpid() == {new_kernel.value('os.getpid()')}, 'not here'")
    for call in "nbp.remote(abs).remote(1)", "late.calls.remote()", "late.calls.remote()":
        assert "failed on an engine" in new_kernel.run(f"nbp.get({call})", fails=True).message
    new_kernel.set_up("b", "pass")
    assert new_kernel.in_task("1") == 1


def test_a_variable_that_a_setup_set_can_be_changed_and_removed(new_kernel):
    new_kernel.set_up("a", "os.environ['FIRST'] = os.environ['SECOND'] = os.environ['THIRD'] = '1'")
    new_kernel.set_up("b", "assert os.environ['FIRST']")
    new_kernel.run("del os.environ['FIRST']; os.environ['THIRD'] = '3'")
    probe = "[os.environ.get(name) for name in ('FIRST', 'SECOND', 'THIRD')]"
    assert new_kernel.in_task(probe) == [None, "1", "3"]
    new_kernel.run("del os.environ['SECOND']")
    assert new_kernel.in_task(probe) == [None, None, "3"]


def test_a_call_after_a_setup_that_makes_the_same_call_gets_a_note():
    configuration, call = Configuration({}), ast.parse("import nowhere\nnowhere.set_level(2)")
    for _ in range(2):
        configuration.before_local_cell(call)
        configuration.before_setup_cell(call)
        assert not configuration.take_notes()
        configuration.before_local_cell(call)
        assert len(configuration.take_notes()) == 1


def test_a_setup_may_register_what_the_kernel_also_sends(new_kernel):
    new_kernel.run("import logging, matplotlib as mpl")
    new_kernel.in_task("mpl.__name__")
    new_kernel.set_up(
        "a",
        "mpl.colormaps.register(mpl.colormaps['jet'], name='mine')\n"
        "logging.root.addHandler(logging.FileHandler('all.log'))",
    )
    assert [new_kernel.in_task("'mine' in mpl.colormaps, len(logging.root.handlers)") for _ in "ab"] == [(True, 1)] * 2


PLOT = "import matplotlib.pyplot as plt\nplt.figure(figsize=(2, 1)); plt.plot([3, 1, 2], 'r');"
DISPLAYS = [
    ("", PLOT),
    ("", "import matplotlib.pyplot as plt\nsheet = plt.figure(figsize=(2, 1))"),
    ("", f"{PLOT}\nplt.gcf()"),
    ("import matplotlib.pyplot as plt\nplt.style.use('dark_background')", PLOT),
    ("%config InlineBackend.figure_format = 'retina'", PLOT),
    ("from matplotlib_inline.backend_inline import set_matplotlib_formats as f\nf('jpeg', bbox_inches=None)", PLOT),
    ("plt.ioff();", f"{PLOT}\nplt.close()"),
    ("%precision 2", "1 / 3"),
    ("import pandas as pd", "import pandas as pd\npd.DataFrame(0.5, [0], [letter * 30 for letter in 'abcdefg'])"),
    ("import sympy\nsympy.init_printing(use_latex='mathjax')", "import sympy\n[sympy.sqrt(8), 1]"),
]


def test_values_and_figures_show_as_they_do_locally(new_kernel):
    for change, source in DISPLAYS:
        new_kernel.run(change)
        assert shown(new_kernel.elsewhere(source)) == shown(new_kernel.run(source)), (change, source)


@pytest.mark.parametrize("where", ["", "%%remote --wait\n"], ids=["kernel", "cell"])
def test_figure_formats_hold_before_the_kernel_has_drawn_anything(new_kernel, where):
    new_kernel.elsewhere(PLOT)
    new_kernel.run(f"{where}%config InlineBackend.figure_formats = ['svg']")
    for cell in new_kernel.elsewhere(f"%matplotlib inline\n{PLOT}"), new_kernel.run(PLOT):
        assert cell.mime_types == {"image/svg+xml", "text/plain"}


@pytest.mark.parametrize(
    "change, source",
    [
        ("import plotly.io as pio\npio.renderers.default = 'json'", "import plotly.io as pio\npio.show({'data': []})"),
        (
            "import bokeh.io\nbokeh.io.output_notebook()",
            "from bokeh.plotting import figure, show\nplot = figure(); plot.line([1], [2]); show(plot)",
        ),
    ],
    ids=["plotly", "bokeh"],
)
def test_show_sends_a_plot_to_the_cell(kernel, change, source):
    kernel.run(change)
    assert kernel.elsewhere(source).mime_types == kernel.run(source).mime_types != set()


@pytest.mark.colab
def test_an_engine_looks_like_a_notebook(kernel):
    probe = """
        shell = get_ipython()
        print(type(shell).__name__, hasattr(shell, "kernel"), "IPKernelApp" in shell.config, __IPYTHON__)
        !echo out; echo trouble >&2; exit 3
        print(shell.user_ns["_exit_code"])
    """
    remote, local = kernel.elsewhere(probe), kernel.run(probe)
    assert remote.outputs == local.outputs
    assert kernel.in_task("type(__builtins__).__name__") == "module"


FORESIGHT = {
    "import matplotlib.pyplot as plt\nplt.style.use('a')": "matplotlib",
    "from matplotlib import rcParams as rc\nrc.update({'a': 1})": "matplotlib",
    "from pylab import *\nrcParams['a'] = 1": "matplotlib",
    "import seaborn as sns\nsns.set_theme()": "matplotlib",
    "import seaborn as sns\nsns.heatmap(a).set(title='b')": "",
    "import seaborn as sns\nwith sns.axes_style('dark'): pass": "",
    "import seaborn as sns\ndef style(): sns.set()": "",
    "import seaborn as sns\nclass A:\n    def go(self): style()\ndef style(): sns.set()\nA().go()": "matplotlib",
    "import pandas as pd\nwith pd.option_context('a', 1): pd.DataFrame().set_index('a')": "",
    "import warnings\nwith warnings.catch_warnings(): warnings.simplefilter('ignore')": "",
    "import warnings\nwarnings.simplefilter('ignore')": "warnings",
    "import logging\nlog = logging.getLogger()\nlog.setLevel(1)": "logging",
    "import logging\nlog = logging.getLogger()\nlog.info(1)": "",
    "import transformers\ntransformers.logging.set_verbosity_error()": "logging",
    "import sympy\nsympy.init_printing()": "IPython sympy",
    "get_ipython().run_line_magic('precision', '2')": "IPython numpy",
    "get_ipython().run_line_magic('cd', 'a')": "os",
    "get_ipython().run_line_magic('env', 'A')": "",
    "import os\nos.environ.setdefault('a', 'b')": "os",
    "import os, numpy as np\nos.remove('a'); np.add(1, 2); a = np.zeros(1); a[0] = 1": "",
    "import nowhere.inner\nnowhere.inner.X += 1": "nowhere",
    "import json\ndef f(json): json.a = 1\nf(1)": "",
    "from tqdm.auto import tqdm\ntqdm.pandas()": "pandas",
}


@pytest.mark.parametrize("source", FORESIGHT)
def test_foresight_names_the_packages_whose_settings_change(source):
    configuration = Configuration({})
    assert configuration.before_remote_cell(ast.parse(source)).packages == set(FORESIGHT[source].split())
    assert not configuration.take_notes()


NOTED = [
    "import os\nos.umask(0o077)",
    "import os\nold = os.umask(0o077)",
    "import torch\ntorch.serialization.add_safe_globals([int])",
    "import socket\nsocket.setdefaulttimeout(3)",
    "import nowhere\nnowhere.init(5)",
]
ORDINARY = [
    "import os\nos.makedirs('a'); print(1)",
    "import matplotlib.pyplot as plt\nplt.setp([]); plt.figure().add_subplot()",
    "import statsmodels.api as sm\nsm.add_constant(X)",
    "import networkx as nx\nnx.add_path(graph, [1, 2])",
    "from nowhere import init_weights\ninit_weights(model)",
    "import numpy as np\nold = np.seterr(all='raise')",
]


@pytest.mark.parametrize("source", [*NOTED, *ORDINARY])
def test_only_a_call_that_configures_gets_a_note(source):
    configuration = Configuration({})
    configuration.before_local_cell(ast.parse(source))
    assert len(configuration.take_notes()) == (source in NOTED)


def test_a_global_that_a_modules_function_stores_is_followed_whatever_its_name(kernel):
    name = kernel.module("SIZE = 1\ndef prepare(size):\n    global SIZE\n    SIZE = size")
    kernel.run(f"import {name} as own\nown.prepare(5)")
    assert kernel.in_task("own.SIZE") == 5
    kernel.elsewhere("own.prepare(6)", "--background")
    assert kernel.value("own.SIZE") == 6


def test_scipys_error_state_is_followed(kernel):
    kernel.run("import scipy.special\nbefore = scipy.special.seterr(all='raise')")
    assert kernel.in_task("scipy.special.geterr()['domain']") == "raise"
    kernel.elsewhere("scipy.special.seterr(**before);")
    assert kernel.value("scipy.special.geterr() == before")


def test_the_functions_that_settings_hold_are_listed():
    namespace = {"__name__": "__main__"}
    exec("import pandas as pd\ndigits = 2\nshow = lambda x: f'{x:.{digits}f}'", namespace)
    with namespace["pd"].option_context("display.float_format", namespace["show"]):
        assert Configuration(namespace).held_functions() == [namespace["show"]]
    assert not Configuration(namespace).held_functions()


def test_foresight_looks_inside_the_notebooks_functions(kernel):
    kernel.run("import numpy as np\ndef inner(): np.seterr(all='warn')\nclass Outer:\n    def go(self): inner()")
    kernel.run("outer = Outer(); np.seterr(all='ignore')")
    kernel.run("%%remote\nimport time\nwhile not os.access('seen', os.F_OK): time.sleep(0.01)\nouter.go()")
    reader = kernel.start("print(np.geterr())")
    assert kernel.until(lambda: "waiting for" in reader.text, 60)
    (kernel.cwd / "seen").touch()
    assert kernel.until(lambda: reader.done, 60) and "'warn'" in reader.text and "'ignore'" not in reader.text


def test_a_cluster_worker_follows_settings_and_setups(tmp_path):
    cluster = shared_cluster()
    with cluster.environment(), cluster.node(num_cpus=1), Notebook(tmp_path) as notebook:
        notebook.run(
            f"%load_ext nbparallel\nimport nbparallel as nbp\nnbp.init(address={cluster.address!r})", timeout=120
        )
        notebook.run("%%remote --setup\nimport json\njson.SHADE = 1")
        notebook.run("%%remote --wait\nimport numpy as np\nnp.set_printoptions(precision=3)", timeout=120)
        notebook.run(
            "import numpy as np\n@nbp.remote\ndef spoil():\n    found = np.get_printoptions()['precision']\n"
            "    np.set_printoptions(precision=5)\n    return found, json.SHADE"
        )
        assert notebook.value("set(nbp.get([spoil.remote() for _ in range(12)]))", timeout=120) == {(3, 1)}


def test_a_cancel_while_an_engine_takes_on_settings_leaves_it_none_short(book):
    (book.cwd / "slow_format.py").write_text(
        "import gate, os\nclass Format:\n    def __call__(self, x): return str(x)\n"
        "    def __reduce__(self): return load, (os.getpid(),)\n"
        "def load(kernel):\n    if kernel != os.getpid(): gate.wait('load')\n    return Format()\n"
    )
    book.run("import slow_format\nbefore = np.get_printoptions()")
    book.run("%%remote --wait\nnp.ones(1), slow_format;")
    book.run("np.set_printoptions(precision=2, threshold=5, formatter={'complexfloat': slow_format.Format()})")
    book.run("%%remote\nx = np.ones(1)")
    book.reached("load")
    book.run("%nbparallel cancel")
    book.open("load")
    assert book.until(lambda: book.value("nbp.available_resources() == nbp.cluster_resources()"))
    book.run("%%remote --wait\nshown = str(np.arange(9) / 7)")
    is_same = book.value("shown == str(np.arange(9) / 7)")
    book.run("np.set_printoptions(**before)")
    assert is_same
