PYTHON ?= python3
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores all --resources gpu=1

.PHONY: install demo test test-cluster test-interruptions

install: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@# The tests' oracle and the benchmarks' peer. Its own OpenCV would overwrite the headless one.
	$(BIN)/pip install --quiet --no-deps insightface==2.1
	touch $@

demo: install
	@if $(BIN)/fewface fetch >/dev/null 2>&1; then \
		$(SNAKEMAKE) --quiet rules host; \
	else \
		echo "InsightFace's models cannot be downloaded, so this demo trains a far weaker ResNet-10 instead."; \
		$(SNAKEMAKE) --quiet rules host --configfile configs/offline.yaml; \
	fi
	@ln -sfn "$$($(BIN)/python -c 'from fewface.files import *; print(cache_folder())')/photos/sample" results/sample

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Needs root and Debian's slurmctld, slurmd, slurm-client and munge.
test-cluster: install
	$(BIN)/pytest tests/cluster

# Needs root, to mount a small disk.
test-interruptions: install
	$(BIN)/pytest tests/cluster/stress_interruptions.py
