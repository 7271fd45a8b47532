#!/bin/sh
# Some tests talk to other people's programs, from npm: MCP's clients, reference server and conformance suite, and OpenAI's client.
set -eu
cd "$(dirname "$0")/../.."

if ! command -v npm >/dev/null; then
	command -v apt-get >/dev/null || { echo "Install Node.js, so that npm is on the PATH." >&2; exit 1; }
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nodejs npm
fi
find . -name node_modules -prune -o -name '.?*' -prune -o -name package-lock.json -print | while read -r lock; do
	folder=$(dirname "$lock")
	[ -n "$(find "$folder/node_modules/.package-lock.json" -newer "$lock" 2>/dev/null)" ] ||
		npm ci --silent --no-audit --no-fund --ignore-scripts --prefix "$folder"
done
