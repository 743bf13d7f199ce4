PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

# Compiled bytecode is most of a quick start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: tour test test-colab quick lint bench

tour: .venv/has-tour
	$(BIN)/jupyter lab notebooks/tour.ipynb

test: .venv/has-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PYTEST)

# Only files that name the mark are collected, as the others import packages that are not there.
test-colab: .venv-colab/has-test
	PATH="$(CURDIR)/.venv-colab/bin:$$PATH" .venv-colab/bin/python -m pytest -n 2 --dist loadfile -m colab \
		$$(grep -rlE --include='test_*.py' 'mark\.colab' tests | sort)

quick: .venv/has-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PYTEST) -m "not slow"

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

bench: .venv/has-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

.venv-colab/bin/python:
	@for python in python3.13 "$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/3.13*/bin/python3.13; do \
		if "$$python" -c '' 2>/dev/null; then exec "$$python" -m venv .venv-colab; fi; \
	done; \
	echo "make test-colab needs Python 3.13, as Colab has. Put python3.13 on PATH, or run: pyenv install 3.13" >&2; \
	exit 1

.venv-colab/has-test: pyproject.toml tests/colab-requirements.txt | .venv-colab/bin/python
	.venv-colab/bin/python -m pip install --quiet --requirement tests/colab-requirements.txt --editable .
	touch $@
