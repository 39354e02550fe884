PYTHON ?= python3
THREADS ?= 1
BIN := .venv/bin
INTERPRETER := $(shell $(PYTHON) -c 'import sys; sys.version_info < (3, 15) or print(sys.implementation.cache_tag + sys.abiflags)' 2>/dev/null)
ifeq ($(INTERPRETER),)
$(error ILS needs Python 3.15 or later, which $(PYTHON) is not. Install it, and run: make PYTHON=python3.15 $(MAKECMDGOALS))
endif
CREATED := .venv/.$(INTERPRETER)
INSTALLED := .venv/.installed
HARNESS := baselines conf datasets metrics scripts

.PHONY: install demo reproduce figures causes explore bench docs test lint check-install

install: $(INSTALLED)

# The stamp is named after the interpreter, so a .venv that another Python made has none, and is rebuilt.
$(CREATED):
	$(PYTHON) -m venv --clear .venv
	touch $@

$(INSTALLED): $(CREATED) pyproject.toml constraints.txt
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[explorer,cluster,peers,dev]"
	touch $@

demo: install
	$(BIN)/ils-reproduce experiment=demo $(ARGS)

reproduce: install
	$(BIN)/ils-reproduce $(ARGS)

figures: install
	$(BIN)/ils report results

# One thread, as each cell has, so that the figures repeat.
causes: install
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 $(BIN)/python -m ilsbench.scripts.causes $(ARGS)

explore: install
	$(BIN)/ils explore titanic $(ARGS)

bench: install
	OMP_NUM_THREADS=$(THREADS) NUMBA_NUM_THREADS=$(THREADS) $(BIN)/python -m ilsbench.scripts.bench $(ARGS)

docs: install
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs

test: install
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

check-install: install
	$(BIN)/python tests/check_install.py

# mypy cannot follow pyproject's package-dir mapping, so it reads the harness through links.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	mkdir -p .typecheck/ilsbench
	for name in $(HARNESS); do ln -sfn ../../$$name .typecheck/ilsbench/$$name; done
	$(BIN)/mypy ils $(addprefix .typecheck/ilsbench/,$(HARNESS))
