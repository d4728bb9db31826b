PYTHON ?= python3
BIN := .venv/bin
# Only what is imported gets compiled, and the tests' many processes share the result.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmarks

demo: .venv/ready
	$(BIN)/evoclust cluster examples/shapes.csv -o demo-labels.csv --plot demo.png

test: .venv/ready
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# DATA is a folder with the labelled sets that docs/benchmarks.md names; without it, speed alone.
benchmarks: export PYTHONPATH = .
benchmarks: .venv/ready
	$(BIN)/pip install --quiet --editable ".[benchmarks]"
	for name in scale neighbours paper features analysis dbcv workers framework prototypes reading; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(if $(DATA),$(BIN)/python -m training $(DATA) -o build/weights.npz --folds build/folds)
	$(if $(DATA),$(BIN)/python benchmarks/quality.py $(DATA) && $(BIN)/python benchmarks/smcr.py $(DATA))
	$(if $(DATA),$(BIN)/python benchmarks/tuning.py $(DATA))

.venv/ready: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@
