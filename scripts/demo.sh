#!/bin/sh
# Shows errand on its built-in site: a replay first, which takes seconds, and then a model's run.
# If no model is configured, a small local one is set up. Arguments go to `errand demo`.
set -eu
cd "$(dirname "$0")/.."
say() { printf '\n%s\n\n' "$*" >&2; }

if [ $# -eq 0 ]; then
	bin/errand demo --replay
	say "That was a replay. Next, a model gets the task in plain words, and what it does is saved as such a procedure."
fi

if bin/errand doctor --json | grep -q '"kind":"no_model"'; then
	echo "No model is configured, so the demo uses a small local one. On two CPU cores its run takes a few minutes." >&2
	OLLAMA_HOST=127.0.0.1:${ERRAND_MODEL_PORT:-11534}
	# A server that was running before stays running.
	if ! curl -fs "http://$OLLAMA_HOST" >/dev/null 2>&1; then
		trap 'scripts/local-model/serve.sh stop' EXIT
		trap 'exit 130' INT TERM
	fi
	if ! variables=$(scripts/local-model/serve.sh); then
		say "The local model could not be set up, for the reason above, so no model ran. 'bin/errand doctor' says how to use another."
		exit $(($# > 0))
	fi
	eval "$variables"
fi
bin/errand demo "$@"
