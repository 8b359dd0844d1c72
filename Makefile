PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements/dev.txt
PROJECT := pyproject.toml setup.py requirements/dev.txt $(wildcard core/*)
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: serve test test-fast test-quality lint bench lock

serve: .venv/.app | model.json
	$(BIN)/lifebelt serve

# More workers than two cores, because many tests wait for a server or a browser.
test: .venv/.dev
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder -m 'not quality' \
		--hypothesis-profile fast

# The ignored tests are all slow, and their libraries take a second to import.
test-fast: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m 'not slow and not quality' \
		--hypothesis-profile fast --ignore tests/service/page --ignore tests/training/test_dask.py

test-quality: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m 'quality or hypothesis'

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	clang-format --dry-run --Werror core/*

bench: .venv/.dev
	$(BIN)/python -m benchmarks

# Needs uv. The image gets the versions that the tests ran on.
lock:
	$(LOCK) pyproject.toml --extra dev --output-file requirements/dev.txt
	$(LOCK) requirements/serve.in --constraint requirements/dev.txt --output-file requirements/serve.txt

model.json: | .venv/.app
	$(BIN)/lifebelt train

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: $(PROJECT) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev: $(PROJECT) | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.app
