# Each target makes the environment that it needs. PYTHON picks the interpreter, VENV the folder.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-browser benchmark-tools

demo: $(VENV)/.with-nothing
	$(BIN)/automlk search --dataset chembl --track both
	@echo "To type those commands as they stand, first run: . $(BIN)/activate"

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadfile --ignore tests/browser

lint: $(VENV)/.with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-browser: $(VENV)/.with-browser
	command -v chromium || { apt-get update -qq && apt-get install -y -qq chromium; }
	$(BIN)/pytest -q tests/browser

benchmark-tools: $(VENV)/.with-benchmark

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "automlk needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.$(if $(filter nothing,$*),,[$*])'
	@# On all cores, unlike pip. Some packages ship templates that do not compile.
	@$(BIN)/python -m compileall -qq -j0 $(VENV)/lib >/dev/null 2>&1 || true
	@touch $@
