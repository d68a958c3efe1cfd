# Every target builds the environment that it needs in .venv, from Python 3.13 or later.
PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
BIN := .venv/bin
# uv, where it is present, sets up in half the time. `make UV=` uses pip all the same.
UV ?= $(shell command -v uv)
CREATE := $(if $(UV),"$(UV)" venv --quiet --seed --python $(PYTHON),$(PYTHON) -m venv)
INSTALL := $(if $(UV),"$(UV)" pip install --python $(BIN)/python,$(BIN)/python -m pip install --prefer-binary)

.PHONY: lab test check frontend notebooks figures bench

# In a container the only user is often root. Jupyter still keeps its token and stays on loopback.
lab: .venv/with-base
	$(BIN)/aco-lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

test: .venv/with-dev
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

check: .venv/with-dev frontend/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix frontend run lint

# The bundle is committed, so that installing the package needs no Node.js.
frontend: frontend/node_modules
	npm --prefix frontend run build

notebooks: .venv/with-dev
	$(BIN)/python -m tools.notebooks $(ARGS)

figures: .venv/with-base
	$(BIN)/python -m tools.figures $(ARGS)

bench: .venv/with-bench
	$(BIN)/python -m benchmarks $(ARGS)

frontend/node_modules: frontend/package.json
	npm --prefix frontend install --no-audit --no-fund --no-package-lock
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 13) and "aco-lab needs Python 3.13 or later: try make PYTHON=python3.15")'
	$(CREATE) .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable ".$(if $(filter-out base,$*),[$*])"
	touch $@
