PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check install

run: .venv/.installed
	$(BIN)/methodlab app $(ARGS)

# The tests start many processes, which would each compile the source where Python may not cache it.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q backend methodlab pages workers
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	.ci/typecheck

install: .venv/.installed

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Methodlab needs Python 3.11 or newer: make run PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	$(BIN)/pip install --no-deps -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install -r requirements.txt -r requirements-dev.txt
	touch $@
