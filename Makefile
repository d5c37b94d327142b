PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo console test pytest lint bench docs

demo: .venv/installed
	@$(BIN)/python examples/demo/payments.py | $(BIN)/fyke run examples/demo/rules.py -i -

console: .venv/installed-server
	@$(BIN)/python examples/console/payments.py | $(BIN)/fyke serve examples/console/network.toml \
		--rejects examples/console/rejects.jsonl $(OPTIONS)

test: .venv/installed-dev
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

pytest: .venv/installed-dev
	FYKE_FULL=$(FULL) $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/installed-dev
	$(BIN)/mkdocs build

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-server: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[server]'
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
