#!/bin/sh
# The fleet's benchmarks, on Linux. Usage: run.sh chaos|overhead|depth|login [-postgres] [-tasks N] [-kill-every N]
# login needs SHARED, the folder with apps/. ERRAND_BROWSER names another browser than chromium.
set -eu
cd "$(dirname "$0")/../.."
peer=$PWD/.ci/tools/playwright
[ "${1:-}" != overhead ] || [ -d "$peer/node_modules/playwright-core" ] || npm install --silent --prefix "$peer" playwright-core
CGO_ENABLED=0 go build -o bin/errand ./cmd/errand
NODE_PATH=$peer/node_modules go run ./benchmarks/fleet "$@"
