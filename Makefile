.PHONY: build demo test lint lint-go lint-scripts setup bench catalogue

# Setup scripts that can't install system-wide put their programs here.
export PATH := $(CURDIR)/.ci/tools/bin:$(PATH)
# With one setting for the binary, the linters and the tests, everything is compiled once.
export CGO_ENABLED := 0

build:
	go build -o bin/errand ./cmd/errand

demo: build
	@sh .ci/setup.d/chromium.sh
	@scripts/demo.sh

# The race detector needs a C compiler. It runs on the packages whose tests are about concurrency.
RACE = ./internal/agent ./internal/guard ./internal/trace

test: setup
	go test -timeout 15m ./...
	@if command -v "$$(go env CC)" >/dev/null; then set -x; CGO_ENABLED=1 go test -race -short $(RACE); fi

setup:
	@for script in .ci/setup.d/*.sh; do bash $$script || { echo "$$script failed" >&2; exit 1; }; done

lint: lint-go lint-scripts

lint-go:
	@sh .ci/install-linter.sh
	golangci-lint run ./...

lint-scripts:
	sh .ci/lint-scripts.sh

# Refreshes the models' windows, prices and defaults from their sources.
catalogue:
	python3 internal/llm/catalogue/generate.py

# ONLY="engine gateway" picks some; docs/benchmarks.md lists them.
bench: build setup
	@benchmarks/run.sh $(ONLY)
