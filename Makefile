PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
AGENTS ?= $(VENV)/agents

.PHONY: demo test test-agents lint format

demo: $(READY)
	$(BIN)/onward demo

test: $(READY)
	$(BIN)/pytest -n auto

test-agents: $(READY) $(AGENTS)/.ready
	ONWARD_TEST_AGENTS="$(abspath $(AGENTS))" sh tests/live/isolate.sh $(BIN)/pytest tests/live

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format .

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

$(AGENTS)/.ready: tests/live/install.sh
	sh $< "$(AGENTS)"
	touch $@
