# Each target sets up what it needs, in .venv and .tools.
PYTHON ?=
BIN := .venv/bin

# For `make image`. ENGINE is docker, podman, apptainer or singularity.
ENGINE ?= docker
BASE ?=
SIF ?= bloodsig.sif
BUILD_FLAGS ?=

PYTEST_FLAGS ?=
PYTEST := PATH="$(CURDIR)/$(BIN):$$PATH:$(CURDIR)/.tools/bin" $(BIN)/python -m pytest

.PHONY: help install setup demo test test-executors test-conda nf-test lint image sif calibration benchmark nextflow lock

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s%s\n", $$1, $$2 }' Makefile

# The pinned versions have wheels for these Pythons, and none for an Intel Mac. Building them would fail.
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
PYTHONS := $(or $(PYTHON),python3 python3.14 python3.13 python3.12 python3.11)
NOT_INTEL_MAC := import platform, sys; sys.exit((sys.platform, platform.machine()) == ("darwin", "x86_64"))

$(BIN)/python:
	@for python in $(PYTHONS); do $$python -c '$(SUPPORTED)' 2> /dev/null && exec $$python -m venv .venv; done; \
	$(if $(PYTHON),,command -v uv > /dev/null && exec uv venv --seed --python 3.13 .venv;) \
	echo 'bloodsig needs Python 3.11 to 3.14. Install one (add PYTHON=PATH if it is not on PATH), or install uv, which fetches one.' >&2; \
	exit 2

.venv/runtime.installed: requirements/runtime.txt pyproject.toml | $(BIN)/python
	@$(BIN)/python -c '$(NOT_INTEL_MAC)' || { \
	echo 'The pinned versions have no wheels for an Intel Mac. Install older ones with:' >&2; \
	echo '    $(BIN)/pip install --prefer-binary . && source $(BIN)/activate' >&2; \
	echo 'For the demo: bloodsig simulate demo/study && bloodsig run demo/study/study.yaml --outdir demo/results' >&2; \
	exit 2; }
	$(BIN)/python -m pip install --quiet --requirement $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

.venv/dev.installed: requirements/dev.txt .venv/runtime.installed
	$(BIN)/python -m pip install --quiet --requirement $<
	touch $@

install: .venv/runtime.installed ## install bloodsig in .venv, and compile its kernels
	$(BIN)/python -m bloodsig.warmup

setup: .venv/dev.installed install ## the same, with the tools for development

demo/study/study.yaml: | install
	$(BIN)/bloodsig simulate $(@D)

demo: install demo/study/study.yaml ## run a simulated ADNI-style study, and print its report's path
	$(BIN)/bloodsig run demo/study/study.yaml --outdir demo/results

test: setup nextflow ## run the tests
	$(PYTEST) -m 'not executors' --numprocesses auto --dist loadgroup --no-loadscope-reorder $(PYTEST_FLAGS)

test-executors: setup nextflow ## test under Docker, SLURM and Apptainer; see docs/clusters.md
	$(PYTEST) -m executors -k 'not conda' tests/executors $(PYTEST_FLAGS)

test-conda: setup nextflow ## test -profile conda, with micromamba
	$(PYTEST) -m executors -k conda tests/executors $(PYTEST_FLAGS)

nf-test: install nextflow ## run the nf-test suites, with the nf-test on PATH
	@command -v nf-test > /dev/null || { echo 'nf-test is not on PATH: see https://www.nf-test.com' >&2; exit 2; }
	PATH="$(CURDIR)/$(BIN):$$PATH:$(CURDIR)/.tools/bin" nf-test test

lint: .venv/dev.installed ## check style, types and the layers of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

calibration: setup ## check the statistical guarantees by simulation (slow)
	$(BIN)/python -m calibration

benchmark: setup ## measure speed
	$(BIN)/python -m benchmarks.run

image: ## build the image; ENGINE=podman, apptainer or singularity if not docker
ifneq ($(filter apptainer singularity,$(ENGINE)),)
	$(ENGINE) build $(BUILD_FLAGS) $(if $(BASE),--build-arg 'BASE=$(BASE)') '$(SIF)' containers/bloodsig.def
else
	$(ENGINE) build $(BUILD_FLAGS) $(if $(BASE),--build-arg 'BASE=$(BASE)') --tag bloodsig:local --file containers/Dockerfile .
endif

sif: ## convert the Docker image for Apptainer, to copy to a cluster
	apptainer build $(BUILD_FLAGS) '$(SIF)' docker-daemon:bloodsig:local

# Where there is no Nextflow but there is Maven, get the oldest supported one. Otherwise its tests are skipped.
nextflow: $(if $(shell command -v nextflow),,$(if $(shell command -v mvn),.tools/bin/nextflow))

.tools/bin/nextflow: requirements/nextflow/pom.xml requirements/nextflow/launcher
	rm -rf .tools/nextflow
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory='$(CURDIR)/.tools/nextflow'
	mkdir -p $(@D)
	cp requirements/nextflow/launcher $@

LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

lock: ## bring requirements/ in line with pyproject.toml (needs uv)
	$(LOCK) --output-file requirements/runtime.txt
	$(LOCK) --output-file requirements/dev.txt --extra dev --constraint requirements/runtime.txt
