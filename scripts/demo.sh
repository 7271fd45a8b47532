#!/bin/sh
# Runs an errand on the built-in demo site, with a small local model if none is configured, and then replays it.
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
	if variables=$(scripts/local-model/serve.sh); then
		eval "$variables"
	else
		echo "No model could be had (this machine may be offline), so the demo shows only a replay, which needs none." >&2
		set -- --replay "$@"
	fi
fi
bin/errand demo "$@"
