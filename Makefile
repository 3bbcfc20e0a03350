PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install

demo: install
	@$(BIN)/olclassify demo

test: install
	$(BIN)/pytest --numprocesses auto

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/test

# uv installs in seconds what pip takes minutes for.
$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("olclassify needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/test .venv/lint: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[$(@F)]'
	@touch $@
