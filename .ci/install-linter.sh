#!/bin/sh
# Installs golangci-lint into .ci/tools, unless one on PATH can read code for this Go.
set -eu
tools=$(cd "$(dirname "$0")" && pwd)/tools

minor() { sed -n 's/.*go1\.\([0-9]*\).*/\1/p'; }
# Only version 2 has the fmt command.
usable() { "$1" fmt --help >/dev/null 2>&1 && [ "$("$1" version | minor)" -ge "$(go env GOVERSION | minor)" ]; }

usable golangci-lint && exit
if command -v micromamba >/dev/null && micromamba create -q -y -p "$tools/linter" -c conda-forge --no-deps golangci-lint &&
	usable "$tools/linter/bin/golangci-lint"; then
	mkdir -p "$tools/bin"
	ln -sf ../linter/bin/golangci-lint "$tools/bin/"
else
	GOBIN=$tools/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@latest
fi
