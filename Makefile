PYTHON ?= python$(shell cat .python-version)
CORES ?= 8
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint bench docs

run: .venv/installed-base
	$(BIN)/voxflow run --cores $(CORES)

test: .venv/installed-test
	$(BIN)/pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules

bench: .venv/installed-bench
	$(BIN)/python benchmarks/kernels.py
	$(BIN)/python benchmarks/end_to_end.py $(ARGS)

docs: .venv/installed-base
	$(BIN)/python -m voxflow.config.reference > docs/reference/config.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed-base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
