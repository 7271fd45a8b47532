#!/bin/sh
# The gateway is tested with OpenAI's own client.
set -eu
cd "$(dirname "$0")/../../internal/gateway/testdata"
[ -d node_modules/openai ] || npm install --silent --no-audit --no-fund --no-package-lock
