SUITS := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do $$p -c '$(SUITS)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

.PHONY: demo test lint install

demo: install
	@$(BIN)/olclassify demo

# Many tests wait on a slow server or a timeout, so even two cores keep three processes busy.
test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/test

# uv installs in seconds what pip takes minutes for.
$(BIN)/uv:
	@$(or $(PYTHON),false) -c '$(SUITS)' || { echo "olclassify needs Python 3.11, 3.12 or 3.13; name one with make PYTHON=PATH" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/test .venv/lint: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[$(@F)]'
	@touch $@
