#!/bin/sh
# Runs an errand on the built-in demo site, with a small local model if none is configured.
set -eu
cd "$(dirname "$0")/.."

if bin/errand doctor --json | grep -q '"kind":"no_model"'; then
	echo "No model is configured, so the demo uses a small local one. On two CPU cores it takes a few minutes." >&2
	OLLAMA_HOST=127.0.0.1:${ERRAND_MODEL_PORT:-11534}
	# A server that was running before stays running.
	if ! curl -fs "http://$OLLAMA_HOST" >/dev/null 2>&1; then
		trap 'scripts/local-model/serve.sh stop' EXIT
		trap 'exit 130' INT TERM
	fi
	variables=$(scripts/local-model/serve.sh)
	eval "$variables"
fi
bin/errand demo "$@"
