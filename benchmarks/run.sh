#!/bin/sh
# Runs the benchmarks that are named, or all of them, one after the other. docs/benchmarks.md says what each measures.
set -u
cd "$(dirname "$0")/.."
export ERRAND="$PWD/bin/errand" SHARED="${SHARED:-$PWD/../shared}" CGO_ENABLED=0
work=$(mktemp -d)
chmod 755 "$work"
trap 'rm -rf "$work"' EXIT

go_bench() { go test "$1" -run '^$' -bench "$2" -benchtime "${3:-1x}" -timeout 1h; }

bench_start() {
	echo 'package main; func main() {}' >"$work/empty.go"
	go build -o "$work/empty" "$work/empty.go" && go run ./benchmarks/start "$ERRAND" "$work/empty"
}
bench_pages() { "$SHARED/gauntlet/run" pages --tool errand; }
bench_speed() { "$SHARED/gauntlet/run" speed --tools errand,playwright,devtools,agent-browser; }
bench_agents() { benchmarks/agents/run.py; }
# Soak has a process of its own, or it would count the pages of the others.
bench_engine() { go_bench ./internal/browser 'Floor|Scaling' && go_bench ./internal/browser Soak; }
bench_miniwob() { python3 benchmarks/miniwob/run.py; }
bench_apps() { python3 benchmarks/apps/tasks.py; }
bench_names() (
	trap '"$SHARED/apps/apps" down "$work/apps"' EXIT
	"$SHARED/apps/apps" up "$work/apps" >/dev/null && APPS=$work/apps go test ./internal/browser -count 1 -v -run AgreementOnApps
)
bench_reading() {
	go test -tags fit -count 1 -timeout 1h -v -run 'HeldOut|CrossValidate' ./internal/read/webpage &&
		"$SHARED/reading/score" -- "$ERRAND" fetch --format text && benchmarks/reading/passages.sh && benchmarks/reading/speed.py
}
bench_recordings() { go run ./benchmarks/recordings; }
bench_gateway() { benchmarks/gateway/run.sh; }
bench_safety() { python3 benchmarks/safety/check.py; }
bench_replay() { go test ./internal/procedure/record -count 1 -v -run ChangedPages && python3 benchmarks/replay/apps.py && python3 benchmarks/replay/speed.py; }
bench_extension() { benchmarks/extension/run.sh speed && benchmarks/extension/run.sh chaos; }
bench_fleet() {
	for run in overhead depth "depth -postgres" login chaos "chaos -postgres"; do benchmarks/fleet/run.sh $run || return; done
	go_bench ./internal/fleet/report Dashboard 100x && benchmarks/backlog/gitea.sh "$ERRAND"
}
bench_soak() { go run ./benchmarks/soak; }
bench_model() (
	variables=$(scripts/local-model/serve.sh) && eval "$variables" && trap 'scripts/local-model/serve.sh stop' EXIT &&
		go run ./benchmarks/localmodel -v && "$ERRAND" bench --runs 1 --max-steps 8 --timeout 20m --out "$work/bench"
)

all=$(sed -n 's/^bench_\([a-z]*\)().*/\1/p' benchmarks/run.sh | xargs)
missed=
for name in ${*:-$all}; do
	echo "== $name"
	case " $all " in *" $name "*) ;; *) echo "There is no such benchmark. They are: $all" >&2 && exit 2 ;; esac
	case $name in
	start | agents | engine | miniwob | recordings | gateway | extension | soak | model) ;;
	*) [ -d "$SHARED" ] || { echo "It needs the outside test data: name that folder with SHARED." >&2; missed="$missed $name"; continue; } ;;
	esac
	"bench_$name" || missed="$missed $name"
done
[ -z "$missed" ] || { echo "Failed, or missed a target:$missed" >&2; exit 1; }
