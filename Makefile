# `make demo` and `make test` set up everything they need in .venv. They need Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test check benchmark screenshot

demo: $(VENV)/core
	$(BIN)/kgweld fuse examples/mountains/* -o out/demo

test: $(VENV)/dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/dev
	$(INSTALL) --editable ".[dev,peers]"
	$(BIN)/python benchmarks/run.py $(SUITE)

screenshot: $(VENV)/dev
	$(BIN)/python docs/screenshot.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/dev: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@ $(VENV)/core
