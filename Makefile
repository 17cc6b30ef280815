PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet

.PHONY: demo test lint wheel-check bench clean

demo: $(VENV)/.installed
	$(BIN)/gisrelay demo

test: $(VENV)/.installed-test
	@# Tests start the command hundreds of times, and Python may have been told to cache nothing.
	@$(BIN)/python -m compileall -q actors adapters application domain gisrelay simulations
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal $(ARGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What a user gets: a wheel built from the sdist, installed and run outside the checkout.
wheel-check: $(VENV)/.installed-lint
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/python -m build --outdir "$$away" . > "$$away/build.log" 2>&1 || { cat "$$away/build.log"; exit 1; }; \
	$(PYTHON) -m venv "$$away/venv"; \
	"$$away/venv/bin/python" -m pip --disable-pip-version-check --quiet install -c constraints.txt "$$away"/*.whl; \
	cd "$$away"; venv/bin/gisrelay init; venv/bin/gisrelay demo

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.month --database sqlite --database postgresql
	$(BIN)/python -m benchmarks.month --months
	$(BIN)/python -m benchmarks.delivery $(ARGS)
	$(BIN)/python -m benchmarks.signing
	$(BIN)/python -m benchmarks.audit
	$(BIN)/python -m benchmarks.sheets
	$(BIN)/python -m benchmarks.console
	$(BIN)/python -m benchmarks.diff
	$(BIN)/python -m benchmarks.payments
	$(BIN)/python -m benchmarks.serving

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gisrelay needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) install -c constraints.txt --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) install -c constraints.txt --editable '.[$*]'
	touch $@ $(VENV)/.installed
