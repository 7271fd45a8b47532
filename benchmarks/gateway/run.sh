#!/bin/sh
# The latency that errand's gateway adds, beside a direct call and LiteLLM's proxy. Arguments go to main.go.
# LITELLM names a litellm program; without it, one is installed from PyPI. POSTGRES, a URL, adds a gateway on PostgreSQL.
set -eu
cd "$(dirname "$0")/../.."
if [ -z "${LITELLM:-}" ]; then
	LITELLM=$PWD/.ci/tools/litellm/bin/litellm
	[ -x "$LITELLM" ] || { python3 -m venv .ci/tools/litellm && .ci/tools/litellm/bin/pip install -q 'litellm[proxy]'; }
fi
CGO_ENABLED=0 go build -o bin/errand ./cmd/errand
go run ./benchmarks/gateway -errand bin/errand -litellm "$LITELLM" -postgres "${POSTGRES:-}" "$@"
