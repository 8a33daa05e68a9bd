PYTHON ?= python3
BIN := .venv/bin
PAGE := services/opendaw/backline_opendaw/page
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
NPM_CI := npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

.PHONY: run setup runtime test test-slow test-rack check generate release bench chaos

run: runtime
	$(BIN)/backline up --simulate

setup: runtime $(PAGE)/node_modules/.package-lock.json tests/conformance/node_modules/.package-lock.json
	@sh scripts/install_test_programs.sh
	$(BIN)/python scripts/fetch_test_weights.py

# Python may be told to write no bytecode, and would then compile our sources at every start.
runtime: .venv/installed
	@$(BIN)/python -m compileall -q -x node_modules cli gateway proto services
	$(BIN)/backline setup

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m slow

# Needs Docker. It builds the images and runs them as a compose project of its own.
test-rack: .venv/installed
	$(BIN)/pytest tests/containers --containers

check: .venv/installed $(PAGE)/node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	npm --prefix $(PAGE) run --silent check
	$(PAGE)/node_modules/.bin/tsc --project gateway/backline_gateway/page
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint
	$(BIN)/python -m scripts.compatibility
	$(BIN)/python scripts/generate_stubs.py --check
	$(BIN)/python scripts/generate_reference.py --check
	$(BIN)/python scripts/generate_migration_page.py --check

generate: .venv/installed
	$(BIN)/python scripts/generate_stubs.py
	$(BIN)/python scripts/generate_reference.py
	$(BIN)/python scripts/generate_migration_page.py

# Records what this commit promises. A record that fails halfway is removed.
release: RELEASE = releases/$(shell git rev-parse --short=7 HEAD)
release: setup check
	@test -z "$$(git status --porcelain)" || { echo "Commit every change first."; exit 1; }
	mkdir $(RELEASE)
	$(BIN)/python -m scripts.compatibility --record $(RELEASE) && \
		$(BIN)/python -m tests.released.record $(RELEASE) || { rm -r $(RELEASE); exit 1; }

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

chaos: setup
	$(BIN)/python -m tests.chaos $(OPTIONS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Backline needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12"; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	touch $@

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && $(NPM_CI)
