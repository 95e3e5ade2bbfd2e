PYTHON ?= python3
BIN := .venv/bin
PARSERS ?= tests/search/patterns tests/search/text tests/search/index tests/crawling/regions \
	tests/personalization/chat tests/personalization/imports tests/personalization/frame \
	tests/crawling/translators/test_regular_feed.py

.PHONY: run test bench fuzz test-large kills soak release-store tag lint test-install

run: .venv/.product
	$(BIN)/aigents serve $(ARGS)

test: .venv/.tools
	PYTHONHASHSEED=0 $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder $(ARGS)

test-large:
	TEST_LARGE=1 $(MAKE) test

fuzz: .venv/.tools
	PYTHONHASHSEED=0 $(BIN)/pytest --fuzz 30 --timeout 0 $(ARGS) $(PARSERS)

bench: .venv/.tools
	$(BIN)/python -m benchmarks.suite $(ARGS)

kills soak: .venv/.tools
	$(BIN)/python -m benchmarks.$@ $(ARGS)

release-store: .venv/.tools
	$(BIN)/python -m tests.releases.make

# The script of the frame's tag. A test compares the digest, to tell when it must be built again.
TAG := personalization/frame/tag
tag:
	esbuild $(TAG)/index.js --bundle --minify --target=es2020 --outfile=static/frame/frame.js \
		--define:STYLE="'$$(esbuild --minify $(TAG)/style.css)'" \
		--banner:js="// make tag: $$(cat $(sort $(wildcard $(TAG)/*)) | sha256sum | cut -c -8)"

test-install: .venv/.tools
	$(BIN)/pytest -m install tests/test_installing.py $(ARGS)

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Aigents needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	@echo "Installing Aigents into .venv; the first time takes a minute or two."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.tools: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.product
