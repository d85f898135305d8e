PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
AGENTS ?= $(VENV)/agents

DATA ?= ../shared
PEER := $(VENV)/peer
LOWEST := $(VENV)/lowest

.PHONY: demo test test-agents test-lowest wheels lint format bench bench-quality bench-speed reference golden release-home

demo: $(READY)
	$(BIN)/onward demo

test: $(READY)
	$(BIN)/pytest -n auto

test-agents: $(READY) $(AGENTS)/.ready
	ONWARD_TEST_AGENTS="$(abspath $(AGENTS))" sh tests/live/isolate.sh $(BIN)/pytest tests/live

test-lowest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		-r pyproject.toml --extra hub --extra semantic -e .
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis platformdirs playwright pytest pytest-xdist
	$(LOWEST)/bin/pytest -n auto

wheels: $(READY)
	PYTHONPATH=tests $(BIN)/python -m support.wheels

bench: bench-quality bench-speed

bench-quality: $(READY)
	$(BIN)/python -m benchmarks.quality $(DATA)
	$(BIN)/python -m benchmarks.handoffs $(DATA)
	$(BIN)/python -m benchmarks.recall $(DATA)
	$(BIN)/python -m benchmarks.commits $(DATA)
	$(BIN)/python -m benchmarks.redaction $(DATA)
	$(BIN)/python -m benchmarks.hub $(DATA) --only recall

bench-speed: $(READY) $(PEER)
	sh tests/live/isolate.sh $(BIN)/python -m benchmarks.speed $(DATA) --tenfold \
		--peer $(PEER)/agentsview/bin/agentsview
	$(BIN)/python -m benchmarks.cursor
	$(BIN)/python -m benchmarks.sync $(DATA)
	$(BIN)/python -m benchmarks.hub $(DATA) --only speed
	$(BIN)/python -m benchmarks.patterns

reference: $(READY)
	PYTHONPATH=tests $(BIN)/python -m support.surface

golden: $(READY)
	$(BIN)/pytest -q tests/golden --rewrite-golden

release-home: $(READY)
	PYTHONPATH=tests $(BIN)/python -m support.release

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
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

$(PEER): | $(READY)
	$(BIN)/pip install --quiet --no-deps --target $@ agentsview==0.46.1
	chmod +x $@/agentsview/bin/agentsview
