PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/ready

.PHONY: demo test lint check docs bench single-file fuzz live-test

demo: $(READY)
	$(BIN)/tracelens samples/gpu-training-hang samples/demo/bundle --source samples/demo/src

# On two cores, the third works while another waits for a terminal or a node.
WORKERS ?= 3
test: $(READY)
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal $(TESTS)

# Needs root on Debian 12: it installs Slurm, Open MPI, HTCondor and PyTorch, and runs them in private namespaces.
export CONDOR_ROOT ?= $(CURDIR)/build/condor
export TORCH_ROOT ?= $(CURDIR)/build/torch
live-test: $(READY) $(TORCH_ROOT)/ready
	tests/live/install.sh $(CONDOR_ROOT)
	$(BIN)/pytest tests/live/diagnoses.py $(TESTS)

$(TORCH_ROOT)/ready: constraints.txt
	$(PYTHON) -m venv $(TORCH_ROOT)
	$(TORCH_ROOT)/bin/pip install --quiet --constraint constraints.txt torch numpy
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict -p tracelens
	$(BIN)/lint-imports

check: lint test

docs: $(READY)
	$(BIN)/python scripts/screenshots.py
	$(BIN)/python scripts/key_table.py > docs/keys.md
	$(BIN)/python scripts/recognised.py > docs/recognised.md
	$(BIN)/tracelens --man > docs/tracelens.1

# For the Python of $(VENV), on this kind of machine.
single-file: $(READY)
	mkdir -p dist
	$(BIN)/pex '.[sql]' --constraints constraints.txt --use-pip-config --console-script tracelens --venv --no-emit-warnings \
		--python-shebang "/usr/bin/env $$($(BIN)/python -c 'import sys; print("python%d.%d" % sys.version_info[:2])')" \
		--output-file dist/tracelens.pex

# The inputs take about 25 GB. See docs/performance.md.
LNAV ?= lnav
RG ?= rg
BENCH_DIR ?= build/bench
bench: $(READY)
	$(BIN)/python -m compileall -q tracelens tracelens/tui/ tracelens/parsers/
	$(BIN)/python -m benchmarks --lnav $(LNAV) --rg $(RG) --work $(BENCH_DIR) $(if $(LOGHUB),--loghub $(LOGHUB)) $(PARTS)

FUZZ_SECONDS ?= 600
fuzz: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt atheris
	mkdir -p build/corpus
	$(BIN)/python tests/fuzz.py -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 -artifact_prefix=build/ \
		build/corpus tests/clean samples

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
