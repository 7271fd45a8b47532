#!/bin/sh
# Usage: benchmarks/extension/run.sh speed|chaos [flags]
set -eu
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/" ./cmd/errand ./benchmarks/extension
what=${1:-speed}
[ $# -eq 0 ] || shift
"$work/extension" -errand "$work/errand" "$@" "$what"
