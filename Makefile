# These targets need only Python 3.11 to 3.13 and make.
# They install uv into .tools, and everything else into .venv.
PYTHON ?= python3
# EXTRA=cuda12 or EXTRA=cuda13 adds CuPy and nvImageCodec.
EXTRA ?=
# Many tests wait for a service, so more run at once than a small machine has cores.
JOBS ?= 3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: run test lint lint-js faults benchmark gpu setup proto

run: setup
	$(BIN)/imgmean serve --root . --sample sample_lmdb $(ARGS)

test: setup
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# This target also needs micromamba, which installs Biome into .tools.
lint-js:
	bash .ci/check-javascript

faults: setup
	$(BIN)/python -m tests.fault_run $(ARGS)

benchmark: setup
	$(BIN)/python -m benchmarks $(ARGS)

# These tests run one at a time, since some measure or fill the GPU's memory.
gpu: EXTRA := $(or $(EXTRA),cuda13)
gpu: setup
	$(BIN)/python -c 'import cupy; cupy.zeros(1)'  # Without a GPU, every test would be skipped.
	$(BIN)/pytest -m gpu tests/library tests/service/test_gpu_jobs.py
	$(BIN)/python -m benchmarks --gpu $(ARGS)

setup: $(UV)
	$(UV) sync --locked --inexact --compile-bytecode --python $(PYTHON) --extra formats $(if $(EXTRA),--extra $(EXTRA))
	@$(BIN)/python -m compileall -q src app workers

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.14,<0.15'

# protoc 3.21 writes code that every later protobuf runtime loads; newer ones pin the runtime.
proto:
	protoc -I src --python_out=src --pyi_out=src src/imgmean/records/layouts/messages.proto
