PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
NODE_TOOLS := node_modules/.package-lock.json
KERNEL_PACKAGES := solver models simulation
KERNEL_SOURCES := $(shell grep -rlE --include='*.py' '\.jit import|numba' $(KERNEL_PACKAGES))
BENCHMARKS ?= $(basename $(notdir $(shell grep -l '^if __name__' benchmarks/*.py)))

.PHONY: serve test lint wheel image openapi docs bench lock

serve: $(VENV)/.kernels  ## Run the service with the demo model. Example: make serve ARGS="--port 9000"
	$(BIN)/spotcheck serve --demo $(ARGS)

# Without npm, the accessibility checks are skipped.
test: $(VENV)/.dev $(VENV)/.kernels $(if $(shell command -v npm),$(NODE_TOOLS))
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.dev $(NODE_TOOLS)
	$(BIN)/ruff check --no-cache
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .
	node_modules/.bin/biome ci --error-on-warnings

wheel:  ## Build the wheel, and check that it works when installed in a clean environment.
	PYTHON=$(PYTHON) .ci/check-wheel

image: $(VENV)/.dev  ## Build the image with buildah, and check it behind nginx. It needs root or sudo.
	.ci/check-image $(BIN)/pytest

openapi: $(VENV)/.dev  ## Rewrite openapi.yaml from the routes and schemas.
	$(BIN)/python -m api.openapi openapi.yaml

docs: $(VENV)/.dev  ## Rewrite docs/reference/settings.md from core/settings.py.
	$(BIN)/python -m scripts.settings_page

bench: $(VENV)/.bench $(VENV)/.kernels  ## Run every benchmark, or some: make bench DATA=folder BENCHMARKS="overhead reading"
	@failed=; for name in $(BENCHMARKS); do \
		printf '## %s\n\n' $$name; $(BIN)/python -m benchmarks.$$name $(if $(DATA),--data "$(DATA)") \
			|| failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

lock: $(VENV)/.dev  ## Pin what pyproject.toml asks for. To move the pins: make lock ARGS=--upgrade
	$(COMPILE) $(ARGS) pyproject.toml --output-file requirements.lock
	$(COMPILE) $(ARGS) pyproject.toml --extra dev --constraint requirements.lock --output-file requirements-dev.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11+. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --constraint requirements.lock --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml requirements.lock requirements-dev.lock | $(BIN)/python
	$(INSTALL) --constraint requirements-dev.lock --editable '.[dev]'
	@touch $@ $(VENV)/.runtime

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) --constraint requirements-dev.lock --editable '.[bench]'
	@touch $@

$(NODE_TOOLS): package.json package-lock.json
	npm ci --silent --ignore-scripts --no-audit --no-fund

# Numba does not notice a change to a kernel that another file's kernel calls.
$(VENV)/.kernels: $(KERNEL_SOURCES) | $(VENV)/.runtime
	@echo "Compiling the kernels. It takes about a minute, once."
	@find $(KERNEL_PACKAGES) -name '*.nb[ic]' -delete
	@$(BIN)/python -c 'import api.kernels; api.kernels.warm_up()'
	@touch $@
