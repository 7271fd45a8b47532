#!/bin/sh
# Scores `errand ask --passages` beside a plain BM25. Arguments go to the scorer: --all takes all 2,456 questions.
# With ERRAND_EMBEDDING_MODEL set, the fused ranking is scored too.
set -eu
cd "$(dirname "$0")/../.."
reading=${SHARED:-../shared}/reading
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
CGO_ENABLED=0 go build -o "$work/errand" ./cmd/errand
export ERRAND_HOME="$work/home"

echo "plain BM25"
"$reading/score-passages" "$@" -- "$reading/bm25" --pairs --breaks
echo "errand, no model"
ERRAND_EMBEDDING_MODEL=none "$reading/score-passages" "$@" -- "$work/errand" ask --passages
if [ -n "${ERRAND_EMBEDDING_MODEL:-}" ]; then
	echo "errand, with $ERRAND_EMBEDDING_MODEL"
	"$reading/score-passages" --timeout 600 "$@" -- "$work/errand" ask --passages
fi
