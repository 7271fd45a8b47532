#!/bin/sh
# Lints and type-checks the TypeScript, JavaScript and Python, and checks that the committed page scripts are fresh.
set -eu
cd "$(dirname "$0")/.."
inject=internal/browser/inject

if ! command -v npm >/dev/null; then
	apt-get -qq update && apt-get -qq install --no-install-recommends nodejs npm >/dev/null
fi
[ -d $inject/node_modules/eslint ] || npm ci --silent --prefix $inject
$inject/node_modules/.bin/tsc -p $inject
git ls-files '*.ts' '*.js' '*.mjs' ':!:*/generated/*' | xargs $inject/node_modules/.bin/eslint -c $inject/eslint.config.js
before=$(cat $inject/generated/* | cksum)
npm run --silent --prefix $inject build
[ "$before" = "$(cat $inject/generated/* | cksum)" ] || { echo "$inject/generated was stale, and has been built again: commit it" >&2; exit 1; }

python=.ci/tools/python
[ -x $python/bin/mypy ] || { python3 -m venv $python && $python/bin/pip -q --disable-pip-version-check install ruff mypy; }
git ls-files '*.py' | xargs $python/bin/ruff check --quiet --no-cache --select E4,E7,E9,F,B,ANN001,ANN201
git ls-files '*.py' | xargs -n 1 $python/bin/mypy --no-error-summary --ignore-missing-imports --disallow-untyped-defs --cache-dir .ci/tools/mypy
