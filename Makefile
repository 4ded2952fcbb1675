# Each target makes the environment that it needs. PYTHON picks the interpreter, VENV the folder.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROJECT = --editable '.$(if $(filter nothing,$*),,[$*])'

.PHONY: demo test lint test-browser chromium benchmark-tools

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

test-browser: $(VENV)/.with-browser chromium
	$(BIN)/pytest -q tests/browser

chromium:
	command -v chromium || { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium >/dev/null; }

benchmark-tools: $(VENV)/.with-benchmark

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "automlk needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

# uv installs faster than pip, but does not read pip's settings, so pip gets a second try.
$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv && $(BIN)/uv pip install --quiet --python $(BIN)/python $(PROJECT) \
	  || $(BIN)/python -m pip install --quiet --no-compile $(PROJECT)
	@# Some packages ship templates that do not compile.
	@$(BIN)/python -m compileall -qq -j0 $(VENV)/lib automlk plugins >/dev/null 2>&1 || true
	@touch $@
