#!/bin/sh
# Files issues in a real Gitea, and checks that each gets the right comment, once, across a restart of the daemon.
#   SHARED=... benchmarks/backlog/gitea.sh [ERRAND]
# It needs curl and jq. With APPS set to the folder of apps that are up, it uses those.
set -eu
errand=${1:-bin/errand}
ERRAND_HOME=$(mktemp -d)
apps=${APPS:-$(mktemp -d)}
export ERRAND_HOME
finish() {
	"$errand" serve stop >/dev/null
	[ -n "${APPS:-}" ] || { "$SHARED/apps/apps" down "$apps" && rm -rf "$apps"; }
	wait
	rm -rf "$ERRAND_HOME"
}
trap finish EXIT
[ -n "${APPS:-}" ] || "$SHARED/apps/apps" up "$apps" >/dev/null
gitea=$(jq -r .gitea.url "$apps/apps.json")
GITEA_TOKEN=$(jq -r .gitea.token "$apps/apps.json")
export GITEA_TOKEN

api() { curl -fsS -H "Authorization: token $GITEA_TOKEN" -H 'Content-Type: application/json' ${2:+-d "$2"} "$gitea/api/v1/$1"; }
repo=$(api user/repos "{\"name\": \"backlog-$$\"}" | jq -r .full_name)
file() { api "repos/$repo/issues" "$(jq -n --arg body "$(printf '%b' "$1")" --argjson labels "$2" '{title: "A task", $body, $labels}')" >/dev/null; }
comments() { api "repos/$repo/issues/$1/comments"; }
await() {
	for _ in $(seq 240); do
		comments "$1" | grep -q "$2" && return
		sleep 0.5
	done
	echo "issue $1 never got \"$2\": $(comments "$1")" && exit 1
}
serve() { "$errand" serve --listen 127.0.0.1:0 & }

cat >"$ERRAND_HOME/config.toml" <<END
[fleet]
slots = 1
allow = ["${gitea#http://}"]
[backlogs.test]
service = "gitea"
url = "$gitea"
repo = "$repo"
every = "1s"
END
"$errand" fleet registry --init >/dev/null
task="type: audit\ntemplate: basics\ntarget: $gitea/\nvar.legal: explore"
file "$task" '[]'
serve
sleep 3 # while the repository has no such label, Gitea lists every issue
label="[$(api "repos/$repo/labels" '{"name": "errand", "color": "#0d7a68"}' | jq .id)]"
file "$task" "$label"
for _ in $(seq 55); do file "type: adit\ntarget: $gitea/" "$label"; done # more than a page
await 2 'Task 1 succeeded'
await 3 'is not a type'
await 57 'is not a type'
"$errand" serve stop >/dev/null
wait
serve
file "$task" "$label"
await 58 'Task 2 succeeded'
for issue in $(seq 58); do
	[ "$(comments "$issue" | jq length)" = $((issue > 1)) ] || { echo "issue $issue has $(comments "$issue")" && exit 1; }
done
[ "$("$errand" fleet list --json | jq length)" = 2 ]
comments 2 | jq -r '.[0].body'
echo "ok: 2 results and 55 refusals, each commented once; the issue without the label was left alone"
