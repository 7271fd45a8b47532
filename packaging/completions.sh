#!/bin/sh
# Writes the shells' completion scripts to bin/completions, for the archives and the .deb.
set -eu
mkdir -p bin/completions
CGO_ENABLED=0 go build -trimpath -o bin/errand ./cmd/errand
for shell in bash zsh fish powershell; do
	bin/errand completion $shell >bin/completions/errand.$shell
done
