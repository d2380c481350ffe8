PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
BOARDS := rp2-rpi-pico-w esp32-esp32-generic

.PHONY: install demo test lint lint-firmware benchmark

install: .venv/installed

demo: install
	$(BIN)/noisenap demo $(ARGS)

# Files keep their order: xdist would leave those with few tests, the simulated years among them, to run alone at the end.
test: .venv/installed-test
	scripts/install-programs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-test .venv/installed-lint lint-firmware
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/pyright

lint-firmware: .venv/installed-lint $(BOARDS:%=.tools/stubs/%)
	for board in $(BOARDS); do $(BIN)/pyright --project firmware/pyright-$$board.json || exit; done

benchmark: .venv/installed-test
	scripts/install-programs
	$(INSTALL) --requirement benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --editable '.[$*]'
	touch $@

.tools/stubs/%: | .venv/installed
	$(INSTALL) --target $@ micropython-$*-stubs==1.29.0.post1
