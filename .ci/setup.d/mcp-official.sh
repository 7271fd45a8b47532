#!/bin/sh
# The tests of the MCP server use the official TypeScript clients and the conformance suite, from npm.
set -eu
cd "$(dirname "$0")/../../cmd/errand/testdata/mcp"
[ ! -f node_modules/@modelcontextprotocol/conformance/dist/index.js ] || exit 0
if ! command -v npm >/dev/null; then
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	if command -v apt-get >/dev/null; then
		$sudo apt-get update -qq
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nodejs npm
	else
		echo "Install Node.js, so that npm is on the PATH." >&2
		exit 1
	fi
fi
npm ci --no-audit --no-fund --ignore-scripts
