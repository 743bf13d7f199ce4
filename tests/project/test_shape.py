"""Imports point down, nothing heavy loads early, and every public name is in the docs."""

import ast
import importlib
import importlib.util
import pkgutil
import re
from pathlib import Path

import pytest
from support import CHECKOUT, programs

import nbparallel

PACKAGE = Path(nbparallel.__file__).parent
LAYERS = [
    "exceptions _runtime _refs _threads _words _reports _values _pickling _execution _monitor _hardware",
    "_local _ray",
    "_api",
    "_adapters _notebook _panel train tune experimental",
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
PUBLIC = ["", ".exceptions", ".experimental", ".train", ".tune", ".tune.schedulers", ".tune.search", ".tune.utils"]


def imported_parts(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{module}.{alias.name}".split(".") for alias in node.names):
                if name[0] == "nbparallel" and name[1] != "__version__":
                    yield name[1]


def test_imports_point_down_and_only_the_lifecycle_knows_the_runtimes():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for other in imported_parts(path):
            reaches_a_runtime = LEVEL[other] == 1 and other != own and path != PACKAGE / "_api/lifecycle.py"
            if LEVEL[other] > LEVEL[own] or reaches_a_runtime:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {other}")
    assert not wrong


def test_no_framework_is_imported_until_it_is_used():
    loaded = programs.run("""
        for name in nbp.__all__:
            getattr(nbp, name)
        nbp.register_joblib()
        nbp.get(nbp.remote(abs).remote(1))
        print(*sys.modules)
    """).split()
    assert not {"tensorflow", "torch", "ray", "joblib", "pandas", "matplotlib", "optuna", "hyperopt"} & set(loaded)


@pytest.mark.parametrize("suffix", PUBLIC)
def test_the_docs_name_all_that_is_public(suffix):
    module = importlib.import_module(f"nbparallel{suffix}")
    words = set(re.findall(r"\w+", "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))))
    modules = {found.name for found in pkgutil.iter_modules(getattr(module, "__path__", []))}
    public = {name for name in {*dir(module), *modules} if not name.startswith("_")}
    assert public - words - {"load_ipython_extension", "unload_ipython_extension"} == set()
    assert all(hasattr(module, name) for name in module.__all__)


def test_the_docs_links_lead_somewhere():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links and not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("name", ["data", "serve", "util", "rllib"])
def test_an_absent_name_of_rays_points_to_the_table(name):
    with pytest.raises(AttributeError, match=r"docs/from-ray\.md"):
        getattr(nbparallel, name)
