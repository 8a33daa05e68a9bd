BIN := .venv/bin
INSTALL := $(BIN)/python -m scripts.install
PAGE := services/opendaw/backline_opendaw/page
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
NPM_CI := npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

.PHONY: run setup runtime venv developers test test-slow test-rack check generate release bench chaos

# It serves as soon as a song can be made, and installs the rest meanwhile.
run: venv
	@$(INSTALL) --then $(BIN)/backline up --simulate

setup: developers runtime $(PAGE)/node_modules/.package-lock.json tests/conformance/node_modules/.package-lock.json
	@sh scripts/install_test_programs.sh
	$(BIN)/python scripts/fetch_test_weights.py

# Python may be told to write no bytecode, and would then compile our sources at every start.
runtime: venv
	@$(INSTALL)
	@$(BIN)/python -m compileall -q -x node_modules cli gateway proto services
	$(BIN)/backline setup

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup tests/clients/node_modules/.package-lock.json
	$(PYTEST) -m slow

# Needs Docker. It builds the images and runs them as a compose project of its own.
test-rack: developers
	$(BIN)/pytest tests/containers --containers

check: developers $(PAGE)/node_modules/.package-lock.json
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

generate: developers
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

venv:
	@PYTHON="$(PYTHON)" sh scripts/make_venv.sh

developers: venv
	@$(INSTALL) --developers

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && $(NPM_CI)
