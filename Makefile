PYTHON ?= python3
RIG ?=
BIN := .venv/bin
export PIP_DISABLE_PIP_VERSION_CHECK := 1
OWN_TESTS := $(BIN)/pytest -p no:pytest_embedded -p tests.support.seeded -n auto --dist worksteal
C_FILES = $(shell git ls-files '*.c' '*.cpp' '*.h')
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes \
	--no-annotate --custom-compile-command 'make lock'
# A benchmark runs pi-ina219 without its GPIO layer, which would need a C compiler.
RIVAL_DEPS := $(addprefix --no-emit-package ,adafruit-gpio adafruit-pureio spidev)

.PHONY: run test test-system lint bench lock

## The regression suite. RIG=bench chooses another rig.
run: .venv/run.installed
	$(BIN)/pytest $(if $(RIG),--rig $(RIG))

## Joulegate's own tests.
test: .venv/dev.installed
	$(OWN_TESTS) tests/unit tests/integration

## Those of them that need root, to install servers, a browser and a Debian root.
test-system: .venv/dev.installed
	tests/system/install.sh
	$(OWN_TESTS) tests/system

lint: .venv/dev.installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

## Benchmarks of Joulegate itself. BENCH=gate chooses one.
BENCH ?= virtual emulator model gate against application sampler history search
bench: .venv/dev.installed
	@set -e; for name in $(BENCH); do echo; $(BIN)/python -m bench.$$name; done

## Pin what pyproject.toml asks for. The smaller sets take the versions of the largest.
lock: .venv/dev.installed
	$(LOCK) pyproject.toml --group build --group dev $(RIVAL_DEPS) -o requirements/dev.txt
	$(LOCK) pyproject.toml --group build -c requirements/dev.txt -o requirements/run.txt
	$(LOCK) pyproject.toml --no-emit-package ziglang --no-emit-package wasmtime \
		-c requirements/dev.txt -o requirements/board.txt
	$(LOCK) --group meter -c requirements/dev.txt -o requirements/meter.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Joulegate needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r $<
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	@touch $@
