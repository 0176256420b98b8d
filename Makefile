PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NO_FAST := ssrjson has no wheel here, so large JSON answers will be a little slower.

.PHONY: run test test-system test-recipes image-test lint format openapi stubs lock

run: $(VENV)/run.installed
	$(BIN)/lossd serve $(ARGS)

test: $(VENV)/dev.installed
	$(BIN)/pytest $(ARGS)

# Needs the programs that .ci/run installs.
test-system: $(VENV)/system.installed
	$(BIN)/pytest $(or $(ARGS),tests/system)

# With Docker if an engine answers, or else with buildah. IMAGE_ENGINE=docker or buildah chooses.
image-test: $(VENV)/system.installed
	$(BIN)/pytest tests/system/test_image.py

# Installs PyTorch and Keras in an environment of their own, and downloads distilgpt2.
test-recipes: .venv-recipes/installed
	.venv-recipes/bin/pytest tests/recipes $(ARGS)

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/dev.installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

openapi: $(VENV)/run.installed
	$(BIN)/lossd openapi > openapi/openapi.json

stubs: $(VENV)/run.installed
	$(BIN)/python scripts/stubs.py

# Needs uv. Pins the latest releases, in one set for every platform.
PIN := uv pip compile --quiet --upgrade --no-header --no-annotate
LOCK := $(PIN) --universal
lock:
	$(LOCK) pyproject.toml -o requirements/run.txt
	echo ssrjson | $(LOCK) - -o requirements/fast.txt
	$(LOCK) pyproject.toml --group dev -c requirements/run.txt -o requirements/dev.txt
	$(LOCK) pyproject.toml --group system -c requirements/dev.txt -o requirements/system.txt
	$(LOCK) pyproject.toml --group recipes -c requirements/dev.txt -o requirements/recipes.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: requirements/%.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	$(BIN)/python -m pip install --quiet --only-binary :all: -r requirements/fast.txt || echo "$(NO_FAST)"
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

.venv-recipes/installed: requirements/recipes.txt
	$(call NEW_VENV,$(PYTHON))
	$(@D)/bin/python -m pip install --quiet -r $< $(TORCH)
	$(@D)/bin/python -m pip install --quiet --no-deps -e .
	touch $@

include benchmarks/bench.mk
