#!/bin/sh
# Lints and type-checks the TypeScript, JavaScript and Python, and checks that the committed bundles are fresh.
set -eu
cd "$(dirname "$0")/.."

if ! command -v npm >/dev/null; then
	apt-get -qq update && apt-get -qq install --no-install-recommends nodejs npm >/dev/null
fi
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --silent
node_modules/.bin/tsc
git ls-files '*.ts' '*.tsx' '*.js' '*.mjs' ':!:*/generated/*' | xargs node_modules/.bin/eslint
generated() { git ls-files --cached --others --exclude-standard '*/generated/*' | sort | xargs cksum; }
before=$(generated)
npm run --silent build
[ "$before" = "$(generated)" ] || { echo "A generated folder was stale, and has been built again: commit it" >&2; exit 1; }

python=.ci/tools/python
[ -x $python/bin/mypy ] || { python3 -m venv $python && $python/bin/pip -q --disable-pip-version-check install ruff mypy; }
git ls-files '*.py' | xargs $python/bin/ruff check --quiet --no-cache --select E4,E7,E9,F,B,ANN001,ANN201
git ls-files '*.py' | xargs -n 1 $python/bin/mypy --no-error-summary --ignore-missing-imports --disallow-untyped-defs --cache-dir .ci/tools/mypy
