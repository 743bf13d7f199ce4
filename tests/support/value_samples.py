"""Values of each library that has a file in `_values/libraries`, for the contract in `tests/values`."""

from typing import NamedTuple


class Sample(NamedTuple):
    make: str  # statements that assign `x`
    show: str  # an expression for its state, in builtin types
    reads: tuple[str, ...] = ()  # calls of methods that only read it, and are known to
    changes: tuple[str, ...] = ()  # statements that change it in place
    is_replaced: bool = False  # a change cannot be set on the original
    has_digest: bool = True  # a change shows in a search's identity


FIT = "x.fit([[0.0], [2.0]], [0, 1])"
SAMPLES = {
    "standard": [
        Sample("x = [1, [2]]", "x", ("x.count(1)", "x.copy()"), ("x.append(3)", "x.reverse()", "x[1] = 0")),
        Sample("x = {'a': 1}", "x", ("x.get('a')",), ("x.update(b=2)", "x['b'] = x.pop('a')", "x.clear()")),
        Sample("x = {1}", "x", ("x.union([2])",), ("x.add(2)",)),
        Sample("x = bytearray(b'a')", "x", ("x.decode()",), ("x.extend(b'b')",)),
        Sample("import collections\nx = collections.deque([1, 2])", "list(x)", ("x.index(1)",), ("x.rotate()",)),
        Sample("import types\nx = types.SimpleNamespace(a=1)", "vars(x)", (), ("x.b = 2", "del x.a")),
        Sample("import datetime\nx = datetime.date(2000, 1, 2)", "x", ("x.isoformat()",)),
        Sample("x = KeyError('a')", "x.args, vars(x)", (), ("x.code = 3",)),
    ],
    "random": [Sample("import random\nx = random.Random(1)", "x.getstate()", (), ("x.random()",), has_digest=False)],
    "decimal": [
        Sample("import decimal\nx = decimal.Decimal('1.5')", "str(x)", ("x.sqrt()",)),
        Sample("import decimal\nx = decimal.Context(prec=3)", "x.prec", (), ("x.prec = 4",), True, has_digest=False),
    ],
    "fractions": [Sample("import fractions\nx = fractions.Fraction(1, 3)", "x", ("x.limit_denominator()",))],
    "pathlib": [Sample("import pathlib\nx = pathlib.Path('a/b.txt')", "x", ("x.with_suffix('.csv')",))],
    "mpmath": [
        Sample("from mpmath import mp as x", "x.dps", ("x.sqrt(2)",), has_digest=False),
        Sample("from mpmath import pi as x", "str(x)", has_digest=False),
        Sample("import mpmath\nx = mpmath.fraction(1, 3)", "str(x)", has_digest=False),
        Sample("import mpmath\nx = mpmath.mpc(1, 2) / 3", "str(x)", has_digest=False),
        Sample("from mpmath import iv\nx = iv.mpf([1, 2])", "str(x)", has_digest=False),
        Sample("import mpmath\nx = mpmath.eye(2)", "str(x * x)", (), ("x[0, 1] = 3",), has_digest=False),
    ],
    "typing": [Sample("import typing\nx = typing.Optional[int]", "repr(x)")],
    "numpy": [
        Sample("import numpy as np\nx = np.arange(6.0)", "x.tolist()", ("x.sum()",), ("x.fill(1)", "x[2] = 9")),
        Sample("import numpy as np\nx = np.array(['a', None])", "x.tolist()", ("x.copy()",), ("x[1] = 'b'",)),
        Sample(
            "import numpy as np\nx = np.ma.array([1, 2])",
            "x.tolist()",
            ("x.mean()",),
            ("x[1] = 5", "x[0] = np.ma.masked"),
        ),
        Sample("import numpy as np\nx = np.vectorize(lambda n: 2 * n, otypes=[int]); x([1])", "x([4]).tolist()"),
        Sample("import numpy as np\nx = np.frompyfunc(max, 2, 1)", "x.reduce([1, 3])", has_digest=False),
        Sample(
            "import numpy as np\nx = np.random.default_rng(1)",
            "x.bit_generator.state",
            changes=("x.random()",),
            has_digest=False,
        ),
    ],
    "pandas": [
        Sample(
            "import pandas as pd\nx = pd.DataFrame({'a': [1, 2], 's': pd.Series(['u', 'v'], dtype=object)})",
            "x.to_dict()",
            ("x.describe()", "x.groupby('s').sum()", "x.sort_values('a')"),
            ("x['b'] = 1", "x.pop('a')", "x.loc[0, 's'] = 'w'"),
        ),
        Sample(
            "import pandas as pd\nx = pd.DataFrame({'s': ['u', 'v', 'u'], 'n': [1, 2, 3]}).groupby('s')",
            "x.sum().to_dict()",
            ("x.sum()", "x.size()", "x.describe()", "x.apply(len)"),
            has_digest=False,
        ),
        Sample(
            "import pandas as pd\nx = pd.period_range('2000', periods=3, freq='M')",
            "x.astype(str).tolist(), x.name",
            ("x.to_timestamp()", "x.get_loc(x[1])"),
            ("x.name = 'month'",),
            has_digest=False,
        ),
        Sample(
            "import pandas as pd\nx = pd.DataFrame({'s': ['u', None], 'k': pd.array([1, None]), 'n': [1.0, 2.0]})",
            "repr(x)",
            ("x.groupby(['s', 'k']).mean()", "x.groupby('s').mean()", "x.groupby('k').size()", "x.isna()"),
            has_digest=False,
        ),
        Sample("import pandas as pd\nx = pd.Series([[1], [2]])", "x.tolist()", ("x.head()",), ("x[0].append(3)",)),
    ],
    "scipy": [
        Sample(
            "import scipy.sparse\nx = scipy.sparse.eye(2, format='csr')",
            "x.toarray().tolist()",
            ("x.sum()", "x.dot(x)"),
            ("x.setdiag(3)",),
        )
    ],
    "sklearn": [
        Sample(
            f"from sklearn import neighbors\nx = neighbors.KNeighborsRegressor(1, algorithm='kd_tree'); {FIT}",
            "x.predict([[1.5]]).tolist()",
            ("x.predict([[1.0]])",),
            has_digest=False,
        ),
        Sample(
            f"from sklearn.linear_model import Ridge\nx = Ridge()\n{FIT}",
            "x.coef_.tolist()",
            ("x.predict([[1.0]])", "x.get_params()"),
            (FIT.replace("2.0", "4.0"),),
        ),
    ],
    "pyarrow": [Sample("import pyarrow\nx = pyarrow.table({'a': [1, 2]})", "x.to_pydict()", ("x.slice(1)",))],
    "polars": [
        Sample(
            "import polars\nx = polars.DataFrame({'a': [2, 1]})",
            "x.rows()",
            ("x.head()", "x.sort('a')", "x.group_by('a')"),
            ("x.extend(x.clone())",),
        )
    ],
    "torch": [
        Sample("import torch\nx = torch.ones(3)", "x.tolist()", ("x.sum()",), ("x.add_(1)", "x[0] = 5")),
        Sample(
            "import torch\ntorch.manual_seed(0)\nx = torch.nn.Linear(2, 1)",
            "x.weight.tolist(), x.training",
            ("x.state_dict()",),
            ("x.reset_parameters()", "x.eval()"),
        ),
    ],
    "keras": [
        Sample(
            "import keras\nx = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, kernel_initializer='ones')])",
            "[w.tolist() for w in x.get_weights()]",
            changes=("x.set_weights([w + 1 for w in x.get_weights()])",),
            is_replaced=True,
            has_digest=False,
        )
    ],
    "patsy": [
        Sample(
            "import patsy\nx = patsy.dmatrix('a + C(b)', {'a': [1, 2], 'b': ['u', 'v']})",
            "x.tolist(), x.design_info.column_names",
            ("x.sum()",),
            has_digest=False,
        )
    ],
    "statsmodels": [
        Sample(
            "import pandas as pd, statsmodels.formula.api as smf\n"
            "table = pd.DataFrame({'y': [1, 2, 4, 9], 'a': [0, 0, 1, 1], 'b': [1, 2, 2, 7]})\n"
            "x = smf.ols('y ~ C(a) + b', table).fit()",
            "x.predict({'a': [1], 'b': [3]}).tolist()",
            ("x.conf_int()", "x.predict()"),
            has_digest=False,
        )
    ],
    "matplotlib": [
        Sample(
            "from matplotlib.figure import Figure\nx = Figure().subplots()",
            "x.get_xticks().tolist(), x.get_title(), len(x.lines), x.figure.get_figwidth()",
            changes=("x.set_xticks([0, 2])", "x.plot([1, 2])", "x.figure.set_figwidth(3)"),
            has_digest=False,
        )
    ],
    "loguru": [Sample("from loguru import logger\nx = logger.bind(a=1)", "x._options[-1]", has_digest=False)],
    "rich": [
        Sample("import rich.console\nx = rich.console.Console(width=33)", "x.width", ("x.line(0)",), has_digest=False)
    ],
    "_io": [Sample("import os\nx = open(os.__file__)", "x.tell(), x.name", (), ("x.readline()",), has_digest=False)],
    "multiprocessing": [],  # a proxy has no state, and needs a manager's process: see tests/adapters
    "ipywidgets": [],  # a widget refuses to travel
    "ipykernel": [],  # its streams exist only in a kernel
    "IPython": [],  # its shell is in each process, and never travels
    "nbparallel": [Sample("import nbparallel\nx = nbparallel.remote(abs)", "repr(x)")],
}
