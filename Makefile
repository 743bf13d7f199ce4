PYTHON ?= python3
BIN := .venv/bin
# Tests spend much of their time waiting for other processes, so three at once fill two cores.
PYTEST := python -m pytest -n 3 --dist loadfile

# Compiled bytecode is most of a quick start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: tour test test-colab quick quick-3.14 environments lint check-panel bench

tour: .venv/has-tour
	$(BIN)/jupyter lab notebooks/tour.ipynb

test: .venv/has-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PYTEST)

# Only files that name the mark are collected, as the others import packages that are not there.
test-colab: .venv-colab/has-test
	PATH="$(CURDIR)/.venv-colab/bin:$$PATH" $(PYTEST) -m colab \
		$$(grep -rlE --include='test_*.py' 'mark\.colab' tests | sort)

quick: .venv/has-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PYTEST) -m "not slow"

quick-3.14: .venv-3.14/has-test
	PATH="$(CURDIR)/.venv-3.14/bin:$$PATH" $(PYTEST) -m "not slow"

environments: .venv/has-test .venv-3.14/has-test .venv-colab/has-test

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

check-panel:
	labextension/check.sh

bench: .venv/has-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# Two runs of pip must not write to one environment at once.
.venv/has-lint: | .venv/has-test

.venv-colab/bin/python:
	@for python in python3.13 "$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/3.13*/bin/python3.13; do \
		if "$$python" -c '' 2>/dev/null; then exec "$$python" -m venv .venv-colab; fi; \
	done; \
	echo "make test-colab needs Python 3.13, as Colab has. Put python3.13 on PATH, or run: pyenv install 3.13" >&2; \
	exit 1

.venv-colab/has-test: pyproject.toml tests/colab-requirements.txt | .venv-colab/bin/python
	.venv-colab/bin/python -m pip install --quiet --requirement tests/colab-requirements.txt --editable .
	touch $@

# conda-forge has a torch for the CPU, where PyPI's brings gigabytes of CUDA.
.venv-3.14/bin/python:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-3.14" --channel conda-forge python=3.14 pip "pytorch=*=cpu_*"

.venv-3.14/has-test: pyproject.toml | .venv-3.14/bin/python
	.venv-3.14/bin/python -m pip install --quiet --no-compile --editable ".[test]"
	touch $@
