#!/bin/sh
# Sets up small local models and serves them with Ollama on loopback. Prints the variables that select them.
#
#   eval "$(scripts/local-model/serve.sh)"              SmolLM3-3B, as smollm3
#   eval "$(scripts/local-model/serve.sh chat embed)"   and all-MiniLM-L6-v2, as all-minilm
#   scripts/local-model/serve.sh stop
set -eu

here=$(cd "$(dirname "$0")" && pwd)
case $(uname) in
Darwin) caches=$HOME/Library/Caches ;;
*) caches=${XDG_CACHE_HOME:-$HOME/.cache} ;;
esac
cache=${ERRAND_MODEL_CACHE:-$caches/errand-models}
# A port and a store of its own leave an Ollama that you already run as it is.
export OLLAMA_HOST="127.0.0.1:${ERRAND_MODEL_PORT:-11534}" OLLAMA_MODELS="$cache/ollama"
PATH=$PATH:$cache/env/bin

say() { echo "$*" >&2; }
die() { say "serve.sh: $*"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }
answers() { has ollama && ollama list >/dev/null 2>&1; }
stored() { [ -f "$OLLAMA_MODELS/manifests/registry.ollama.ai/library/$1/latest" ]; }

stop() {
	pid=$(cat "$cache/server.pid" 2>/dev/null) || return 0
	# After a reboot the number may belong to something else.
	if ps -p "$pid" -o args= 2>/dev/null | grep -q 'ollama serve'; then kill "$pid"; fi
	rm -f "$cache/server.pid"
}

install_ollama() {
	for conda in micromamba mamba conda; do
		if has $conda; then
			build=ollama
			[ "$(uname)" = Darwin ] || has nvidia-smi || build='ollama=*=cpu*'
			$conda create -q -y -p "$cache/env" -c conda-forge "$build" >&2
			return
		fi
	done
	has brew || die "install Ollama (https://ollama.com/download), micromamba or Homebrew, and run this again"
	brew install ollama >&2
}

start() {
	# With two slots, the request for criteria leaves the cached prompt of the steps in place.
	OLLAMA_NO_CLOUD=1 OLLAMA_NUM_PARALLEL=2 OLLAMA_KEEP_ALIVE=30m \
		$(has setsid && echo setsid) nohup ollama serve </dev/null >"$cache/server.log" 2>&1 &
	echo $! >"$cache/server.pid"
	for _ in $(seq 60); do
		answers && return
		sleep 0.5
	done
	die "Ollama did not start: see $cache/server.log"
}

# add NAME REPOSITORY [MODELFILE]
add() {
	stored "$1" && return
	if ! "$cache/python/bin/python" -c 'import gguf, huggingface_hub' 2>/dev/null; then
		python3 -m venv "$cache/python" || die "converting the weights needs Python 3.10 or later with venv (Debian: python3-venv)"
		"$cache/python/bin/pip" -q install 'gguf>=0.19,<1' huggingface_hub >&2
	fi
	say "Downloading and converting $2 ..."
	TMPDIR=$cache "$cache/python/bin/python" "$here/convert.py" "$2" "$cache/$1.gguf" >&2 || die "$2 could not be downloaded or converted"
	{ echo "FROM ./$1.gguf"; cat "${3:-/dev/null}"; } >"$cache/Modelfile"
	ollama create "$1" -f "$cache/Modelfile" >"$cache/create.log" 2>&1 || die "Ollama refused the model: see $cache/create.log"
	rm "$cache/$1.gguf" "$cache/Modelfile"
}

chat='' embed=''
for word in ${*:-chat}; do
	case $word in
	chat) chat=1 ;;
	embed) embed=1 ;;
	stop) stop; exit ;;
	*) die "usage: serve.sh [chat] [embed] | stop" ;;
	esac
done

plan=''
need() { plan="$plan
  - $*"; }
has ollama || need "Ollama, from conda-forge or Homebrew (about 50 MB without GPU support)"
[ -z "$chat" ] || stored smollm3 || need "HuggingFaceTB/SmolLM3-3B from huggingface.co (Apache-2.0): 6.2 GB, 13 GB of disk while converting, 5 GB of memory to run"
[ -z "$embed" ] || stored all-minilm || need "sentence-transformers/all-MiniLM-L6-v2 from huggingface.co (Apache-2.0): 90 MB"
if [ -n "$plan" ]; then
	say "To set up a local model in $cache, this will download:$plan
  - the Python packages gguf and huggingface_hub (about 30 MB), if weights are to be converted"
	if [ -t 0 ] && [ -t 2 ]; then
		say "Press Ctrl-C within 10 seconds to stop."
		sleep 10
	fi
fi

mkdir -p "$cache"
has ollama || install_ollama
answers || start
[ -z "$chat" ] || add smollm3 HuggingFaceTB/SmolLM3-3B "$here/smollm3.Modelfile"
[ -z "$embed" ] || add all-minilm sentence-transformers/all-MiniLM-L6-v2

echo "export OLLAMA_HOST=$OLLAMA_HOST"
[ -z "$chat" ] || echo "export ERRAND_MODEL=ollama/smollm3"
