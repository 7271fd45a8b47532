#!/usr/bin/env bash
# Runs every fuzz target in turn, and prints a line for each.
#   scripts/fuzz.sh [DURATION [PATTERN]]    scripts/fuzz.sh 3m internal/secret
# DURATION is for each target (default 30s). PATTERN picks those whose "package target" it matches.
# FUZZ_WORKERS limits the processes (default: one for each core).
# An input that fails is left in its package's testdata/fuzz, where `go test` runs it from then on.
set -euo pipefail
cd "$(dirname "$0")/.."
duration=${1:-30s}

targets=$(git grep --untracked -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' |
	sed -E 's|^|./|; s|/[^/]*:func | |' | grep -E -- "${2:-.}") || {
	echo "no fuzz target matches ${2:-}" >&2
	exit 2
}

status=0
while read -r package target; do
	if output=$(go test "$package" -vet=off -run '^$' -fuzz "^$target\$" -fuzztime "$duration" -fuzzminimizetime 5s \
		${FUZZ_WORKERS:+-parallel "$FUZZ_WORKERS"} 2>&1 </dev/null); then
		echo "ok    $package $target $(sed -nE 's/.*execs: ([0-9]+).*/\1/p' <<<"$output" | tail -n 1) inputs"
	else
		echo "FAIL  $package $target"
		grep -v '^fuzz: ' <<<"$output" >&2
		status=1
	fi
done <<<"$targets"
exit $status
