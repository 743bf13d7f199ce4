PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

# Compiled bytecode is most of a quick start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: tour test quick lint bench

tour: .venv/has-tour
	$(BIN)/jupyter lab notebooks/tour.ipynb

test: .venv/has-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PYTEST)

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
