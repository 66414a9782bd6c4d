PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test install lint format console screenshots openapi benchmark gpu stack lock

demo: $(INSTALLED)
	$(BIN)/fanlight demo --data-dir .demo

test: $(INSTALLED)
	$(BIN)/pytest

install: $(INSTALLED)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Needs Node.
console: console/node_modules
	npm --prefix console run lint
	npm --prefix console run build

console/node_modules: console/package-lock.json
	npm --prefix console ci --no-audit --no-fund
	touch $@

# Needs Chromium.
screenshots: $(INSTALLED)
	$(BIN)/python -m tests.console.screenshots

openapi: $(INSTALLED)
	$(BIN)/python -m fanlight.runtime.openapi openapi

benchmark: $(INSTALLED)
	$(BIN)/python -m benchmarks

# The two ONNX Runtime wheels overwrite each other's files, so one must go before the other comes.
gpu: $(INSTALLED)
	$(BIN)/pip uninstall --yes onnxruntime onnxruntime-gpu
	$(BIN)/pip install "onnxruntime-gpu[cuda,cudnn]==$$(sed -n 's/^onnxruntime==\([0-9.]*\).*/\1/p' constraints.txt)"

# Needs Docker with its compose plugin. GPU=1 runs the embedding service on CUDA.
stack:
	deploy/make-secrets .env
	docker compose --file docker-compose.yml $(if $(GPU),--file deploy/gpu.yml) up --build --detach --wait
	@echo "Fanlight is at https://$$(docker compose exec -T proxy sh -c 'echo $$DOMAIN:$$PORT')/. Its admin key is in .env."

# Needs uv. Versions that are already locked stay as they are.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate \
		--custom-compile-command "make lock" pyproject.toml -o constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fanlight needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@
