PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# A path may hold spaces, quotes and dollars, so it reaches the demo as data, unexpanded.
unexport INPUT
export DEMO_INPUT := $(value INPUT)

.PHONY: help setup lint test test-full bench demo docs
.NOTPARALLEL:

help:
	@echo 'make demo [INPUT=file]  separate, generate, co-simulate and compare, into build/demo'
	@echo 'make setup              install everything into .venv'
	@echo 'make test               lint, type-check and run the quick tests'
	@echo 'make test-full          the same with Verilator and the slow tests'
	@echo 'make bench              measure each target beside its baseline'
	@echo 'make docs               regenerate the generated pages and the example Verilog'

setup: .venv/installed
	@scripts/provide.sh icarus

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test: setup lint
	$(BIN)/pytest -n 2 -m "not full"

test-full: setup lint
	@scripts/provide.sh verilator
	$(BIN)/pytest -n 2

bench: setup .venv/installed-bench
	$(BIN)/python -m benchmarks

docs: .venv/installed
	$(BIN)/python scripts/docs.py

demo: setup
	@$(BIN)/python scripts/demo.py "$$DEMO_INPUT"

.venv/installed: pyproject.toml
	@scripts/provide.sh venv "$(PYTHON)"
	@echo 'Installing fxbss and its tools into .venv; the first time takes a few minutes ...'
	$(PIP_INSTALL) --editable '.[synth,cluster,dev]'
	@scripts/provide.sh libpython
	@touch $@

.venv/installed-bench: .venv/installed
	$(PIP_INSTALL) --editable '.[bench]'
	@touch $@
