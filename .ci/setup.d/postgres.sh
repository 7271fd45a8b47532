#!/bin/sh
# The tests of the store and the gateway start a real PostgreSQL.
set -eu
if command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then
	exit 0
fi
if command -v apt-get >/dev/null; then
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
elif command -v brew >/dev/null; then
	brew install postgresql@17
	brew link --force postgresql@17
else
	echo "Install PostgreSQL, so that initdb is on the PATH." >&2
	exit 1
fi
