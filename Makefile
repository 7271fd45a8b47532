.PHONY: build demo test race lint lint-go lint-scripts setup bench catalogue reference

# Setup scripts that can't install system-wide put their programs here.
export PATH := $(CURDIR)/.ci/tools/bin:$(PATH)
# With one setting for the binary, the linters and the tests, everything is compiled once.
export CGO_ENABLED := 0
# The linter's cache names files by their full path, so a cache shared with another checkout loses the nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.ci/tools/lint-cache

build:
	go build -o bin/errand ./cmd/errand

demo: build
	@sh .ci/setup.d/chromium.sh
	@scripts/demo.sh

# The race detector needs a C compiler. It runs on the packages whose tests are about concurrency, and on those tests
# of the browser, the server and the fleet's worker in which several things go on at once.
RACE = $(addprefix ./internal/,agent judge guard trace engine/pool daemon fleet browser/cdp browser/intercept browser/live)
RACE_IN_BROWSERS = $(addprefix ./internal/,browser server fleet/worker)
RACING = ReadOnlyHolds|HeldWrite|KeptPage|SessionsSee|ACrashedTab|Cancelling|TestTabs$$|TestDialogs|EventsResume|StalledViewers|ConsoleTabs|RealRunSends|AKilledBrowser

# The linter runs vet, so the tests need not.
test: setup
	go test -vet=off -timeout 20m ./...
	@if command -v "$$(go env CC)" >/dev/null; then $(MAKE) race; fi

race: export CGO_ENABLED := 1
race:
	go test -race -vet=off $(RACE)
	go test -race -vet=off -run '$(RACING)' $(RACE_IN_BROWSERS)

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

# Writes docs/reference from the code. A test fails when those pages are stale.
reference:
	go test ./internal/reference -run TheReferenceIsCurrent -update

# ONLY="engine gateway" picks some; docs/benchmarks.md lists them.
bench: build setup
	@benchmarks/run.sh $(ONLY)
