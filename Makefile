PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := features reading scan batch training networks studies pages onboard accuracy unknown places \
	rides hours whereabouts history

.PHONY: demo test lint installs bench data

demo: .venv/base.installed
	$(BIN)/railsense demo

# The tests run on every core, so each keeps to one thread.
test: .venv/dev.installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 -q

lint: .venv/dev.installed node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# The wheel on the newest Python, at the lowest versions, and on board.
installs:
	bash .ci/installs

bench: .venv-bench/installed
	for name in $(BENCHMARKS); do .venv-bench/bin/python -m benchmarks.$$name || exit; done

data: .venv/base.installed
	$(BIN)/python -m benchmarks.fetch

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@

node_modules/installed: package-lock.json
	npm ci --silent
	touch $@

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q -r benchmarks/requirements.txt -e .
	touch $@
