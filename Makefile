.PHONY: build demo test lint cross setup

# Setup scripts that can't install system-wide put their programs here.
export PATH := $(CURDIR)/.ci/tools/bin:$(PATH)

build:
	CGO_ENABLED=0 go build -o bin/errand ./cmd/errand

demo: build
	@sh .ci/setup.d/chromium.sh
	@scripts/demo.sh

# The race detector needs cgo, so it runs where there is a C compiler, on the packages whose tests are about concurrency.
RACE = ./internal/agent ./internal/policy ./internal/trace ./internal/tool

test: setup
	go test ./...
	@if [ "$$(go env CGO_ENABLED)" = 1 ]; then set -x; go test -race -short $(RACE); fi

setup:
	@for script in .ci/setup.d/*.sh; do bash $$script || { echo "$$script failed" >&2; exit 1; }; done

lint:
	@sh .ci/install-linter.sh
	golangci-lint run ./...
	sh .ci/lint-scripts.sh

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go vet ./...
